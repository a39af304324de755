"""The figures for deciding on a vocabulary before it is frozen."""

import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.problems import faults, problem
from tokenry.analysis.quality.details import crosses_a_character, renyi_efficiency
from tokenry.analysis.quality.numbers import describe_numbers

PARALLEL = {
    "en": ["The ferry leaves at nine.", "Snow falls on the ferry.", "Bread and more bread"],
    "de": ["Die Fähre legt um neun ab.", "", "Brot und noch mehr Brot"],
    "ja": ["船は九時に出ます。", "雪が降る。", "パンとパン"],
}


def evaluate(server, **asked):
    return server.result(server.post("/evaluations", **asked))


def count(server, vocabulary, texts):
    return server.post("/token-count", vocabulary=vocabulary, texts=texts)["count"]


def gini_of_complete_sentences(server, vocabulary):
    totals = [count(server, vocabulary, texts[::2]) for texts in PARALLEL.values()]
    return sum(abs(a - b) for a, b in product(totals, totals)) / (2 * len(totals) * sum(totals))


@given(st.text("aé中😀", min_size=1, max_size=4), st.data())
def test_a_token_crosses_if_it_has_part_of_a_character_and_some_of_another(text, data):
    owners = [at for at, character in enumerate(text) for _ in character.encode()]
    start = data.draw(st.integers(0, len(owners) - 1))
    end = data.draw(st.integers(start + 1, len(owners)))
    held = Counter(owners[start:end])
    has_a_part = any(size < owners.count(owner) for owner, size in held.items())
    assert crosses_a_character(text.encode()[start:end]) == (has_a_part and len(held) > 1)


def test_renyi_efficiency_runs_from_one_token_to_all_equally():
    assert renyi_efficiency(np.array([9, 0, 0, 0]), 4) == 0
    assert renyi_efficiency(np.array([7, 7, 0, 0]), 4) == pytest.approx(0.5)
    assert renyi_efficiency(np.array([3, 3, 3, 3]), 4) == pytest.approx(1)
    assert renyi_efficiency(np.array([0, 0]), 2) is None


@pytest.mark.parametrize(
    ("name", "example", "groups"),
    [
        ("gpt2", ["123", "45", "67"], None),
        ("llama3", ["123", "456", "7"], {"size": 3, "from": "left"}),
        ("mistral", [*"1234567"], {"size": 1, "from": "left"}),
    ],
)
def test_published_vocabularies_cut_numbers_as_their_splits_say(load, name, example, groups):
    described = describe_numbers(load(name))
    assert vars(described) == {
        "example": example,
        "digit_groups": groups,
        "whole_share": groups and 1,
    }


def test_groups_are_found_though_few_are_whole_tokens(train):
    described = describe_numbers(train(["123 123 456 456"]))
    assert described.example == ["123", "456", "7"]
    assert described.digit_groups == {"size": 3, "from": "left"}
    assert 0 < described.whole_share < 0.2


def test_groups_from_the_right_are_found(train):
    numbers = " ".join(f"{n:03}" for n in range(1000))
    described = describe_numbers(train([numbers] * 2, digit_groups={"size": 3, "from": "right"}))
    assert described.example == ["1", "234", "567"]
    assert described.digit_groups == {"size": 3, "from": "right"}


def test_a_vocabulary_without_digits_has_no_way_to_cut_numbers(train):
    assert describe_numbers(train(["no digits"], mode="char")) is None


def test_details_name_the_crossing_and_unreachable_tokens(server, unique, tmp_path):
    merges = ["Ġ Ã", "a b", "b c", "a bc"]  # Ã is the first byte of é, and abc stops at ab c
    tokens = [*"abcĠÃ©", *(merge.replace(" ", "") for merge in merges)]
    (tmp_path / "vocab.json").write_text(json.dumps({text: n for n, text in enumerate(tokens)}))
    (tmp_path / "merges.txt").write_text("\n".join(merges), encoding="utf-8")
    odd = server.import_files(unique, tmp_path / "vocab.json", tmp_path / "merges.txt")
    asked = {"vocabularies": [odd], "text": "aa é"}

    (result,) = server.post("/compare", **asked, details=True)["results"]

    assert [token["hex"] for token in result["crossing_tokens"]] == ["20c3"]
    assert [token["text"] for token in result["unreachable_tokens"]] == ["abc"]
    assert (result["crossing_token_count"], result["unreachable_token_count"]) == (1, 1)
    assert result["crossing_share"] == 1 / 4
    entropy = math.log2(0.5**2.5 + 2 * 0.25**2.5) / -1.5
    assert result["renyi_efficiency"] == pytest.approx(entropy / math.log2(len(tokens)))
    assert server.post("/compare", **asked)["results"][0]["numbers"] is None


@pytest.fixture(scope="module")
def held_out(server, prose):
    """A trained version, and the texts of two corpora, of which the second is parallel."""
    texts = {"details-plain": [prose, "ferry café"], "details-parallel": []}
    server.post("/corpora", name="details-plain", documents=texts["details-plain"], language="en")
    server.post("/corpora", name="details-parallel", parallel=PARALLEL)
    texts["details-parallel"] += [text for column in PARALLEL.values() for text in column]
    return server.train("details", [prose] * 2, vocab_size=340, eos_token="<e>"), texts


def test_several_corpora_are_measured_together_and_apart(server, held_out):
    trained, texts = held_out
    result = evaluate(server, vocabularies=[trained], corpora=[*texts, "details-plain"])

    (whole,) = result["results"]
    everything = [text for each in texts.values() for text in each]
    for shown, sample in zip(
        [whole, *whole["corpora"]], [everything, *texts.values()], strict=True
    ):
        compared = server.post("/compare", vocabularies=[trained], texts=sample, details=True)
        for name in ("token_count", "fertility", "renyi_efficiency", "crossing_share"):
            assert shown[name] == compared["results"][0][name]
    assert [each["corpus"] for each in result["corpora"]] == [*texts]
    assert (result["corpus"], result["corpus_digest"]) == (None, None)
    assert [each["leakage"]["share"] for each in (whole, *whole["corpora"])] == [1 / 11, 1 / 2, 0]
    english = next(each for each in whole["languages"] if each["language"] == "en")
    assert english["token_count"] == count(server, trained, texts["details-plain"] + PARALLEL["en"])


def test_the_gini_is_of_the_sentences_that_every_language_has(server, held_out):
    trained, texts = held_out
    (whole,) = evaluate(server, vocabularies=[trained], corpora=[*texts])["results"]
    expected = pytest.approx(gini_of_complete_sentences(server, trained))
    assert [each["gini"] for each in (whole, *whole["corpora"])] == [expected, None, expected]


def test_the_curve_equals_training_each_size_afresh(server, held_out, prose, unique):
    trained, texts = held_out
    sizes = [300, 100, 257, 340, 300, 5000]
    result = evaluate(server, vocabularies=[trained], corpora=[*texts], sizes=sizes)

    curve = result["results"][0]["curve"]
    assert [point["size"] for point in curve] == [257, 300, 340]
    for point in curve:
        afresh = server.train(unique, [prose] * 2, vocab_size=point["size"], eos_token="<e>")
        counts = [count(server, afresh, sample) for sample in texts.values()]
        assert [each["token_count"] for each in point["corpora"]] == counts
        assert point["token_count"] == sum(each["token_count"] for each in point["languages"])
        assert point["token_count"] == sum(counts)
        assert point["gini"] == pytest.approx(gini_of_complete_sentences(server, afresh))
    small, large = (w["detail"] for w in result["warnings"] if w["code"] == "curve_incomplete")
    assert "leaves out 100." in small
    assert "leaves out 5000. It has only 340 ids." in large


def test_an_imported_version_has_no_curve_but_can_stand_beside_one(server, held_out):
    asked = {"vocabularies": [server.reference("gpt2")], "corpus": "details-plain", "sizes": [300]}
    problem(server.http.post("/evaluations", json=asked), 422, "no_curve")

    asked["vocabularies"].append(held_out[0])
    result = evaluate(server, **asked)
    assert [len(each["curve"]) for each in result["results"]] == [0, 1]
    assert result["warnings"][0]["code"] == "curve_incomplete"


def test_corpus_and_corpora_do_not_go_together(server):
    asked = {"vocabularies": ["any"], "corpus": "starter", "corpora": ["starter"]}
    assert list(faults(server.http.post("/evaluations", json=asked))) == ["/corpora"]
