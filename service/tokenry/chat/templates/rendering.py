"""Renders chat templates as transformers does. `sandbox` runs this in a child process."""

import json
import marshal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any, ClassVar, NoReturn

from jinja2 import Template, TemplateError, meta, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tokenry.chat.templates.traits import Messages, Traits, find_traits
from tokenry.errors import InvalidInput
from tokenry.settings import MIB

# Output is bounded in proportion to the request, so that a long chat still fits.
BASE_OUTPUT, OUTPUT_PER_BYTE = MIB, 4

_DICT_ATTRIBUTES = frozenset(dir(dict))
_MAX_SAFE_ATTRIBUTES = 1_000


class _GenerationTag(Extension):
    """`{% generation %}` marks the assistant's text for training, and prints just its body."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_print"), [], [], body).set_lineno(line)

    def _print(self, caller: Callable[[], str]) -> str:
        return caller()


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter escapes HTML and sorts keys, which no model saw in training."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


class _Environment(ImmutableSandboxedEnvironment):
    """Jinja's sandbox with the same rules, and two shortcuts for what templates do most."""

    def __init__(self) -> None:
        extensions = [_GenerationTag, loopcontrols]
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
        self._safe_attributes: set[tuple[type, str]] = set()

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja reads `message.role` as a key only after an attribute has raised an error.
        if type(obj) is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # The answer depends only on the object's type and the attribute's name.
        if (type(obj), attr) in self._safe_attributes:
            return True
        is_safe = super().is_safe_attribute(obj, attr, value)
        if is_safe and len(self._safe_attributes) < _MAX_SAFE_ATTRIBUTES:
            self._safe_attributes.add((type(obj), attr))
        return is_safe


_JINJA = _Environment()
_JINJA.filters["tojson"] = _to_json
_JINJA.globals["raise_exception"] = _raise_exception
_JINJA.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)


@lru_cache(maxsize=32)
def _compile(source: str) -> tuple[Template, list[str]]:
    return _JINJA.from_string(source), sorted(meta.find_undeclared_variables(_JINJA.parse(source)))


def _render(template: Template, variables: Mapping[str, Any], limit: int) -> str:
    parts = []
    for part in template.generate(variables):
        parts.append(part)
        if (limit := limit - len(part)) < 0:
            raise TemplateError("it writes far more text than it was given")
    return "".join(parts)


def probe(source: str, roles: Mapping[str, str]) -> Traits:
    def try_rendering(messages: Messages, tools: Any) -> str:
        chat = {"messages": messages, "tools": tools, "add_generation_prompt": True}
        try:
            return _render(template, {"documents": None, **roles, **chat}, BASE_OUTPUT)
        except Exception:  # a template can raise whatever Python can
            return ""

    with _as_refusal():
        template, names = _compile(source)
    return find_traits(names, try_rendering)


def render(source: str, variables: bytes) -> bytes:
    with _as_refusal():
        limit = BASE_OUTPUT + OUTPUT_PER_BYTE * len(variables)
        return _render(_compile(source)[0], marshal.loads(variables), limit).encode()


def template_failed(reason: str, code: str = "chat_template_failed") -> InvalidInput:
    detail = f"The vocabulary's chat template did not render these messages: {reason.rstrip('.')}."
    return InvalidInput(code, detail, "/messages")


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise template_failed("it needs too much memory") from None
    except Exception as error:  # a template can raise whatever Python can
        raise template_failed(f"{error!s:.300}".encode(errors="replace").decode()) from None
