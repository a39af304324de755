"""Extending and pruning published models, with `tokenizers` and `sentencepiece` as oracles."""

from collections import Counter
from dataclasses import replace

import pytest
import sentencepiece
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel.test_trainer import DOCUMENTS, OPTIONS
from support.registry import refused
from support.texts import invented_text
from support.vocabularies import options_of
from tokenizer.engines.pipelines import train_sentencepiece
from tokenizer.samples import added_token, import_json
from tokenry.analysis.diff import diff
from tokenry.formats.exporting import export
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.sentencepiece import spellings_of, types_of
from tokenry.training.editing import cut_to_size
from tokenry.training.trainer import train_documents
from training import naive

MODELS = ["mistral", "smollm2", "deepseek", "gemma3"]


def adapted(base, documents, **options):
    trained = train_documents(
        documents, options_of({"documents": documents, **options}, base), base
    )
    return load_tokenizer(trained.vocabulary), trained


def lines(path):
    return path.read_text("utf-8").splitlines()


def tokens_trained_on(tokenizer, texts):
    """An added token, such as Gemma's newline, is a boundary and is not counted."""
    pieces = (
        piece for text in texts for piece in tokenizer.preparation.splitter.pieces(text, False)
    )
    return sum(map(tokenizer.count, texts)) - sum(added is not None for *_, added in pieces)


def in_library(tokenizer):
    return tokenizers.Tokenizer.from_buffer(export(tokenizer, "tokenizer_json").data)


@pytest.fixture(scope="module")
def tamil(ntrex, flores):
    return lines(ntrex / "newstest2019-ref.tam.txt"), lines(flores / "devtest/tam_Taml.devtest")


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_an_extended_model_keeps_its_ids_and_needs_fewer_tokens(load, tamil, prose, name):
    base, (seen, unseen) = load(name), tamil
    options = {"vocab_size": base.size + 1000, "special_tokens": ["<|new|>"]}
    extended, trained = adapted(base, seen, **options)

    assert (extended.size, extended.engine) == (base.size + 1000, "native")
    assert all(extended.token_bytes(id) == base.token_bytes(id) for id in range(base.size))
    assert max(extended.unreachable_ids(), default=0) < base.size
    counts = [(extended.count(text), base.count(text)) for text in [*unseen, prose]]
    assert all(after <= before for after, before in counts)
    most = 0.96 if name == "gemma3" else 0.93  # Gemma has Tamil words already
    assert sum(after for after, _ in counts) < most * sum(before for _, before in counts)
    assert trained.ledger[-1].corpus_tokens == tokens_trained_on(extended, seen)
    text = " ".join([*unseen[:50], prose, "<|new|> 2024"])
    ids = extended.encode(text, parse_special=True, add_special=True)
    assert in_library(extended).encode(text).ids == ids


@pytest.mark.slow
@pytest.mark.parametrize("name", [*MODELS, "llama3"])
def test_a_pruned_model_is_whole_and_in_order(load, tamil, prose, name):
    base, corpus = load(name), [*tamil[0][:200], prose]
    pruned, trained = adapted(base, corpus, prune_to=30_000)

    assert (pruned.size, pruned.unreachable_ids()) == (30_000, [])
    assert [t.text for t in pruned.added_tokens] == [t.text for t in base.added_tokens]
    old_ids = diff(pruned, base).old_ids
    assert old_ids == sorted(set(old_ids))
    text = "".join([corpus[0], *base.special_tokens][:2])
    for each in (text, prose):
        ids = pruned.encode(each, parse_special=True, add_special=True)
        assert [old_ids[id] for id in ids] == base.encode(
            each, parse_special=True, add_special=True
        )
    assert sum(trained.frequencies) == tokens_trained_on(pruned, corpus)
    unseen = "Ωμέγα 한국어 🦜 ꙮ unheard-of"
    assert pruned.decode(pruned.encode(unseen)).decode() == unseen
    assert in_library(pruned).encode(unseen).ids == pruned.encode(unseen, add_special=True)


@pytest.mark.slow
def test_mistral_with_2000_new_tokens_matches_the_reference_on_tamil(load, tamil):
    base, (seen, unseen) = load("mistral"), tamil
    extended, trained = adapted(base, seen, vocab_size=34_000)
    assert sum(map(extended.count, unseen)) <= 1.02 * 79_011
    assert not any(extended.token_text(id).strip()[-1].isdigit() for id in range(32_000, 34_000))
    smaller = load_tokenizer(cut_to_size(trained, extended, 33_000).vocabulary)
    assert smaller.vocabulary == adapted(base, seen, vocab_size=33_000)[0].vocabulary


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mistral", "smollm2", "gpt2"])
def test_a_model_is_continued_with_superwords(load, ntrex, name):
    base, english = load(name), lines(ntrex / "newstest2019-src.eng.txt")
    extended, trained = adapted(base, english[100:], max_merges=300, superwords_from=base.size)

    assert len(extended.encode("one of the")) < len(base.encode("one of the"))
    assert sum(map(extended.count, english[:100])) < 0.96 * sum(map(base.count, english[:100]))
    assert [row.superword for row in trained.ledger[-301:]] == [False, *[True] * 300]
    text = " ".join(english[:100])
    assert in_library(extended).encode(text).ids == extended.encode(text, add_special=True)
    digits = [list(map(each.token_text, each.encode("1234567"))) for each in (base, extended)]
    assert digits[0] == digits[1]


def test_a_sentencepiece_model_is_extended_and_pruned_as_that_library_reads_it(prose):
    options = {"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"}
    proto = train_sentencepiece([invented_text(200)], vocab_size=400, **options)
    base = read_vocabulary({"tokenizer.model": proto.SerializeToString()}).tokenizer
    extended, _ = adapted(base, [prose, prose], max_merges=40, special_tokens=["<think>"])
    pruned, _ = adapted(extended, [prose], prune_to=extended.size - 50)

    assert extended.count(prose) == pruned.count(prose) < 0.7 * base.count(prose)
    assert (pruned.size, pruned.unreachable_ids()) == (extended.size - 50, [])
    for tokenizer in (extended, pruned):
        model = tokenizer.vocabulary
        del proto.pieces[:]
        for piece, score, kind in zip(
            spellings_of(model), model.scores, types_of(model), strict=True
        ):
            proto.pieces.add(piece=piece, score=score, type=kind)
        library = sentencepiece.SentencePieceProcessor(model_proto=proto.SerializeToString())
        text = prose + invented_text(50, 1)
        assert library.encode(text) == tokenizer.encode(text)
        assert library.piece_to_id("<think>") == tokenizer.size - 1


@settings(max_examples=150)
@given(DOCUMENTS, DOCUMENTS, OPTIONS, st.integers(0, 30))
@pytest.mark.slow
def test_pruning_removes_the_rarest_leaf_again_and_again(seen, needed, options, fewer):
    options = replace(options, special_tokens_first=False)
    tokens, ledger, _, _ = naive.train({0: seen}, options)
    base = load_tokenizer(train_documents(seen, options).vocabulary)
    fewer, corpus = min(fewer, len(ledger)), [*seen[:1], *needed]
    pruned, _ = adapted(base, corpus, prune_to=base.size - fewer)

    encoded = (base.encode(text, parse_special=True) for text in corpus)
    frequencies = Counter(id for ids in encoded for id in ids)
    made = {tokens.index(naive.joined(*row[:2])): [*map(tokens.index, row[:2])] for row in ledger}
    removed = set()
    for _ in range(fewer):
        leaves = made.keys() - {part for parts in made.values() for part in parts}
        removed.add(rarest := min(leaves, key=lambda id: (frequencies[id], -id)))
        for part in made.pop(rarest):
            frequencies[part] += frequencies[rarest]
    kept = [id for id in range(base.size) if id not in removed]
    assert [*map(pruned.token_text, range(pruned.size))] == [*map(base.token_text, kept)]
    assert pruned.unreachable_ids() == []


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"prune_to": 100}, "vocab_size_too_small"),
        ({"prune_to": 10**6}, "conflicting_fields"),
        ({"prune_to": 260, "max_merges": 1}, "conflicting_fields"),
        ({"prune_to": 260, "objective": "parity"}, "conflicting_fields"),
        ({"max_merges": 1, "digit_groups": {"size": 3, "from": "left"}}, "conflicting_fields"),
        ({"max_merges": 1, "byte_fallback": True}, "conflicting_fields"),
        ({"max_merges": 1, "add_eos": True}, "conflicting_fields"),
    ],
)
def test_what_a_base_cannot_take_is_refused(train, options, code):
    with refused(422, code):
        adapted(train(["ferry\nferry\nharbour\nharbour"]), ["some text"], **options)


def test_an_added_token_is_not_silently_left_ordinary(file):
    file["added_tokens"].append(added_token(341, "<think>", special=False))
    with refused(422, "invalid_special_token", "always matches"):
        options_of({"special_tokens": ["<think>"]}, import_json(file).tokenizer)
