import hashlib
import io
from contextlib import nullcontext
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
from tokenry.cli.commands.datasets import create
from tokenry.datasets import formats, packing
from tokenry.datasets.formats import FORMATS
from tokenry.datasets.layout import resolve_layout


@pytest.fixture(scope="module")
def small(train):
    return train(sample_documents(20), bos_token="<s>", eos_token="<|end|>", max_merges=20)


def packed(tokenizer, documents, row_bytes=2**20, **request):
    """Each file's split, extension and bytes, in the order of their names."""
    stream = b"".join(document.encode() + b"\xff" for document in documents)
    rows = (stream[at : at + row_bytes] for at in range(0, len(stream), row_bytes))
    layout = resolve_layout(request, tokenizer, 2**30)
    files = packing.pack(rows, tokenizer, layout, lambda: nullcontext(io.BytesIO()))
    found = sorted((*file[:3], file.content.getvalue()) for file in files)
    return [(split, extension, data) for split, _, extension, data in found]


def naive_files(tokenizer, documents, before, after, tokens_per_file, share):
    files = {"train": [], "validation": []}
    for document in documents:
        hashed = int(hashlib.blake2b(document.encode(), digest_size=8).hexdigest(), 16)
        own = files["validation" if hashed / 2**64 < share else "train"]
        ids = [*before, *tokenizer.encode(document), *after]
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
)
def test_files_hold_whole_documents_in_order_however_the_rows_are_cut(
    small, format, documents, row_bytes, tokens_per_file, share, add_bos
):
    request = {"tokens_per_file": tokens_per_file, "validation_share": share, "add_bos": add_bos}
    bos, end = [small.special_tokens["<s>"]] * add_bos, [small.special_tokens["<|end|>"]]
    before, after = (end + bos, []) if format == "llmc" else (bos, end)

    files = packed(small, documents, row_bytes, format=format, **request)

    ids = [(split, read_ids(format, data, "uint16")) for split, ext, data in files if ext != ".idx"]
    assert ids == naive_files(small, documents, before, after, tokens_per_file, share)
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


def test_the_command_line_offers_every_format():
    [option] = [each for each in create.params if each.name == "format"]
    assert list(option.type.choices) == list(FORMATS)


def test_ids_have_16_bits_for_as_long_as_they_fit():
    assert [FORMATS["megatron"].id_type(size) for size in (65_536, 65_537)] == ["uint16", "int32"]


def test_a_rank_files_separator_is_its_end_of_text(load):
    assert resolve_layout({"format": "npy"}, load("r50k"), 1).after == [50256]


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
    layout = resolve_layout({"format": "npy"}, tokenizer, 1)
    assert [tokenizer.token_spelling(token) for token in layout.before] == before
    assert [tokenizer.token_spelling(token) for token in layout.after] == [after]
    assert resolve_layout({"format": "npy", "add_bos": False}, tokenizer, 1).before == []


def test_a_token_that_the_vocabulary_lacks_is_refused(small, load):
    with refused(422, "unknown_separator", "'<s>'"):
        resolve_layout({"format": "npy", "separator": "low"}, small, 1)
    with refused(422, "unknown_separator", "no EOS"):
        resolve_layout({"format": "npy"}, load("bytes"), 1)
    with refused(422, "no_bos_token"):
        resolve_layout({"format": "npy", "separator": "", "add_bos": True}, load("bytes"), 1)


def test_a_document_with_no_safe_cut_is_held_only_up_to_a_limit(small):
    with patch.object(packing, "MAX_UNBROKEN_BYTES", 1_000), refused(422, "unbroken_text"):
        packed(small, ["a" * 2_000], 100, format="npy")
