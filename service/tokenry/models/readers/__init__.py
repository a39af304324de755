"""Reading a provider's request body. A new format is one module and one row of `FORMATS`."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from tokenry.chat.conversation import Conversation, Json
from tokenry.models.readers import anthropic, gemini, openai_chat, openai_responses
from tokenry.models.readers.node import Node, PartBudget


class Format(NamedTuple):
    provider: str
    messages_field: str
    read: Callable[[Node], Conversation]
    # Returns the request without the messages at these indexes.
    drop: Callable[[Json, Collection[int]], dict[str, Any]]


FORMATS = {
    "openai_chat": Format("openai", "messages", openai_chat.read, openai_chat.drop),
    "openai_responses": Format("openai", "input", openai_responses.read, openai_responses.drop),
    "anthropic": Format("anthropic", "messages", anthropic.read, anthropic.drop),
    "gemini": Format("google", "contents", gemini.read, gemini.drop),
}


def read_request(format: str, request: Json, max_parts: int, pointer: str = "") -> Conversation:
    """`pointer` is where the request lies in the body that the caller sent."""
    return FORMATS[format].read(Node(request, pointer, PartBudget(max_parts)))
