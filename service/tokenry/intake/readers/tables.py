"""Finds the header of a table as people lay them out, and reads the columns that are wanted."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, Protocol

from tokenry.errors import InvalidInput, Notice
from tokenry.intake import chats
from tokenry.intake.documents import Fragment, Record, first_names, listed, skipped_empty
from tokenry.intake.streams import MAX_RECORD_LENGTH

MAX_COLUMNS = 16_384  # a spreadsheet's own limit
_HEAD_ROWS = 30


class Row(NamedTuple):
    """Only cells that are not blank, by column from 0. Readers yield no row without any."""

    number: int
    cells: Mapping[int, str]
    after_gap: bool  # whether a blank row is above it

    @property
    def width(self) -> int:
        return max(self.cells) - min(self.cells) + 1


class Header(NamedTuple):
    row: Row
    columns: Mapping[int, str]  # the wanted ones, with their names


@dataclass(frozen=True)
class Table:
    source: str
    header: Header
    rows: Iterator[Row]  # those below the header


class Layout(Protocol):
    """Says which of a table's columns to read."""

    def columns(self, row: Row, below: Sequence[Row]) -> Mapping[int, str]:
        """The wanted columns if `row` could be the header, else nothing."""

    def missing(self, source: str, found: Sequence[str]) -> InvalidInput: ...


@dataclass(frozen=True)
class TextColumn:
    field: str
    or_chats: bool  # whether the columns of a chat will do instead

    def columns(self, row: Row, below: Sequence[Row]) -> Mapping[int, str]:
        named = _named(row, self.field)
        is_chats = not named and self.or_chats and chats.names_a_chat(row.cells.values())
        return row.cells if is_chats else named

    def missing(self, source: str, found: Sequence[str]) -> InvalidInput:
        return InvalidInput(
            "missing_field",
            f"{source} has no column {self.field!r:.60}. Its columns are {listed(found)}. Name "
            "one with `field`, or set parallel=true if there is a column for each language.",
            value=self.field,
            place=source,
            choices=first_names(found),
            may_be_parallel=True,
        )


def read_head(rows: Iterator[Row]) -> list[Row]:
    head: list[Row] = []
    length = 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        length += sum(map(len, row.cells.values()))
        if length > MAX_RECORD_LENGTH:
            break
    return head


def find_header(head: Sequence[Row], layout: Layout) -> Header | None:
    """A title may stand above the header if it is narrower, or if a blank row follows it.

    Without that rule, a data row that happens to say "text" or "No" could pass for the header.
    """
    headers = []
    widest = 0
    for index, row in enumerate(head):
        may_be_header = row.after_gap or row.width > widest
        if may_be_header and (columns := layout.columns(row, head[index + 1 :])):
            headers.append(Header(row, columns))
        widest = max(widest, row.width)
    return max(headers, key=lambda header: len(header.columns), default=None)


def likely_header(head: Sequence[Row]) -> list[str]:
    """What to call a table's columns when the wanted ones are not among them."""
    widest = max(head, key=lambda row: len(row.cells), default=None)
    return [name.strip() for name in widest.cells.values()] if widest else []


def table_below(
    header: Header, head: Sequence[Row], rest: Iterable[Row], source: str, warnings: list[Notice]
) -> Table:
    if head[0].number < header.row.number:
        detail = f"{source}: the header is row {header.row.number}; the rows above it were skipped."
        warnings.append(Notice("title_rows", detail))
    below = [row for row in head if row.number > header.row.number]
    return Table(source, header, chain(below, rest))


def read_records(table: Table) -> Iterator[Record]:
    names = table.header.columns
    for row in table.rows:
        fields = {names[at]: cell for at, cell in row.cells.items() if at in names}
        yield Record(table.source, row.number, fields)


def read_documents(
    table: Table, language: str | None, warnings: list[Notice]
) -> Iterator[Fragment]:
    (column, field), *others = table.header.columns.items()
    if others:
        raise InvalidInput(
            "ambiguous_field",
            f"{table.source} has several columns named {field!r}. Rename one.",
            value=field,
        )
    language_column = min(_named(table.header.row, "language").keys() - {column}, default=-1)
    empty = 0
    for row in table.rows:
        if text := row.cells.get(column):
            own_language = row.cells.get(language_column, "").strip()
            yield Fragment(text.encode(), own_language or language, True)
        else:
            empty += 1
    if empty:
        warnings.append(skipped_empty(table.source, empty, field))


def _named(row: Row, name: str) -> dict[int, str]:
    spellings: list[Callable[[str], str]] = [str, lambda text: text.strip().casefold()]
    for spell in spellings:
        if found := {at: cell for at, cell in row.cells.items() if spell(cell) == spell(name)}:
            return found
    return {}
