"""The formats that a corpus's files may have. A new one is a module here, and a row of FORMATS."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from tokenry.contract.corpora import ReadingOptions
from tokenry.intake import chats
from tokenry.intake.documents import Fragment, Record
from tokenry.intake.files import File
from tokenry.intake.readers import delimited, json_records, parquet, plain_text, tables, workbook

TableOpener = Callable[[File, tables.Layout], AbstractContextManager[tables.Table | None]]


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    media_subtypes: tuple[str, ...]  # without any "x-"
    # A format gives documents, a table or both. With no `documents`, they are a table's cells.
    documents: Callable[[File, ReadingOptions], Iterator[Fragment]] | None = None
    table: TableOpener | None = None
    records: Callable[[File], Iterator[Record]] | None = None  # or else a table's rows


TEXT = Format("text", (".txt",), (), plain_text.read_documents)
JSON_LINES = Format(
    "jsonl",
    (".jsonl", ".ndjson"),
    ("jsonl", "jsonlines", "json-lines", "ndjson"),
    partial(json_records.read_documents, json_records.read_lines),
    records=json_records.read_lines,
)
JSON = Format(
    "json",
    (".json",),
    ("json",),
    partial(json_records.read_documents, json_records.read_values),
    records=json_records.read_values,
)
CSV = Format("csv", (".csv",), ("csv",), table=partial(delimited.open_table, ","))
TSV = Format(
    "tsv",
    (".tsv", ".tab"),
    ("tsv", "tab-separated-values"),
    table=partial(delimited.open_table, "\t"),
)
XLSX = Format(
    "xlsx",
    (".xlsx", ".xlsm"),
    ("vnd.openxmlformats-officedocument.spreadsheetml.sheet",),
    table=workbook.open_table,
)
PARQUET = Format(
    "parquet",
    (".parquet", ".pq"),
    ("vnd.apache.parquet", "parquet"),
    parquet.read_documents,
    parquet.open_table,
    parquet.read_records,
)
FORMATS = {each.name: each for each in (TEXT, JSON_LINES, JSON, CSV, TSV, XLSX, PARQUET)}


def stated_format(file: File, option: str | None) -> Format:
    """The format by the `format` option, or else by signature, extension or media type."""
    if option:
        return FORMATS[option]
    if parquet.is_parquet(file.peek()):
        return PARQUET
    by_name = (each for each in FORMATS.values() if file.extension in each.extensions)
    by_type = (each for each in FORMATS.values() if file.media_subtype in each.media_subtypes)
    return next(by_name, None) or next(by_type, TEXT)


def corpus_format(file: File, options: ReadingOptions) -> Format:
    """As `stated_format`, but the content decides whether a .json or an untyped file is records."""
    stated = stated_format(file, options.format)
    is_untyped = stated is TEXT and file.extension not in TEXT.extensions and file.revision > 1
    if options.format or not (stated is JSON or is_untyped):
        return stated
    if json_records.holds_records(file, options.text_field):
        return JSON_LINES if is_untyped and json_records.starts_with_a_line(file) else JSON
    if file.revision > 1 and (stated is JSON or not file.extension):
        json_records.refuse_if_after_a_note(file, options.text_field)
    if stated is JSON:
        file.warn("json_as_text", " holds no records, and was read as plain text.")
    elif not file.extension:
        delimited.refuse_if_table(file, options.text_field)
    return TEXT


def read_documents(file: File, kind: Format, options: ReadingOptions) -> Iterator[Fragment]:
    if kind.documents:
        return kind.documents(file, options)
    assert kind.table
    return _read_cells(kind.table, file, options)


def _read_cells(open_table: TableOpener, file: File, options: ReadingOptions) -> Iterator[Fragment]:
    layout = tables.TextColumn(options.text_field, or_chats=not options.field and file.revision > 1)
    with open_table(file, layout) as table:
        if table and not options.field and chats.names_a_chat(table.header.columns.values()):
            blank = dict.fromkeys(table.header.columns.values())
            rows = (row._replace(fields=blank | row.fields) for row in tables.read_records(table))
            yield from json_records.documents_in(rows, file, options)
        elif table:
            yield from tables.read_documents(table, options.language, file.warnings)
