"""Memory here is what Python allocates, which a busy machine does not change."""

import errno
import gzip
import io
import tracemalloc
from unittest.mock import Mock

import openpyxl
import pyarrow
import pytest

from intake.reading import parquet, raw_xlsx, read, refusal, saved, shared_row, start, texts, zipped
from tokenry import folders
from tokenry.errors import TooLarge
from tokenry.intake import Upload, read_records, streams

MIB = 2**20
ARROW_POOL = pyarrow.proxy_memory_pool(pyarrow.default_memory_pool())  # it must outlive its buffers


class Endless:
    def __init__(self, pattern, first=b""):
        self.pattern, self.first, self.given = pattern, first, 0

    def read(self, size):
        data = self.pattern * (size // len(self.pattern) or 1) if self.given else self.first + b"a"
        self.given += len(data)
        return data


@pytest.fixture
def peak_memory():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


def drain(intake):
    return sum(len(fragment.data) for fragment in intake.fragments)


@pytest.mark.slow
@pytest.mark.parametrize("document_per", ["file", "line", "paragraph"])
@pytest.mark.parametrize("pattern", [b"a", b" "])
def test_one_endless_line_of_text_streams_until_the_limit(document_per, pattern, peak_memory):
    stream = Endless(pattern)
    with pytest.raises(TooLarge, match="TOKENRY_MAX_CORPUS_BYTES"):
        drain(read([Upload(stream)], document_per=document_per, max_bytes=64 * MIB))
    assert stream.given < 65 * MIB
    assert peak_memory() < 8 * MIB


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "first", "pattern", "parallel"),
    [
        ("a.jsonl", b'{"text": "', b"a", False),
        ("a.csv", b"text\n", b",", False),
        ("a.csv", b'id,text\n1,"', b"never closed " * 100 + b"\n", False),
        ("en.txt", b"", b"a", True),
    ],
    ids=["json", "cells", "quote", "sentence"],
)
def test_one_endless_record_is_refused_long_before_the_corpus_limit(name, first, pattern, parallel):
    stream = Endless(pattern, first)
    with pytest.raises(TooLarge, match="longer than 16 MiB"):
        drain(read([Upload(stream, name)], parallel=parallel, max_bytes=2**40))
    assert stream.given < 18 * MIB


def test_a_gzip_that_unpacks_past_the_limit_is_refused_before_any_of_it_is_yielded():
    intake = start({"a.txt.gz": gzip.compress(bytes(MIB)) * 10_000}, max_bytes=32 * MIB)
    with pytest.raises(TooLarge):
        next(intake.fragments)


def test_the_limit_is_exact_and_counts_all_files_together():
    files = {"a.txt": "a" * 600, "b.txt.gz": gzip.compress(b"b" * 400)}
    assert drain(start(files, max_bytes=1000)) == 1000
    assert refusal(files, max_bytes=999).code == "corpus_too_large"


@pytest.mark.parametrize(
    "line",
    ["[" * 100_000, '{"text": "a", "b": ' + "[" * 5000 + "]" * 5000 + "}"],
    ids=["open", "closed"],
)
def test_deep_json_nesting_is_refused(line):
    assert refusal({"a.jsonl": line}).code == "bad_json_line"


def test_a_workbook_that_unpacks_past_the_limit_is_refused_before_any_of_it_is_yielded():
    intake = start({"a.xlsx": raw_xlsx(shared_row(0) * 100_000)}, max_bytes=MIB)
    with pytest.raises(TooLarge):
        next(intake.fragments)


def test_a_string_repeated_past_the_limit_is_refused():
    content = raw_xlsx(shared_row(1) * 200, f"<si><t>{'a' * 10_000}</t></si>")
    assert refusal({"a.xlsx": content}, max_bytes=MIB).code == "corpus_too_large"


@pytest.mark.slow
def test_a_far_away_cell_is_read():
    book = openpyxl.Workbook()
    for place, value in {"A1": "text", "A2": "near", "XFD1048575": "x", "A1048576": "far"}.items():
        book.active[place] = value
    assert texts({"a.xlsx": saved(book)}) == ["near", "far"]


def test_a_workbook_has_a_limit_of_its_own_on_its_unpacked_size():
    files = {"a.xlsx": raw_xlsx(shared_row(0) * 2_000)}
    assert len(files["a.xlsx"]) < 5_000
    assert len(texts(files, max_workbook_bytes=100_000)) == 2_000
    error = refusal(files, max_workbook_bytes=50_000)
    assert (error.status, error.code) == (413, "workbook_too_large")
    assert "TOKENRY_MAX_WORKBOOK_BYTES" in error.detail


def test_the_blanks_before_a_far_away_column_count_toward_a_workbooks_limit():
    files = {"a.xlsx": raw_xlsx('<row><c r="XFD1"><v>1</v></c></row>' * 100)}
    assert refusal(files, max_workbook_bytes=100_000).code == "workbook_too_large"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "code"),
    [
        (lambda: raw_xlsx(shared_row(1), f"<si><t>{'a' * 17 * MIB}</t></si>"), "record_too_large"),
        (
            lambda: raw_xlsx(shared_row(*[1] * 20), f"<si><t>{'a' * MIB}</t></si>"),
            "record_too_large",
        ),
        (lambda: raw_xlsx(f"<row>{'<c/>' * 2_000_000}</row>"), "bad_workbook"),
        (lambda: raw_xlsx('<row r="99999999999"><c><v>1</v></c></row>'), "bad_workbook"),
        (lambda: raw_xlsx("", prolog='<!DOCTYPE sst [<!ENTITY a "aaaa">]>'), "bad_workbook"),
    ],
    ids=["cell", "row", "cells", "rows", "entities"],
)
def test_xml_that_would_take_unbounded_memory_is_refused(build, code):
    assert refusal({"a.xlsx": build()}).code == code


def test_an_archive_of_countless_names_is_refused(monkeypatch):
    monkeypatch.setattr(folders, "_MAX_LISTING_BYTES", 1_000)
    assert (
        refusal({"a.zip": zipped(dict.fromkeys(map(str, range(50)), "a"))}).code
        == "archive_too_large"
    )


def test_a_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr(streams, "TemporaryFile", Mock(side_effect=OSError(errno.ENOSPC, "full")))
    error = refusal({"a.gz": gzip.compress(b"a")})
    assert error.status == 507
    assert "TMPDIR" in error.detail


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_record_of_countless_arrays_is_refused_and_brackets_in_its_text_are_not(name):
    first = '{"text": "a"}\n'
    crowded = first + '{"text": "b", "c": [' + "[]," * 600_000 + "[]]}"
    assert refusal({name: crowded}).code == "record_too_large"
    assert texts({name: first + '{"text": "' + "[" * 600_000 + '"}'}) == ["a", "[" * 600_000]


def test_an_endless_json_array_streams_until_the_limit(peak_memory):
    stream = Endless(b'"}, {"text": "' + b"a" * 10_000, b'[{"text": "')
    stream.read = lambda size, read=stream.read: read(min(size, 20_000))
    with pytest.raises(TooLarge, match="TOKENRY_MAX_CORPUS_BYTES"):
        drain(read([Upload(stream, "a.json")], max_bytes=32 * MIB))
    assert peak_memory() < 8 * MIB


def repeated(value, count):
    return pyarrow.DictionaryArray.from_arrays(pyarrow.array([0] * count, "int32"), [value])


def repeating_file(shape):
    """A few kilobytes of Parquet, in which 384 values of 5 MiB are stored once."""
    values = repeated("a" * 5 * MIB, 384)
    columns = {
        "column": values,
        "struct": pyarrow.StructArray.from_arrays([values], ["body"]),
        "lists": pyarrow.ListArray.from_arrays(range(385), values),
        "one list": pyarrow.ListArray.from_arrays([0] * 384 + [384], values),
    }
    return parquet(pyarrow.table({"text": columns[shape]}), compression="zstd", store_schema=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "field"),
    [("column", "text"), ("struct", "text.body"), ("lists", "text.0"), ("one list", "text.0")],
)
def test_a_value_that_parquet_repeats_counts_each_time_and_is_unpacked_a_few_at_a_time(
    shape, field
):
    content = repeating_file(shape)
    assert len(content) < 10_000
    usual = pyarrow.default_memory_pool()
    pyarrow.set_memory_pool(ARROW_POOL)
    try:
        with pytest.raises(TooLarge):
            drain(start({"a.parquet": content}, field=field, max_bytes=40 * MIB))
        with pytest.raises(TooLarge):
            for _ in read_records([Upload(io.BytesIO(content))], columns=[], max_bytes=40 * MIB):
                pass
    finally:
        pyarrow.set_memory_pool(usual)
    assert 5 * MIB < ARROW_POOL.max_memory() < 200 * MIB


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_huge_parquet_page_is_refused_before_any_row_is_read(version, monkeypatch):
    monkeypatch.setattr("tokenry.intake.readers.parquet._MAX_UPLOADED_PAGE_BYTES", 4 * MIB)
    table = pyarrow.table({"text": ["b" * 999] * 2_000 + ["a" * 5 * MIB]})
    options = {"compression": "zstd", "use_dictionary": False, "data_page_version": version}

    def fragments(rows):
        content = parquet(rows, data_page_size=10_000, **options)
        return start({"a.parquet": content}, max_bytes=40 * MIB).fragments

    with pytest.raises(TooLarge, match="a page of the column 'text' unpacks to more than 4 MiB"):
        next(fragments(table))
    assert len([*fragments(table[:2_000])]) == 2_000
