"""Rendering one chat into a prompt that knows who wrote each of its characters."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from tokenry.chat.conversation import SYSTEM_ROLES, Json
from tokenry.chat.templates.authorship import TEMPLATE, Traced, authors_of, traced, written_by
from tokenry.chat.templates.jinja import clock
from tokenry.chat.templates.parts import Parts
from tokenry.chat.templates.preparing import (
    check_messages,
    check_options,
    cut_at_mark,
    mark_end,
    replace_developer_role,
    shape_content,
)
from tokenry.chat.templates.program import Roles, any_of, compile_template, restore
from tokenry.chat.templates.traits import REASONING_FIELDS, Messages
from tokenry.errors import InvalidInput

# These may write the template's added tokens, such as `<think>`, other than the reserved ones.
PROSE_ROLES = (*SYSTEM_ROLES, "assistant")

_SETTING = re.compile(r"\w{1,32}")
_NAMES_DEVELOPER = re.compile(r"""(["'])developer\1""")


class Spec(NamedTuple):
    """A template, with what it needs to know of its vocabulary."""

    source: str
    roles: Roles
    reserved_tokens: tuple[str, ...]  # those in the template that no message may write
    markup_tokens: tuple[str, ...]  # those in the template that only prose may write


class Chat:
    def __init__(self, spec: Spec, request: Json, size: int, now: datetime | None = None) -> None:
        """`request` holds `messages` and any `ChatOptions`. It came in `size` bytes."""
        self.spec, self.request, self._size = spec, request, size
        self.program = compile_template(spec.source, spec.roles)
        self.is_protected = not request.get("parse_special")
        self.wants_mask = bool(request.get("assistant_mask"))
        self.warnings = check_options(request, self.program.traits, self.program.roles)
        self.arguments: dict[str, Any] = request.get("chat_template_kwargs") or {}
        self._variables = {
            **_trace_settings(self.arguments),
            "tools": request.get("tools"),
            "add_generation_prompt": request.get("add_generation_prompt", True),
        }
        if now:
            self._variables["strftime_now"] = clock(now)

    def copy_messages(self) -> Messages:
        return check_messages(self.request.get("messages") or (), self.program.traits)

    def render(self, messages: Messages) -> tuple[Traced, Parts]:
        """Render a copy of the messages, which this changes."""
        parts = Parts(messages)
        if "developer" in parts.roles and self._replaces_developer():
            messages = replace_developer_role(messages)
        mark = mark_end(messages[-1]) if self.request.get("continue_final_message") else ""
        shape_content(messages, self.program.traits, self.request.get("part_separator", ""))
        stand_ins = self._hide_tokens(messages) if self.is_protected else {}
        try:
            prompt = self.program.render(messages, self._variables, self._size)
        except InvalidInput:
            if all("content" in message for message in messages):
                raise
            # A message that only calls tools has no content, and some templates insist on a string.
            filled = [{"content": "", **message} for message in messages]
            prompt = self.program.render(filled, self._variables, self._size)
        prompt = restore(prompt, stand_ins) if stand_ins else prompt
        return cut_at_mark(prompt, mark) if mark else prompt, parts

    def _replaces_developer(self) -> bool:
        if self.request.get("developer_as_system"):
            return not _NAMES_DEVELOPER.search(self.spec.source)  # vLLM's own test
        return self.is_protected and not self.program.traits.prints_developer

    def _hide_tokens(self, messages: Messages) -> dict[str, str]:
        """Disguise the tokens that messages spell, since templates look for them there.

        Return the letter that now stands for each token's first character.
        """
        reserved = self.spec.reserved_tokens
        every = reserved + self.spec.markup_tokens
        in_prose, in_data = any_of(reserved), any_of(every)
        spelling = []
        for message in messages:
            tokens = in_prose if message["role"] in PROSE_ROLES else in_data
            for holder, key in _places_of_texts(message):
                if tokens.search(holder[key]):
                    spelling.append((holder, key, tokens))
        if not spelling:
            return {}
        stand_ins = self.program.stand_ins(sorted({token[0] for token in every}), self.request)
        for holder, key, tokens in spelling:
            hidden = tokens.sub(lambda token: stand_ins[token[0][0]] + token[0][1:], holder[key])
            holder[key] = traced(hidden, authors_of(holder[key]))
        return stand_ins


def _trace_settings(arguments: Json) -> dict[str, Any]:
    """A word, as for `reasoning_effort`, or a `bos_token` is a setting. Other strings are text."""
    settings = dict(arguments)
    for name, value in arguments.items():
        if isinstance(value, str) and (name.endswith("_token") or _SETTING.fullmatch(value)):
            settings[name] = written_by(TEMPLATE, value)
    return settings


def _places_of_texts(message: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    content = message.get("content")
    if type(content) is list:
        places = [(part, "text") for part in content]
    else:
        places = [(message, "content")] if content else []
    if "reasoning_content" in message:
        fields = (field for field in REASONING_FIELDS if isinstance(message.get(field), str))
        places += [(message, field) for field in fields]
    return places
