"""The parts of a chat's messages, each of which is an author of its own in the rendered prompt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tokenry.chat.templates.authorship import FIRST_PART, TEMPLATE, written_by
from tokenry.chat.templates.traits import REASONING_FIELDS, Messages
from tokenry.errors import InvalidInput

# Where a run of one author starts and ends in the prompt, and that author's code point.
Run = tuple[int, int, int]

MAX_MESSAGES_AND_CALLS = 350_000  # each takes up to three authors, and an author is a code point

# Templates build their tokens from these, as in `'<|' + role + '|>'`. Any other role is text.
_KNOWN_ROLES = {
    role: written_by(TEMPLATE, role)
    for role in (
        *("system", "developer", "user", "assistant", "tool"),
        *("function", "ipython", "model", "observation"),
    )
}
_CALLERS_TEXT = re.compile(f"[^{TEMPLATE}]+")
_REPEATED = re.compile(r"(.)\1*+", re.DOTALL)


@dataclass(slots=True)
class Passage:
    """One message's text in the prompt, from its first character to its last."""

    message: int
    role: str
    start: int
    end: int
    calls: int  # how many calls it ends with


class Parts:
    """Numbers the authors: each message's content and its reasoning, and then each call's name."""

    def __init__(self, messages: Messages) -> None:
        """Trace checked messages, in place."""
        calls = sum([len(each["tool_calls"]) for each in messages if each.get("tool_calls")])
        if (count := len(messages) + calls) > MAX_MESSAGES_AND_CALLS:
            detail = f"A chat holds at most {MAX_MESSAGES_AND_CALLS:,} messages and tool calls."
            raise InvalidInput(
                "too_many_parts", detail, "/messages", limit=MAX_MESSAGES_AND_CALLS, value=count
            )
        self.roles: list[str] = [message["role"] for message in messages]
        self.first_call = FIRST_PART + 2 * len(messages)
        self.content_authors = range(FIRST_PART, self.first_call, 2)
        self.calls: list[tuple[int, int]] = []  # each one's message, and its place among the calls
        for index, message in enumerate(messages):
            message["role"] = _KNOWN_ROLES.get(message["role"], message["role"])
            author = chr(FIRST_PART + 2 * index)
            if type(content := message.get("content")) is str:
                message["content"] = written_by(author, content)
            elif content:
                message["content"] = [written_by(author, text) for text in content]
            if len(message) > 2 or content is None:
                self._trace_others(index, message)

    def message_of(self, author: int) -> int:
        if author >= self.first_call:
            return self.calls[author - self.first_call][0]
        return (author - FIRST_PART) // 2

    def passages(self, runs: Sequence[Run]) -> list[Passage]:
        """Join the runs of each message that no other message comes between."""
        passages: list[Passage] = []
        printed_calls = set[int]()
        for start, end, author in runs:
            # A call's name may be printed again, in the header of its result.
            if author < FIRST_PART or author in printed_calls:
                continue
            if is_call := author >= self.first_call:
                printed_calls.add(author)
            message = self.message_of(author)
            if passages and (last := passages[-1]).message == message:
                last.end, last.calls = end, last.calls + 1 if is_call else 0
            else:
                passages.append(Passage(message, self.roles[message], start, end, int(is_call)))
        return passages

    def _trace_others(self, index: int, message: dict[str, Any]) -> None:
        for field in REASONING_FIELDS:
            if type(message.get(field)) is str:
                message[field] = written_by(chr(self.content_authors[index] + 1), message[field])
        for place, function in enumerate(named_calls(message)):
            function["name"] = written_by(chr(self.first_call + len(self.calls)), function["name"])
            self.calls.append((index, place))


def named_calls(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the object that holds the name, for each of a message's calls."""
    calls, call = message.get("tool_calls"), message.get("function_call", {})
    for each in (*(calls or ()), call):
        match each:
            case {"function": {"name": str()} as function}:
                yield function
            case {"name": str()}:
                yield each


def runs_of(authors: str) -> list[Run]:
    """Return every stretch of the prompt that the template did not write."""
    runs = []
    for match in _CALLERS_TEXT.finditer(authors):
        start, end = match.span()
        if authors.count(authors[start], start, end) == end - start:
            runs.append((start, end, ord(authors[start])))
        else:
            runs += [
                (*each.span(), ord(each[1])) for each in _REPEATED.finditer(authors, start, end)
            ]
    return runs
