import unicodedata

import pytest

from tokenry.analysis.fidelity import Fidelity
from tokenry.analysis.quality.measures import DETAILS, Tally, TextSize, side_by_side
from tokenry.contract.json_form import to_json
from tokenry.registry.vocabularies.catalog import Resolved

ORCHARD = ["red apples grow", "green birds sing"]


def verdict(*counts, words=0, min_coverage=0.995):
    """Vocabularies a, b, c... that made so many tokens, and so many of them unknown."""
    candidates = [Resolved(name, "", None, None) for name in "abc"[: len(counts)]]
    tallies = [Tally(0, tokens, unknowns) for tokens, unknowns in counts]
    measures, recommendation = side_by_side(
        candidates, TextSize(words=words), tallies, min_coverage
    )
    return {"results": to_json(measures), **to_json(recommendation)}


def test_the_worked_measures_hold():
    assert verdict((11, 0), words=8)["results"][0]["fertility"] == 1.375
    assert verdict((200, 3))["results"][0]["coverage"] == 0.985
    assert round(verdict((250, 0), (45, 0))["results"][0]["attention_ratio"], 2) == 30.86
    assert round(verdict((1600, 0), (1300, 0))["results"][0]["attention_ratio"], 3) == 1.515


def test_the_fewest_tokens_are_recommended_among_those_with_enough_coverage():
    answer = verdict((1600, 2), (1300, 3), (45, 3))
    assert [round(each["coverage"], 3) for each in answer["results"]] == [0.999, 0.998, 0.933]
    assert answer["recommended"] == "b"
    assert "(1,300)" in answer["reason"]
    assert "c (93.33%)" in answer["reason"]


def test_coverage_exactly_at_the_bar_is_enough_and_below_it_nothing_is_recommended():
    assert verdict((200, 1))["recommended"] == "a"
    assert verdict((200, 3))["recommended"] is None
    assert verdict((200, 3), min_coverage=0.98)["recommended"] == "a"


def test_a_tie_is_called_a_tie():
    answer = verdict((7, 0), (9, 0), (7, 0))
    assert (answer["recommended"], answer["tied"]) == ("a", ["a", "c"])
    assert answer["reason"].startswith("a and c tie for the fewest tokens (7)")
    assert verdict((7, 0), (9, 0))["tied"] == []


VIETNAMESE = "Tiếng Việt là ngôn ngữ chính thức của Việt Nam."


@pytest.mark.parametrize(
    ("keeper", "text"),
    [
        ("gpt2", "def leave(self):\n        if self.late:\n                return None\n"),
        ("gpt2", VIETNAMESE),
        ("gpt2", "THE FERRY LEAVES"),
        # It composes the accents, so its round trip is not exact either.
        ("qwen3", unicodedata.normalize("NFD", "Ở ẤN ĐỘ VÀ Ở MỸ")),
    ],
)
def test_one_that_loses_text_never_beats_one_that_keeps_it(server, keeper, text):
    vocabularies = [server.reference("bert"), server.reference(keeper)]
    answer = server.post("/compare", vocabularies=vocabularies, text=text)
    lossy, kept = answer["results"]
    assert lossy["token_count"] < kept["token_count"]
    assert lossy["changed_characters"] > kept["changed_characters"] == 0
    assert answer["recommended"] == kept["vocabulary"]
    assert f"Shorter, but text is lost: {lossy['vocabulary']}" in answer["reason"]


def test_where_all_lose_text_the_one_that_loses_least_is_recommended():
    candidates = [Resolved(name, "", None, None) for name in "ab"]
    tallies = [
        Tally(0, tokens=5, fidelity=Fidelity.of(["Ferry  At Nine"], ["ferry at nine"])),
        Tally(0, tokens=8, fidelity=Fidelity.of(["Ferry  At Nine"], ["Ferry At Nine"])),
    ]
    _, answer = side_by_side(candidates, TextSize(), tallies, 0.995)
    assert answer.recommended == "b"
    assert "decoding changes 1 character." in answer.reason


@pytest.fixture(scope="module")
def orchard(server):
    modes = ("word", "char", "byte_bpe")
    return {mode: server.train(f"orchard-{mode}", ORCHARD, mode=mode) for mode in modes}


@pytest.mark.parametrize(
    ("mode", "text", "count", "unknowns", "decoded"),
    [
        ("word", "green apples sing", 5, 0, "green apples sing"),
        ("word", "snow", 1, 1, "\ufffd"),
        ("word", "rain", 1, 1, "\ufffd"),
        ("char", "snow", 4, 0, "snow"),
        ("char", "雪", 1, 1, "\ufffd"),
        ("byte_bpe", "snow 雪", 8, 0, "snow 雪"),
    ],
)
def test_the_worked_unknowns_hold(server, orchard, mode, text, count, unknowns, decoded):
    ids = server.encode(orchard[mode], text)
    assert (len(ids), ids.count(0)) == (count, unknowns)
    assert server.post("/decode", vocabulary=orchard[mode], ids=ids)["text"] == decoded

    (result,) = server.post("/compare", vocabularies=[orchard[mode]], text=text)["results"]
    assert (result["token_count"], result["unknown_count"]) == (count, unknowns)
    assert result["round_trip"] == (decoded == text)
    assert result["unknown_fragments"] == [{"text": text, "count": 1}] * unknowns


def test_a_short_encoding_full_of_unknowns_is_not_recommended(server, orchard):
    texts = ["snow 雪 snow", "red"]
    answer = server.post("/compare", vocabularies=[*orchard.values()], texts=texts)
    word, characters, _ = answer["results"]
    assert word == {
        **dict.fromkeys(DETAILS),
        "vocabulary": orchard["word"],
        "digest": server.get(f"/vocabularies/{orchard['word']}")["digest"],
        "token_count": 6,
        "word_count": 4,
        "unknown_count": 3,
        "fertility": 1.5,
        "coverage": 0.5,
        "unknown_fragments": [{"text": "snow", "count": 2}, {"text": "雪", "count": 1}],
        "chars_per_token": 14 / 6,
        "bytes_per_token": 16 / 6,
        "attention_ratio": 1.0,
        "round_trip": False,
        "changed_characters": 9,
    }
    assert characters["attention_ratio"] == pytest.approx((14 / 6) ** 2)
    assert answer["recommended"] == orchard["byte_bpe"]


@pytest.mark.parametrize("empty", [{"text": ""}, {"texts": []}, {"texts": ["", ""]}])
def test_an_empty_text_has_null_ratios(server, orchard, empty):
    answer = server.post(
        "/compare", vocabularies=[orchard["word"], server.reference("bert")], **empty
    )
    ratios = ("fertility", "coverage", "chars_per_token", "bytes_per_token", "attention_ratio")
    assert {result[name] for result in answer["results"] for name in ratios} == {None}
    assert answer["recommended"] is None


def test_an_imported_vocabulary_shows_its_own_unknowns_and_losses(server):
    answer = server.post("/compare", vocabularies=[server.reference("bert")], text="Hi ☃ there ☃")
    (bert,) = answer["results"]
    assert bert["unknown_fragments"] == [{"text": "☃", "count": 2}]
    assert (bert["coverage"], bert["round_trip"]) == (0.5, False)


def test_the_vocabulary_that_refuses_a_text_is_named(server):
    vocabularies = [server.reference("gpt2"), server.reference("smollm2")]
    problem = server.http.post(
        "/compare", json={"vocabularies": vocabularies, "text": "\x04"}
    ).json()
    assert problem["code"] == "byte_without_token"
    assert problem["detail"].startswith(vocabularies[1])


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"vocabularies": []}, 422),
        ({"vocabularies": ["no-such-name"]}, 404),
        ({"texts": ["and a text"]}, 422),
        ({"min_coverage": 1.5}, 422),
    ],
)
def test_a_bad_comparison_is_refused(server, orchard, fields, status):
    asked = {"vocabularies": [orchard["word"]], "text": "red"} | fields
    assert server.http.post("/compare", json=asked).status_code == status


def test_endless_distinct_unknowns_are_forgotten_and_the_frequent_ones_kept():
    whole = Tally(listed_fragments=1)
    for batch in range(100):
        part = Tally(0)
        part.fragments.update(["often", "often", *(f"{batch}-{n}" for n in range(50))])
        whole.add(part)
    assert len(whole.fragments) <= 200
    assert whole.fragments["often"] == 200
