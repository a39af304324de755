"""Reads chats as people keep them, into one stored form: the JSON of `messages` and `tools`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import orjson

from tokenry.errors import InvalidInput
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, Run

Json = dict[str, Any]

# The keys that hold a chat's turns, and those that may stand beside them.
TURN_KEYS = ("messages", "conversations", "conversation", "prompt", "completion")
SETTING_KEYS = ("system", "tools", "functions", "chat_template_kwargs")

_ROLES = {
    "human": "user",
    "gpt": "assistant",
    "chatgpt": "assistant",
    "bot": "assistant",
    "model": "assistant",
    "function": "tool",
    "function_response": "tool",
    "observation": "tool",
    **{role: role for role in ("system", "developer", "user", "assistant", "tool")},
}
# Under these keys, 0 or false marks a turn that is not to be trained on. The first is OpenAI's.
_WEIGHT_KEYS = ("weight", "loss", "train", "training")
_TEXT_KEYS = ("reasoning_content", "thinking", "reasoning", "content")


class _NotAChat(Exception):
    """Its message says what the record has in place of a chat."""


def names_a_chat(keys: Iterable[str]) -> bool:
    """Whether a record with these keys, or a table with these columns, is meant to hold chats."""
    found = {key.strip().casefold() for key in keys}.intersection(TURN_KEYS)
    return bool(found) and found not in ({"prompt"}, {"completion"})


def is_turns(value: object) -> bool:
    match value:
        case [{"role": _} | {"from": _}, *_]:
            return True
    return False


def read_chat(record: object, where: str, pointer: str | None = None) -> bytes:
    """Return a record's chat in the stored form. `where` names the record in a refusal."""
    try:
        if not isinstance(record, dict):
            raise _NotAChat("is not an object")
        return orjson.dumps(_chat(record))
    except _NotAChat as error:
        cause = str(error)
    except orjson.JSONEncodeError as error:
        cause = f"has a value that JSON cannot hold ({error})"
    raise InvalidInput(
        "bad_chat",
        f'{where} {cause}. A chat is {{"messages": [{{"role": "user", "content": "..."}}]}}, or '
        "has `conversations`, or `prompt` with `completion`. To read a text, name its `field`.",
        pointer,
    )


def text_of(stored: bytes) -> bytes:
    """Return what was said in a stored chat, with a line break between its texts."""
    messages = orjson.loads(stored)["messages"]
    return "\n".join(text for message in messages for text in _texts(message) if text).encode()


def _chat(record: Json) -> Json:
    given = {key.strip().casefold(): value for key, value in record.items() if value is not None}
    messages = _messages(given)
    if not messages:
        raise _NotAChat("has no messages")
    if system := given.get("system"):
        if not isinstance(system, str):
            raise _NotAChat("has a `system` that is not a string")
        if messages[0]["role"] != "system":
            messages.insert(0, {"role": "system", "content": system})
    chat: Json = {"messages": messages}
    if tools := _parsed(given.get("tools") or given.get("functions") or [], list, "tools"):
        chat["tools"] = [_tool(tool) for tool in tools]
    if arguments := _parsed(given.get("chat_template_kwargs") or {}, dict, "chat_template_kwargs"):
        chat["chat_template_kwargs"] = arguments
    return chat


def _messages(given: Json) -> list[Json]:
    for key in ("messages", "conversations", "conversation"):
        if key in given:
            return [_message(turn) for turn in _parsed(given[key], list, key)]
    if "prompt" not in given or "completion" not in given:
        raise _NotAChat("has no messages, nor both a `prompt` and a `completion`")
    prompt, completion = _side(given["prompt"], "user"), _side(given["completion"], "assistant")
    for message in prompt:
        if message["role"] == "assistant":
            message["weight"] = 0
    return prompt + completion


def _side(value: object, role: str) -> list[Json]:
    if isinstance(value, str):
        return [{"role": role, "content": value}]
    if not isinstance(value, list):
        raise _NotAChat("has a `prompt` or `completion` that is neither a string nor messages")
    return [_message(turn) for turn in value]


def _message(turn: object) -> Json:
    if not isinstance(turn, dict):
        raise _NotAChat("has a message that is not an object")
    message = {key: value for key, value in turn.items() if value is not None}
    if "role" not in message and "from" in message:
        message = _from_sharegpt(message)
    role, content = message.pop("role", None), message.get("content", "")
    if not isinstance(role, str) or not role:
        raise _NotAChat("has a message with no `role`")
    if call := message.pop("function_call", None):  # OpenAI's earlier name for one call
        message["tool_calls"] = [{"type": "function", "function": call}]
    if 0 in map(message.get, _WEIGHT_KEYS):
        message["weight"] = 0
    if not isinstance(content, str | list):
        raise _NotAChat("has a `content` that is neither a string nor a list of parts")
    if message.keys().isdisjoint((*_TEXT_KEYS, "tool_calls")):
        raise _NotAChat("has a message with no `content`")
    return {"role": _ROLES.get(role.strip().casefold(), role), **message}


def _from_sharegpt(turn: Json) -> Json:
    speaker, value = str(turn.pop("from")).strip().casefold(), turn.pop("value", None)
    if speaker == "function_call":
        calls = _parsed(value, list | dict, "function_call")
        calls = calls if isinstance(calls, list) else [calls]
        tool_calls = [{"type": "function", "function": call} for call in calls]
        return {"role": "assistant", "tool_calls": tool_calls, **turn}
    if speaker not in _ROLES:
        raise _NotAChat(f"has a turn from {speaker!r:.40}, which is not human, gpt or system")
    return (
        {"role": speaker, **turn} if value is None else {"role": speaker, "content": value, **turn}
    )


def _tool(tool: object) -> Json:
    if not isinstance(tool, dict):
        raise _NotAChat("has a tool that is not an object")
    return tool if "type" in tool or "function" in tool else {"type": "function", "function": tool}


def _parsed(value: object, kind: Any, key: str) -> Any:
    """Tables, and datasets whose records differ in shape, keep a list as the text of its JSON."""
    try:
        parsed = orjson.loads(value) if isinstance(value, str) else value
    except orjson.JSONDecodeError:
        parsed = None
    if not isinstance(parsed, kind):
        raise _NotAChat(f"has no {'list' if kind is list else 'object'} in `{key}`")
    return parsed


def _texts(message: Mapping[str, Any]) -> Iterator[str]:
    for key in _TEXT_KEYS:
        value = message.get(key)
        for part in value if isinstance(value, list) else [value]:
            match part:
                case str(text) | {"text": str(text)}:
                    yield text
    calls = message.get("tool_calls")
    for call in calls if isinstance(calls, list) else ():
        match call:
            case {"function": {"arguments": arguments}} | {"arguments": arguments}:
                yield arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()


class ChatText(Run):
    """One chat's text, read in place of its JSON, which takes up more of the stream."""

    stream_bytes = 0

    @classmethod
    def of(cls, language: str | None, stored: bytes) -> Self:
        run = cls(language, text_of(stored) + DOCUMENT_END)
        run.stream_bytes = len(stored) + len(DOCUMENT_END)
        return run
