"""CSV and TSV. The separator is the one under which the wanted header appears."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import NamedTuple

from tokenry.errors import InvalidInput
from tokenry.intake.files import File
from tokenry.intake.readers import tables
from tokenry.intake.readers.tables import MAX_COLUMNS, Layout, Row, Table
from tokenry.intake.streams import CHUNK_BYTES, MAX_RECORD_LENGTH, record_too_large

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))

_SEPARATORS = ",;\t|"
_HEADER_BYTES = 2**12
_NO_SEPARATOR = "\udc00"  # decoded text never holds a lone surrogate
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\r\n])"(?:[^"]|"")*+(?:"(?![^\t\r\n])|\Z)')


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    space_after_separator: bool = False


@contextmanager
def open_table(usual_separator: str, file: File, layout: Layout) -> Iterator[Table | None]:
    """Gives None for a file with no cells."""
    yield _read_table(usual_separator, file, layout)


def refuse_if_table(file: File, field: str) -> None:
    """Refuse to take a file of no stated format for plain text, if it starts with a header."""
    start = file.peek()[:_HEADER_BYTES].decode(file.charset, "replace").lstrip("\ufeff")
    names = re.split(f"[{_SEPARATORS}]", re.split("[\r\n]", start)[0])
    if len(names) > 1 and field.casefold() in (name.strip('"').casefold() for name in names):
        raise InvalidInput(
            "ambiguous_format",
            f"{file.source} starts like a table with the column {field!r:.60}. Send format=csv to "
            "read that column, or format=text to keep the file as it is.",
            file=file.source,
            column=field,
        )


def _read_table(usual_separator: str, file: File, layout: Layout) -> Table | None:
    lines, source = file.lines(), file.source
    sample = _first_lines(lines)
    separators = usual_separator + _SEPARATORS.replace(usual_separator, "")
    if sample and (stated := _EXCEL_SEPARATOR_LINE.fullmatch(sample[0])):
        separators, sample[0] = stated[1], "\n"
    dialect = max(
        (_dialect(sample, separator) for separator in separators),
        key=lambda dialect: _fit(sample, dialect, layout),
    )
    header = tables.find_header(_sample_head(sample, dialect), layout)
    if header and not any(dialect.separator in line for line in sample[: header.row.number][-1:]):
        # A spreadsheet that saves one column with semicolons leaves its commas unquoted.
        dialect = dialect._replace(separator=_NO_SEPARATOR, space_after_separator=False)

    rows = _rows(chain(sample, lines), dialect, source)
    head = tables.read_head(rows)
    if not head:
        return None
    header = tables.find_header(head, layout)
    if header is None:
        raise layout.missing(source, tables.likely_header(head))
    table = tables.table_below(header, head, rows, source, file.warnings)
    return Table(source, header, _within_header(table))


def _first_lines(lines: Iterator[str]) -> list[str]:
    sample = []
    length = 0
    for line in lines:
        sample.append(line)
        if (length := length + len(line)) > CHUNK_BYTES:
            break
    return sample


def _dialect(sample: Sequence[str], separator: str) -> _Dialect:
    if separator == "\t":
        # Spreadsheets quote cells in TSV and scripts do not. A stray quote means no quoting.
        return _Dialect(separator, quoted='"' not in _QUOTED_TSV_CELL.sub("", "".join(sample)))
    cells = next((line for line in sample if separator in line), "").rstrip().split(separator)
    before_cell = re.compile(f'{re.escape(separator)}[ "]')
    every_line = all(before_cell.search(line) for line in sample if separator in line)
    spaced = every_line and all(cell.startswith(" ") for cell in cells[1:])
    return _Dialect(separator, space_after_separator=spaced)


def _fit(sample: Sequence[str], dialect: _Dialect, layout: Layout) -> tuple[int, int, int]:
    head = _sample_head(sample, dialect)
    if header := tables.find_header(head, layout):
        return 1, len(header.columns), header.row.width
    # With no header found, the separator only decides which columns the error lists.
    return 0, sum(len(row.cells) > 1 for row in head), 0


def _sample_head(sample: Sequence[str], dialect: _Dialect) -> list[Row]:
    def readable_rows() -> Iterator[Row]:
        with suppress(InvalidInput):  # the sample may end inside a quoted cell
            yield from _rows(sample, dialect, "The file")

    return tables.read_head(readable_rows())


def _rows(lines: Iterable[str], dialect: _Dialect, source: str) -> Iterator[Row]:
    """A row's number is that of the line on which it starts."""
    number, length = 1, 0

    def bounded_lines() -> Iterator[str]:
        nonlocal length
        for line in lines:
            if (length := length + len(line)) > MAX_RECORD_LENGTH:
                raise record_too_large(f"{source}: the row on line {number}")
            yield line

    reader = csv.reader(
        bounded_lines(),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.space_after_separator,
        strict=True,
    )
    after_gap = False
    try:
        for values in reader:
            if len(values) > MAX_COLUMNS:
                raise InvalidInput(
                    "bad_table",
                    f"{source}: line {number} has more than {MAX_COLUMNS:,} cells.",
                    line=number,
                    limit=MAX_COLUMNS,
                )
            cells = {at: value for at, value in enumerate(values) if value and not value.isspace()}
            if cells:
                yield Row(number, cells, after_gap)
            number, length, after_gap = reader.line_num + 1, 0, not cells
    except csv.Error:
        raise InvalidInput(
            "bad_table",
            f"{source}: the row on line {number} has a quote that is not closed at the end of its "
            'cell. Put the whole cell in quotes, and write each quote inside it as "".',
            line=number,
        ) from None


def _within_header(table: Table) -> Iterator[Row]:
    """A cell past the header's last is a sign that an unquoted separator has cut a text."""
    last = max(table.header.row.cells)
    for row in table.rows:
        if max(row.cells) > last:
            raise InvalidInput(
                "bad_table",
                f"{table.source}: line {row.number} has {max(row.cells) + 1} cells, but the header "
                f"has {last + 1}. Quote any cell that holds the separator, or name every column.",
                line=row.number,
            )
        yield row
