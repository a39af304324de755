"""Reads the files of an upload as whole records, such as the lines of a usage log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tokenry.errors import InvalidInput, Notice
from tokenry.intake import readers
from tokenry.intake.documents import Record, listed
from tokenry.intake.files import File, Upload, open_upload
from tokenry.intake.readers import json_records, tables
from tokenry.intake.readers.tables import Row
from tokenry.intake.streams import Allowance
from tokenry.intake.uploads import plain_files
from tokenry.settings import Settings

_HEAD_BYTES = 2**16


def read_records(
    uploads: Iterable[Upload],
    *,
    columns: Sequence[str],
    charset: str | None = None,
    max_bytes: int,
    max_workbook_bytes: int = Settings.max_workbook_bytes,
    limit_setting: str = "max_corpus_bytes",
    warnings: list[Notice] | None = None,
) -> Iterator[Record]:
    """Yield every record, with a dictionary as its `fields`.

    A table's header is the row that has any of `columns`. Its cells are strings, and blank ones
    are left out. A file of no stated format is JSON if it starts like JSON, and else CSV.
    A refusal for passing `max_bytes` names `limit_setting`.
    """
    allowance = Allowance(max_bytes, max_workbook_bytes, limit_setting)
    for upload in uploads:
        packed = open_upload(upload, charset, allowance, [] if warnings is None else warnings)
        for file in plain_files(packed, None):
            for record in _records(file, columns):
                if not isinstance(record.fields, dict):
                    raise InvalidInput(
                        "bad_json_line", f"{record.source}: line {record.line} is not an object."
                    )
                yield record


def _records(file: File, columns: Sequence[str]) -> Iterator[Record]:
    kind = readers.stated_format(file, None)
    if kind in (readers.TEXT, readers.JSON, readers.JSON_LINES):
        start = file.peek(_HEAD_BYTES).decode(file.charset, "replace").lstrip("\ufeff \t\r\n")
        if json_records.starts_with_a_line(file):
            kind = readers.JSON_LINES  # which is faster, and names a cut line by its own number
        elif start.startswith("["):
            kind = readers.JSON
        elif kind is readers.TEXT:
            kind = readers.JSON if start.startswith("{") else readers.CSV
    if kind.records:
        yield from kind.records(file)
        return
    assert kind.table
    with kind.table(file, _AllColumns(columns)) as table:
        if table:
            yield from tables.read_records(table)


@dataclass(frozen=True)
class _AllColumns:
    expected: Sequence[str]

    def columns(self, row: Row, below: Sequence[Row]) -> Mapping[int, str]:
        names = {column: name.strip() for column, name in row.cells.items()}
        found = {name.casefold() for name in names.values()}
        return names if any(name.casefold() in found for name in self.expected) else {}

    def missing(self, source: str, found: Sequence[str]) -> InvalidInput:
        return InvalidInput(
            "missing_field",
            f"{source} needs a header with one of {listed(self.expected)}. "
            f"Its columns are {listed(found)}.",
        )
