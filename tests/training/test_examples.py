"""Worked examples, trained by real workers on both stacks."""

import pytest

LOW = ["low low low lower"]
NEWEST = ["low low low lower lower newest newest widest"]
ORCHARD = ["red apples grow", "green birds sing"]
CHARACTERS = {"mode": "char_bpe"}


def ledger(server, reference):
    return [
        f"{row['left']['text']}+{row['right']['text']} "
        f"{row['pair_count']} {row['replacements']} {row['corpus_tokens']}"
        for row in server.get(f"/vocabularies/{reference}/merges")["items"]
    ]


@pytest.mark.parametrize(
    ("documents", "options", "rows", "described"),
    [
        (["aaaa", "aaaa"], CHARACTERS, "a+a 6 4 4;aa+aa 2 2 2", {}),
        (LOW, CHARACTERS, "l+o 4 4 13;lo+w 4 4 9", {"stop_reason": "min_pair_count"}),
        (
            LOW,
            CHARACTERS | {"min_pair_count": 1},
            "l+o 4 4 13;lo+w 4 4 9;e+r 1 1 8;low+er 1 1 7",
            {},
        ),
        (LOW, CHARACTERS | {"end_of_word": True}, "l+o 4 4 13;lo+w</w> 3 3 10", {}),
        (
            NEWEST,
            CHARACTERS | {"max_merges": 4},
            "l+o 5 5 39;lo+w 5 5 34;e+s 3 3 31;es+t 3 3 28",
            {"size": 16, "stop_reason": "max_merges"},
        ),
        (
            NEWEST,
            {"split": "gpt2", "max_merges": 4},
            "l+o 5 5 39;lo+w 5 5 34; +low 4 4 30;e+s 3 3 27",
            {"size": 260},
        ),
        (["aaabdaaabac"], {"split": "none"}, "a+a 4 2 9;a+b 2 2 7;aa+ab 2 2 5", {}),
    ],
)
def test_the_worked_ledgers_hold(any_server, unique, documents, options, rows, described):
    reference = any_server.train(unique, documents, **options)
    assert ledger(any_server, reference) == rows.split(";")
    assert described.items() <= any_server.get(f"/vocabularies/{reference}").items()
    ids = any_server.encode(reference, documents[0])
    assert any_server.post("/decode", vocabulary=reference, ids=ids)["text"] == documents[0]


def test_an_unseen_word_is_one_unknown_whose_spelling_shows(server, unique):
    words = server.train(unique, ORCHARD, mode="word")
    known = server.encode(words, "green apples sing")
    assert len(known) == 5
    assert server.post("/decode", vocabulary=words, ids=known)["text"] == "green apples sing"
    assert server.encode(words, "snow") == server.encode(words, "rain") == [0]
    assert server.post("/decode", vocabulary=words, ids=[0])["text"] == "\ufffd"
    tokens = server.post("/encode", vocabulary=words, text="red snow", details=True)["tokens"]
    assert (tokens[-1]["id"], tokens[-1]["start"], tokens[-1]["end"]) == (0, 4, 8)


@pytest.mark.parametrize("mode", ["char", "char_bpe"])
def test_unseen_characters_are_unknown_one_at_a_time(server, unique, mode):
    characters = server.train(unique, ORCHARD, mode=mode)
    snow = server.encode(characters, "snow")
    assert len(snow) == 4
    assert 0 not in snow
    assert server.encode(characters, "雪雨") == [0, 0]


def test_special_tokens_come_last_and_are_text_unless_asked_for(server, unique):
    options = {
        "special_tokens": ["<sep>"],
        "bos_token": "<s>",
        "eos_token": "</s>",
        "add_eos": True,
    }
    reference = server.train(unique, ["ab<sep>ab<sep><s>"], **options)
    assert ledger(server, reference) == ["a+b 2 2 2"]
    assert server.encode(reference, "<s>") == list(b"<s>")
    how = {"parse_special": True, "add_special": True}
    answer = server.post("/encode", vocabulary=reference, text="ab<sep>", **how)
    assert answer["ids"] == [258, 256, 257, 259]
