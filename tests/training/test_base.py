"""Extending a vocabulary keeps its ids, and cutting one down equals stopping sooner."""

from dataclasses import replace

import pytest
import tokenizers
from hypothesis import assume, given
from hypothesis import strategies as st

from kernel.test_trainer import DOCUMENTS, OPTIONS, TABLE_OPTIONS
from support.problems import problem
from support.vocabularies import options_of
from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.training.editing import cut_to_size
from tokenry.training.trainer import train_documents


@given(DOCUMENTS, OPTIONS, st.integers(0, 10))
def test_cutting_down_gives_what_training_to_that_size_gives(documents, options, fewer):
    options = replace(options, eos_token=next(iter(options.special_tokens), None))
    larger = train_documents(documents, options)
    base = load_tokenizer(larger.vocabulary)
    size = base.size - min(fewer, len(larger.ledger))

    cut = cut_to_size(larger, base, size)
    direct = train_documents(documents, replace(options, vocab_size=size, max_merges=None))
    assert dump_document(cut.vocabulary) == dump_document(direct.vocabulary)
    assert cut[1:] == direct[1:]


@given(DOCUMENTS, TABLE_OPTIONS, st.integers(0, 10))
def test_training_in_two_goes_learns_the_merges_of_one(documents, options, first):
    assume(first <= options.max_merges)
    base = load_tokenizer(train_documents(documents, replace(options, max_merges=first)).vocabulary)
    rest = train_documents(documents, replace(options, max_merges=options.max_merges - first), base)
    direct = train_documents(documents, options)

    def made(trained):
        tokenizer = load_tokenizer(trained.vocabulary)
        return [[tokenizer.token_text(id) for id in row[:3]] for row in trained.ledger]

    assert made(rest) == made(direct)
    assert load_tokenizer(rest.vocabulary).special_tokens == base.special_tokens


def test_a_base_with_superwords_goes_on_joining_words(prose):
    documents = [prose, prose]
    options = TrainingOptions(split="o200k", max_merges=150, superwords_from=300)
    base = load_tokenizer(train_documents(documents, replace(options, max_merges=100)).vocabulary)
    more = options_of({"documents": documents, "max_merges": 50}, base)
    continued, direct = train_documents(documents, more, base), train_documents(documents, options)
    assert continued.ledger[100:] == direct.ledger[100:]
    assert dump_document(continued.vocabulary) == dump_document(direct.vocabulary)


def test_a_character_that_the_base_lacks_comes_after_its_last_id(server, unique):
    base = server.train(unique, ["abab"], mode="char_bpe", special_tokens=["<s>"])
    extended = server.train(unique, ["abcabc"], base=base, max_merges=1)
    tokens = server.get(f"/vocabularies/{extended}/tokens")["items"]
    assert [token["text"] for token in tokens] == ["<unk>", "a", "b", "ab", "<s>", "c", "abc"]


def test_gpt2_extended_on_hindi_halves_it_and_costs_english_nothing(server, unique, flores, ntrex):
    gpt2 = server.reference("gpt2")
    server.upload(unique, (ntrex / "newstest2019-ref.hin.txt").read_bytes())
    extended = server.train(unique, corpora=[unique], base=gpt2, max_merges=4000)

    def sentences(language):
        return (flores / "devtest" / f"{language}.devtest").read_text("utf-8").splitlines()

    def counts(vocabulary, language):
        return server.post("/token-count", vocabulary=vocabulary, texts=sentences(language))[
            "counts"
        ]

    assert 2 * sum(counts(extended, "hin_Deva")) <= sum(counts(gpt2, "hin_Deva"))
    english = zip(counts(extended, "eng_Latn"), counts(gpt2, "eng_Latn"), strict=True)
    assert all(after <= before for after, before in english)

    for start in range(0, 50_257, 10_000):
        batch = [[id] for id in range(start, min(start + 10_000, 50_257))]
        after, before = (
            server.post("/decode", vocabulary=v, batch=batch) for v in (extended, gpt2)
        )
        assert after["results"] == before["results"]

    export = server.http.get(f"/vocabularies/{extended}/export?format=tokenizer_json")
    elsewhere = tokenizers.Tokenizer.from_str(export.text)
    text = " ".join([*sentences("hin_Deva"), *sentences("eng_Latn")])
    assert elsewhere.encode(text).ids == server.encode(extended, text)
    assert elsewhere.token_to_id("<|endoftext|>") == 50_256


def test_ranks_extended_keep_their_gaps_and_learn_after_the_last_id(server, unique):
    cl100k = server.reference("cl100k")
    extended = server.train(unique, [" zzxqj zzxqj"], base=cl100k, max_merges=9)
    size = server.get(f"/vocabularies/{extended}")["size"]
    assert server.encode(extended, "Hello zzxqj") == [9906, size - 1]
    assert size > 100_277
    problem(server.http.post("/decode", json={"vocabulary": extended, "ids": [100_256]}), 422)


@pytest.mark.parametrize(
    ("base", "options", "code"),
    [
        ("gpt2", {"documents": ["a"]}, "conflicting_fields"),
        ("gpt2", {"documents": ["a"], "max_merges": 1, "split": "o200k"}, "conflicting_fields"),
        ("gpt2", {"documents": ["a"], "vocab_size": 1000}, "vocab_size_too_small"),
        ("gpt2", {"vocab_size": 1000}, "unsuitable_base"),
        ("bert", {"documents": ["a"], "max_merges": 1, "split": "gpt2"}, "conflicting_fields"),
    ],
)
def test_what_a_base_rules_out_is_refused(server, unique, base, options, code):
    request = {"name": unique, "base": server.reference(base), **options}
    problem(server.http.post("/vocabularies", json=request), 422, code)
