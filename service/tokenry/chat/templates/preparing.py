"""Messages as OpenAI's API takes them, checked and put in the shape that a template needs."""

import json
from collections.abc import Sequence
from typing import Any

from tokenry.chat.conversation import SYSTEM_ROLES, Json
from tokenry.chat.templates.traits import ROLES, Messages, Traits, as_parts
from tokenry.errors import InvalidInput

_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")


def check_messages(messages: Sequence[Json], traits: Traits) -> Messages:
    """Return copies without null fields, in which content is a string or a list of strings."""
    if not messages:
        raise InvalidInput("invalid_message", "Send at least one message.", "/messages")
    return [_check(message, f"/messages/{at}", traits) for at, message in enumerate(messages)]


def shape_content(messages: Messages, traits: Traits, separator: str) -> None:
    """Give each message's content the form that the template prints for its role."""
    for message in messages:
        role = message["role"]
        role = role if role in ROLES else "system" if role in SYSTEM_ROLES else "user"
        content = message.get("content")
        if isinstance(content, list) and content and role in traits.roles_taking_parts:
            message["content"] = as_parts(content)
        elif content is not None:
            text = content if isinstance(content, str) else separator.join(filter(None, content))
            message["content"] = as_parts([text]) if role in traits.roles_needing_parts else text
        if traits.needs_null_content and message.get("tool_calls") and not message.get("content"):
            message["content"] = None


def replace_developer_role(messages: Messages) -> Messages:
    """As vLLM does: with a developer message, all system and developer text goes first."""
    if all(message["role"] != "developer" for message in messages):
        return messages
    contents = (m.get("content", "") for m in messages if m["role"] in SYSTEM_ROLES)
    texts = (content if isinstance(content, str) else "\n".join(content) for content in contents)
    system = {"role": "system", "content": "\n\n".join(filter(None, texts))}
    return [system, *(message for message in messages if message["role"] not in SYSTEM_ROLES)]


def _check(message: Json, pointer: str, traits: Traits) -> dict[str, Any]:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise InvalidInput("invalid_message", "A message is an object with a role.", pointer)
    checked = {field: value for field, value in message.items() if value is not None}
    if not isinstance(content := checked.get("content", ""), str):
        checked["content"] = _texts(content, f"{pointer}/content")
    if isinstance(calls := checked.get("tool_calls"), list):
        checked["tool_calls"] = [
            _shape_call(call, f"{pointer}/tool_calls/{at}", traits) for at, call in enumerate(calls)
        ]
    # As transformers does, give reasoning each of the names that templates read it by.
    if reasoning := [checked[field] for field in _REASONING_FIELDS if field in checked]:
        return {"thinking": reasoning[0], **checked, "reasoning_content": reasoning[0]}
    return checked


def _texts(content: object, pointer: str) -> list[str]:
    if not isinstance(content, list):
        raise InvalidInput("invalid_message", "Content is a string or a list of parts.", pointer)
    return [_part_text(part, f"{pointer}/{index}") for index, part in enumerate(content)]


def _part_text(part: object, pointer: str) -> str:
    match part:
        case str(text) | {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return text
        case {"type": str(kind)} if kind != "text":
            raise InvalidInput(
                "unsupported_content",
                f"A part of type {kind!r:.40} cannot be counted: the tokens of an image, audio or "
                "a file depend on the model, not on its vocabulary. Send only text parts.",
                pointer,
            )
    raise InvalidInput("invalid_message", 'A part is {"type": "text", "text": "..."}.', pointer)


def _shape_call(call: Any, pointer: str, traits: Traits) -> Any:
    match call:
        case {"function": {"arguments": arguments} as function}:
            shaped = shape_arguments(arguments, f"{pointer}/function/arguments", traits)
            return {**call, "function": {**function, "arguments": shaped}}
        case {"arguments": arguments}:
            return {**call, "arguments": shape_arguments(arguments, f"{pointer}/arguments", traits)}
    return call


def shape_arguments(arguments: Any, pointer: str, traits: Traits) -> Any:
    """OpenAI's clients send arguments as JSON text, and nearly every template wants an object."""
    if traits.needs_text_arguments:
        return (
            arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        )
    if not isinstance(arguments, str):
        return arguments
    if (parsed := parse_object(arguments or "{}")) is not None:
        return parsed
    if traits.takes_text_arguments or not traits.prints_calls:
        return arguments
    raise InvalidInput(
        "invalid_tool_arguments",
        "This chat template needs a call's arguments to be a JSON object, or the text of one.",
        pointer,
    )


def parse_object(text: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
