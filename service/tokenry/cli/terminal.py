"""Tables and coloured tokens, drawn with rich. Users' text is never markup."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import cycle

from rich import bar, box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from tokenry.cli.cells import Bar, Tokens, plain
from tokenry.cli.escaping import visible

_COLOURS = ("color(16) on color(153)", "color(16) on color(223)", "color(16) on color(157)")


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def print_tokens(texts: Sequence[str]) -> None:
    console = _console()
    console.print(_coloured(console, texts, breaking_lines=True), soft_wrap=True)


def print_table(header: Sequence[str] | None, rows: Sequence[Sequence[object]]) -> None:
    console = _console()
    table = Table(box=box.SIMPLE_HEAD, show_header=bool(header), show_edge=False, pad_edge=False)
    table.collapse_padding = True
    for column, title in enumerate(header or ("", "")):
        is_number = bool(header) and any(type(row[column]) in (int, float, Decimal) for row in rows)
        heading = title.replace("_", " ")
        table.add_column(heading, justify="right" if is_number else "left", overflow="fold")
    table.columns[0].no_wrap = True  # It holds names and ids, which people copy.
    for row in rows:
        table.add_row(*(_cell(console, value) for value in row))
    console.print(table)


def _cell(console: Console, value: object) -> RenderableType:
    if isinstance(value, Tokens):
        return _coloured(console, [text.replace(" ", "␣") for text in value.texts])
    if isinstance(value, Bar):
        return bar.Bar(1, 0, value.share, width=16, color="cyan")
    if isinstance(value, datetime):
        return Text(f"{value.astimezone():%Y-%m-%d %H:%M}")
    return Text(f"{value:,}" if type(value) is int else plain(value))


def _coloured(console: Console, texts: Sequence[str], *, breaking_lines: bool = False) -> Text:
    has_colour = console.color_system is not None and not console.no_color
    shown = Text()
    for position, (text, colour) in enumerate(zip(texts, cycle(_COLOURS))):
        if position and not has_colour:
            shown.append("│")
        shown.append(visible(text), colour)
        if breaking_lines and text.endswith("\n") and position < len(texts) - 1:
            shown.append("\n")
    return shown
