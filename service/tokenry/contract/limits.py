"""Every limit that a setting raises, with the refusal for going past it."""

from dataclasses import dataclass

from tokenry.errors import InvalidInput, TokenryError, TooLarge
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

# Vocabularies

# Corpora, datasets and jobs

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
