import random

import pytest

from support.registry import (
    add_version,
    count_rows,
    finish,
    ledger_of,
    refused,
    store,
    submit_training,
    train,
)
from support.vocabularies import options_of
from tokenry.intake import read_inline_parallel
from tokenry.registry.corpora.overlap import Overlap
from tokenry.registry.corpora.reclaiming import reclaim
from tokenry.registry.database.models import Corpus, DocumentHashes, Job
from tokenry.training.trainer import train_documents

LOW = ["low low low lower lower newest newest widest", "slow and slower", "the widest west"]
PARALLEL = {
    "eng_Latn": ["ab", "abababab ab", "ab"],
    "fra_Latn": ["cdcd", "", "cd"],
    "deu": [""] * 2 + ["x"],
}
BILINGUAL = [{"text": "abab abab abab", "language": "en"}, {"text": "cd cd", "language": "fr"}]


def ledger_for(documents, **options):
    return list(train_documents(documents, options_of(options)).ledger)


def test_a_version_records_how_it_was_made(registry):
    corpus = store(registry, "notes", LOW)
    version = train(registry, corpora=["notes"], max_merges=4, eos_token="<\0>")
    tokenizer = registry.catalog.resolve("demo").tokenizer
    assert version.corpora == [{"name": "notes", "digest": corpus.digest, "weight": 1}]
    assert (version.stop_reason, version.merge_count, version.base) == ("max_merges", 4, None)
    assert (version.options["split"], version.options["max_merges"]) == ("o200k", 4)
    assert version.special_tokens == tokenizer.special_tokens == {"<\0>": 260}
    assert (version.mode, registry.vocabularies.describe(version).engine, version.size) == (
        "byte_bpe",
        tokenizer.engine,
        261,
    )


def test_inline_documents_become_a_corpus_named_after_its_digest(registry):
    [used] = train(registry, documents=LOW).corpora
    assert used["name"] == f"inline-{used['digest'][7:19]}"
    assert train(registry, documents=LOW).corpora == [used]


def test_a_weight_is_the_same_as_repeating_the_corpus(registry):
    store(registry, "first", LOW[:1])
    store(registry, "rest", LOW[1:])
    version = train(registry, corpora=["first", {"name": "rest", "weight": 3}])
    assert ledger_of(registry, version) == ledger_for(LOW[:1] + LOW[1:] * 3)


def test_deduplicating_counts_a_document_once_at_its_highest_weight(registry):
    store(registry, "light", [LOW[0], LOW[1], LOW[0], LOW[2]])
    store(registry, "heavy", [LOW[1], LOW[1]])
    corpora = ["light", {"name": "heavy", "weight": 3}, "light"]
    version = train(registry, corpora=corpora, deduplicate=True)
    assert ledger_of(registry, version) == ledger_for([LOW[0], LOW[2]] + [LOW[1]] * 3)


def test_duplicates_and_leaks_are_found_alike_in_many_passes(open_registry):
    registry, chance = open_registry(corpus_row_bytes=32), random.Random(1)
    one, two = ([str(chance.randrange(60)) for _ in range(50)] for _ in range(2))
    corpora = [store(registry, "one", one), store(registry, "two", two)]
    version = train(registry, corpora=["one"])
    for overlap in (registry.overlap, Overlap(registry.database, documents_per_pass=9)):
        found = [flag for flags in overlap.first_occurrences(corpora) for flag in flags]
        assert found == [text not in (one + two)[:i] for i, text in enumerate(one + two)]
        assert overlap.count_leaked(corpora[1], version.id) == sum(text in one for text in two)


@pytest.mark.slow
def test_leakage_outlives_the_training_corpus_and_goes_with_the_last_version(registry):
    held_out = store(registry, "held-out", [LOW[0], "unseen", LOW[2]])
    hashes = count_rows(registry, DocumentHashes)
    store(registry, "old", LOW[:2])
    store(registry, "new", LOW[2:])
    base = train(registry, corpora=["old"])
    extended = train(registry, corpora=["new"], base="demo", max_merges=1)
    registry.corpora.delete("old")
    registry.corpora.delete("new")
    assert registry.overlap.count_leaked(held_out, base.id) == 1
    registry.vocabularies.delete(base.reference)
    reclaim(registry.database, seconds=120)
    assert registry.overlap.count_leaked(held_out, extended.id) == 2
    registry.vocabularies.delete(extended.reference)
    reclaim(registry.database, seconds=120)
    assert (count_rows(registry, DocumentHashes), count_rows(registry, Corpus)) == (hashes, 2)


def test_a_base_is_pinned_when_the_job_is_submitted(registry):
    add_version(registry, "base", b"ab")
    job = submit_training(
        registry, {"name": "demo", "documents": ["abc abc"], "base": "base", "max_merges": 1}
    )
    add_version(registry, "base", b"bc")
    extended = registry.vocabularies.get(finish(registry, job).result["vocabulary"])
    assert extended.base == "base@1"
    assert [row[:4] for row in ledger_of(registry, extended)] == [
        (97, 98, 256, None),
        (256, 99, 257, 2),
    ]


@pytest.mark.slow
def test_cutting_down_gives_what_training_to_that_size_would(registry):
    request = {"documents": LOW, "special_tokens": ["<end>"]}
    large = train(registry, "large", **request)
    direct = train(registry, "direct", vocab_size=260, **request)
    cut = train(registry, "cut", base="large", vocab_size=260)
    assert large.size > cut.size == 260
    assert (cut.digest, cut.corpora, cut.base) == (direct.digest, direct.corpora, "large@1")
    assert ledger_of(registry, cut) == ledger_of(registry, direct)
    frequencies = [
        registry.ledgers.tokens(registry.catalog.resolve(name), limit=300)
        for name in ("cut", "direct")
    ]
    assert frequencies[0] == frequencies[1]


def test_parity_competes_on_the_sentences_that_all_trained_languages_have(registry):
    registry.corpora.store("steer", read_inline_parallel(PARALLEL))
    documents = [*BILINGUAL, {"text": "cd", "language": "fra"}]
    version = train(registry, documents=documents, objective="parity", parity_corpus="steer")
    # English would need the most tokens if the sentence that French lacks were counted.
    first = ledger_of(registry, version)[0]
    assert (bytes([first.left, first.right]), first.language, first.pair_count) == (b"cd", "fr", 3)
    assert version.options["parity_corpus"] == "steer"


def test_a_request_that_must_fail_is_refused_at_once_and_stores_nothing(open_registry):
    registry = open_registry(max_vocab_size=50_000)
    registry.corpora.store("steer", read_inline_parallel(PARALLEL))
    store(registry, "plain", LOW)
    add_version(registry, "imported")
    parity = {"objective": "parity", "parity_corpus": "steer"}
    for request, status, saying in [
        ({}, 422, "nothing to train on"),
        ({"corpora": []}, 422, "nothing to train on"),
        ({"documents": [""]}, 422, "empty|no text"),
        ({"documents": LOW, "corpora": ["plain"]}, 422, "not both"),
        ({"corpora": ["plane"]}, 404, "Did you mean 'plain'"),
        ({"corpora": [{"name": "plain", "weight": 2**60}]}, 422, "64 bits"),
        ({"documents": LOW, "vocab_size": 100}, 422, "vocab_size"),
        ({"documents": LOW, "vocab_size": 50_001}, 422, "TOKENRY_MAX_VOCAB_SIZE"),
        ({"documents": LOW, "base": "missing", "max_merges": 1}, 404, "missing"),
        ({"documents": LOW, "base": "imported", "max_merges": 1, "split": "words"}, 422, "split"),
        ({"base": "imported", "vocab_size": 256}, 422, "trained"),
        ({"base": "imported", "vocab_size": 300}, 422, "nothing to train on"),
        ({"documents": BILINGUAL, "objective": "parity"}, 422, "parity_corpus"),
        ({"documents": BILINGUAL, "parity_corpus": "steer"}, 422, "parity"),
        ({"documents": BILINGUAL, **parity, "parity_corpus": "plain"}, 422, "not a parallel"),
        ({"documents": [*BILINGUAL, "bare"], **parity}, 422, "no language"),
        ({"corpora": ["plain"], **parity}, 422, "no language"),
        ({"documents": [{"text": "雪", "language": "ja"}], **parity}, 422, "every language"),
    ]:
        with refused(status, saying=saying):
            submit_training(registry, {"name": "demo", **request})
    assert (count_rows(registry, Job), count_rows(registry, Corpus)) == (0, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ({"documents": ["abcdef"], "mode": "char", "vocab_size": 3}, "vocab_size_too_small"),
        (
            {"documents": [" ".join(map(str, range(60_000)))], "split": "words"},
            "memory_budget_exceeded",
        ),
        ({"documents": ["a" * 600_000], "split": "none"}, "memory_budget_exceeded"),
    ],
    ids=["alphabet", "distinct pieces", "endless piece"],
)
def test_what_only_counting_can_show_fails_the_job_with_the_reason(open_registry, request_, code):
    registry = open_registry(training_memory_bytes=500_000, corpus_row_bytes=50_000)
    job = finish(registry, submit_training(registry, {"name": "demo", **request_}))
    assert (job.state, job.error["code"]) == ("failed", code)
    assert code == "vocab_size_too_small" or "TOKENRY_TRAINING_MEMORY_BYTES" in job.error["detail"]
