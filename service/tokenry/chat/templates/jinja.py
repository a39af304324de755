"""Jinja's sandbox as transformers sets it up, compiled so that its output is traced."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import partial, wraps
from types import BuiltinMethodType, MethodType
from typing import Any, ClassVar, NoReturn

from jinja2 import TemplateError, Undefined, compiler, nodes, pass_eval_context
from jinja2.compiler import Frame
from jinja2.ext import Extension, loopcontrols
from jinja2.filters import sync_do_join
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from tokenry.chat.templates import authorship
from tokenry.chat.templates.authorship import TEMPLATE, Traced, derived, formatted, written_by

# These build a new string. The other filters pass theirs on, or call its traced methods.
_REWRITING_FILTERS = (
    *("center", "e", "escape", "forceescape", "indent", "pprint", "reverse", "safe", "string"),
    *("striptags", "title", "truncate", "urlencode", "urlize", "wordwrap", "xmlattr"),
)
_DICT_ATTRIBUTES = frozenset(dir(dict))
_KEY_IF_PRESENT = "{0}[{1!r}] if type({0}) is dict and {1!r} in {0}"
# The sandbox allows all of these, but takes a microsecond to say so each time.
_LOOP_ATTRIBUTES = frozenset({"index", "index0", "first", "last", "previtem", "nextitem"})
_SAFE_ATTRIBUTES: dict[type, frozenset[str]] = {
    Traced: frozenset({"startswith", "endswith", "strip", "lstrip", "rstrip", "split", "replace"}),
    dict: frozenset({"get", "items", "keys", "values"}),
}
_NO_SEPARATOR = written_by(TEMPLATE, "")


class _GenerationTag(Extension):
    """`{% generation %}` marks the assistant's text for transformers, and prints just its body."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_print"), [], [], body).set_lineno(line)

    def _print(self, caller: Callable[[], str]) -> str:
        return caller()


class _CodeGenerator(compiler.CodeGenerator):
    """Makes each literal the template's own, and joins strings with their authors."""

    environment: "Environment"

    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        if isinstance(node.value, str):
            self._write_literal(node.value)
        else:
            super().visit_Const(node, frame)

    def visit_TemplateData(self, node: nodes.TemplateData, frame: Frame) -> None:
        self._write_literal(node.data)

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Print values as they are. `concat` makes text of them."""
        for child in node.nodes:
            is_escaped = frame.eval_ctx.autoescape and not isinstance(child, nodes.TemplateData)
            self.start_write(frame, child)
            self._write_call("escape" if is_escaped else "", [child], frame)
            self.end_write(frame)

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self._write_call("environment.concat", [nodes.List(node.nodes)], frame)

    def visit_Add(self, node: nodes.BinExpr, frame: Frame) -> None:
        operands, left = [node.right], node.left
        while isinstance(left, nodes.Add):
            operands.append(left.right)
            left = left.left
        if isinstance(node.right, nodes.Const) and not isinstance(node.right.value, str):
            super().visit_Add(node, frame)
        else:
            self._write_call("environment.add", [left, *reversed(operands)], frame)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        is_loop = isinstance(node.node, nodes.Name) and node.node.name == "loop"
        if is_loop and node.attr in _LOOP_ATTRIBUTES:
            shortcut = f"{{0}}.{node.attr} if type({{0}}) is LoopContext"
        elif node.attr not in _DICT_ATTRIBUTES:
            shortcut = _KEY_IF_PRESENT
        else:
            shortcut = ""
        self._write_lookup(node.node, node.attr, shortcut, "getattr", frame)

    def visit_Getitem(self, node: nodes.Getitem, frame: Frame) -> None:
        if isinstance(node.arg, nodes.Const) and isinstance(node.arg.value, str):
            self._write_lookup(node.node, node.arg.value, _KEY_IF_PRESENT, "getitem", frame)
        else:
            super().visit_Getitem(node, frame)

    def _write_lookup(
        self, owner: nodes.Expr, key: str, shortcut: str, otherwise: str, frame: Frame
    ) -> None:
        """`message.role` and `loop.last` are what templates do most, so they cost no call."""
        self.write("(")
        if shortcut and isinstance(owner, nodes.Name):
            self.write(shortcut.format(frame.symbols.ref(owner.name), key) + " else ")
        self._write_call(f"environment.{otherwise}", [owner], frame, f", {key!r}")
        self.write(")")

    def _write_call(
        self, function: str, arguments: list[nodes.Expr], frame: Frame, more: str = ""
    ) -> None:
        self.write(f"{function}(")
        for position, argument in enumerate(arguments):
            self.write(", " if position else "")
            self.visit(argument, frame)
        self.write(f"{more})")

    def _write_literal(self, text: str) -> None:
        self.write(f"environment.literals[{len(self.environment.literals)}]")
        self.environment.literals.append(written_by(TEMPLATE, text))


class Environment(ImmutableSandboxedEnvironment):
    """Compiles and runs one template."""

    code_generator_class = _CodeGenerator
    concat = staticmethod(authorship.concat)
    add = staticmethod(authorship.add)

    def __init__(self) -> None:
        # Jinja's optimizer would fold literals into lists of plain strings.
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_GenerationTag, loopcontrols],
            optimized=False,
        )
        self.literals: list[Traced] = []
        self.filters.update({name: _deriving(self.filters[name]) for name in _REWRITING_FILTERS})
        self.filters.update(tojson=_to_json, join=_join)
        self.globals.update(raise_exception=_raise_exception, strftime_now=clock(None))

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        # For these two, Jinja would first look for an attribute, and catch the error.
        if kind is Namespace:
            values = object.__getattribute__(obj, "_Namespace__attrs")
            if attribute in values:
                return values[attribute]
        if kind is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else Undefined(None, obj, attribute)
        if attribute in _SAFE_ATTRIBUTES.get(kind, ()):
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        is_method = type(function) is BuiltinMethodType or type(function) is MethodType
        if function is Namespace or (is_method and type(function.__self__) in _SAFE_ATTRIBUTES):
            options.pop("_loop_vars", None)
            options.pop("_block_vars", None)
            return function(*arguments, **options)
        return super().call(context, function, *arguments, **options)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        pattern = getattr(value, "__self__", None)
        if type(pattern) is not Traced or value.__name__ not in ("format", "format_map"):
            return super().wrap_str_format(value)
        safe_format: Any = super().wrap_str_format(getattr(str.__str__(pattern), value.__name__))

        def traced_format(*values: Any, **named: Any) -> str:
            return formatted(safe_format(*values, **named), pattern, values, named)

        return traced_format


def clock(now: datetime | None) -> Callable[[str], str]:
    """Return a template's `strftime_now`, for that time or else the present."""
    return partial(_format_time, now)


def _format_time(now: datetime | None, pattern: str) -> str:
    return derived((now or datetime.now()).strftime(pattern), pattern)


def _deriving(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def traced_filter(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        is_new_text = isinstance(result, str) and type(result) is not Traced
        return derived(result, *arguments, *options.values()) if is_new_text else result

    return traced_filter


@pass_eval_context
def _join(context: Any, value: Any, d: str = _NO_SEPARATOR, attribute: Any = None) -> str:
    return sync_do_join(context, value, d, attribute)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter escapes HTML and sorts keys, which no model saw in training."""
    text = json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
    return derived(text, value)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)
