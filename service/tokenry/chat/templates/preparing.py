"""Messages as OpenAI's API takes them, checked and put in the shape that a template needs."""

import json
import secrets
from collections.abc import Collection, Sequence
from typing import Any

from tokenry.chat.conversation import SYSTEM_ROLES, Json
from tokenry.chat.templates.authorship import TEMPLATE, Traced, concat, written_by
from tokenry.chat.templates.traits import REASONING_FIELDS, ROLES, Messages, Traits, as_parts
from tokenry.errors import InvalidInput, Notice

_SHOWN = 5
_OWN_VARIABLES = frozenset({"messages", "tools", "add_generation_prompt"})


def check_options(chat: Json, traits: Traits, roles: Collection[str]) -> list[Notice]:
    """Refuse options that the template cannot follow, and warn of those that may surprise."""
    tools, arguments = chat.get("tools"), chat.get("chat_template_kwargs") or {}
    if not isinstance(arguments, dict):
        raise InvalidInput("invalid_request", "Must be an object.", "/chat_template_kwargs")
    if taken := sorted(_OWN_VARIABLES.intersection(arguments)):
        raise InvalidInput(
            "reserved_template_argument",
            f"Send {taken[0]} as a field of its own, not in chat_template_kwargs.",
            f"/chat_template_kwargs/{taken[0]}",
            value=taken[0],
        )
    if tools and "tools" not in traits.variables:
        raise InvalidInput(
            "tools_not_supported",
            "This vocabulary's chat template never reads tools, so the model would not receive "
            "them. Leave tools out, or describe them in a message.",
            "/tools",
        )
    if chat.get("continue_final_message") and chat.get("add_generation_prompt", True):
        raise _cannot_continue("add_generation_prompt starts a new one. Set it to false.")
    warnings = []
    if arguments and (unread := sorted(arguments.keys() - traits.variables)):
        names = ", ".join(f"{name!r:.40}" for name in unread[:_SHOWN])
        warnings.append(
            Notice("template_argument_ignored", f"The chat template never reads {names}.")
        )
    unnamed = [role for role in ("bos_token", "eos_token") if role not in roles]
    if missing := [role for role in unnamed if role in traits.variables and role not in arguments]:
        detail = (
            f"The chat template reads {' and '.join(missing)}, which the vocabulary does not name, "
            "so the count may be short. Import it with its tokenizer_config.json."
        )
        warnings.append(Notice("token_role_missing", detail))
    return warnings


def check_messages(messages: Sequence[Json], traits: Traits) -> Messages:
    """Return copies without null fields, in which content is a string or a list of strings."""
    if not messages or not isinstance(messages, list | tuple):
        raise InvalidInput("invalid_message", "Send at least one message.", "/messages")
    return [_check(message, at, traits) for at, message in enumerate(messages)]


def shape_content(messages: Messages, traits: Traits, separator: str) -> None:
    """Give each message's content the form that the template prints for its role."""
    needs_parts = bool(traits.roles_needing_parts)
    for message in messages:
        role = message["role"]
        if len(message) == 2 and type(message.get("content")) is Traced and not needs_parts:
            continue
        role = role if role in ROLES else "system" if role in SYSTEM_ROLES else "user"
        content = message.get("content")
        if isinstance(content, list) and content and role in traits.roles_taking_parts:
            message["content"] = as_parts(content)
        elif content is not None:
            text = (
                content if isinstance(content, str) else _join(separator, [*filter(None, content)])
            )
            message["content"] = as_parts([text]) if role in traits.roles_needing_parts else text
        if traits.needs_null_content and message.get("tool_calls") and not message.get("content"):
            message["content"] = None


def replace_developer_role(messages: Messages) -> Messages:
    """As vLLM does: with a developer message, all system and developer text goes first."""
    contents = (m.get("content", "") for m in messages if m["role"] in SYSTEM_ROLES)
    texts = (content if isinstance(content, str) else _join("\n", content) for content in contents)
    system = {
        "role": written_by(TEMPLATE, "system"),
        "content": _join("\n\n", [*filter(None, texts)]),
    }
    return [system, *(message for message in messages if message["role"] not in SYSTEM_ROLES)]


def mark_end(message: dict[str, Any]) -> str:
    """Add a mark that shows where a message ends, and by its space whether the template trims."""
    mark, content = secrets.token_hex(16), message.get("content") or ""
    if isinstance(content, list):
        content[-1] = concat([content[-1], f"{mark} "])
    else:
        message["content"] = concat([content, f"{mark} "])
    return mark


def cut_at_mark(prompt: Traced, mark: str) -> Traced:
    text, found, rest = prompt.rpartition(mark)
    if not found:
        raise _cannot_continue("the chat template leaves it out.")
    return concat([text if rest.startswith(" ") else text.rstrip()])


def _cannot_continue(reason: str) -> InvalidInput:
    return InvalidInput(
        "cannot_continue_message",
        f"The final message cannot be continued: {reason}",
        "/continue_final_message",
    )


def _join(separator: str, texts: Sequence[str]) -> str:
    return written_by(TEMPLATE, separator).join(texts)


def _check(message: Json, at: int, traits: Traits) -> dict[str, Any]:
    is_pair = type(message) is dict and len(message) == 2
    if is_pair and type(message.get("role")) is str and type(message.get("content")) is str:
        return {**message}
    pointer = f"/messages/{at}"
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise InvalidInput("invalid_message", "A message is an object with a role.", pointer)
    checked = {field: value for field, value in message.items() if value is not None}
    if not isinstance(content := checked.get("content", ""), str):
        checked["content"] = _texts(content, f"{pointer}/content")
    if isinstance(calls := checked.get("tool_calls"), list):
        checked["tool_calls"] = [
            _shape_call(call, f"{pointer}/tool_calls/{place}", traits)
            for place, call in enumerate(calls)
        ]
    elif calls:
        raise InvalidInput("invalid_message", "Send a list of calls.", f"{pointer}/tool_calls")
    if isinstance(call := checked.get("function_call"), dict):
        checked["function_call"] = {**call}
    # As transformers does, give reasoning each of the names that templates read it by.
    if reasoning := [checked[field] for field in REASONING_FIELDS if field in checked]:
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
                value=kind[:40],
            )
    raise InvalidInput("invalid_message", 'A part is {"type": "text", "text": "..."}.', pointer)


def _shape_call(call: Any, pointer: str, traits: Traits) -> Any:
    match call:
        case {"function": {"arguments": arguments} as function}:
            shaped = shape_arguments(arguments, f"{pointer}/function/arguments", traits)
            return {**call, "function": {**function, "arguments": shaped}}
        case {"arguments": arguments}:
            return {**call, "arguments": shape_arguments(arguments, f"{pointer}/arguments", traits)}
        case {"function": dict(function)}:
            return {**call, "function": {**function}}
        case dict():
            return {**call}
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
