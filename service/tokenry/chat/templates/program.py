"""A compiled chat template. Only a child process holds one."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from operator import length_hint
from typing import Any

from jinja2 import TemplateError, meta, nodes
from jinja2.runtime import Context

from tokenry.chat.templates.authorship import TEMPLATE, Traced, concat, traced, written_by
from tokenry.chat.templates.jinja import Environment
from tokenry.chat.templates.traits import Messages, Traits, find_traits
from tokenry.errors import InvalidInput
from tokenry.settings import MIB

Roles = tuple[tuple[str, str], ...]  # the vocabulary's special tokens by name, such as bos_token

# Output is bounded in proportion to the request, so that a long chat still fits.
BASE_OUTPUT, OUTPUT_PER_BYTE = MIB, 4

_SWITCH = re.compile(r"(?=.*[^\w\s])(?=.*[A-Za-z]{3})")  # and not a key, such as `content`
_RARE_LETTERS = range(0x20000, 0x2A6D7)  # printable and caseless, so that no filter changes one


class Program:
    def __init__(self, source: str, roles: Roles, environment: Environment | None = None) -> None:
        self._source = source
        self._environment = environment or Environment()
        try:
            self._tree = Environment().parse(source)
            self._template = self._environment.from_string(source)
        except Exception as error:
            raise _refusal(error) from None
        self.roles = {name: written_by(TEMPLATE, token) for name, token in roles}
        self._globals = {**self._environment.globals, "documents": None, **self.roles}

    def render(
        self, messages: Messages, variables: Mapping[str, Any], request_bytes: int = 0
    ) -> Traced:
        try:
            names = {**self._globals, **variables, "messages": messages}
            context = Context(self._environment, names, None, self._template.blocks)
            limit, parts = BASE_OUTPUT + OUTPUT_PER_BYTE * request_bytes, []
            room = limit
            for part in self._template.root_render_func(context):
                parts.append(part)
                if (room := room - length_hint(part)) < 0:
                    break
            if room < 0 or len(prompt := concat(parts)) > limit:
                raise TemplateError("it writes far more text than it was given")
        except Exception as error:  # a template can raise whatever Python can
            raise _refusal(error) from None
        return prompt

    def stand_ins(self, characters: Iterable[str], variables: Any) -> dict[str, str]:
        """Return for each character a letter that a rendering of these variables cannot hold."""
        text = self._source + repr(variables)
        used = set(text)
        letters = (each for each in map(chr, _RARE_LETTERS) if each not in used)
        unused = (each for each in letters if _escaped(each) not in text)
        try:
            return {character: next(unused) for character in characters}
        except StopIteration:
            raise template_failed("they hold every rare letter, and spell its tokens") from None

    @cached_property
    def traits(self) -> Traits:
        def try_rendering(messages: Messages, tools: Any) -> str:
            with suppress(InvalidInput):
                variables = {"tools": tools, "add_generation_prompt": True}
                return str.__str__(self.render(messages, variables))
            return ""

        variables = sorted(meta.find_undeclared_variables(self._tree))
        return find_traits(variables, self._environment.literals, try_rendering)

    @cached_property
    def switches(self) -> list[str]:
        """The words that the template looks for in a message, such as `/no_think`."""
        texts = {str(each.value) for each in self._sought() if isinstance(each, nodes.Const)}
        return sorted(text for text in texts if _SWITCH.match(text))

    def _sought(self) -> Iterator[nodes.Node]:
        for comparison in self._tree.find_all(nodes.Compare):
            if comparison.ops[0].op in ("in", "notin"):
                yield comparison.expr
        for call in self._tree.find_all(nodes.Call):
            if getattr(call.node, "attr", "") in ("startswith", "endswith"):
                yield from call.args


@lru_cache(maxsize=32)
def compile_template(source: str, roles: Roles) -> Program:
    return Program(source, roles)


@lru_cache(maxsize=256)
def any_of(texts: tuple[str, ...]) -> re.Pattern[str]:
    """Return a pattern that finds the longest of these texts."""
    longest_first = sorted(filter(None, texts), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or r"\A(?!)")


def restore(prompt: Traced, stand_ins: Mapping[str, str]) -> Traced:
    """Put back the characters that these letters stood for."""
    for character, letter in stand_ins.items():
        prompt = traced(str.replace(prompt, letter, character), prompt._authors)
        prompt = concat([prompt.replace(_escaped(letter), _escaped(character))])
    return prompt


def template_failed(reason: str) -> InvalidInput:
    return InvalidInput("chat_template_failed", explain_failure(reason), "/messages")


def explain_failure(reason: str) -> str:
    return f"The vocabulary's chat template did not render these messages: {reason.rstrip('.')}."


def _refusal(error: Exception) -> InvalidInput:
    if isinstance(error, MemoryError):
        return template_failed("it needs too much memory")
    reason = f"{error!s:.300}".replace(Traced.__name__, "str")
    return template_failed(reason.encode(errors="replace").decode())


def _escaped(character: str) -> str:
    return json.dumps(character)[1:-1]
