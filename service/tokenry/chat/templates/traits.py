"""What a chat template needs and what it prints, found by rendering a few small chats with it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Messages = list[dict[str, Any]]
# Renders messages and tools. It gives "" where the template raises an error.
TryRendering = Callable[[Messages, Any], str]

ROLES = ("system", "user", "assistant", "tool")
SHORT_ID_LENGTH = 9  # Mistral's templates refuse a call's id of any other length
REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")

_FIRST, _SECOND = "probe_one", "probe_two"
_PARAMETERS = {"type": "object", "properties": {"key": {"type": "string", "description": "A key"}}}
_TOOL = {"name": "look_up", "description": "Look up", "parameters": _PARAMETERS}
SAMPLE_TOOLS = [{"type": "function", "function": _TOOL}]


class Traits(NamedTuple):
    variables: Sequence[str]  # that the template reads
    roles_taking_parts: Sequence[str]  # whose content may be a list of text parts
    roles_needing_parts: Sequence[str]  # whose content is lost if it is a string
    needs_text_arguments: bool  # a call's arguments must be JSON text, and not an object
    takes_text_arguments: bool  # arguments that are text are printed as they are
    needs_null_content: bool  # calls are printed only if their message's content is null
    needs_short_ids: bool
    prints_calls: bool
    prints_developer: bool  # a message of that role
    written_text: str  # its literals and what it makes of them, in which to look for tokens
    before_question: str  # what it writes between an answer and the user's next text
    before_answer: str  # and between a user's text and the answer


def find_traits(
    variables: Sequence[str], literals: Sequence[str], try_rendering: TryRendering
) -> Traits:
    probe = _Probe(try_rendering)
    text = f'{{"key":"{_FIRST}"}}'
    takes_object, takes_text = probe.prints_call({"key": _FIRST}), probe.prints_call(text)
    arguments = text if takes_text and not takes_object else {"key": _FIRST}
    long_id = "call_" + "0" * SHORT_ID_LENGTH
    needs_null = not probe.prints_call(arguments, contents=[""]) and probe.prints_call(arguments)
    return Traits(
        variables,
        roles_taking_parts=[r for r in ROLES if probe.prints(r, as_parts([_FIRST, _SECOND]))],
        roles_needing_parts=[
            r for r in ROLES if not probe.prints(r, _FIRST) and probe.prints(r, as_parts([_FIRST]))
        ],
        needs_text_arguments=takes_text and not takes_object,
        takes_text_arguments=text in probe.render_calls([sample_call(text)]),
        needs_null_content=needs_null,
        needs_short_ids=probe.prints_call(arguments) and not probe.prints_call(arguments, long_id),
        prints_calls=takes_object or takes_text,
        prints_developer=any(
            probe.prints("developer", each) for each in (_FIRST, as_parts([_FIRST]))
        ),
        before_question=probe.between("assistant", "user"),
        before_answer=probe.between("user", "assistant").lstrip(),
        written_text="\0".join([*literals, *probe.renderings]),
    )


def as_parts(texts: Sequence[str]) -> list[dict[str, str]]:
    return [{"type": "text", "text": text} for text in texts]


def sample_call(arguments: Any, call_id: str = "0" * SHORT_ID_LENGTH) -> dict[str, Any]:
    function = {"name": _TOOL["name"], "arguments": arguments}
    return {"id": call_id, "type": "function", "function": function}


class _Probe:
    def __init__(self, try_rendering: TryRendering) -> None:
        self._try_rendering = try_rendering
        self.renderings = set[str]()

    def between(self, first: str, second: str) -> str:
        """Return the text between two messages of these roles, in the middle of a chat."""
        roles = ["user", "assistant", "user", "assistant", "user"]
        texts = ["Hello"] * len(roles)
        texts[roles.index(first)], texts[roles.index(second, roles.index(first))] = _FIRST, _SECOND
        chat = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
        return self._render(chat).partition(_FIRST)[2].rpartition(_SECOND)[0]

    def prints(self, role: str, content: Any) -> bool:
        """Whether this content's texts are printed, and not as Python or JSON writes a list."""
        marks = [content] if isinstance(content, str) else [part["text"] for part in content]
        for filler in ("Hello", as_parts(["Hello"])):
            text = self._render(_chat_around(role, content, filler))
            is_dumped = f"text': '{_FIRST}" in text or f'text": "{_FIRST}' in text
            if all(mark in text for mark in marks) and not is_dumped:
                return True
        return False

    def prints_call(
        self,
        arguments: Any,
        call_id: str = "0" * SHORT_ID_LENGTH,
        contents: Sequence[str | None] = ("", None),
    ) -> bool:
        return _FIRST in self.render_calls([sample_call(arguments, call_id)], contents)

    def render_calls(self, calls: Messages, contents: Sequence[str | None] = ("", None)) -> str:
        question = {"role": "user", "content": "Hello"}
        return "".join(
            self._render([question, {"role": "assistant", "content": content, "tool_calls": calls}])
            for content in contents
        )

    def _render(self, messages: Messages) -> str:
        """A template that is meant for tools may fail without them."""
        text = self._try_rendering(messages, None) or self._try_rendering(messages, SAMPLE_TOOLS)
        self.renderings.add(text)
        return text


def _chat_around(role: str, content: Any, filler: Any) -> Messages:
    user, assistant = ({"role": each, "content": filler} for each in ("user", "assistant"))
    message = {"role": role, "content": content}
    call = sample_call({})
    return {
        "system": [message, user],
        "user": [message],
        "assistant": [user, message, user],
        "tool": [user, assistant | {"tool_calls": [call]}, message | {"tool_call_id": call["id"]}],
        "developer": [message, user],
    }[role]
