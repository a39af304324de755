"""marshmallow schemas, derived from the contract's classes.

A request's schema validates it. An answer's only describes it, for the OpenAPI document.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, replace
from datetime import date, datetime
from decimal import Decimal
from difflib import get_close_matches
from functools import partial
from itertools import islice
from types import UnionType
from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin

from marshmallow import (
    EXCLUDE,
    RAISE,
    Schema,
    ValidationError,
    fields,
    post_load,
    pre_load,
    validate,
)

from tokenry.contract.common import FieldProblem
from tokenry.contract.declaring import (
    MAX_INTEGER,
    Field,
    Request,
    Type,
    cached,
    fields_of,
    in_backticks,
    is_declared,
)
from tokenry.errors import InvalidInput
from tokenry.validation.fields import AMOUNT_PATTERN, Amount, Either, Flag, Items, Members, Number
from tokenry.validation.plain import plain_test

# In a query, as in a form, numbers and flags arrive as text.
Place = Literal["body", "query", "answer"]
Loaded = TypeVar("Loaded", bound=Request)

MAX_LISTED_FIELDS = 20
_NOT_A_TIME = "Must be a time such as 2030-01-31T12:00:00Z, or a date."
_SIZED_TYPES = {str: "string", list: "array", dict: "object"}
_AMOUNT_FORMS = [{"type": "string", "pattern": AMOUNT_PATTERN}, {"type": "number", "minimum": 0}]


class InvalidFields(InvalidInput):
    """What a schema refused, from marshmallow's nested messages."""

    def __init__(self, messages: Any) -> None:
        self.errors = list(islice(_flatten(messages, ""), MAX_LISTED_FIELDS))
        sentences = (
            f"{error.pointer[1:]}: {error.detail}" if error.pointer else error.detail
            for error in self.errors[:3]
        )
        first = self.errors[0]
        super().__init__(
            "invalid_request", " ".join(sentences), first.pointer, **first.parameters or {}
        )


def load(kind: type[Loaded], given: Mapping[str, Any], place: Place = "body") -> Loaded:
    """Validate JSON values as a request, as its route does."""
    try:
        request: Loaded = _instance(kind, place).load(given)
    except ValidationError as error:
        raise InvalidFields(error.messages) from None
    return request


@cached
def schema_of(kind: Any, place: Place) -> type[Schema]:
    """Derive the schema of a class, of `Page[Class]`, or of an answer that has several forms."""
    if isinstance(kind, UnionType):
        name, declared = f"{get_args(kind)[0].__name__}Answer", _merge(get_args(kind))
    else:
        name = "".join(part.__name__ for part in (*get_args(kind), get_origin(kind) or kind))
        declared = list(fields_of(kind))
        if place == "answer" and kind in Request.__subclasses__():
            name += "Answer"  # a part of a request that an answer repeats
    if getattr(kind, "leaves_defaults_unsent", False):
        declared = list(map(_with_default_in_help, declared))
    members: dict[str, Any] = {field.name: _member(field, place) for field in declared}
    if place == "answer":
        return type(name, (Schema,), members)
    unknown = EXCLUDE if kind.ignores_unknown_fields else RAISE
    meta = type("Meta", (), {"include": members, "unknown": unknown, "register": False})
    return type(name, (RequestSchema,), {"Meta": meta, "request_type": kind})


class _Message(str):
    """One of marshmallow's messages, with the facts that it states."""

    parameters: dict[str, Any]


def _message(text: str, parameters: Mapping[str, Any]) -> _Message:
    message = _Message(text)
    message.parameters = dict(parameters)
    return message


class RequestSchema(Schema):
    request_type: ClassVar[type[Request]]

    @pre_load
    def _refuse_unknown_fields(self, given: Any, **_: Any) -> Any:
        """Report the first unknown field, with a suggestion. marshmallow would list them all."""
        if not isinstance(given, Mapping):
            return given
        if self.unknown != RAISE:  # other servers' clients send null for a field that is not set
            return {name: value for name, value in given.items() if value is not None}
        known = [field.json_name for field in fields_of(self.request_type)]
        for name in given:
            if name not in known:
                near = get_close_matches(name[:80], known, n=1)
                hint = f"Did you mean `{near[0]}`?" if near else f"Use {in_backticks(known)}."
                raise ValidationError({name: [f"Unknown field. {hint}"]})
        return given

    @post_load
    def _make_request(self, loaded: dict[str, Any], **_: Any) -> Request:
        request = self.request_type(**loaded)
        try:
            request.check()
        except InvalidInput as error:
            if error.code != "invalid_request":
                raise
            raise _as_messages(error) from None
        return request

    def handle_error(self, error: ValidationError, data: Any, **_: Any) -> None:
        """Add to each field's messages what the field takes, and what was sent for it."""
        if not isinstance(data, Mapping):
            return
        for field in fields_of(self.request_type):
            messages = error.messages_dict.get(field.json_name)
            if isinstance(messages, list) and type(messages[0]) is str:
                parameters = _parameters(field, data.get(field.json_name, MISSING))
                messages[:] = [_message(text, parameters) for text in messages]


@cached
def _instance(kind: Any, place: Place) -> Schema:
    return schema_of(kind, place)()


def _merge(forms: tuple[type, ...]) -> list[Field]:
    """Return the fields of all the forms. One that a form lacks is optional."""
    merged: dict[str, Field] = {}
    for form in forms:
        for field in fields_of(form):
            merged.setdefault(field.name, field)
    shared = set.intersection(*({field.name for field in fields_of(form)} for form in forms))
    return [
        field if name in shared else replace(field, details=field.details | {"optional": True})
        for name, field in merged.items()
    ]


def _with_default_in_help(field: Field) -> Field:
    """Neither marshmallow nor a generated client then fills the default in."""
    if not field.default or field.default is MISSING:
        return replace(field, default=field.default or None)
    shown = f"`{field.default}`" if isinstance(field.default, str) else str(field.default).lower()
    help = f"{field.details.get('help', '')} The default is {shown}."
    return replace(field, default=None, details=field.details | {"help": help})


def _member(field: Field, place: Place) -> fields.Field[Any]:
    options: dict[str, Any] = {"data_key": field.json_name}
    if place == "answer":
        options["required"] = field.default is not None and not field.details.get("optional")
        options["allow_none"] = field.allows_none and field.default is not None
    else:
        options["required"] = field.default is MISSING
        options["allow_none"] = field.details.get("nullable", False)
        if isinstance(field.default, str | int | float):
            options["load_default"] = field.default
    return _field(field, place, **options)


def _field(declared: Type, place: Place, **options: Any) -> fields.Field[Any]:
    base, details = declared.base, declared.details
    options.setdefault("allow_none", declared.allows_none or base is Any)
    options["validate"] = _validator(declared, place)
    options["metadata"] = keywords = dict(details.get("schema", {}))
    if "help" in details:
        keywords["description"] = details["help"]
    if "read" in details:
        options["post_load"] = partial(_read, details["read"])

    if is_declared(base):
        return fields.Nested(schema_of(base, place), **options)
    if base is list:
        (item,) = declared.inner
        is_plain = None if details.get("unchecked") else plain_test(item) or (lambda _: False)
        return Items(_field(item, place), is_plain, **options)
    if base is dict:
        (value,) = declared.inner
        return Members(values=None if value.base is Any else _field(value, place), **options)
    if base is UnionType:
        by_type = {_json_type(choice): _field(choice, place) for choice in declared.inner}
        return Either(by_type, **options)
    if base is int:
        return fields.Integer(strict=place == "body", **options)
    if base is float:
        return Number(**options) if place == "body" else fields.Float(**options)
    if base is bool:
        return Flag(**options) if place == "body" else fields.Boolean(**options)
    if base is Decimal and place != "answer":
        keywords["oneOf"] = _AMOUNT_FORMS
        return Amount(**options)
    if base is datetime:
        return fields.DateTime(error_messages={"invalid": _NOT_A_TIME}, **options)
    simple: dict[Any, type[fields.Field[Any]]] = {
        str: fields.String,
        Decimal: fields.String,
        date: fields.Date,
        Any: fields.Raw,
    }
    return simple[base](**options)


def _read(read: Callable[[Any], Any], value: Any) -> Any:
    try:
        return value if value is None else read(value)
    except InvalidInput as error:
        raise _as_messages(error) from None


def _json_type(declared: Type) -> type:
    json_type: type = dict if is_declared(declared.base) else declared.base
    return json_type


def _validator(declared: Type, place: Place) -> validate.Validator | None:
    details: Mapping[str, Any] = declared.details
    if "choices" in details:
        return validate.OneOf(list(details["choices"]))
    if place != "answer" and declared.base in (int, float):
        return validate.Range(details.get("minimum", 0), details.get("maximum", MAX_INTEGER))
    if declared.base in (str, list, dict) and details.keys() & {"minimum", "maximum"}:
        return validate.Length(details.get("minimum"), details.get("maximum"))
    return None


def _parameters(field: Field, value: Any) -> dict[str, Any]:
    if value is MISSING:
        return {"required": True}
    details: Mapping[str, Any] = field.details
    bounds = {name: details[name] for name in ("minimum", "maximum") if name in details}
    shown = {"value": value} if isinstance(value, int | float) else {}
    if "choices" in details:
        return {"choices": list(details["choices"])}
    if field.base in (int, float):
        return {"type": "integer" if field.base is int else "number", "minimum": 0} | bounds | shown
    lengths = {f"{name}_length": bound for name, bound in bounds.items()}
    return lengths and {"type": _SIZED_TYPES.get(field.base)} | lengths


def _as_messages(error: InvalidInput) -> ValidationError:
    messages: Any = [_message(error.detail, error.parameters)]
    for step in reversed((error.pointer or "").split("/")[1:]):
        messages = {step: messages}
    return ValidationError(messages)


def _flatten(messages: Any, pointer: str) -> Iterator[FieldProblem]:
    if isinstance(messages, Mapping):
        for key, inner in messages.items():
            step = f"{key!s:.80}".replace("~", "~0").replace("/", "~1")
            yield from _flatten(inner, pointer if key == "_schema" else f"{pointer}/{step}")
    elif isinstance(messages, list):
        for inner in messages:
            yield from _flatten(inner, pointer)
    else:
        parameters = getattr(messages, "parameters", None) or None
        yield FieldProblem(pointer=pointer, detail=str(messages), parameters=parameters)
