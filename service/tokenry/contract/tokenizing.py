"""/encode, /decode and /token-count."""

from dataclasses import dataclass
from typing import Annotated, Any

from tokenry.contract import limits
from tokenry.contract.common import (
    Ids,
    JsonObject,
    Offsets,
    PlacedToken,
    Provenance,
    Texts,
    TokenizingRequest,
    VocabularyRequest,
)
from tokenry.contract.declaring import Answer, Details, field, invalid
from tokenry.errors import Notice

# A template may read any key of a message or a tool, so only their shape is declared.
_MESSAGE_KEYS: dict[str, Any] = {"properties": {"role": {"type": "string"}, "content": {}}}
Message = Annotated[JsonObject, Details(schema=_MESSAGE_KEYS)]


class CountRequest(TokenizingRequest):
    one_of = ("text", "texts", "messages")

    text: str | None = None
    texts: Texts | None = None
    messages: list[Message] | None = field(
        "A chat, as OpenAI's API and transformers take it.", default=None
    )
    tools: list[JsonObject] | None = field(
        "JSON schemas of the tools on offer.", default=None, goes_with="messages"
    )
    chat_template_kwargs: JsonObject | None = field(
        "Further variables for the chat template, such as `enable_thinking`.",
        default=None,
        goes_with="messages",
    )
    add_generation_prompt: bool | None = field(
        "End by opening the assistant's turn. True by default.", default=None, goes_with="messages"
    )


class EncodeRequest(CountRequest):
    details: bool = field("Add `tokens`, with their spelling and offsets.", default=False)
    offsets: Offsets = "code_points"
    heal: bool = field(
        "Leave out the final tokens that more text could change.", default=False, goes_with="text"
    )
    assistant_mask: bool = field(
        "Mark the ids that the model would have generated, and give each message's span.",
        default=False,
        goes_with="messages",
    )

    def check(self) -> None:
        super().check()
        if self.details and self.messages is not None:
            raise invalid("details", "This goes only with text, not with `messages`.")
        if self.offsets != "code_points" and not self.details:
            raise invalid("offsets", "This goes only with `details`.", goes_with="details")


class DecodeRequest(VocabularyRequest):
    one_of = ("ids", "batch")

    ids: Ids | None = None
    batch: list[Ids] | None = field(
        "Lists of ids, in place of `ids`.", default=None, limit=limits.BATCH
    )
    skip_special: bool = field("Leave special tokens out of the text.", default=False)
    start: int | None = field(
        "For a stream: give only the text that `ids[start:]` add.", default=None, goes_with="ids"
    )
    final: bool = field("With `start`: the stream has ended, so hold nothing back.", default=False)

    def check(self) -> None:
        super().check()
        if self.start and self.start > (count := len(self.ids or ())):
            raise invalid("start", f"Must be at most {count}, the number of ids.", maximum=count)


class Encoding(Answer):
    ids: list[int]
    count: int
    tokens: list[PlacedToken] | None = field("With `details`.", default=None)


class Encoded(Encoding, Provenance):
    remainder: str | None = field("With `heal`: the text after the last id.", default=None)
    allowed_ids: list[int] | None = field(
        "With `heal`: every token that may come next.", default=None
    )
    warnings: list[Notice] | None = field("For `messages` and `heal`.", default=None)


@dataclass(slots=True)
class MessageSpan:
    """A message's ids, from `start` up to `end`, with its header and its end-of-turn token."""

    message: int
    start: int
    end: int


class EncodedChat(Provenance):
    ids: list[int]
    count: int
    warnings: list[Notice]
    assistant_mask: list[int] | None = field(
        "For each id, 1 if the model would have generated it, and else 0.", default=None
    )
    message_spans: list[MessageSpan] | None = field("With `assistant_mask`.", default=None)


class EncodedBatch(Provenance):
    results: list[Encoding] = field("For `texts`.")
    count: int


class Count(Provenance):
    count: int
    counts: list[int] | None = field("For `texts`.", default=None)
    warnings: list[Notice] = field("For `messages`.", default_factory=list, optional=True)


class Decoding(Answer):
    text: str = field("With U+FFFD for bytes that are not UTF-8.")
    valid_utf8: bool
    hex: str | None = field("The exact bytes, when they are not UTF-8.", default=None)


class Decoded(Decoding, Provenance):
    pending: int | None = field(
        "With `start`: how many final ids are held back for the rest of a character. "
        "The next `start` is the number of ids less this.",
        default=None,
    )


class DecodedBatch(Provenance):
    results: list[Decoding] = field("For `batch`.")
