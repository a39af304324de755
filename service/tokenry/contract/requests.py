"""Counting and fitting a request as it is sent to a model's provider."""

from decimal import Decimal
from typing import Literal

from tokenry.contract.common import JsonObject
from tokenry.contract.declaring import Answer, Request, field
from tokenry.errors import Notice

RequestFormat = Literal["openai_chat", "openai_responses", "anthropic", "gemini"]


class RequestToCount(Request):
    format: RequestFormat
    request: JsonObject = field("The body as it would be sent to the provider.")
    model: str | None = field(
        "In place of the request's own: a published name in any gateway's spelling, one of the "
        "registry's models, or a stored vocabulary that has a chat template.",
        default=None,
    )
    vocabulary: str | None = field("Counts with this one, and not the model's own.", default=None)


class RequestToFit(RequestToCount):
    max_tokens: int | None = field(
        "The limit. By default the context window, less room for the answer.",
        default=None,
        minimum=1,
    )
    uncounted_tokens: int | None = field(
        "The room to leave for all that only the provider can count.", default=None
    )
    trim_results: bool = field("Shorten long tool results before dropping anything.", default=False)


class RequestParts(Answer):
    system: int = field("System text that the format keeps outside its list of messages.")
    messages: list[int] = field("One for each message of the request, without images and PDFs.")
    tools: int
    schema: int
    media: int
    overhead: int


class Certainty(Answer):
    basis: Literal["exact", "estimated"]
    low: int
    high: int | None = field("Null if anything is uncounted.")
    uncounted: list[str] = field("JSON Pointers to what only the provider can count.")
    warnings: list[Notice]


class RequestCount(Certainty):
    count: int = field("Input tokens, as the provider bills them.")
    parts: RequestParts = field("They add up to `count`.")
    model: str
    vocabulary: str | None = field("The version that counted. Null for Claude.")
    digest: str | None
    counter: str | None = field("For Claude, the library that counted and its version.")
    context_window: int | None
    cost: Decimal | None = field("Of the input, in US dollars, with none of it cached.")


class FittedRequest(RequestCount):
    request: JsonObject = field("Ready to send.")
    max_tokens: int = field("The limit that it was fitted to.")
    dropped: list[int] = field("The indexes of the messages that were left out.")
    trimmed: list[int] = field("The indexes, as sent, of the messages whose results were cut.")


class InputTokens(Certainty):
    """As OpenAI and Anthropic answer."""

    object: str | None = field("For OpenAI's clients.", default=None)
    input_tokens: int


class TotalTokens(Certainty):
    """As Gemini answers."""

    total_tokens: int = field(json_name="totalTokens")
