"""The quick way to load a stored document gives the vocabulary that was stored."""

import json

from tokenizer.samples import TEXTS
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.stored_form import dump_document, read_document


def description(tokenizer):
    return [
        tokenizer.size,
        [tokenizer.token_bytes(token) for token in range(tokenizer.size)],
        [tokenizer.encode(text, parse_special=True, add_special=True) for text in TEXTS],
        tokenizer.merges(),
    ]


def check_reloading(tokenizer):
    document = dump_document(tokenizer.vocabulary)
    loaded = load_stored(document)
    assert description(loaded) == description(tokenizer)
    assert loaded.vocabulary == read_document(json.loads(document))
    assert dump_document(loaded.vocabulary) == document


def test_each_kind_of_vocabulary_loads_unchanged(tokenizer):
    check_reloading(tokenizer)


def test_a_vocabulary_with_a_gap_in_its_ids_loads_unchanged(published):
    tokenizer = published("p50k").tokenizer
    assert tokenizer.vocabulary.tokens[50256] is None
    check_reloading(tokenizer)
