import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

LOW = "low low low lower"
NEWEST = "low low low lower lower newest newest widest"
LO_LOW = [("l", "o", 4, 4, 13), ("lo", "w", 4, 4, 9)]
CHARACTERS = {"mode": "char_bpe"}


def ledger(rows):
    counts = ("pair_count", "replacements", "corpus_tokens")
    return [(row["left"]["text"], row["right"]["text"], *map(row.get, counts)) for row in rows]


@pytest.mark.parametrize(
    ("documents", "options", "rows", "also"),
    [
        (["aaaa", "aaaa"], CHARACTERS, [("a", "a", 6, 4, 4), ("aa", "aa", 2, 2, 2)], {}),
        ([LOW], CHARACTERS, LO_LOW, {"stop_reason": "min_pair_count"}),
        (
            [LOW],
            CHARACTERS | {"min_pair_count": 1},
            [*LO_LOW, ("e", "r", 1, 1, 8), ("low", "er", 1, 1, 7)],
            {},
        ),
        (
            [LOW],
            CHARACTERS | {"end_of_word": True},
            [("l", "o", 4, 4, 13), ("lo", "w</w>", 3, 3, 10)],
            {},
        ),
        (
            [NEWEST],
            CHARACTERS | {"max_merges": 4},
            [
                ("l", "o", 5, 5, 39),
                ("lo", "w", 5, 5, 34),
                ("e", "s", 3, 3, 31),
                ("es", "t", 3, 3, 28),
            ],
            {"size": 16, "stop_reason": "max_merges"},
        ),
        (
            [NEWEST],
            {"split": "gpt2", "max_merges": 4},
            [
                ("l", "o", 5, 5, 39),
                ("lo", "w", 5, 5, 34),
                (" ", "low", 4, 4, 30),
                ("e", "s", 3, 3, 27),
            ],
            {"size": 260},
        ),
        (
            ["aaabdaaabac"],
            {"split": "none"},
            [("a", "a", 4, 2, 9), ("a", "b", 2, 2, 7), ("aa", "ab", 2, 2, 5)],
            {},
        ),
    ],
)
def test_the_worked_ledgers_hold(server, documents, options, rows, also):
    answer = server.post("/preview", documents=documents, **options)
    assert ledger(answer["merges"]) == rows
    assert also.items() <= answer.items()


def test_the_probe_is_cut_by_what_was_learned(server):
    answer = server.post("/preview", documents=[LOW], probe="lower ☃", **CHARACTERS)
    assert [token["text"] for token in answer["tokens"][:3]] == ["low", "e", "r"]
    assert [answer["tokens"][-1][field] for field in ("id", "start", "end")] == [0, 6, 7]


def merged(ids, row):
    result = []
    for token in ids:
        if result and (result[-1], token) == (row["left"]["id"], row["right"]["id"]):
            result[-1] = row["token"]["id"]
        else:
            result.append(token)
    return result


def assert_replays(answer):
    def replay(pieces):
        state = [[symbol["id"] for symbol in piece["symbols"]] for piece in pieces]
        totals = [sum(map(len, state))]
        for row in answer["merges"]:
            state = [merged(ids, row) for ids in state]
            totals.append(sum(map(len, state)))
        assert state == [piece["ids"] for piece in pieces]
        return totals, [token for ids in state for token in ids]

    rows = [answer["initial"], *answer["merges"]]
    totals, _ = replay([piece for each in answer["documents"] for piece in each["pieces"]])
    assert totals == [row["corpus_tokens"] for row in rows]
    assert [row["vocab_size"] for row in rows] == [
        *range(rows[0]["vocab_size"], answer["size"] + 1)
    ]
    if totals[0]:
        sizes = [row["bytes_per_token"] * row["corpus_tokens"] for row in rows]
        assert sizes == pytest.approx(sizes[:1] * len(rows), rel=1e-3)
    assert replay(answer["probe"]["pieces"])[1] == [token["id"] for token in answer["tokens"]]


texts = st.lists(st.sampled_from(["a", "b", "ab", "A", " ", "12", "港", "ﬁ", "<s>"]), max_size=20)
choices = st.fixed_dictionaries(
    {"mode": st.sampled_from(["byte_bpe", "char_bpe", "char", "word"])},
    optional={
        "split": st.sampled_from(["gpt2", "none"]),
        "normalize": st.just("nfkc"),
        "lowercase": st.just(True),
        "deduplicate": st.just(True),
        "special_tokens": st.just(["<s>"]),
    },
)


@settings(max_examples=80)
@given(
    documents=st.lists(texts.map("".join), max_size=3), probe=texts.map("".join), options=choices
)
def test_the_answer_is_enough_to_replay_training_step_by_step(server, documents, probe, options):
    documents = ["ab ab", *documents, "ab ab"]
    assert_replays(server.post("/preview", documents=documents, probe=probe + "é", **options))


@pytest.mark.parametrize("base", ["gpt2", "cl100k"])
def test_extending_a_base_shows_only_the_new_merges(server, base):
    reference = server.reference(base)
    documents = ["the नौका and the नौका"]
    answer = server.post("/preview", documents=documents, probe="a नौका", base=base, max_merges=3)
    inherited = server.get(f"/vocabularies/{reference}")["merge_count"]
    assert [row["rank"] - inherited for row in answer["merges"]] == [1, 2, 3]
    assert answer["base"]["vocabulary"] == reference
    assert_replays(answer)


def test_a_preview_stores_nothing_and_foretells_real_training(server, unique, prose):
    lists = ("/corpora", "/vocabularies", "/jobs")
    before = [server.get(path, limit=10_000) for path in lists]
    asked = {"documents": [prose, {"text": prose, "language": "en"}], "vocab_size": 300}
    answer = server.post("/preview", **asked, probe="The café")
    after = [server.get(path, limit=10_000) for path in lists]
    assert [len(page["items"]) for page in after] == [len(page["items"]) for page in before]

    server.train(unique, **asked)
    assert answer["merges"] == server.get(f"/vocabularies/{unique}/merges")["items"]
    assert [token["id"] for token in answer["tokens"]] == server.encode(unique, "The café")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"documents": []}, "empty_corpus"),
        ({"documents": ["", ""]}, "empty_corpus"),
        ({"documents": ["a" * 40_000] * 2}, "text_too_long"),
        ({"probe": "a" * 65_537}, "text_too_long"),
        ({"mode": "char", "vocab_size": 3}, "vocab_size_too_small"),
        ({"vocab_size": 1_000_001}, "vocab_size_too_large"),
    ],
)
def test_what_cannot_be_previewed_is_refused(server, fields, code):
    response = server.http.post("/preview", json={"documents": [LOW]} | fields)
    assert (response.status_code, response.json()["code"]) == (422, code)
