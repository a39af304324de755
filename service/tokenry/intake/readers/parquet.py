"""Parquet, through pyarrow: only the wanted columns, a few rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from typing import IO, Any

from tokenry.contract.corpora import ReadingOptions
from tokenry.errors import InvalidInput
from tokenry.intake import chats
from tokenry.intake.documents import Fragment, Record, first_names, listed, skipped_empty
from tokenry.intake.files import File
from tokenry.intake.readers import tables
from tokenry.intake.readers.json_records import documents_in, find_key
from tokenry.intake.readers.parquet_pages import DamagedHeader, pages_of
from tokenry.intake.streams import MAX_RECORD_LENGTH, RecordTooLarge, record_too_large

_BUFFER_BYTES = 2**20
_BATCH_BYTES = 4 * 2**20  # on average
_MAX_BATCH_BYTES = 32 * 2**20  # if each of its rows is as long as the longest can be
_MAX_BATCH_ROWS = 128
_SMALL_DICTIONARY_BYTES = 8 * 2**20  # quicker to read in short batches than to measure first
_MAX_UPLOADED_PAGE_BYTES = 256 * 2**20  # pyarrow may hold three copies of a page
_NUMBER_BYTES = 8


def is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def read_documents(
    file: File, options: ReadingOptions, row_groups: range | None = None
) -> Iterator[Fragment]:
    field = options.text_field
    with file.seekable() as content, _opened(content, file.source) as parquet:
        names = parquet.schema_arrow.names
        whole = find_key(names, field)
        column = whole or find_key(names, field.partition(".")[0])
        if _holds_chats(parquet.schema_arrow, column, options):
            wanted = (*chats.TURN_KEYS, *chats.SETTING_KEYS, "language", field)
            columns = [*{find_key(names, name) or "" for name in wanted} - {""}]
            records = _records(_batches(content, parquet, file, columns, row_groups), file)
            yield from documents_in(map(_without_nulls, records), file, options, "row")
            return
        if column is None:
            raise InvalidInput(
                "missing_field",
                f"{file.source} has no column {field!r:.60}. Its columns are {listed(names)}. "
                "Name one with `field`.",
                value=field,
                place=file.source,
                choices=first_names(names),
            )
        if names.count(column) > 1:
            raise InvalidInput(
                "ambiguous_field", f"{file.source} has several columns named {column!r:.60}."
            )
        language = find_key(names, "language")
        columns = [column] if language in (None, column) else [column, str(language)]
        batches = _batches(content, parquet, file, columns, row_groups)
        if whole and _is_text(parquet.schema_arrow.field(column).type):
            yield from _read_text_column(batches, columns, file, options)
        else:
            yield from documents_in(_records(batches, file), file, options, "row")


def read_records(file: File) -> Iterator[Record]:
    with file.seekable() as content, _opened(content, file.source) as parquet:
        yield from _records(_batches(content, parquet, file, parquet.schema_arrow.names), file)


@contextmanager
def open_table(file: File, layout: tables.Layout) -> Iterator[tables.Table | None]:
    """The columns that hold text, under a header row of their names."""
    with file.seekable() as content, _opened(content, file.source) as parquet:
        names = [column.name for column in parquet.schema_arrow if _is_text(column.type)]
        records = _records(_batches(content, parquet, file, names), file)
        lines = chain([names], (record.fields.values() for record in records))
        rows = (
            tables.Row(number, cells, False)
            for number, values in enumerate(lines)
            if (cells := {at: _as_text(value) for at, value in enumerate(values) if value})
        )
        head = tables.read_head(rows)
        if not head or not (columns := layout.columns(head[0], head[1:])):
            raise layout.missing(file.source, names)
        yield tables.Table(file.source, tables.Header(head[0], columns), chain(head[1:], rows))


def row_group_sizes(content: IO[bytes], source: str) -> list[int]:
    with _opened(content, source) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        return [group.total_byte_size for group in groups]


@contextmanager
def _opened(content: IO[bytes], source: str, **options: Any) -> Iterator[Any]:
    import pyarrow  # slow to import
    import pyarrow.parquet

    try:
        yield pyarrow.parquet.ParquetFile(
            content,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            **options,
        )
    except (pyarrow.ArrowException, OSError, OverflowError, UnicodeError, DamagedHeader):
        raise InvalidInput(
            "bad_parquet",
            f"{source} is not a Parquet file, or is damaged, cut short or encrypted, or its text "
            "is not UTF-8. Write it again.",
        ) from None


def _batches(
    content: IO[bytes],
    parquet: Any,
    file: File,
    columns: Sequence[str],
    row_groups: range | None = None,
) -> Iterator[tuple[int, Any]]:
    """Yield each batch with the number of its first row."""
    metadata = parquet.metadata
    wanted = range(metadata.num_row_groups) if row_groups is None else row_groups
    leaves = [at for at, path in enumerate(parquet.reader.column_paths) if path[0] in columns]
    # A value counts for at least a byte, since a file can hold a billion nulls in a kilobyte.
    sizes = [
        sum(max(chunk.total_uncompressed_size, chunk.num_values, 0) for chunk in chunks)
        for chunks in (map(metadata.row_group(index).column, leaves) for index in wanted)
    ]
    count = file.allowance.prepay(sum(sizes))
    number = 1 + sum(metadata.row_group(index).num_rows for index in range(wanted.start))
    for index, size in zip(wanted, sizes, strict=True):
        if not (row_count := metadata.row_group(index).num_rows):
            continue
        if file.allowance.is_limited:
            for leaf in leaves:
                _refuse_huge_pages(content, metadata.row_group(index).column(leaf), file.source)
        longest = sum(_longest_cell(content, metadata, index, leaf, file.source) for leaf in leaves)
        usual = _BATCH_BYTES * row_count // max(size, 1)
        rows = max(min(usual, _MAX_BATCH_BYTES // max(longest, 1), _MAX_BATCH_ROWS), 1)
        for batch in _joined(parquet.iter_batches(rows, [index], columns, use_threads=False)):
            batch.validate(full=True)  # which includes that strings are UTF-8
            if file.allowance.is_limited:
                count(max(sum(map(_unpacked_size, batch.columns)), batch.num_rows))
            yield number, batch
            number += batch.num_rows


def _refuse_huge_pages(content: IO[bytes], chunk: Any, source: str) -> None:
    if any(page.unpacked_bytes > _MAX_UPLOADED_PAGE_BYTES for page in pages_of(content, chunk)):
        raise RecordTooLarge(
            "record_too_large",
            f"{source}: a page of the column {chunk.path_in_schema!r:.60} unpacks to more than "
            f"{_MAX_UPLOADED_PAGE_BYTES // 2**20} MiB. Write the file with smaller row groups, or "
            "link it.",
            limit=_MAX_UPLOADED_PAGE_BYTES,
        )


def _joined(batches: Iterator[Any]) -> Iterator[Any]:
    """Join batches that turned out small, since each one takes time whatever its size."""
    import pyarrow

    held, rows, size = [], 0, 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + batch.num_rows, size + batch.get_total_buffer_size()
        if rows >= _MAX_BATCH_ROWS or size >= _BUFFER_BYTES:
            yield pyarrow.concat_batches(held) if held[1:] else batch
            held, rows, size = [], 0, 0
    if held:
        yield pyarrow.concat_batches(held)


def _longest_cell(content: IO[bytes], metadata: Any, group: int, leaf: int, source: str) -> int:
    """Bound the bytes that one row unpacks from a column, without unpacking any.

    A value that repeats is stored once, so the sizes that a file states cannot show this.
    """
    column, chunk = metadata.schema.column(leaf), metadata.row_group(group).column(leaf)
    stored: int = chunk.total_uncompressed_size
    values: int = -(-chunk.num_values // metadata.row_group(group).num_rows)  # in the average row
    if column.physical_type != "BYTE_ARRAY":
        longest = values * max(int(column.length), _NUMBER_BYTES)
    elif "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat most of the one before
        return values * stored
    elif not any("DICTIONARY" in encoding for encoding in chunk.encodings):
        longest = values * _NUMBER_BYTES
    elif not column.max_repetition_level and (size := _small_dictionary_size(content, chunk)):
        return size
    else:
        with _opened(content, source, metadata=metadata, read_dictionary=[leaf]) as parquet:
            batches = parquet.reader.iter_batches(_MAX_BATCH_ROWS, [group], [leaf], False)
            longest = _longest_in_dictionary(batches, in_lists=column.max_repetition_level > 0)
    if longest > 4 * MAX_RECORD_LENGTH:  # which is in characters
        raise record_too_large(f"{source}: a row of the column {column.path!r:.60}")
    return longest


def _small_dictionary_size(content: IO[bytes], chunk: Any) -> int | None:
    first = next(pages_of(content, chunk), None)
    if first and first.is_dictionary and first.unpacked_bytes <= _SMALL_DICTIONARY_BYTES:
        return first.unpacked_bytes
    return None


def _longest_in_dictionary(batches: Iterator[Any], *, in_lists: bool) -> int:
    """Measure the rows that point into a column's dictionary. They are its first ones."""
    from pyarrow import compute

    longest, entries = 0, None
    for batch in batches:
        cells = batch.column(0)
        dictionary = next(_leaves(cells)).dictionary
        if not in_lists:
            return compute.max(compute.binary_length(dictionary)).as_py() or 0
        if (size := _unpacked_size(cells)) <= _BATCH_BYTES:
            longest = max(longest, size // len(cells))
        else:
            longest = max(
                longest, *(_unpacked_size(cells[at : at + 1]) for at in range(len(cells)))
            )
        if entries not in (None, len(dictionary)):  # pyarrow adds the values that are spelled out
            break
        entries = len(dictionary)
    return longest


def _unpacked_size(cells: Any) -> int:
    from pyarrow import compute, types

    size = 0
    for leaf in _leaves(cells):
        if types.is_dictionary(leaf.type) and _is_text(leaf.type):
            lengths = compute.binary_length(leaf.dictionary).take(leaf.indices)
            size += compute.sum(lengths).as_py() or 0
        else:
            size += leaf.nbytes
    return size


def _leaves(cells: Any) -> Iterator[Any]:
    """Yield the flat arrays inside an array of lists, maps or structs."""
    from pyarrow import types

    if types.is_struct(cells.type):
        for inner in cells.flatten():
            yield from _leaves(inner)
    elif types.is_map(cells.type):
        yield from _leaves(cells.values[cells.offsets[0].as_py() : cells.offsets[-1].as_py()])
    elif types.is_nested(cells.type):
        yield from _leaves(cells.flatten())
    else:
        yield cells


def _holds_chats(schema: Any, column: str | None, options: ReadingOptions) -> bool:
    if column is None:
        return not options.field and chats.names_a_chat(schema.names)
    is_whole = (
        column.casefold() == options.text_field.casefold() and schema.names.count(column) == 1
    )
    return is_whole and "list<" in str(schema.field(column).type)


def _without_nulls(record: Record) -> Record:
    """Parquet gives each object every key that any other has, which would change a schema."""

    def kept(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: kept(inner) for key, inner in value.items() if inner is not None}
        return [*map(kept, value)] if isinstance(value, list) else value

    return record._replace(fields={name: kept(value) for name, value in record.fields.items()})


def _read_text_column(
    batches: Iterator[tuple[int, Any]], columns: Sequence[str], file: File, options: ReadingOptions
) -> Iterator[Fragment]:
    """Takes each text's bytes as they are, without making a string of it."""
    empty = 0
    for first, batch in batches:
        texts = batch.column(columns[0]).cast("large_string").view("large_binary").to_pylist()
        labels = batch.column(columns[1]).to_pylist() if columns[1:] else repeat(None)
        for number, (text, label) in enumerate(zip(texts, labels, strict=False), first):
            if not text:
                empty += 1
            elif len(text) > MAX_RECORD_LENGTH and len(text.decode()) > MAX_RECORD_LENGTH:
                raise record_too_large(f"{file.source}: row {number}")
            else:
                language = label.strip() if isinstance(label, str) else None
                yield Fragment(text, language or options.language, True)
    if empty:
        file.warnings.append(skipped_empty(file.source, empty, options.text_field))


def _records(batches: Iterator[tuple[int, Any]], file: File) -> Iterator[Record]:
    import pyarrow

    for first, batch in batches:
        if "[ns" in str(batch.schema.types):
            batch = batch.cast(pyarrow.schema(map(_in_microseconds, batch.schema)), safe=False)
        for number, fields in enumerate(batch.to_pylist(), first):
            yield Record(file.source, number, fields)


def _in_microseconds(field: Any) -> Any:
    """Return the field with times that Python can hold."""
    import pyarrow
    from pyarrow import types

    kind = field.type
    if types.is_struct(kind):
        return field.with_type(pyarrow.struct(map(_in_microseconds, kind)))
    if types.is_list(kind) or types.is_large_list(kind):
        return field.with_type(pyarrow.large_list(_in_microseconds(kind.value_field)))
    if types.is_timestamp(kind):
        return field.with_type(pyarrow.timestamp("us", kind.tz))
    if types.is_duration(kind):
        return field.with_type(pyarrow.duration("us"))
    return field.with_type(pyarrow.time64("us")) if types.is_time64(kind) else field


def _is_text(kind: Any) -> bool:
    from pyarrow import types

    name = str(kind.value_type if types.is_dictionary(kind) else kind)
    return name.removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _as_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode()
