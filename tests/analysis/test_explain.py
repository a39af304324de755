import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokenry.analysis.explain import explain

PARTS = ["The", " strawberry", "aaaa", " ", "\n", "2026", "'s", "É", "港の", "👍🏽", "<s>", "[SEP]"]


def replay(explanation):
    pieces = [[symbol["id"] for symbol in piece["symbols"]] for piece in explanation["pieces"]]
    for step in explanation["steps"]:
        ids, at = pieces[step["piece"]], step["position"]
        if step["rank"] is None:
            ids[:] = [step["token"]["id"]]
        else:
            assert ids[at : at + 2] == [step["left"]["id"], step["right"]["id"]]
            ids[at : at + 2] = [step["token"]["id"]]
    assert pieces == [piece["ids"] for piece in explanation["pieces"]]
    return [token for ids in pieces for token in ids]


@pytest.fixture(scope="module", params=["gpt2", "llama3", "mistral", "bert", "char_bpe", "word"])
def vocabulary(request, server, prose):
    if request.param in ("char_bpe", "word"):
        return server.train(f"explained-{request.param}", [prose, prose], mode=request.param)
    return server.reference(request.param)


@settings(max_examples=30)
@given(text=st.lists(st.sampled_from(PARTS), max_size=10).map("".join), parse_special=st.booleans())
def test_replaying_the_steps_gives_the_ids_of_encode(server, vocabulary, text, parse_special):
    asked = {"vocabulary": vocabulary, "text": text, "parse_special": parse_special}
    explanation, encoded = (
        server.post("/explain", **asked),
        server.post("/encode", **asked, details=True),
    )
    assert replay(explanation) == encoded["ids"]
    assert explanation["tokens"] == encoded["tokens"]


def test_steps_carry_the_ledgers_ranks_and_pieces_their_place_in_the_text(server, unique):
    server.train(unique, ["low low low lower"], mode="char_bpe", lowercase=True)
    explanation = server.post("/explain", vocabulary=unique, text="We LOWER")
    assert explanation["normalized"] == "we lower"
    assert [(piece["text"], piece["start"], piece["end"]) for piece in explanation["pieces"]] == [
        ("we", 0, 2),
        (" ", 2, 3),
        ("lower", 3, 8),
    ]
    assert [
        (s["piece"], s["rank"], s["position"], s["token"]["text"]) for s in explanation["steps"]
    ] == [
        (2, 1, 0, "lo"),
        (2, 2, 0, "low"),
    ]


def test_a_vocabulary_that_is_not_bpe_has_no_steps(server):
    explanation = server.post("/explain", vocabulary=server.reference("bert"), text="Ferrying")
    assert [token["text"] for token in explanation["tokens"]] == ["ferry", "##ing"]
    assert explanation["steps"] == []


def test_a_piece_found_whole_is_one_step_with_no_rank(server):
    explanation = server.post("/explain", vocabulary=server.reference("llama3"), text=" strawberry")
    assert [(step["rank"], step["token"]["id"]) for step in explanation["steps"]] == [(None, 73700)]
    skipped = explanation | {"steps": explanation["skipped_steps"]}
    assert replay(skipped) == [73700]
    assert None not in [step["rank"] for step in skipped["steps"]]


def test_a_warning_gives_its_place_and_longer_tokens(server):
    answer = server.post("/explain", vocabulary=server.reference("gpt2"), text="A ripe strawber")
    (warning,) = answer["warnings"]
    assert (warning["code"], warning["start"], warning["end"]) == ("partial_word", 7, 15)
    assert {"id": 41236, "text": " strawberry", "hex": b" strawberry".hex()} in warning["examples"]
    assert "' strawberry'" in warning["detail"]


def test_the_limit_on_the_text_is_in_bytes(server):
    vocabulary = server.reference("gpt2")
    assert server.post("/explain", vocabulary=vocabulary, text="é" * 32_768)["tokens"]
    refused = server.http.post("/explain", json={"vocabulary": vocabulary, "text": "é" * 32_769})
    assert (refused.status_code, refused.json()["code"]) == (422, "text_too_long")


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("gpt2", "", []),
        ("gpt2", "The answer is", []),
        ("gpt2", "The answer is ", ["trailing_space"]),
        ("mistral", "The answer is ", ["trailing_space"]),
        ("gemma3", "def f():\n    ", ["trailing_space"]),
        ("bert", "The answer is ", []),
        ("words", "The ferry ", []),
        ("subwords", "The ferry ", []),
        ("gpt2", "a strawber", ["partial_word"]),
        ("llama3", "a strawber", ["partial_word"]),
        ("mistral", "the governm", ["partial_word"]),
        ("bert", "a STRAWBER", ["partial_word"]),
        ("subwords", "The ferr", ["partial_word"]),
        ("gpt2", "a straw", []),  # the start of a longer token, but a token itself
        ("gpt2", "a strawberx", []),  # several tokens, but the start of none
        ("gpt2", "a strawber.", []),
        ("gpt2", "one <|endoftext|> two", ["special_token_text"]),
        ("bert", "one [SEP] two", ["special_token_text"]),
        ("gpt2", "one [SEP] two", []),
        ("words", "The snow.", ["unknown_tokens"]),
        ("bert", "☃ ", ["unknown_tokens"]),
    ],
)
def test_warnings_follow_from_the_vocabulary(load, name, text, codes):
    assert [warning.code for warning in explain(load(name), text).warnings] == codes


def test_the_examples_for_a_trailing_space_are_words_that_hold_theirs(load):
    (warning,) = explain(load("gpt2"), "The answer is ").warnings
    assert [token.text for token in warning.examples[:2]] == [" the", " and"]


def test_a_special_token_that_was_asked_for_is_no_cause_for_warning(load):
    assert explain(load("gpt2"), "<|endoftext|>", parse_special=True).warnings == []


def test_unknown_text_is_quoted_as_it_was_spelled(load):
    (warning,) = explain(load("words"), "The Snow and Rain").warnings
    assert "'Snow', 'Rain'" in warning.detail
    assert (warning.start, warning.end) == (4, 8)


def test_a_unigrams_tokens_have_the_scores_of_its_file(server, published_paths):
    file = json.loads(published_paths("t5")[0].read_bytes())
    asked = {"vocabulary": server.reference("t5"), "text": "Tokenry ☃"}
    *known, unknown = server.post("/explain", **asked)["tokens"]
    scores = [file["model"]["vocab"][token["id"]][1] for token in known]
    assert len(known) > 2
    assert [token["score"] for token in known] == pytest.approx(scores, rel=1e-15)
    assert "score" not in unknown
