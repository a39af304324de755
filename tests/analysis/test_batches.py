from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenry.analysis import batches
from tokenry.analysis.batches import encode_stream
from tokenry.errors import InvalidInput

END = 2**32 - 1


def rows_of(documents, size):
    data = b"".join(document.encode() + b"\xff" for document in documents)
    return [data[at : at + size] for at in range(0, len(data), size)]


def assert_streams_as_whole_documents(tokenizer, documents, row_bytes):
    streamed = list(encode_stream(tokenizer, rows_of(documents, row_bytes)))
    ids = chain.from_iterable(batch.marked_ids(END).tolist() for batch in streamed)
    assert list(ids) == [token for text in documents for token in [*tokenizer.encode(text), END]]
    assert [spelling for batch in streamed for spelling in batch.unknown_spellings()] == [
        text[start:end]
        for text in documents
        for token, start, end in zip(*tokenizer.encode_spans(text), strict=True)
        if token == tokenizer.unknown_id
    ]
    assert all(batch.fidelity().round_trip for batch in streamed) == all(
        tokenizer.decode(tokenizer.encode(text)) == text.encode() for text in documents
    )
    return streamed


PARTS = ["The", " ferry", "'s", " ", "\n", "123", ".", "e\u0301", "港", "☃", "<|endoftext|>", "<s>"]


@pytest.mark.slow
@given(
    documents=st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=5),
    row_bytes=st.integers(1, 40),
)
def test_rows_cut_anywhere_give_the_ids_of_whole_documents(tokenizer, documents, row_bytes):
    assert_streams_as_whole_documents(tokenizer, documents, row_bytes)


@pytest.mark.parametrize("name", ["gpt2", "unsplit", "bert", "mistral"])
def test_a_long_document_is_never_held_whole(load, name, flores, monkeypatch):
    monkeypatch.setattr(batches, "WINDOW", 2**14)
    languages = ("eng_Latn", "jpn_Jpan", "amh_Ethi")
    text = "".join((flores / "dev" / f"{each}.dev").read_text()[:40_000] for each in languages)
    streamed = assert_streams_as_whole_documents(load(name), ["short", text, "", "last"], 10_000)
    assert max(len(part) for batch in streamed for part in batch.texts) < len(text) / 3


@pytest.mark.parametrize("unit", ["a", " ", "7", "ab"])
@pytest.mark.parametrize("name", ["bert", "mistral"])
def test_windows_are_not_joined_where_they_disagree(load, name, unit, prose, monkeypatch):
    monkeypatch.setattr(batches, "WINDOW", 2**14)
    text = prose * 90 + unit * 20_001 + prose * 200
    assert_streams_as_whole_documents(load(name), [text], 10_001)


@pytest.mark.parametrize("name", ["bytes", "bert"])
def test_text_that_cannot_be_cut_is_refused_rather_than_held(load, name, prose, monkeypatch):
    monkeypatch.setattr(batches, "WINDOW", 2**14)
    monkeypatch.setattr(batches, "LONGEST_UNBROKEN", 2**16)
    assert_streams_as_whole_documents(load(name), [prose * 1000], 10_000)
    with pytest.raises(InvalidInput, match="shorter documents"):
        list(encode_stream(load(name), rows_of(["a" * 200_000], 10_000)))
