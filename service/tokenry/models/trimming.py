"""Cutting the middle out of long tool results."""

from typing import Any

from tokenry.chat.conversation import Conversation, Text, ToolResult
from tokenry.models.providers.schemas import as_json

SHORTEST_RESULT = 500  # characters; rather than cut below this, a fit drops steps
_GAP = "\n[... {:,} characters left out ...]\n"


def longest_result(conversation: Conversation) -> int:
    results = (result for message in conversation.messages for result in message.results)
    return max(map(_length, results), default=0)


def trim_results(
    request: dict[str, Any], conversation: Conversation, length: int
) -> tuple[dict[str, Any], list[int]]:
    """Return a copy whose results have about `length` characters at most, and their messages."""
    trimmed: list[int] = []
    copied: dict[str, Any] = {"": dict(request)}  # by pointer, so that nothing is copied twice
    for index, message in enumerate(conversation.messages):
        for result in message.results:
            if (whole := _length(result)) > length + 2 * len(_GAP):
                path, _, name = result.pointer.removeprefix(conversation.pointer).rpartition("/")
                holder = _copy_down_to(path, copied)
                holder[name] = _trimmed(holder[name], length / whole)
                trimmed.append(index)
    return copied[""], trimmed


def _length(result: ToolResult) -> int:
    """An attached document is never cut, so it is left out."""
    return sum(len(part.text) for part in result.parts if type(part) is Text)


def _copy_down_to(pointer: str, copied: dict[str, Any]) -> Any:
    if pointer not in copied:
        above, _, step = pointer.rpartition("/")
        holder = _copy_down_to(above, copied)
        key = int(step) if isinstance(holder, list) else step
        holder[key] = copied[pointer] = holder[key].copy()
    return copied[pointer]


def _trimmed(content: Any, share: float) -> Any:
    """Keep this share of a result's text. Several text parts become one, and other parts stay."""
    if isinstance(content, str):
        return _cut(content, share)
    if isinstance(content, dict):  # as Gemini's are
        return {"output": _cut(as_json(content), share)}
    texts = [part for part in content if isinstance(part.get("text"), str)]
    if not texts:
        return content
    joined = texts[0] | {"text": _cut("\n".join(part["text"] for part in texts), share)}
    return [joined, *(part for part in content if not isinstance(part.get("text"), str))]


def _cut(text: str, share: float) -> str:
    """Keep the start, and a third as much again of the end, where errors and totals are."""
    kept = int(len(text) * share)
    head, tail = text[: kept - kept // 4], text[len(text) - kept // 4 :]
    return head + _GAP.format(len(text) - kept) + tail
