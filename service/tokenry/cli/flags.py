"""A command's flags, derived from the request that it sends."""

import re
from collections.abc import Callable, Collection
from dataclasses import MISSING
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import click

from tokenry.cli.options import Decorator, together
from tokenry.contract.declaring import Field, Request, Type, fields_of


def flags(kind: type[Request], /, *, without: Collection[str] = ()) -> Decorator:
    """Give a command a flag for each field of a request, and those that were set as `fields`.

    There is none for the fields in `without` or in the request's `one_of`, which are the command's
    arguments, or for one that holds an object.
    """
    declared = fields_of(kind)
    return together(
        *(
            _flag(field, declared)
            for field in declared
            if field.name not in (*without, *kind.one_of) and _value_of(field).base in _TYPES
        )
    )


def _read_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write it like 2030-01-31 or 2030-01-31T12:00:00Z.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


# How each type is read, and what --help calls its value. The server checks dates and amounts.
_TYPES: dict[Any, tuple[Callable[[str], Any], str | None]] = {
    bool: (bool, None),
    int: (int, "N"),
    float: (float, "N"),
    str: (str, None),
    Decimal: (str, "AMOUNT"),
    date: (str, "DATE"),
    datetime: (_read_time, "TIME"),
}


def _value_of(field: Field) -> Type:
    return field.inner[0] if field.base is list else field


def _name_of(field: Field) -> str:
    return field.details.get("flag", "--" + field.name.replace("_", "-"))


def _flag(field: Field, siblings: Collection[Field]) -> Decorator:
    def keep(context: click.Context, _: click.Parameter, given: Any) -> None:
        fields = context.params.setdefault("fields", {})
        if given not in (None, ()):
            fields[field.name] = list(given) if field.base is list else given

    name, value = _name_of(field), _value_of(field)
    read, metavar = _TYPES[value.base]
    options: dict[str, Any] = {"type": read, "metavar": metavar, "multiple": field.base is list}
    if "choices" in value.details:
        options["type"] = click.Choice(list(value.details["choices"]))
    if value.base is bool:
        options = {"is_flag": True, "default": None}
        name = name if field.default is False else f"{name}/--no-{name[2:]}"
    return click.option(
        name,
        required=field.default is MISSING,
        help=_help(field, siblings),
        expose_value=False,
        callback=keep,
        **options,
    )


def _help(field: Field, siblings: Collection[Field]) -> str:
    """Return the field's description, with `max_merges` as --max-merges and no other backticks."""
    flag_names = {sibling.name: _name_of(sibling) for sibling in siblings}
    text = re.sub(
        r"`(.*?)`", lambda name: flag_names.get(name[1], name[1]), field.details.get("help", "")
    )
    if field.base is list:
        return f"{text} Repeatable."
    if field.default and isinstance(field.default, str | int | float):
        return f"{text}  [default: {'on' if field.default is True else field.default}]"
    return text
