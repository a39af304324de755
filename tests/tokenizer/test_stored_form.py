"""The canonical document keeps a vocabulary whole, and a damaged one is refused with its cause."""

import json
from dataclasses import replace
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.test_trainer import DOCUMENTS, OPTIONS
from support.vocabularies import options_of
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.sentencepiece import from_pieces
from tokenry.tokenizer.vocabulary.stored_form import dump_document, load_document
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json
from tokenry.training.trainer import train_documents

SMALL = (
    b'{"chat_templates":{},"format":"tokenry-vocabulary","roles":{"bos_token":"<s>"},"table":{'
    b'"added_tokens":[{"id":4,"special":true,"text":"<s>"}],"ignore_merges":false,'
    b'"merges":[[1,2]],"mode":"char_bpe","prefix_ids":[4],"preparation":{"lowercase":false,'
    b'"normalize":"none","split":"words","split_digits":false},"suffix_ids":[],'
    b'"tokens":[null,"61","c3a9","61c3a9"],"word_ends":[]},"version":1}'
)


def changed(path, value):
    content = json.loads(SMALL)
    reduce(lambda part, key: part[key], path[:-1], content)[path[-1]] = value
    return json.dumps(content).encode()


def paths(part, path=()):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    return [found for key in keys for found in [(*path, key), *paths(part[key], (*path, key))]]


def test_the_bytes_that_digests_rest_on_are_these():
    options = options_of({"mode": "char_bpe", "bos_token": "<s>"})
    assert dump_document(train_documents(["aéaé"], options).vocabulary) == SMALL


def test_a_tokenizer_json_is_stored_with_sorted_keys_and_pythons_floats():
    file = {"model": {"vocab": [["é\n", -1e-07], ["a", 1e16]]}, "added_tokens": []}
    assert dump_document(read_tokenizer_json(file)).decode() == (
        '{"chat_templates":{},"format":"tokenry-vocabulary","roles":{},"tokenizer_json":{'
        '"added_tokens":[],"model":{"vocab":[["é\\n",-1e-07],["a",1e+16]]}},"version":1}'
    )


def test_a_bpes_lists_are_written_as_the_standard_library_writes_them():
    codes = [*range(0x2100), 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
    texts = [chr(code) for code in reversed(codes)]
    model = {"vocab": dict(zip(texts, codes, strict=True)), "merges": [texts[:2], texts]}
    document = dump_document(read_tokenizer_json({"model": model}))
    content = json.loads(document)
    assert content["tokenizer_json"] == {"model": model}
    standard = json.dumps(content, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    assert document.decode() == standard


def test_a_sentencepiece_model_is_stored_in_version_2():
    model = from_pieces("bpe", ["<unk>", "▁"], [0.0, -1.5], [2, 1])
    document = dump_document(replace(model, added_tokens=[AddedToken(0, "<unk>")]))
    assert document.decode() == (
        '{"chat_templates":{},"format":"tokenry-vocabulary","roles":{},"sentencepiece":{'
        '"add_dummy_prefix":true,"added_tokens":[{"id":0,"special":true,"text":"<unk>"}],'
        '"algorithm":"bpe","byte_fallback":false,"precompiled_charsmap":"","prefix_ids":[],'
        '"remove_extra_whitespaces":false,"scores":"AAAAAAAAwL8=","suffix_ids":[],'
        '"tokens":["<unk>","▁"],"types":"AgE=","unknown_surface":" ⁇ "},"version":2}'
    )
    assert dump_document(load_document(document)) == document
    for damaged in (document.replace(b"AAAAAAAA", b"AAAA"), document.replace(b"AgE=", b"Ag==")):
        with pytest.raises(InvalidInput, match="not a valid tokenry vocabulary"):
            load_document(damaged)


@given(DOCUMENTS, OPTIONS)
def test_a_loaded_document_has_the_same_bytes_and_ids(documents, options):
    vocabulary = train_documents(documents, options).vocabulary
    loaded = load_document(dump_document(vocabulary))
    assert dump_document(loaded) == dump_document(vocabulary)
    before, after = load_tokenizer(vocabulary), load_tokenizer(loaded)
    assert [*map(after.encode, documents)] == [*map(before.encode, documents)]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["version"], 4, "newer tokenry"),
        (["table", "tokens", 2], "61", "same bytes"),
        (["table", "tokens", 2], "c3", "whole UTF-8"),
        (["table", "merges", 0], [2, 1], "merge 1"),
        (["table", "merges", 0], [1, 10**7], "whole number"),
        (["table", "added_tokens", 0, "id"], 1, "two tokens"),
        (["table", "prefix_ids"], [9], "not one of its ids"),
        (["table", "preparation", "split"], "gpt5", "must be one of"),
    ],
)
def test_a_damaged_document_is_refused_with_its_cause(path, value, cause):
    with pytest.raises(InvalidInput, match=cause):
        load_tokenizer(load_document(changed(path, value)))


@given(
    st.sampled_from(paths(json.loads(SMALL))),
    st.sampled_from([None, True, -1, 0, 3, 2**70, 1.5, "", "61", "none", [], [[]], [0, 0], {}]),
)
def test_any_change_is_refused_or_leaves_a_vocabulary_that_works(path, value):
    try:
        tokenizer = load_tokenizer(load_document(changed(path, value)))
    except InvalidInput:
        return
    assert tokenizer.decode(tokenizer.encode("aéé")) in ("aéé".encode(), "\ufffdéé".encode())
