"""xlsx, through openpyxl's read-only mode. It holds a workbook's strings in memory."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any

from tokenry.contract import limits
from tokenry.errors import InvalidInput, TokenryError
from tokenry.folders import open_zip
from tokenry.intake.documents import listed
from tokenry.intake.files import File
from tokenry.intake.readers import tables
from tokenry.intake.readers.tables import Layout, Row, Table
from tokenry.intake.streams import MAX_RECORD_LENGTH, read_chunks, record_too_large

_MAX_ROWS = 2**20  # a spreadsheet's own limit
_MAX_SHEETS = 1_000
# openpyxl holds all XML but finished rows and strings, at up to 100 times its size.
_MAX_HELD_TAGS = 1_000_000
_END_OF_ROW_OR_STRING = re.compile(rb"</(?:\w+:)?(?:row|si)>")
_ESCAPE = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")  # no surrogates


@contextmanager
def open_table(file: File, layout: Layout) -> Iterator[Table | None]:
    """The visible sheet that has the wanted header; None if no sheet has any cells."""
    with file.seekable() as content:
        with _reporting_damage(file.source):
            count = file.allowance.prepay(_checked_size(content, file))
            sheets = [each for each in _load(content).worksheets if each.sheet_state == "visible"]
            if not 0 < len(sheets) <= _MAX_SHEETS:
                raise ValueError("no sheets, or too many")
        yield _only_table(sheets, file, layout, count)


def _checked_size(content: IO[bytes], file: File) -> int:
    with open_zip(content, file.source, lambda _: _bad_workbook(file.source)) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        if size > file.allowance.workbook_bytes:
            raise limits.WORKBOOK.exceeded(file.allowance.workbook_bytes, size=size)
        file.allowance.require(size)
        for entry in archive.infolist():
            if not entry.filename.startswith(("xl/pivotCache/", "xl/calcChain")):
                held = 0
                for chunk in read_chunks(archive.open(entry)):
                    held = 0 if _END_OF_ROW_OR_STRING.search(chunk) else held + chunk.count(b"<")
                    if held > _MAX_HELD_TAGS:
                        raise ValueError("too many tags outside rows")
    return size


def _load(content: IO[bytes]) -> Any:
    # openpyxl is slow to import.
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """openpyxl's own drops every `x005F_`, which turns typed `_x000D_` into an escape."""
            manifest: Any = self.package
            if part := manifest.find(SHARED_STRINGS):
                for _, item in iterparse(self.archive.open(part.PartName[1:])):
                    if item.tag == f"{{{SHEET_MAIN_NS}}}si":
                        runs = item.findall("{*}t") + item.findall("{*}r/{*}t")
                        self.shared_strings.append("".join(run.text or "" for run in runs))
                        item.clear()

    reader = Reader(content, read_only=True, data_only=True, keep_links=False)
    reader.read()
    return reader.wb


def _only_table(
    sheets: list[Any], file: File, layout: Layout, count: Callable[[int], None]
) -> Table | None:
    chosen, table = None, None
    found: list[str] = []
    for sheet in sheets:
        rows = _rows(sheet, file, count)
        head = tables.read_head(rows)
        header = tables.find_header(head, layout)
        if header is None:
            found = max(found, tables.likely_header(head), key=len)
        elif chosen is None:
            chosen = sheet
            table = tables.table_below(header, head, rows, file.source, file.warnings)
            if file.revision == 1:
                break
        elif head[-1].number > header.row.number:
            raise InvalidInput(
                "ambiguous_sheet",
                f"{file.source}: the sheets {listed([chosen.title, sheet.title])} both have such "
                "a table. Hide all but one, or save each as a file of its own.",
            )
    if chosen is None and found:
        raise layout.missing(file.source, found)
    if chosen is not None and (others := [each.title for each in sheets if each is not chosen]):
        detail = f": only the sheet {chosen.title!r:.60} was read, not {listed(others)}."
        file.warn("ignored_sheets", detail)
    return table


def _rows(sheet: Any, file: File, count: Callable[[int], None]) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state too few rows, and openpyxl would stop there
    last_with_cells = 0
    # openpyxl fills each row up to its last cell, so a blank cell counts as a byte.
    room = file.allowance.workbook_bytes
    with _reporting_damage(file.source):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _MAX_ROWS:
                raise ValueError("too many rows")
            if (room := room - len(row)) < 0:
                raise limits.WORKBOOK.exceeded(file.allowance.workbook_bytes)
            texts = ((at, _text(cell)) for at, cell in enumerate(row) if cell.value is not None)
            cells, length = {}, 0
            for column, text in texts:
                if (length := length + len(text)) > MAX_RECORD_LENGTH:
                    raise record_too_large(f"{file.source}: row {number}")
                if text and not text.isspace():
                    cells[column] = text
            if cells:
                count(sum(len(text.encode()) for text in cells.values()))
                yield Row(number, cells, number > last_with_cells + 1)
                last_with_cells = number


def _text(cell: Any) -> str:
    if cell.data_type == "e":  # an error, such as #N/A from a failed lookup, is no text
        return ""
    match cell.value:
        case str(text):
            return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        case bool(truth):
            return "TRUE" if truth else "FALSE"
        case int(number) | float(number):
            return f"{number:.15g}"
        case datetime() as moment:
            return str(moment).removesuffix(" 00:00:00")
    return str(cell.value)


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (TokenryError, MemoryError):
        raise
    except Exception:  # openpyxl has no error class of its own for a damaged file
        raise _bad_workbook(source) from None


def _bad_workbook(source: str) -> InvalidInput:
    return InvalidInput(
        "bad_workbook",
        f"{source} is not an xlsx workbook, or is damaged, cut short or protected by a password. "
        "Save it again as .xlsx or CSV.",
    )
