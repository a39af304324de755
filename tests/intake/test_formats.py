"""JSON, Parquet, compression and archives."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from datetime import datetime
from unittest.mock import patch

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intake.reading import (
    by_language,
    documents,
    json_lines,
    parquet,
    refusal,
    start,
    tarred,
    texts,
    warnings,
    xlsx,
    zipped,
)
from tokenry.errors import TooLarge
from tokenry.intake import Upload, read_records, streams


def zstd(data):
    return pyarrow.compress(data, "zstd", asbytes=True)


RECORDS = [
    {"id": 1, "text": "One\r\ntwo", "language": "en"},
    {"id": 2, "text": None, "language": "en"},
    {"id": 3, "text": '雪 "🙂"', "language": None},
]
DOCUMENTS = [("en", "One\r\ntwo"), (None, '雪 "🙂"')]
LINES = json_lines(RECORDS)
CODECS = {"gz": gzip.compress, "zst": zstd, "xz": lzma.compress, "bz2": bz2.compress}
FORMS = {
    "c4-train.00000-of-01024.json.gz": gzip.compress(LINES),
    "array.json": json.dumps(RECORDS).encode(),
    "pretty.JSON": b"\xef\xbb\xbf" + json.dumps(RECORDS, indent=2).encode(),
    "from-jq.json": "\n".join(json.dumps(each, indent=2) for each in RECORDS).encode(),
    "a.parquet": parquet(RECORDS, row_group_size=2),
    "no-extension": parquet(RECORDS, compression="zstd"),
    "a.parquet.gz": gzip.compress(parquet(RECORDS)),
    **{f"a.jsonl.{name}": pack(LINES[:20]) + pack(LINES[20:]) for name, pack in CODECS.items()},
    **{f"a.tar.{name}": pack(tarred({"d/a.jsonl": LINES})) for name, pack in CODECS.items()},
    "a.tgz": gzip.compress(tarred({"./a.json.zst": zstd(LINES), "./._a.json": b"\x00\xff"})),
    "a.zip": zipped(
        {
            "d/": b"",
            "d/1.parquet": parquet(RECORDS[:1]),
            "__MACOSX/d/._1.parquet": b"\xff",
            "d/2.tar": tarred({"a.ndjson": json_lines(RECORDS[1:])}),
        }
    ),
    "workbook.zip": zipped(
        {"a.xlsx": xlsx(A=[["text", "language"], ["One_x000D_\ntwo", "en"], ['雪 "🙂"']])}
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_same_documents_come_from_every_form(name):
    assert documents(start({name: FORMS[name]})) == DOCUMENTS


@pytest.mark.parametrize("name", FORMS)
def test_no_form_that_is_cut_short_is_accepted(name):
    assert refusal({name: FORMS[name][:-5]}).code.startswith("bad_")


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_in_a_file_named_jsonl_is_told_its_format(indent):
    content = json.dumps([{"text": "a"}], indent=indent)
    assert "format=json." in refusal({"a.jsonl": content}).detail


def test_a_charset_applies_to_what_is_unpacked():
    assert texts({"a.jsonl.zst": zstd(b'{"text": "caf\xe9"}')}, charset="latin-1") == ["café"]


@pytest.mark.parametrize("format", ["jsonl", "json"])
def test_format_overrides_the_name_also_inside_an_archive(format):
    assert documents(start({"a.csv": LINES}, format=format)) == DOCUMENTS
    assert documents(start({"a.zip": zipped({"part-0": LINES})}, format=format)) == DOCUMENTS
    assert texts({"a.json": LINES}, format="text") == [LINES.decode()]


@pytest.mark.parametrize(
    "content",
    [
        '{\n  "name": "left-pad",\n  "version": "1.0.0"\n}\n',
        '{"text": {"color": "red"}}',
        '["text", "more"]',
        "[]",
        '{"text": "a", // a comment\n}',
        "[" * 5_000,
    ],
    ids=range(6),
)
def test_json_without_records_stays_plain_text_with_a_warning(content):
    intake = start({"package.json": content})
    assert documents(intake) == [(None, content)]
    assert "holds no records" in warnings(intake)["json_as_text"]
    assert texts({None: content}) == [content]


@pytest.mark.parametrize("name", [None, "standard-input", "part-00000", "a.jl", "a.json"])
@pytest.mark.parametrize("write", [json_lines, json.dumps])
def test_records_are_known_by_their_content(name, write):
    assert documents(start({name: write(RECORDS)})) == DOCUMENTS
    others = {name: write([{"content": "a"}, {"content": "b"}])}
    assert texts(others, field="content") == ["a", "b"]
    error = refusal(others)
    assert (error.code, error.status) == ("missing_field", 422)
    assert "`field`" in error.detail
    assert "format=text" in error.detail


def test_a_file_named_txt_is_text_whatever_it_holds():
    assert texts({"a.txt": LINES}) == [LINES.decode()]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": json.dumps({"version": 1, "data": RECORDS})},
        {"pandas.json": '{"id": {"0": 1}, "text": {"0": "One"}}'},
        {None: 'id;"Text"\r\n1;One\r\n'},
        {None: b"// exported on Monday\n" + LINES},
        {"a.json": f"```json\n{json.dumps(RECORDS)}\n```"},
    ],
    ids=range(5),
)
def test_texts_inside_what_could_be_one_document_are_refused(files):
    error = refusal(files)
    assert (error.code, "format=text" in error.detail) == ("ambiguous_format", True)
    assert len(texts(files, format="text")) == 1


def test_sparks_own_files_are_passed_over_in_an_upload_and_an_archive():
    files = {"t/_SUCCESS": b"{}", "t/_metadata": b"PAR1\x15", "t/part-0.parquet": parquet(RECORDS)}
    assert documents(start(files)) == documents(start({"a.zip": zipped(files)})) == DOCUMENTS
    assert texts({"a.zip": zipped({"t/__init__.py": "pass"})}) == ["pass"]


def test_times_in_nanoseconds_are_read():
    times = pyarrow.array([1_000_001_999], pyarrow.timestamp("ns"))
    table = pyarrow.table({"at": times, "call": pyarrow.StructArray.from_arrays([times], ["at"])})
    [record] = read_records([Upload(io.BytesIO(parquet(table)))], columns=[], max_bytes=2**20)
    at = datetime(1970, 1, 1, 0, 0, 1, 1)
    assert record.fields == {"at": at, "call": {"at": at}}


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('{"body": "b"}]', "line 3 has no key 'text'"),
        ('{"text": "b"', "line 3 is not JSON"),
        ('{"text": "b"} {"text": "c"}]', "a comma"),
        ('{"text": "\\ud83d"}]', "line 3 has a lone surrogate"),
    ],
)
def test_a_bad_record_in_an_array_is_named_by_its_line(rest, cause):
    assert cause in refusal({"a.json": '[\n{"text": "a"},\n' + rest}).detail


@given(
    cells=st.lists(st.text('a"\\]\n雪🙂', min_size=1), min_size=1, max_size=5),
    indent=st.sampled_from([None, 1]),
    chunk=st.integers(1, 40),
)
def test_an_array_does_not_depend_on_where_chunks_end(cells, indent, chunk):
    records = [{"n": -1.5e-7, "text": cell, "seen": False} for cell in cells]
    with patch.object(streams, "CHUNK_BYTES", chunk):
        assert texts({"a.json": json.dumps(records, indent=indent)}) == cells


@pytest.mark.parametrize(
    ("field", "expected"), [("meta.Body", ["a", "c"]), ("turns.1.say", ["b"]), ("x.y", ["d", "e"])]
)
def test_a_field_may_be_a_nested_path(field, expected):
    records = [
        {"meta": {"body": "a"}, "turns": [{"say": "-"}, {"say": "b"}], "x.y": "d"},
        {"meta": None, "turns": [], "x.y": None},
        {"meta": {"body": "c"}, "turns": None, "x.y": "e"},
    ]
    forms = {"jsonl": json_lines(records), "json": json.dumps(records), "parquet": parquet(records)}
    for extension, content in forms.items():
        assert texts({f"a.{extension}": content}, field=field) == expected


@pytest.mark.parametrize(
    "kind", ["large_string", "binary", "string_view", pyarrow.dictionary("int32", "string")]
)
def test_parquet_text_may_have_any_of_arrows_types_for_it(kind):
    table = pyarrow.table({"Text": pyarrow.array(["雪", "b"], kind)})
    assert texts({"a.parquet": parquet(table)}) == ["雪", "b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (parquet([{"id": 1, "body": "a"}]), "Its columns are 'id', 'body'"),
        (parquet([{"text": 5}]), "row 1 has a number"),
        (parquet([{"text": b"caf\xe9"}]), "not UTF-8"),
        (parquet(pyarrow.table({"text": pyarrow.array([b"\xff"]).view("string")})), "not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not a Parquet file"),
    ],
    ids=range(5),
)
def test_parquet_without_text_is_refused_with_its_cause(content, cause):
    assert cause in refusal({"a.parquet": content}).detail


@pytest.mark.parametrize(
    ("files", "options", "code"),
    [
        ({"a.csv": "text,text\na,b"}, {}, "ambiguous_field"),
        ({"a.csv": "id,text\n1,a,b"}, {}, "bad_table"),
        ({"a.parquet": "text"}, {}, "bad_parquet"),
        ({"en.txt": "a"}, {"parallel": True}, "too_few_languages"),
        ({"a.gz": gzip.compress(b"a")[:-5]}, {}, "bad_gzip"),
        ({"a.zst": zstd(b"a" * 99)[:-5]}, {}, "bad_zstd"),
        ({"a.xz": lzma.compress(b"a")[:-5]}, {}, "bad_xz"),
        ({"a.bz2": bz2.compress(b"a")[:-5]}, {}, "bad_bzip2"),
    ],
    ids=range(8),
)
def test_each_kind_of_bad_file_has_its_code(files, options, code):
    assert refusal(files, **options).code == code


def test_a_parallel_corpus_may_be_parquet_or_an_archive():
    table = parquet([{"id": 1, "en": "Yes", "de": "Ja"}, {"id": 2, "en": "No", "de": None}])
    archive = tarred({"dev/en.txt": b"Yes\nNo\n", "dev/de.txt": b"Ja\n\n"})
    for files in ({"a.parquet": table}, {"a.tar": archive}):
        assert by_language(start(files, parallel=True)) == {"en": ["Yes", "No"], "de": ["Ja", ""]}


def test_an_archives_names_are_never_paths_and_its_links_are_not_followed(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    (tmp_path / "private.txt").write_text("private")
    monkeypatch.chdir(tmp_path / "work")
    file = io.BytesIO(tarred({"../up.txt": b"a", str(tmp_path / "absolute.txt"): b"b"}))
    with tarfile.open(fileobj=file, mode="a") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.txt")
        archive.addfile(link)

    intake = start({"a.tar": file.getvalue(), "b.zip": zipped({"../../up.txt": b"c"})})

    assert [text for _, text in documents(intake)] == ["a", "b", "c"]
    assert "'link.txt' in 'a.tar'" in warnings(intake)["ignored_file"]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["private.txt", "work"]


def test_a_tar_that_ends_or_is_damaged_between_two_files_is_refused():
    whole = tarred({"a.txt": b"a", "b.txt": b"b"})
    for content in (whole[:1024], whole[:1024] + b"X" + whole[1025:]):
        assert refusal({"a.tar": content}).code == "bad_archive"


def test_an_error_names_the_file_inside_the_archive():
    error = refusal({"all.zip": zipped({"d/b.jsonl": b'{"text": "a"}\nnot json'})})
    assert error.detail.startswith("'d/b.jsonl' in 'all.zip': line 2 ")


LARGE = b"a" * 200_000


@pytest.mark.parametrize(
    "content",
    [
        *(pack(LARGE) for pack in CODECS.values()),
        zipped({"a.txt": LARGE}),
        gzip.compress(tarred({".hidden": LARGE})),
        parquet([{"text": LARGE.decode()}], compression="zstd"),
        parquet(pyarrow.table({"text": pyarrow.nulls(200_000, "string")})),
    ],
    ids=range(8),
)
def test_what_unpacks_past_the_limit_is_refused_before_any_of_it_is_yielded(content):
    assert len(content) < 10_000
    with pytest.raises(TooLarge, match="TOKENRY_MAX_CORPUS_BYTES"):
        next(start({"a": content}, max_bytes=100_000).fragments)


def test_the_files_in_an_archive_count_together_and_once():
    files = {"a.zip": zipped({f"{n}.txt.gz": gzip.compress(b"a" * 10_000) for n in range(3)})}
    assert len(texts(files, max_bytes=30_000)) == 3
    assert refusal(files, max_bytes=29_999).code == "corpus_too_large"


def test_packing_without_end_and_zip_methods_without_a_bound_are_refused():
    content = b"a"
    for _ in range(8):
        content = gzip.compress(content)
    assert "packed more than" in refusal({"a.gz": content}).detail
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "a")
    assert "Deflate" in refusal({"a.zip": file.getvalue()}).detail


def test_an_office_document_is_not_read_as_an_archive():
    workbook = xlsx(A=[["text"], ["a"]])
    assert refusal({"a.docx": workbook}).code == "unsupported_file"
    assert texts({"download": workbook}, format="xlsx") == ["a"]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.jsonl.gz", gzip.compress(b'{"model": "m", "n": "1"}\n\n{"model": "k"}'), [1, 3]),
        (None, b'[\n{"model": "m", "n": "1"},\n{"model": "k"}]', [2, 3]),
        (None, b"Usage\n\nn;model\n1;m\n;k\n", [4, 5]),
        ("a.xlsx", xlsx(A=[["model", "n"], ["m", 1], ["k"]]), [2, 3]),
    ],
    ids=range(4),
)
def test_whole_records_come_with_their_lines(name, content, lines):
    uploads = [Upload(io.BytesIO(content), name)]
    records = list(read_records(uploads, columns=["Model"], max_bytes=2**20))
    assert [record.fields for record in records] == [{"model": "m", "n": "1"}, {"model": "k"}]
    assert [record.line for record in records] == lines
