"""How a template opens and closes the assistant's turn, found by rendering a few small chats.

Texts are compared in atoms: a token or other markup, a word, or else one character. So no match
ends half way through `<tool_call>` because `<think>` begins alike.
"""

import marshal
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tokenry.chat.templates.authorship import MARKUP, TEMPLATE, Traced
from tokenry.chat.templates.program import any_of
from tokenry.chat.templates.prompts import Chat, Spec
from tokenry.chat.templates.traits import SAMPLE_TOOLS, Messages, sample_call
from tokenry.errors import InvalidInput

_QUESTION, _ANSWER, _NEXT = "probe_question", "probe_answer", "probe_next"


class Cue(NamedTuple):
    """Text after which the model speaks. Past turns may lack its end, such as a `<think>`."""

    text: str
    atoms: Sequence[str]
    least: int  # characters that every turn has
    has_closer: bool  # it starts with the end of the message before, and not at a header


class Ending(NamedTuple):
    """What ends an assistant's turn."""

    pattern: re.Pattern[str]
    generated: frozenset[str]  # the matches that the model writes; others begin what follows
    is_optional: bool  # the template has no end-of-turn token, so a prompt may just stop


class TurnFormat:
    def __init__(
        self, spec: Spec, arguments: bytes, has_tools: bool, system: str, user: str
    ) -> None:
        """`arguments` are marshalled. `system` and `user` are words for those messages to hold."""
        self._spec = spec
        self._options = {
            "chat_template_kwargs": marshal.loads(arguments),
            "tools": SAMPLE_TOOLS if has_tools else None,
            "parse_special": True,
        }
        self._size = len(arguments)
        self._opening = [_say("system", system)] if system else []
        self._opening.append(_say("user", f"{_QUESTION} {user}".rstrip()))
        self._eos = dict(spec.roles).get("eos_token", "")
        tokens = spec.reserved_tokens + spec.markup_tokens
        self._markup = re.compile(f"{any_of(tokens).pattern}|{MARKUP.pattern}")
        self._atom = re.compile(rf"{self._markup.pattern}|\w+|.", re.DOTALL)
        self.cues = lru_cache(maxsize=16)(self._cues)  # a role may be any text
        self.ending = cache(self._ending)
        self.closer = cache(self._closer)

    def atoms(self, text: str) -> list[str]:
        return self._atom.findall(text)

    def _cues(self, previous_role: str) -> list[Cue]:
        """Return what may stand between a message of that role and an answer, likeliest first."""
        cues = [
            cue for role in dict.fromkeys([previous_role, "user"]) for cue in self._own_cues(role)
        ]
        return sorted(cues, key=lambda cue: cue.has_closer)

    def _own_cues(self, role: str) -> Iterator[Cue]:
        if (prompted := self._tail(role, add_generation_prompt=True)) is None:
            return
        closer = self._shared(prompted, self._tail(role) or "")
        prompt = prompted[len(closer) :]
        if not prompt.strip() and (end := self.ending(0).pattern.search(closer)):
            # This template writes the generation prompt whether it is asked to or not.
            closer, prompt = closer[: end.end()], prompted[end.end() :]
        if text := prompt.lstrip():
            yield Cue(text, self.atoms(text), least=1, has_closer=False)
        text = prompted.lstrip() or prompted
        yield Cue(text, self.atoms(text), least=len(closer.strip()), has_closer=True)

    def _closer(self, role: str) -> list[str]:
        """Return the atoms that close a chat's last message, if it has this role."""
        return self.atoms(self._tail(role) or "")

    def _ending(self, calls: int) -> Ending:
        """Return the ending of a turn with no calls, with one, or with two or more."""
        answer = _answer(calls)
        last = self._after_answer([answer]) or ""
        followers = [_result()] if calls else [_say("user", _NEXT), _say("system", _NEXT)]
        gaps = [gap for each in followers if (gap := self._after_answer([answer, each]))]
        closer = self._without_trailer(last, gaps[0] if gaps else last).rstrip()
        is_optional = self.ending(0).is_optional if calls else not closer
        own = "" if is_optional else self._end_token(closer, calls)
        # An earlier turn may end with another token, or only with the next message's header.
        others = [
            self._first_atom(gap[len(self._shared(last, gap)) :])
            for gap in gaps
            if not own or own not in gap
        ]
        generated = frozenset(filter(None, [own, *filter(self._markup.fullmatch, others)]))
        if is_optional:
            prompted, unprompted = self._tail("user", True) or "", self._tail("user") or ""
            others.append(self._first_atom(prompted[len(self._shared(prompted, unprompted)) :]))
        return Ending(any_of((own, *others)), generated, is_optional)

    def _without_trailer(self, last: str, followed: str) -> str:
        """Remove what closes the whole chat, and not its last turn."""
        prompted, unprompted = self._tail("user", True) or "", self._tail("user") or ""
        shared = self._shared(last, followed)
        if prompted != unprompted:
            trailer = unprompted[len(self._shared(prompted, unprompted)) :]
            return last.removesuffix(trailer) if last.removesuffix(trailer).strip() else last
        if not (rest := last[len(shared) :].strip()) or not prompted.rstrip().endswith(rest):
            return last
        # The generation prompt is always written, and may begin as the next message's header does.
        *before, final = self.atoms(shared) or [""]
        is_opener = final in self._render([]).partition(_QUESTION)[0]
        return "".join(before) if is_opener and "".join(before).strip() else shared

    def _end_token(self, closer: str, calls: int) -> str:
        atoms = self.atoms(closer)
        if self._eos in atoms:
            return self._eos
        if atoms and self._markup.fullmatch(atoms[-1]):
            return atoms[-1]
        if not calls:
            return closer.strip()
        return next((end for end in self.ending(0).generated if closer.endswith(end)), "")

    def _render(self, following: Messages, add_generation_prompt: bool = False) -> Traced:
        messages = [*self._opening, *following]
        request = {"messages": messages, "add_generation_prompt": add_generation_prompt}
        chat = Chat(self._spec, self._options | request, self._size)
        return chat.render(chat.copy_messages())[0]

    def _tail(self, role: str, add_generation_prompt: bool = False) -> str | None:
        """Return what the template writes after a chat's last message, which has this role."""
        following = {"user": [], "tool": [_answer(1), _result()]}.get(role, [_say(role, _NEXT)])
        with suppress(InvalidInput):
            prompt = self._render(following, add_generation_prompt)
            if role == "user" or _NEXT in prompt:
                return str.__str__(prompt)[len(prompt._authors.rstrip(TEMPLATE)) :]
        return None

    def _after_answer(self, messages: Messages) -> str | None:
        """Return the text from the first of these messages to the second, or to the end."""
        with suppress(InvalidInput):
            prompt = str.__str__(self._render(messages))
            _, is_printed, rest = prompt.rpartition(_ANSWER)
            gap, is_followed, _ = rest.partition(_NEXT)
            if is_printed and (is_followed or len(messages) == 1):
                return gap
        return None

    def _shared(self, text: str, other: str) -> str:
        return text[: matched_length(self.atoms(text), other, 0)]

    def _first_atom(self, text: str) -> str:
        return next(iter(self.atoms(text.strip())), "")


_cached_format = lru_cache(maxsize=64)(TurnFormat)


def turn_format(chat: Chat, system: str = "", user: str = "") -> TurnFormat:
    arguments, has_tools = marshal.dumps(chat.arguments, 2), bool(chat.request.get("tools"))
    return _cached_format(chat.spec, arguments, has_tools, system, user)


def matched_length(atoms: Sequence[str], text: str, start: int) -> int:
    """Return the length of the first atoms that stand in `text` at `start`."""
    at = start
    for atom in atoms:
        if not text.startswith(atom, at):
            break
        at += len(atom)
    return at - start


def _say(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "content": text}


def _answer(calls: int) -> dict[str, Any]:
    if not calls:
        return _say("assistant", _ANSWER)
    listed = [sample_call({"key": _ANSWER}) for _ in range(calls)]
    return {"role": "assistant", "content": "", "tool_calls": listed}


def _result() -> dict[str, Any]:
    call = sample_call({})
    return _say("tool", _NEXT) | {"tool_call_id": call["id"], "name": call["function"]["name"]}
