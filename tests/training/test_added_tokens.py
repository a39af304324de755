"""Added tokens always match and are not special."""

import io
import zipfile

import pytest
from transformers import AutoTokenizer

from support.registry import refused
from support.vocabularies import options_of
from tokenizer.samples import DOCUMENTS
from tokenry.formats.exporting import export
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.training.trainer import train_documents

TAGS = ["<think>", "</think>"]


def trained(base=None, **given):
    documents = [*DOCUMENTS, "<think>low</think>" * 50]
    options = options_of({"documents": documents, **given}, base)
    return load_stored(dump_document(train_documents(documents, options, base).vocabulary))


def check_tags(tokenizer, folder):
    opening, closing = tokenizer.size - 2, tokenizer.size - 1
    text = "<think>low</think>"
    ids = tokenizer.encode(text)
    assert (ids[0], ids[-1]) == (opening, closing)
    assert not tokenizer.special_tokens.keys() & {*TAGS}
    ended = [*ids, tokenizer.special_tokens["<|end|>"]]
    assert tokenizer.decode(ended, skip_special=True).decode().replace(" ", "") == text

    zipfile.ZipFile(io.BytesIO(export(tokenizer, "huggingface").data)).extractall(folder)
    auto = AutoTokenizer.from_pretrained(folder)
    assert auto.encode(text, add_special_tokens=False) == ids
    assert auto.decode(ended, skip_special_tokens=True).replace(" ", "") == text


@pytest.mark.parametrize(
    "options",
    [
        *({"mode": mode} for mode in ("byte_bpe", "char_bpe", "word", "unigram", "wordpiece")),
        {"special_tokens_first": True, "digit_groups": {"size": 3}},
    ],
    ids=str,
)
def test_they_take_the_last_ids_and_outlast_skipping_special_tokens(options, tmp_path):
    tokenizer = trained(added_tokens=TAGS, eos_token="<|end|>", **options)
    check_tags(tokenizer, tmp_path)
    assert not any(
        b"think" in (tokenizer.token_bytes(at) or b"") for at in range(tokenizer.size - 2)
    )


def test_they_count_in_the_size():
    assert trained(added_tokens=TAGS, vocab_size=260).size == 260


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "mistral"])
def test_a_base_gains_them(load, name, tmp_path):
    check_tags(trained(load(name), added_tokens=TAGS, eos_token="<|end|>", max_merges=1), tmp_path)


def test_the_route_adds_them_with_no_corpus(server, unique):
    base = server.train(unique, ["low low"], split="words")
    server.train(unique, base=base, added_tokens=TAGS)
    ids = server.encode(unique, "<think>low")
    assert ids == [258, 257]
    assert (
        server.post("/decode", vocabulary=unique, ids=ids, skip_special=True)["text"]
        == "<think>low"
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"added_tokens": [""]}, "1 to"),
        ({"added_tokens": ["<s>"], "bos_token": "<s>"}, "also a special token"),
        ({"added_tokens": ["<|endoftext|>"]}, "also a special token"),
        ({"added_tokens": ["hello"]}, "like an ordinary token"),
        ({"added_tokens": ["<pensée>"]}, "other bytes"),
    ],
)
def test_one_that_would_be_confused_with_another_token_is_refused(load, options, reason):
    with refused(422, "invalid_added_token", reason):
        options_of(options, load("gpt2"))
