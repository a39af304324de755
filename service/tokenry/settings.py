"""Every setting. The field `foo_bar` is read from the environment variable `TOKENRY_FOO_BAR`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from tokenry.errors import InvalidInput

KIB, MIB, GIB = 2**10, 2**20, 2**30


@dataclass(frozen=True)
class Settings:
    data_dir: Path = Path("tokenry-data")
    database_url: str = field(default="", repr=False)  # empty: SQLite in data_dir
    broker_url: str = field(default="", repr=False)  # empty: the embedded broker in data_dir
    admin_key: str = field(default="", repr=False)
    storage_prefixes: str = ""  # file:// and s3:// folders, separated by commas; empty: none

    job_lease_seconds: float = 30
    stale_seconds: float = 300
    upload_timeout_seconds: float = 60
    drain_seconds: float = 30  # for the requests in hand, after SIGTERM
    storage_timeout_seconds: float = 600  # how long a job waits for an S3 server to come back
    log_level: str = "info"

    max_json_bytes: int = 16 * MIB
    max_json_values: int = 1_000_000  # not counting the ids in arrays of ids
    max_batch_texts: int = 10_000
    max_decoded_bytes: int = 64 * MIB
    max_text_growth_bytes: int = 16 * MIB  # what normalizing may add to the text of one request
    max_fallback_bytes: int = 1 * MIB  # of text in one call to `tokenizers`, in an HTTP process
    max_corpus_bytes: int = 10 * GIB
    max_workbook_bytes: int = 256 * MIB  # unpacked
    max_dataset_bytes: int = 1 * GIB  # of a dataset that is kept in the database
    max_import_bytes: int = 64 * MIB
    max_vocab_size: int = 1_000_000
    max_explain_bytes: int = 64 * KIB
    max_request_parts: int = 50_000  # messages, parts and tools of a provider's request
    max_claude_bytes: int = 8 * MIB  # of text in one request that is counted for Claude
    max_chunks: int = 250_000
    max_chunk_growth: int = 32  # how many times over the chunks may repeat a long text
    max_structured_bytes: int = 4 * MIB  # of one text that is chunked as Markdown or code
    max_structured_blocks: int = 500_000
    max_estimate_bytes: int = 256 * MIB  # of the corpus behind a cost estimate
    max_estimate_documents: int = 2_000_000
    max_log_bytes: int = 4 * GIB  # of the logs in one cost report, unpacked
    max_report_groups: int = 100_000
    max_queued_jobs: int = 1_000
    rate_limit: str = ""  # per key, such as "100/second"; empty: none

    max_connections: int = 10_000  # of one HTTP process
    large_request_budget_bytes: int = 32 * MIB  # of the large bodies that it works on at once
    vocabulary_cache_bytes: int = 1 * GIB
    training_memory_bytes: int = 2 * GIB
    corpus_row_bytes: int = 2 * MIB
    shard_bytes: int = 256 * MIB
    dataset_shard_bytes: int = 256 * MIB
    worker_concurrency: int = 2  # jobs that one worker runs at once
    threads: int = 0  # for one job or one long text; 0: every core the process may use

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        values: dict[str, Any] = {}
        for setting in fields(cls):
            variable = f"TOKENRY_{setting.name.upper()}"
            if text := environment.get(variable):
                values[setting.name] = _parse(variable, text, setting.type)
        return cls(**values)


def _parse(variable: str, text: str, kind: Any) -> Any:
    try:
        return kind(text)
    except ValueError:
        raise InvalidInput("bad_setting", f"{variable} must be a number, not {text!r}.") from None
