"""Shares, the temperature and the superword sample, in one task and in shards."""

import pytest

from registry.test_shards import awkward_documents
from support.registry import ledger_of, refused, store, submit_training, train
from support.texts import invented_text
from support.vocabularies import options_of
from tokenry.formats.packed import pack
from tokenry.intake import read_inline_parallel
from tokenry.training.trainer import train_documents

PAIRS = {"split": "words", "min_pair_count": 1}


@pytest.fixture
def database():
    """Nothing here depends on the database, so SQLite is enough."""
    return "sqlite"


def pair_counts(registry, version):
    tokenizer = registry.catalog.resolve(version.reference).tokenizer
    return {tokenizer.token_text(row.token): row.pair_count for row in ledger_of(registry, version)}


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ([0.5, 0.25, 0.25], {"ab": 400, "cd": 200, "ef": 200}),
        ([1, 1, 1], {"ab": 400, "cd": 400, "ef": 400}),
        ([None, None, 0.3], {"ab": 400, "cd": 100, "ef": 214}),
    ],
)
def test_each_corpus_gets_its_share_of_the_bytes(registry, shares, expected):
    corpora = []
    for (pair, count), share in zip({"ab": 400, "cd": 100, "ef": 30}.items(), shares, strict=True):
        store(registry, pair, [pair] * count)
        corpora.append({"name": pair, "share": share} if share else pair)
    version = train(registry, corpora=corpora, **PAIRS)
    assert pair_counts(registry, version) == expected
    assert [corpus.get("share") for corpus in version.corpora] == shares


def test_a_temperature_evens_out_languages_and_leaves_other_text_its_part(registry):
    labels = (
        [("ab", "en")] * 900 + [("cd", "ja")] * 60 + [("cd", "jpn")] * 40 + [("ef", None)] * 250
    )
    store(registry, "mixed", [{"text": text, "language": tag} for text, tag in labels])
    version = train(registry, corpora=["mixed"], language_temperature=2, **PAIRS)
    assert pair_counts(registry, version) == {"ab": 900, "cd": 300, "ef": 300}


@pytest.mark.parametrize(
    ("request_fields", "code"),
    [
        ({"corpora": [{"name": "a", "share": 1}, "b"]}, "invalid_share"),
        ({"corpora": [{"name": "a", "share": 0.5, "weight": 2}]}, "conflicting_fields"),
        ({"corpora": [{"name": "a", "share": 1e-30}, "b"]}, "invalid_weight"),
        ({"corpora": ["a"], "language_temperature": 2}, "language_required"),
    ],
)
def test_a_mix_that_cannot_be_made_is_refused_at_once(registry, request_fields, code):
    store(registry, "a", ["one"])
    store(registry, "b", ["two"])
    with refused(422, code):
        submit_training(registry, {"name": "demo", **request_fields})


@pytest.mark.parametrize(
    "options",
    [
        {"split": {"pattern": r" ?\p{L}+|[\s\S]"}, "whole_characters": True},
        {"digit_groups": {"size": 2, "from": "right"}, "special_tokens_first": True},
        {"mode": "char_bpe", "byte_fallback": True, "superwords_from": 285},
        {"superwords_from": 270, "deduplicate": True, "language_temperature": 3},
    ],
)
def test_shards_of_a_few_bytes_change_no_ledger(open_registry, options):
    sharding, texts = open_registry(corpus_row_bytes=13, shard_bytes=101), awkward_documents(12)
    languages = [("en", "ja")[position % 3 % 2] for position in range(len(texts))]
    labelled = zip(texts, languages, strict=True)
    store(sharding, "all", [{"text": text, "language": tag} for text, tag in labelled])
    options = {**options, "eos_token": "<| |>"}
    expected = train_documents(texts, options_of(options), None, languages)
    assert ledger_of(sharding, train(sharding, corpora=["all"], **options)) == expected.ledger


@pytest.mark.parametrize("parity", [{}, {"objective": "parity", "parity_corpus": "steer"}])
def test_the_sample_is_the_same_in_shards_and_estimates_the_whole(open_registry, parity):
    whole, sharding = open_registry(), open_registry(corpus_row_bytes=5003, shard_bytes=40_009)
    texts = [invented_text(40, seed % 300) + "of the " * 9 for seed in range(400)]
    documents = [{"text": text, "language": ("en", "de")[n % 2]} for n, text in enumerate(texts)]
    store(sharding, "one", documents[:250])
    store(sharding, "two", documents[250:])
    whole.corpora.store("steer", read_inline_parallel({"en": texts[:2], "de": texts[2:4]}))
    request = {"corpora": [{"name": "one", "share": 0.7}, "two"], "deduplicate": True, **parity}
    request |= {"vocab_size": 420, "superwords_from": 400}

    sampled = [train(each, superword_sample_bytes=2**16, **request) for each in (whole, sharding)]
    assert ledger_of(whole, sampled[0]) == ledger_of(whole, sampled[1])
    exact, estimate = (ledger_of(whole, v)[-1] for v in (train(whole, **request), sampled[0]))
    assert estimate.corpus_tokens == pytest.approx(exact.corpus_tokens, rel=0.15)
    assert estimate.corpus_tokens != exact.corpus_tokens


@pytest.mark.slow
def test_a_prefix_space_is_added_once_however_a_document_is_sharded(open_registry, load):
    sharding, base = open_registry(corpus_row_bytes=61, shard_bytes=301), load("mistral")
    sharding.vocabularies.add_import("mistral", pack(base))
    documents = [invented_text(100), invented_text(30, 1)]
    store(sharding, "text", documents)
    request = {"corpora": ["text"], "max_merges": 20}
    expected = train_documents(documents, options_of(request, base), base)
    assert ledger_of(sharding, train(sharding, base="mistral", **request)) == expected.ledger
