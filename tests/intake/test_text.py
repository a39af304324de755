import gzip
import io
import json
import re
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from intake.reading import documents, read, refusal, start, texts, warnings
from tokenry.errors import InvalidInput
from tokenry.intake import Upload, read_inline, streams
from tokenry.intake.readers import plain_text


def naive_documents(text, document_per):
    lines = re.split(r"\r\n|\r|\n", text)
    if document_per == "line":
        return [line for line in lines if line.strip()]
    blanked = "\n".join(line if line.strip() else "" for line in lines)
    paragraphs = re.split(r"\n\n+", blanked.strip("\n"))
    return paragraphs if document_per == "paragraph" else [text]


@pytest.mark.slow
@pytest.mark.parametrize("document_per", ["file", "line", "paragraph"])
@given(
    parts=st.lists(st.sampled_from(["a", "é b", "雪", "🙂", "\n", "\r", "\r\n", "\n \n", "\x00"])),
    chunk=st.integers(3, 9),
)
def test_documents_do_not_depend_on_where_chunks_end(document_per, parts, chunk):
    text = "".join(parts)
    assume(text.strip())
    with (
        patch.object(streams, "CHUNK_BYTES", chunk),
        patch.object(plain_text, "CHUNK_BYTES", chunk),
    ):
        assert texts({"a.txt": text}, document_per=document_per) == naive_documents(
            text, document_per
        )


@given(st.text("ab\r\n\u2028", min_size=1), st.integers(1, 5))
def test_whole_lines_are_those_that_python_reads(text, size):
    parts = [text[at : at + size] for at in range(0, len(text), size)]
    assert list(streams.whole_lines(parts, "f")) == io.StringIO(text, newline="").readlines()


def test_a_file_keeps_every_byte_but_a_leading_bom():
    assert texts({"a.txt": "\ufeff a\r\n\ufeffb \n\n"}) == [" a\r\n\ufeffb \n\n"]


def test_each_file_is_typed_by_its_extension_in_any_case_and_may_be_gzipped():
    files = {
        "a.md": "text\nplain",
        "b.CSV": "text\nfrom csv",
        "c.jsonl.gz": gzip.compress(b'{"text": "from ') + gzip.compress(b'json"}'),
        "d.tsv": "id\ttext\n1\tfrom, tsv",
    }
    assert texts(files) == ["text\nplain", "from csv", "from json", "from, tsv"]


@pytest.mark.parametrize(
    ("media_type", "body", "expected"),
    [
        ("application/x-www-form-urlencoded", b"text\na=b+c%20", "text\na=b+c%20"),
        ("Text/CSV; charset=ISO-8859-1", b"text\ncaf\xe9", "café"),
        ("application/x-ndjson", b'{"text": "a"}', "a"),
        ("text/tab-separated-values", b"id\ttext\n1\ta", "a"),
    ],
)
def test_a_bare_body_is_typed_by_its_content_type(media_type, body, expected):
    intake = read([Upload(io.BytesIO(body), None, media_type)], max_bytes=100)
    assert documents(intake) == [(None, expected)]


@pytest.mark.parametrize("charset", ["utf-16", "utf-16-be", "shift_jis", "gb18030"])
def test_a_stated_charset_is_converted_to_utf8(charset):
    assert texts({"a.txt": "雪 and 雨".encode(charset)}, charset=charset) == ["雪 and 雨"]


@pytest.mark.parametrize("ending", [b"\xe9 au lait", b"\xe9"])
def test_bytes_that_are_not_the_charset_are_located(ending):
    before = "雪\n".encode() * 100_000 + b"caf"
    error = refusal({"a.txt": before + ending})
    assert error.code == "bad_charset"
    assert f"0xe9 at offset {len(before)}, on line 100001" in error.detail
    assert "`charset`" in error.detail


@pytest.mark.parametrize("charset", ["klingon", "zlib", "rot13", "unicode_escape", "a\0"])
def test_only_a_character_set_is_a_charset(charset):
    assert refusal({"a.txt": "a"}, charset=charset).code == "unknown_charset"


@pytest.mark.parametrize(
    ("files", "options", "code"),
    [
        ({}, {}, "empty_corpus"),
        ({"a.txt": "\ufeff"}, {}, "empty_corpus"),
        ({"a.txt": "\n \n"}, {"document_per": "line"}, "empty_corpus"),
        ({"a.csv": "text\n"}, {}, "empty_corpus"),
        ({"a.txt": "a"}, {"field": "body"}, "conflicting_options"),
        ({"a.txt": "a"}, {"language": "e\0n"}, "bad_language"),
        ({"a.pdf": "%PDF-1.7"}, {}, "unsupported_file"),
        ({"a.gz": gzip.compress(b"abc" * 100)[:-5]}, {}, "bad_gzip"),
    ],
)
def test_an_upload_that_cannot_be_a_corpus_is_refused(files, options, code):
    assert refusal(files, **options).code == code


def test_an_empty_file_among_others_is_named():
    intake = start({"a.txt": "a", "b.txt": ""})
    assert documents(intake) == [(None, "a")]
    assert "'b.txt'" in warnings(intake)["empty_file"]


def test_json_lines_give_their_text_and_language():
    records = [{"body": "a\nb", "language": "fr"}, {"Body": "🙂"}, "bare", {"body": None}]
    content = "\r\n\r\n".join(map(json.dumps, records))
    intake = start({"a.jsonl": content}, field="body", language="en")
    assert documents(intake) == [("fr", "a\nb"), ("en", "🙂"), ("en", "bare")]
    assert warnings(intake)["empty_documents"].endswith(": 1.")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"', "is not JSON"),
        ('{"id": 1, "body": "a"}', "It has 'id', 'body'"),
        ('{"text": 5}', "a number"),
        ('[{"text": "a"}]', "an array"),
        ('{"text": "\\ud83d"}', "surrogate"),
    ],
)
def test_a_bad_json_line_is_named_with_its_cause(line, cause):
    error = refusal({"a.jsonl": '{"text": "fine"}\n\n' + line})
    assert error.detail.startswith("'a.jsonl': line 3 ")
    assert cause in error.detail


def test_inline_documents_are_kept_as_sent():
    intake = read_inline(["a", "", {"text": "b", "language": "ja"}], "en")
    assert documents(intake) == [("en", "a"), ("en", ""), ("ja", "b")]


def test_an_inline_lone_surrogate_is_pointed_at():
    with pytest.raises(InvalidInput, match=r"U\+D83D") as caught:
        documents(read_inline(["a", "b\ud83d"]))
    assert caught.value.pointer == "/documents/1"
