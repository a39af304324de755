"""Reading a provider's request body. A new format is one module and one row of `FORMATS`."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

from tokenry.chat.conversation import Conversation, Json
from tokenry.models.readers import anthropic, free, gemini, openai_chat, openai_responses
from tokenry.models.readers.node import Node, Reading


class Format(NamedTuple):
    provider: str
    messages_field: str
    read: Callable[[Node], Conversation]
    # Returns the request without the messages at these indexes.
    drop: Callable[[Json, Collection[int]], dict[str, Any]]
    free_fields: Collection[str]


FORMATS = {
    "openai_chat": Format(
        "openai", "messages", openai_chat.read, openai_chat.drop, free.OPENAI_CHAT
    ),
    "openai_responses": Format(
        "openai", "input", openai_responses.read, openai_responses.drop, free.OPENAI_RESPONSES
    ),
    "anthropic": Format("anthropic", "messages", anthropic.read, anthropic.drop, free.ANTHROPIC),
    "gemini": Format("google", "contents", gemini.read, gemini.drop, free.GEMINI),
}


def read_request(format: str, request: Json, max_parts: int, pointer: str = "") -> Conversation:
    """`pointer` is where the request lies in the body that the caller sent."""
    reading = Reading(max_parts)
    conversation = FORMATS[format].read(Node(request, pointer, reading))
    uncounted = [*reading.uncounted, *reading.unread(FORMATS[format].free_fields)]
    return replace(conversation, pointer=pointer, uncounted=uncounted)
