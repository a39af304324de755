"""Every setting, with what the manual says of it. `foo_bar` is read from `TOKENRY_FOO_BAR`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from tokenry.errors import InvalidInput

KIB, MIB, GIB = 2**10, 2**20, 2**30


@dataclass(frozen=True)
class Settings:
    data_dir: Annotated[Path, "The embedded stack's folder"] = Path("tokenry-data")
    database_url: Annotated[
        str, "`postgresql://user:password@host/database`. Without it, SQLite in the data folder."
    ] = field(default="", repr=False)
    broker_url: Annotated[
        str,
        "`redis://host:6379/0` or `rediss://`, a Redis database for this registry alone. "
        "Without it, an embedded broker in the data folder.",
    ] = field(default="", repr=False)
    admin_key: Annotated[str, "An admin key. A new value revokes the previous one."] = field(
        default="", repr=False
    )
    storage_prefixes: Annotated[
        str,
        "The `file://` and `s3://` folders in which corpora may be linked and datasets written, "
        "separated by commas",
    ] = ""

    job_lease_seconds: Annotated[
        float, "How long a worker or an upload may be silent before it counts as dead"
    ] = 30
    stale_seconds: Annotated[
        float, "How long loaded vocabularies and keys serve without the database"
    ] = 300
    upload_timeout_seconds: Annotated[
        float, "How long a client may take over a request's head, or stall in a body or an answer"
    ] = 60
    drain_seconds: Annotated[float, "How long requests have to finish after SIGTERM"] = 30
    storage_timeout_seconds: Annotated[
        float,
        "How long a job waits for an S3 server that is down or busy, before it fails. A "
        "download waits for 5.",
    ] = 600
    log_level: Annotated[
        str, "`debug`, `info`, `warning` or `error`. From `warning` on, requests are not logged."
    ] = "info"

    max_json_bytes: Annotated[int, "A JSON body"] = 16 * MIB
    max_json_values: Annotated[
        int, "Its values. A key counts as three, and a long array of ids as one."
    ] = 1_000_000
    max_batch_texts: Annotated[int, "Texts in one request"] = 10_000
    max_decoded_bytes: Annotated[int, "The bytes of all the tokens that one request decodes"] = (
        64 * MIB
    )
    max_text_growth_bytes: Annotated[
        int,
        "What a vocabulary's normalizer may add to one request's text. NFKC makes some "
        "characters 11 times as long.",
    ] = 16 * MIB
    max_fallback_bytes: Annotated[
        int,
        "On the `tokenizers` engine, a request's text that cannot be sliced or needs offsets. "
        "Its decoder takes half as many ids. Jobs and the client's `Tokenizer` have no such "
        "limit.",
    ] = 1 * MIB
    max_corpus_bytes: Annotated[int, "A corpus, unpacked"] = 10 * GIB
    max_workbook_bytes: Annotated[
        int, "An xlsx workbook, unpacked. Its strings are held in memory while it is read."
    ] = 256 * MIB
    max_dataset_bytes: Annotated[
        int, "The files of a dataset that has no `destination`, and so is kept in the database"
    ] = 1 * GIB
    max_import_bytes: Annotated[int, "The files of one import"] = 64 * MIB
    max_vocab_size: Annotated[int, "`vocab_size`, and any imported id"] = 1_000_000
    max_explain_bytes: Annotated[int, "Text for `/explain` and `/preview`"] = 64 * KIB
    max_request_parts: Annotated[
        int, "Messages, their parts and tools, in one provider's request"
    ] = 50_000
    max_claude_bytes: Annotated[
        int,
        "Text in one request that is counted for Claude. A million tokens of English are about "
        "4 MiB.",
    ] = 8 * MIB
    max_chunks: Annotated[int, "Chunks in one answer of `/chunk`"] = 250_000
    max_chunk_growth: Annotated[int, "How many times over overlap may repeat a long text"] = 32
    max_structured_bytes: Annotated[int, "One text that is chunked as Markdown or code"] = 4 * MIB
    max_structured_blocks: Annotated[
        int, "The blocks, lines and syntax nodes read from that text"
    ] = 500_000
    max_estimate_bytes: Annotated[
        int,
        "The parallel corpus behind a cost estimate. A comparison counts it once for each "
        "vocabulary.",
    ] = 256 * MIB
    max_estimate_documents: Annotated[int, "Its sentences, in all languages"] = 2_000_000
    max_log_bytes: Annotated[int, "The logs of one cost report, unpacked"] = 4 * GIB
    max_report_groups: Annotated[
        int,
        "Groups in one cost report. One whose keys are long counts once more for each 256 "
        "characters.",
    ] = 100_000
    max_queued_jobs: Annotated[int, "Jobs that wait for a worker"] = 1_000
    rate_limit: Annotated[
        str,
        "Requests for each key, such as `100/second`. Counted in Redis if there is one, else by "
        "each server.",
    ] = ""

    max_connections: Annotated[int, "Open connections of each HTTP process"] = 10_000
    large_request_budget_bytes: Annotated[
        int, "The bodies of the large requests that each HTTP process works on at once"
    ] = 32 * MIB
    vocabulary_cache_bytes: Annotated[int, "Loaded vocabularies, in each process"] = 1 * GIB
    training_memory_bytes: Annotated[
        int, "A training whose distinct pieces need more fails, naming this setting"
    ] = 2 * GIB
    corpus_row_bytes: Annotated[int, "How much of a corpus is stored in one transaction"] = 2 * MIB
    shard_bytes: Annotated[
        int, "A larger corpus is counted in shards of about this size, by any free worker"
    ] = 256 * MIB
    dataset_shard_bytes: Annotated[
        int,
        "The text in one shard of a dataset. Each shard starts new files, so this decides where "
        "files end.",
    ] = 256 * MIB
    worker_concurrency: Annotated[
        int,
        "Jobs or shards that one worker runs at once. 0 is one for each of its threads, from 2 to "
        "16, as far as their training budgets fit in half of the machine's or container's memory.",
    ] = 0
    threads: Annotated[
        int,
        "Threads for one job or one long text. 0 is every core that the process may use; in a "
        "container with a CPU quota, set it to the quota.",
    ] = 0

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        values: dict[str, Any] = {}
        for setting in fields(cls):
            variable = f"TOKENRY_{setting.name.upper()}"
            if text := environment.get(variable):
                values[setting.name] = _parse(variable, text, get_args(setting.type)[0])
        return cls(**values)


def _parse(variable: str, text: str, kind: Any) -> Any:
    try:
        return kind(text)
    except ValueError:
        raise InvalidInput("bad_setting", f"{variable} must be a number, not {text!r}.") from None
