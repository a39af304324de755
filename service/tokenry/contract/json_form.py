"""Declared classes to JSON values, and back. Nothing is validated here."""

from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import date, datetime
from decimal import Decimal
from types import UnionType
from typing import Any, TypeVar

from tokenry.contract.declaring import Type, cached, fields_of, is_declared

Declared = TypeVar("Declared")
Reader = Callable[[Any], Any]

_FROM_TEXT: dict[Any, Reader] = {
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    Decimal: Decimal,
}


def members_of(value: Any) -> dict[str, Any]:
    """Return an object's fields by their JSON names, without those that are left out when None."""
    return {
        json_name: member
        for name, json_name, is_optional in _layout(value.__class__)
        if (member := getattr(value, name)) is not None or not is_optional
    }


def json_default(value: Any) -> Any:
    """Convert one value that a JSON library cannot write. Pass this as its `default`."""
    if is_dataclass(value):
        return members_of(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date):
        return value.isoformat()
    return value.tolist()  # a buffer, or a value of NumPy's


def to_json(value: Any) -> Any:
    """Convert a value and all that it holds, as for a JSON column."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [*map(to_json, value)]
    if isinstance(value, dict):
        return {name: to_json(member) for name, member in value.items()}
    return to_json(json_default(value))


def from_json(kind: type[Declared], value: Any) -> Declared:
    """Read what `to_json` or a server wrote. Fields that a newer server has added are ignored."""
    result: Declared = _object_reader(kind)(value)
    return result


@cached
def _layout(kind: Any) -> list[tuple[str, str, bool]]:
    return [(field.name, field.json_name, field.default is None) for field in fields_of(kind)]


@cached
def _object_reader(kind: Any) -> Reader:
    readers = {field.json_name: (field.name, _reader(field)) for field in fields_of(kind)}

    def read(members: dict[str, Any]) -> Any:
        values = {}
        for json_name, value in members.items():
            if json_name in readers:
                name, convert = readers[json_name]
                values[name] = convert(value) if convert and value is not None else value
        return kind(**values)

    return read


def _reader(declared: Type) -> Reader | None:
    """Return the function that converts a JSON value to this type, or None if none is needed."""
    if is_declared(declared.base):
        return lambda members: _object_reader(declared.base)(members)
    if declared.base is UnionType:
        by_shape = {
            dict if is_declared(choice.base) else choice.base: _reader(choice)
            for choice in declared.inner
        }
        return lambda value: convert(value) if (convert := by_shape.get(type(value))) else value
    if declared.inner and (read_item := _reader(declared.inner[0])):

        def read(item: Any) -> Any:
            return None if item is None else read_item(item)

        if declared.base is list:
            return lambda items: [*map(read, items)]
        return lambda members: {name: read(member) for name, member in members.items()}
    return _FROM_TEXT.get(declared.base)
