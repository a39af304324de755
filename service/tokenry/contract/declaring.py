"""How requests and answers are declared, and how other code reads the declarations.

    class TruncateRequest(Request):
        text: str
        max_tokens: int = field("The most tokens to keep.", minimum=1)
        keep: Literal["start", "end"] = "start"

A field of a request is required unless it has a default. A field of an answer is always present,
unless its default is None: then it is left out while it is None.
"""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import MISSING, dataclass
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    TypedDict,
    TypeVar,
    Union,
    Unpack,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

from tokenry.contract.limits import Limit
from tokenry.errors import InvalidInput
from tokenry.settings import Settings

MAX_INTEGER = 2**53 - 1  # what every JSON reader and both databases hold exactly

Function = TypeVar("Function", bound=Callable[..., Any])


def cached(function: Function) -> Function:
    """`functools.cache` for a function of a class, which mypy does not know to be hashable."""
    return cast(Function, cache(function))


class DetailFields(TypedDict, total=False):
    """What a type does not say. Give these to `field`, or as `Annotated[str, Details(...)]`."""

    help: str
    minimum: float  # of a number, or of the length of a text, list or mapping
    maximum: float
    choices: Collection[str]  # for names that are listed elsewhere; otherwise use `Literal`
    limit: Limit  # a setting that bounds a list's length
    goes_with: str  # the field without which this one may not be sent
    nullable: bool  # a request may send null for it; an answer says so in its type
    optional: bool  # an answer may lack it, although its default is not None
    json_name: str  # where Python reserves the name, as with `from`
    flag: str  # on the command line, where that is not the field's name
    secret: bool  # kept out of `repr`, and so out of logs
    unchecked: bool  # a list whose items the code that uses them checks, for speed
    read: Callable[[Any], Any]  # checks or converts the value further; raises `InvalidInput`
    schema: Mapping[str, Any]  # further keywords of JSON Schema


class Details(dict[str, Any]):
    def __init__(self, **details: Unpack[DetailFields]) -> None:
        super().__init__(details)

    def __hash__(self) -> int:  # type: ignore[override]
        """Before Python 3.11.9, `Annotated[...] | None` hashes what it is annotated with."""
        return hash(tuple(self))


def field(
    help: str = "",
    *,
    default: Any = MISSING,
    default_factory: Any = MISSING,
    **details: Any,
) -> Any:
    """Declare a field with a description, a default or any of `DetailFields`."""
    if unknown := details.keys() - DetailFields.__annotations__.keys():
        raise TypeError(f"A field has no {', '.join(unknown)}.")
    if help:
        details["help"] = help
    return dataclasses.field(
        default=default,
        default_factory=default_factory,
        repr=not details.get("secret"),
        metadata=details,
    )


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Declared:
    """Makes each subclass a frozen dataclass whose fields are given by keyword."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Request(_Declared):
    """A body or a query. `one_of` names fields of which exactly one must be sent."""

    one_of: ClassVar[tuple[str, ...]] = ()
    ignores_unknown_fields: ClassVar[bool] = False  # as other servers' formats do
    leaves_defaults_unsent: ClassVar[bool] = False  # sending a default may mean something else

    def check(self) -> None:
        """Refuse fields that do not go together. An override calls this one too."""
        values = vars(self)  # which may lack the fields that have their defaults
        sent = [name for name in self.one_of if values.get(name) is not None]
        if self.one_of and len(sent) != 1:
            at_fault = sent[-1] if sent else self.one_of[0]
            detail = f"Send exactly one of {in_backticks(self.one_of)}."
            raise invalid(at_fault, detail, one_of=self.one_of)
        dependents = _fields_with("goes_with", type(self))
        for name in filter(values.__contains__, dependents):
            other = dependents[name].details["goes_with"]
            if values[name] != dependents[name].default and getattr(self, other) is None:
                raise invalid(name, f"This goes only with `{other}`.", goes_with=other)

    @classmethod
    def check_limits(cls, body: Mapping[str, Any], settings: Settings) -> None:
        """Refuse a list that is longer than its setting allows, before its items are read."""
        for declared in _fields_with("limit", cls).values():
            if isinstance(items := body.get(declared.json_name), list):
                declared.details["limit"].check(len(items), settings, f"/{declared.json_name}")


class Answer(_Declared):
    """An answer, or a part of one. A plain dataclass serves too, where it must be quick to make."""

    @classmethod
    def of(cls, source: object, /, **values: Any) -> Self:
        """Make one from `values`, and from the attributes of `source` for the other fields."""
        for declared in fields_of(cls):
            if declared.name not in values and hasattr(source, declared.name):
                values[declared.name] = getattr(source, declared.name)
        return cls(**values)


def invalid(name: str, detail: str, /, **parameters: Any) -> InvalidInput:
    """Return the error with which `Request.check` refuses a field."""
    return InvalidInput("invalid_request", detail, f"/{name}", **parameters)


def in_backticks(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


@dataclass(frozen=True)
class Type:
    """An annotation, taken apart.

    `base` is a class such as `int` or a declared one, `Any`, `list`, `dict` or `UnionType`. For
    the last three, `inner` holds the type of the items, of the values, or of each alternative.
    """

    base: Any
    inner: tuple["Type", ...]
    allows_none: bool
    details: DetailFields


@dataclass(frozen=True)
class Field(Type):
    name: str
    default: Any  # MISSING if there is none

    @property
    def json_name(self) -> str:
        return self.details.get("json_name", self.name)


def type_of(hint: Any, details: Mapping[str, Any] = {}) -> Type:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    merged: Any = dict(details)
    if origin is Annotated:
        for inherited in reversed(arguments[1:]):
            merged = inherited | merged
        return type_of(arguments[0], merged)
    if origin in (Union, UnionType):
        others = [argument for argument in arguments if argument is not NoneType]
        if len(others) == 1:
            return dataclasses.replace(type_of(others[0], details), allows_none=True)
        return Type(UnionType, tuple(map(type_of, others)), NoneType in arguments, merged)
    if origin is Literal:
        return Type(type(arguments[0]), (), False, merged | {"choices": arguments})
    if origin in (list, tuple, Sequence):
        return Type(list, (type_of(arguments[0]),), False, merged)
    if origin in (dict, Mapping):
        return Type(dict, (type_of(arguments[1]),), False, merged)
    return Type(hint, (), False, merged)


@cached
def fields_of(kind: Any) -> tuple[Field, ...]:
    generic = get_origin(kind)  # as in `Page[Key]`
    hints = get_type_hints(generic or kind, include_extras=True)
    found = []
    for declared in dataclasses.fields(generic or kind):
        hint, default = hints[declared.name], declared.default
        if generic and getattr(hint, "__parameters__", ()):
            hint = hint[get_args(kind)]
        if declared.default_factory is not MISSING:
            default = declared.default_factory()
        if not declared.name.startswith("_"):
            parts = vars(type_of(hint, declared.metadata))
            found.append(Field(**parts, name=declared.name, default=default))
    return tuple(found)


def is_declared(kind: Any) -> bool:
    return dataclasses.is_dataclass(get_origin(kind) or kind)


@cached
def _fields_with(detail: str, kind: Any) -> dict[str, Field]:
    return {declared.name: declared for declared in fields_of(kind) if detail in declared.details}
