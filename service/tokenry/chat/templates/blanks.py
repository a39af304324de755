"""Renders a chat with blanks for its texts, to be filled in for every chat of the same shape.

The template is watched while it runs. It may print a text, strip it, or look for a word in it, and
filling in a text that lacks that word then gives what the template would. Anything else that could
depend on a text gives up. Only a child process runs this.
"""

import operator
import re
import secrets
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, NamedTuple

import orjson
from jinja2 import TemplateError, Undefined, nodes
from jinja2.runtime import Context, Macro
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from tokenry.chat.conversation import Json
from tokenry.chat.templates.authorship import authors_of, written_by
from tokenry.chat.templates.jinja import Environment
from tokenry.chat.templates.program import Program, Roles, template_failed
from tokenry.chat.templates.prompts import Chat, Spec
from tokenry.chat.templates.rendering import Rendering, render_batch
from tokenry.chat.templates.turns import turn_format
from tokenry.isolation.frames import load_error

Place = tuple[int, str]  # a message's index, and its key that holds a text

_MARK = secrets.token_hex(6)
_BLANK = re.compile(rf'{_MARK}\\"(\d+)z')  # any escaping would spoil the backslash and the quote

_UNSURE = "what it prints may depend on a text"

_STRIPPING = ("strip", "lstrip", "rstrip")
_SEARCHING = ("startswith", "endswith", "split", "replace")
_FILTERS_OF_ANYTHING = ("default", "d", "string")
_FILTERS_OF_LISTS = ("length", "list", "first", "last", "items", "map", "selectattr", "rejectattr")
_TESTS_OF_TYPE = (
    *("defined", "undefined", "none", "true", "false", "boolean", "number"),
    *("string", "mapping", "iterable", "sequence"),
)
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **{"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "gt": operator.gt},
    **{"lteq": operator.le, "gteq": operator.ge},
    "in": lambda item, within: item in within,
    "notin": lambda item, within: item not in within,
}
# The operands whose characters Python's own operators would read.
_READ_OPERANDS: dict[type[nodes.Node], tuple[str, ...]] = {
    nodes.For: ("iter",),
    nodes.Getitem: ("node", "arg"),
    nodes.Pair: ("key",),
}


class Stripping(NamedTuple):
    """Makes a further text, from one that is numbered before it."""

    text: int
    method: str
    characters: str | None


class BlankPrompt(NamedTuple):
    """Texts are numbered: first those of the chat's places, and then one for each stripping."""

    literals: list[str]  # around the blanks
    blanks: list[int]  # the text for each
    strippings: list[Stripping]
    sought: list[str]  # words that no text may hold
    cue_atoms: list[str]  # what may continue the generation prompt, so no answer may start with it
    sample: Rendering  # as any chat is rendered, with a mark for each text
    mark: str


def render_with_blanks(
    spec: Spec, chat: bytes, places: list[Place], options: Json, now: datetime | None
) -> BlankPrompt:
    """Raises as a template's error does, if the template makes any other use of the texts."""
    request = orjson.loads(chat) | options
    for number, (message, key) in enumerate(places):
        request["messages"][message][key] = _blank(number)
    [sample] = render_batch(spec, [orjson.dumps(request)], {}, now)
    if isinstance(sample, bytes):
        raise load_error(sample)
    plain, watched = (Chat(spec, request, len(chat), now) for _ in range(2))
    watcher, watched.program = _watched_program(spec.source, spec.roles)
    watcher.start(len(places))
    parts = _BLANK.split(str.__str__(watched.render(watched.copy_messages())[0]))
    literals, format = parts[::2], turn_format(plain)
    if any(_MARK in literal for literal in literals):
        raise template_failed(_UNSURE)
    roles = {"user", *(message["role"] for message in request["messages"])}
    return BlankPrompt(
        literals=literals,
        blanks=[*map(int, parts[1::2])],
        strippings=watcher.strippings,
        sought=[
            *watcher.sought,
            *plain.program.switches,
            *spec.reserved_tokens,
            *spec.markup_tokens,
        ],
        cue_atoms=[atom for role in roles for cue in format.cues(role) for atom in cue.atoms],
        sample=sample,
        mark=_MARK,
    )


@lru_cache(maxsize=8)
def _watched_program(source: str, roles: Roles) -> tuple["_Watcher", Program]:
    watcher = _Watcher()
    return watcher, Program(source, roles, watcher)


def _blank(number: int) -> str:
    return f'{_MARK}\\"{number}z'


def _may_hold_text(value: Any) -> bool:
    if isinstance(value, str):
        return _MARK in value
    if isinstance(value, dict | list | tuple):
        return any(map(_may_hold_text, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int | float | range | slice | Undefined | None)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and _MARK in value


def _require(is_understood: object) -> None:
    if not is_understood:
        raise TemplateError(_UNSURE)


class _Watcher(Environment):
    def __init__(self) -> None:
        super().__init__()
        self.filters = {name: self._watch_filter(name, each) for name, each in self.filters.items()}
        self.tests = {name: _watch_test(name, each) for name, each in self.tests.items()}
        self.filters.update(_compare=self._compare, _unread=_unread, _without_text=_without_text)
        self.start(0)

    def start(self, texts: int) -> None:
        self.strippings: list[Stripping] = []
        self.sought: set[str] = set()
        self._texts = texts

    def from_string(self, source: Any, *arguments: Any, **options: Any) -> Any:
        return super().from_string(_Instrument().visit(self.parse(source)).set_environment(self))

    def getitem(self, obj: Any, argument: Any) -> Any:
        _require(isinstance(argument, str) or not _is_text(obj))  # as `map(attribute=0)` would
        return super().getitem(obj, argument)

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        owner = getattr(function, "__self__", None)
        is_block = getattr(function, "__name__", "") == "_print"  # which is `{% generation %}`
        given = [*arguments, *(value for key, value in options.items() if key[0] != "_")]
        is_passed_on = is_block or function is Namespace or isinstance(function, Macro)
        _require(is_passed_on or not _may_hold_text(given))
        if _is_text(owner):
            known = (name for name in _STRIPPING + _SEARCHING if getattr(owner, name) == function)
            name = next(known, "")
            _require(len(given) == len(arguments))
            if name in _STRIPPING:
                return self._strip(owner, name, *arguments)
            _require(name in _SEARCHING and len(arguments) == 1 + (name == "replace"))
            self._seek(arguments[0], owner)
        elif owner is not None and not isinstance(owner, dict):
            _require(is_block or not _may_hold_text(owner))
        return super().call(context, function, *arguments, **options)

    def _watch_filter(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def watched(*arguments: Any, **options: Any) -> Any:
            value, *others = arguments[hasattr(function, "jinja_pass_arg") :]
            if name not in _FILTERS_OF_ANYTHING:
                _require(not _may_hold_text([others, options]))
                if name == "trim" and _is_text(value):
                    return self._strip(value, "strip", *others, *options.values())
                is_list_filter = name in _FILTERS_OF_LISTS and not isinstance(value, str)
                _require(is_list_filter or not _may_hold_text(value))
            return function(*arguments, **options)

        return watched

    def _compare(self, left: Any, name: str, right: Any) -> bool:
        if name in ("eq", "ne"):
            text, other = (left, right) if _is_text(left) else (right, left)
            if not _is_text(text):
                is_obvious = left is right or not (left and right)
                _require(is_obvious or not _may_hold_text([left, right]))
            elif isinstance(other, str) and other:
                self._seek(other, text)
        elif name in ("in", "notin") and _is_text(right):
            self._seek(left, right)
        else:
            is_key = name in ("in", "notin") and isinstance(right, dict)
            _require(not _may_hold_text(left) and (is_key or not _may_hold_text(right)))
        return _COMPARISONS[name](left, right)

    def _strip(self, text: Any, method: str, characters: str | None = None) -> str:
        if not (blank := _BLANK.fullmatch(text)):
            raise TemplateError(_UNSURE)
        own = None if characters is None else str.__str__(characters)
        self.strippings.append(Stripping(int(blank[1]), method, own))
        return written_by(authors_of(text)[0], _blank(self._texts + len(self.strippings) - 1))

    def _seek(self, word: Any, text: Any) -> None:
        """In anything but one whole text, the word could also lie across the text's edge."""
        _require(_BLANK.fullmatch(text) and isinstance(word, str))
        _require(word not in text and _MARK not in word)
        self.sought.add(str.__str__(word))


def _watch_test(name: str, function: Any) -> Callable[..., Any]:
    @wraps(function)
    def watched(*arguments: Any) -> Any:
        _require(name in _TESTS_OF_TYPE or not _may_hold_text(arguments))
        return function(*arguments)

    return watched


def _unread(value: Any) -> Any:
    _require(not _is_text(value))
    return value


def _without_text(value: Any) -> Any:
    _require(not _may_hold_text(value))
    return value


class _Instrument(NodeTransformer):
    """Sends through the watcher's filters the operands that Jinja would hand straight to Python."""

    def generic_visit(self, node: nodes.Node, *arguments: Any, **options: Any) -> nodes.Node:
        node = super().generic_visit(node)
        _require(getattr(node, "dyn_args", None) is None)
        if isinstance(node, nodes.Compare):
            _require(len(node.ops) == 1)
            return _filtered(node.expr, "_compare", nodes.Const(node.ops[0].op), node.ops[0].expr)
        if isinstance(node, nodes.Mod):
            node.left, node.right = (
                _filtered(each, "_without_text") for each in (node.left, node.right)
            )
        for name in _READ_OPERANDS.get(type(node), ()):
            if not isinstance(operand := getattr(node, name), nodes.Const | nodes.Slice):
                setattr(node, name, _filtered(operand, "_unread"))
        return node


def _filtered(value: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, [*arguments], [], None, None, lineno=value.lineno)
