import hashlib
import io
import random
from contextlib import nullcontext
from typing import get_args
from unittest.mock import patch

import pyarrow.parquet
import pytest
import tokenizers
from datatrove.data import Document
from datatrove.pipeline.tokens.megatron_tokenizer import MegatronDocumentTokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from support.datasets import WORDS, read_ids, sample_documents
from support.registry import refused
from tokenry.contract.datasets import DatasetFormat, DatasetRequest
from tokenry.datasets import encoding, formats
from tokenry.datasets.formats import FORMATS
from tokenry.datasets.layout import resolve_layout
from tokenry.datasets.packing import pack_rows
from tokenry.datasets.tally import Tally
from tokenry.datasets.writing import DocumentFailed, write_files


@pytest.fixture(scope="module")
def small(train):
    return train(sample_documents(20), bos_token="<s>", eos_token="<|end|>", max_merges=20)


def layout_of(tokenizer, format="npy", **options):
    request = DatasetRequest(name="a", vocabulary="a", corpora=["a"], format=format, **options)
    return resolve_layout(request, "text", tokenizer, 2**30)


def packed(tokenizer, documents, row_bytes=2**20, tally=None, **request):
    """Each file's split, extension and bytes, in the order of their names."""
    stream = b"".join(document.encode() + b"\xff" for document in documents)
    rows = (stream[at : at + row_bytes] for at in range(0, len(stream), row_bytes))
    batches, layout = encoding.document_batches(rows, tokenizer), layout_of(tokenizer, **request)
    files = write_files(batches, layout, lambda: nullcontext(io.BytesIO()), tally or Tally())
    found = sorted((*file[:3], file.content.getvalue()) for file in files)
    return [(split, extension, data) for split, _, extension, data in found]


def naive_files(tokenizer, documents, before, after, tokens_per_file, share, max_tokens):
    files = {"train": [], "validation": []}
    for document in documents:
        hashed = int(hashlib.blake2b(document.encode(), digest_size=8).hexdigest(), 16)
        own = files["validation" if hashed / 2**64 < share else "train"]
        ids = [*before, *tokenizer.encode(document), *after]
        if len(ids) > max_tokens:
            continue
        if not own or len(own[-1]) + len(ids) > tokens_per_file:
            own.append([])
        own[-1] += ids
    return [(split, ids) for split, each in files.items() for ids in each]


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=40)
@given(
    documents=st.lists(st.lists(st.sampled_from(WORDS), max_size=30).map("".join), min_size=1),
    row_bytes=st.integers(1, 60),
    tokens_per_file=st.integers(1, 80),
    share=st.sampled_from([0, 0.4, 1]),
    add_bos=st.booleans(),
    max_tokens=st.integers(1, 100),
)
def test_files_hold_whole_documents_in_order_however_the_rows_are_cut(
    small, format, documents, row_bytes, tokens_per_file, share, add_bos, max_tokens
):
    request = {"tokens_per_file": tokens_per_file, "validation_share": share, "add_bos": add_bos}
    request["max_tokens"] = max_tokens
    bos, end = [small.special_tokens["<s>"]] * add_bos, [small.special_tokens["<|end|>"]]
    before, after = (end + bos, []) if format == "llmc" else (bos, end)

    files = packed(small, documents, row_bytes, format=format, **request)

    ids = [(split, read_ids(format, data, "uint16")) for split, ext, data in files if ext != ".idx"]
    assert ids == naive_files(small, documents, before, after, tokens_per_file, share, max_tokens)
    assert files == packed(small, documents, format=format, **request)


def test_a_special_tokens_text_stays_text(small):
    [(_, _, data)] = packed(small, ["a<|end|>b"], format="npy", separator="", add_bos=False)
    ids = read_ids("npy", data, "uint16")
    assert small.special_tokens["<|end|>"] not in ids
    assert small.decode(ids) == b"a<|end|>b"


def test_every_kind_of_vocabulary_gives_the_ids_of_whole_documents(tokenizer, prose):
    documents = [prose * 3, "", prose[::-1]]
    [(_, _, data)] = packed(tokenizer, documents, 50, format="parquet", separator="", add_bos=False)
    rows = pyarrow.parquet.read_table(io.BytesIO(data))["input_ids"].to_pylist()
    assert rows == [tokenizer.encode(document) for document in documents]


@pytest.mark.parametrize(("name", "end"), [("gpt2", "<|endoftext|>"), ("llama3", "<|eot_id|>")])
def test_megatron_files_equal_datatroves(load, reference_data, tmp_path, prose, name, end):
    documents = [*sample_documents(50), prose * 20]
    file = reference_data / "vocabularies" / name / "tokenizer.json"
    oracle = MegatronDocumentTokenizer(str(tmp_path), "a", str(file), end)
    oracle.run(Document(text, str(number)) for number, text in enumerate(documents))

    with patch.object(formats, "_INDEX_SLICE", 7):
        files = packed(load(name), documents, 500, format="megatron", separator=end)

    assert {extension: data for _, extension, data in files} == {
        path.suffix: path.read_bytes() for path in tmp_path.iterdir()
    }


@pytest.mark.parametrize("format", ["llmc", "npy", "parquet"])
def test_a_large_vocabularys_ids_have_32_bits(load, reference_data, prose, format):
    file = reference_data / "vocabularies/llama3/tokenizer.json"
    expected = tokenizers.Tokenizer.from_file(str(file)).encode(prose, add_special_tokens=False).ids
    with patch.object(formats, "_ROW_GROUP_TOKENS", 2 * len(expected)):
        [(_, _, data)] = packed(
            load("llama3"), [prose] * 5, format=format, separator="", add_bos=False
        )
    assert max(expected) > 2**16
    assert read_ids(format, data, "uint32") == expected * 5


def test_every_format_of_the_contract_can_be_written():
    assert get_args(DatasetFormat) == tuple(FORMATS)


def test_ids_have_16_bits_for_as_long_as_they_fit():
    assert [FORMATS["megatron"].id_type(size) for size in (65_536, 65_537)] == ["uint16", "int32"]


def test_a_rank_files_separator_is_its_end_of_text(load):
    assert layout_of(load("r50k")).after == [50256]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("gemma3", ["<bos>"], "<eos>"),
        ("mistral", ["<s>"], "</s>"),
        ("qwen3", [], "<|endoftext|>"),
        ("smollm2", [], "<|endoftext|>"),
    ],
)
def test_documents_are_marked_as_in_the_models_pretraining(load, name, before, after):
    tokenizer = load(name)
    layout = layout_of(tokenizer)
    assert [tokenizer.token_spelling(token) for token in layout.before] == before
    assert [tokenizer.token_spelling(token) for token in layout.after] == [after]
    assert layout_of(tokenizer, add_bos=False).before == []


def test_a_token_that_the_vocabulary_lacks_is_refused(small, load):
    with refused(422, "unknown_separator", "'<s>'"):
        layout_of(small, separator="low")
    with refused(422, "unknown_separator", "no EOS"):
        layout_of(load("bytes"))
    with refused(422, "no_bos_token"):
        layout_of(load("bytes"), separator="", add_bos=True)


@pytest.mark.parametrize("row_bytes", [7, 100])
@pytest.mark.parametrize(
    ("bad", "code"), [("a" * 2_000, "unbroken_text"), ("low " * 60 + "\x04", "byte_without_token")]
)
def test_a_document_that_cannot_be_encoded_is_counted_to_or_skipped(load, row_bytes, bad, code):
    tokenizer, tally, good = load("smollm2"), Tally(), ["one", "two " * 50, "three"]
    documents = [*good[:2], bad, bad, good[2]]
    with patch.object(encoding, "MAX_UNBROKEN_BYTES", 1_000):
        with pytest.raises(DocumentFailed) as failure:
            packed(tokenizer, documents, row_bytes)
        skipping = packed(tokenizer, documents, row_bytes, tally, on_error="skip")

    assert (failure.value.index, failure.value.error.code) == (2, code)
    assert skipping == packed(tokenizer, good)
    assert [vars(each) for each in tally.left_out.values()] == [
        {"reason": code, "count": 2, "first_document": 2}
    ]


def test_a_document_past_what_a_file_can_hold_fails(small):
    too_many = patch("tokenry.datasets.writing.MAX_TOKENS_PER_FILE", 50)
    with too_many, pytest.raises(DocumentFailed) as failure:
        packed(small, ["low " * 200], 20)
    assert failure.value.error.code == "document_too_long"


@given(st.lists(st.integers(0, 40), max_size=300))
def test_rows_hold_every_document_once_within_their_room(lengths):
    rows = list(pack_rows(lengths, 40))
    assert sorted(index for row in rows for index in row) == list(range(len(lengths)))
    assert all(row and sum(lengths[index] for index in row) <= 40 for row in rows)


@pytest.mark.parametrize(
    ("shortest", "longest", "room"),
    [(90, 130, 1024), (20, 600, 2048), (300, 500, 4096), (1, 9, 64)],
)
def test_rows_are_nearly_full_even_where_lengths_are_alike(shortest, longest, room):
    lengths = random.Random(1).choices(range(shortest, longest), k=3_000)
    assert sum(lengths) / (room * len(list(pack_rows(lengths, room)))) > 0.99


def test_packed_documents_can_be_told_apart_by_their_lengths(small):
    documents, end = sample_documents(200), [small.special_tokens["<|end|>"]]
    with patch.object(formats, "_ROW_GROUP_TOKENS", 250):
        [(_, _, data)] = packed(small, documents, 90, format=None, pack_to=100, add_bos=False)

    found = []
    for row in pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist():
        assert sum(row["seq_lengths"]) == len(row["input_ids"]) <= 100
        ids = iter(row["input_ids"])
        found += ([next(ids) for _ in range(length)] for length in row["seq_lengths"])
    expected = [small.encode(document) + end for document in documents]
    assert sorted(found) == sorted(ids for ids in expected if len(ids) <= 100)
    assert len(found) < len(expected)
