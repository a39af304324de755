"""Every limit that a setting raises, with the refusal for going past it."""

from dataclasses import dataclass

from tokenry.errors import InvalidInput, TokenryError, TooLarge, TooMany
from tokenry.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Limit:
    setting: str  # the field of `Settings` that holds its value
    code: str
    refusal: str  # a sentence, with {limit} for the value
    remedy: str  # what the caller can do, short of raising the limit
    error: type[TokenryError] = InvalidInput

    def value(self, settings: Settings) -> int:
        value: int = getattr(settings, self.setting)
        return value

    def check(self, size: int, settings: Settings, pointer: str | None = None) -> None:
        if size > (limit := self.value(settings)):
            raise self.exceeded(limit, pointer, size=size)

    def exceeded(
        self, limit: int, pointer: str | None = None, *, size: int | None = None
    ) -> TokenryError:
        """Return the refusal. This is for code that holds only the number, or that stops early."""
        variable = f"TOKENRY_{self.setting.upper()}"
        detail = f"{self.refusal.format(limit=f'{limit:,}')} {self.remedy}, or raise {variable}."
        return self.error(self.code, detail, pointer, limit=limit, value=size, setting=variable)


# Bodies and texts

JSON_BODY = Limit(
    setting="max_json_bytes",
    code="body_too_large",
    refusal="The body is larger than the limit of {limit} bytes.",
    remedy="Send less at a time",
    error=TooLarge,
)
JSON_VALUES = Limit(
    setting="max_json_values",
    code="too_many_json_values",
    refusal="The body has more than {limit} JSON values, where a key counts as 3.",
    remedy="Send less at a time",
    error=TooLarge,
)
EXPLAINED_TEXT = Limit(
    setting="max_explain_bytes",
    code="text_too_long",
    refusal="This route takes up to {limit} bytes of text.",
    remedy="Send a part of it",
)
BATCH = Limit(
    setting="max_batch_texts",
    code="invalid_request",
    refusal="A batch holds at most {limit}.",
    remedy="Send it in parts",
)
DECODED_TEXT = Limit(
    setting="max_decoded_bytes",
    code="decoded_text_too_long",
    refusal="These ids stand for more than {limit} bytes of text.",
    remedy="Send them in parts",
)
TEXT_GROWTH = Limit(
    setting="max_text_growth_bytes",
    code="normalized_text_too_long",
    refusal="This vocabulary's normalizer would lengthen the text by over {limit} bytes.",
    remedy="Send it in parts",
)

# Chunks

CHUNKS = Limit(
    setting="max_chunks",
    code="too_many_chunks",
    refusal="The answer would hold more than {limit} chunks.",
    remedy="Raise max_tokens, lower overlap, send less text at a time",
)
CHUNK_CHARACTERS = Limit(
    setting="max_chunk_growth",  # times the text, and at most four times the largest body
    code="too_many_chunks",
    refusal="The answer would hold more than {limit} characters.",
    remedy="Lower overlap, send less text at a time",
)
STRUCTURED_TEXT = Limit(
    setting="max_structured_bytes",
    code="text_too_long",
    refusal="Markdown and code may have at most {limit} bytes.",
    remedy="Send the text in parts or without `structure`",
)
STRUCTURED_BLOCKS = Limit(
    setting="max_structured_blocks",
    code="too_many_blocks",
    refusal="The text has more than {limit} blocks, lines or syntax nodes.",
    remedy="Send it in parts or without `structure`",
)

# Vocabularies

VOCAB_SIZE = Limit(
    setting="max_vocab_size",
    code="vocab_size_too_large",
    refusal="A vocabulary may have at most {limit} ids.",
    remedy="Send a smaller `vocab_size`",
)
TRAINING_MEMORY = Limit(
    setting="training_memory_bytes",
    code="memory_budget_exceeded",
    refusal="The corpus's distinct pieces need more than {limit} bytes of memory.",
    remedy="Train on less text, choose a split that makes shorter pieces",
)
SUPERWORD_MEMORY = Limit(
    setting="training_memory_bytes",
    code="memory_budget_exceeded",
    refusal="The sample for superwords needs more than {limit} bytes of memory.",
    remedy="Lower `superword_sample_bytes`",
)
IMPORT_BYTES = Limit(
    setting="max_import_bytes",
    code="files_too_large",
    refusal="Unpacked, the files pass the limit of {limit} bytes for an import.",
    remedy="Send only the tokenizer's files",
    error=TooLarge,
)
IMPORT_JSON_VALUES = Limit(
    setting="max_import_bytes",  # one value for every ten bytes
    code="too_many_json_values",
    refusal="The files hold more than {limit} JSON values.",
    remedy="Send only the tokenizer's files",
    error=TooLarge,
)

# Corpora, datasets and jobs

QUEUED_JOBS = Limit(
    setting="max_queued_jobs",
    code="queue_full",
    refusal="The queue holds at most {limit} jobs, and is full.",
    remedy="Try again when some have run",
    error=TooMany,
)
CORPUS = Limit(
    setting="max_corpus_bytes",
    code="corpus_too_large",
    refusal="The upload is larger than {limit} bytes once unpacked.",
    remedy="Send it in parts",
    error=TooLarge,
)
WORKBOOK = Limit(
    setting="max_workbook_bytes",
    code="workbook_too_large",
    refusal="A workbook is larger than {limit} bytes once unpacked.",
    remedy="Save its sheet as CSV",
    error=TooLarge,
)
DATASET_IN_DATABASE = Limit(
    setting="max_dataset_bytes",
    code="dataset_too_large",
    refusal="The dataset's files pass the {limit} bytes that the database takes.",
    remedy="Give it a `destination` under TOKENRY_STORAGE_PREFIXES",
    error=TooLarge,
)

# Providers' requests

REQUEST_PARTS = Limit(
    setting="max_request_parts",
    code="too_many_parts",
    refusal="A request holds at most {limit} messages, parts and tools.",
    remedy="Send fewer",
)
CLAUDE_TEXT = Limit(
    setting="max_claude_bytes",
    code="too_much_text",
    refusal="At most {limit} bytes of text are counted for Claude in one request.",
    remedy="Send less",
)

# Costs

_SAMPLE_IS_ENOUGH = "Use a sample, for which 1,000 sentences are enough"
ESTIMATE_BYTES = Limit(
    setting="max_estimate_bytes",
    code="corpus_too_large",
    refusal="An estimate counts at most {limit} bytes of a corpus, over all its vocabularies.",
    remedy=_SAMPLE_IS_ENOUGH,
)
ESTIMATE_DOCUMENTS = Limit(
    setting="max_estimate_documents",
    code="corpus_too_large",
    refusal="An estimate counts at most {limit} documents of a corpus, over all its vocabularies.",
    remedy=_SAMPLE_IS_ENOUGH,
)
REPORT_GROUPS = Limit(
    setting="max_report_groups",
    code="too_many_groups",
    refusal="The log has more than {limit} groups, where one with long keys counts as several.",
    remedy="Group by fewer keys or by ones with fewer values",
)
