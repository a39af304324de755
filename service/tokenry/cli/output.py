"""Tables and colours for a terminal, tab-separated lines for a pipe, and JSON for either."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import click

from tokenry.cli.escaping import harmless_json, one_line, visible

Columns = Mapping[str, Callable[[Any], object]]


@dataclass(frozen=True)
class Tokens:
    """A cell of tokens' texts."""

    texts: Sequence[str]


@dataclass(frozen=True)
class Bar:
    share: float


def on_terminal() -> bool:
    return sys.stdout.isatty()


def note(message: str) -> None:
    """For a person who is watching. A script sees only results, warnings and errors."""
    if sys.stderr.isatty():
        click.echo(one_line(message), err=True)


def warn(message: str) -> None:
    click.echo(f"Warning: {one_line(message)}", err=True)


def warn_of(notices: Iterable[Any]) -> None:
    for notice in notices:
        warn(notice.detail)


def show_json(result: object) -> None:
    from tokenry.client.transport import write_json

    document = write_json(result).decode()
    if on_terminal():
        document = json.dumps(json.loads(document), indent=2, ensure_ascii=False)
    click.echo(harmless_json(document))


def show_result(result: Any, headline: str, as_json: bool) -> None:
    """What a command made: its name alone, for `$(...)`, with any warnings beside it."""
    if as_json:
        show_json(result)
    else:
        warn_of(getattr(result, "warnings", ()))
        click.echo(visible(headline))


def show_list(
    items: Iterable[Any], columns: Columns, as_json: bool, limit: int | None = None
) -> None:
    items = islice(items, limit)
    if as_json:
        show_json(list(items))
    else:
        show_table(list(columns), ([read(item) for read in columns.values()] for item in items))


def show_record(record: object, as_json: bool) -> None:
    if as_json:
        show_json(record)
    else:
        fields = vars(record).items()
        show_table(None, [(name, value) for name, value in fields if not name.startswith("_")])


def show_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    if on_terminal():
        from tokenry.cli import terminal

        terminal.print_table(header, list(rows))
        return
    rows = iter(rows)
    first = list(islice(rows, 1))  # so that a refusal comes before any output
    for row in chain([header] if header else [], first, rows):
        click.echo("\t".join(map(plain, row)))


def fields(*names: str) -> Columns:
    return {name: attrgetter(name) for name in names}


def plain(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4f}".rstrip("0").rstrip(".")
        case Decimal():
            return f"{value:f}"
        case datetime():
            return f"{value:%Y-%m-%dT%H:%M:%SZ}"
        case Tokens(texts):
            return "│".join(map(visible, texts))
        case list():
            return ", ".join(map(plain, value))
        case dict():
            shown = {plain(name): plain(inner) for name, inner in value.items()}
            return ", ".join(f"{name}={text}" for name, text in shown.items() if text)
        case _ if is_dataclass(value):
            return plain(vars(value))
    return visible(str(value))
