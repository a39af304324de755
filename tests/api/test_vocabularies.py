import csv
import io

import pytest

from support.problems import problem


@pytest.fixture
def versions(any_server, unique):
    """Two versions of one name: the first joins "aa", the second "bb"."""
    return [any_server.train(unique, [text], max_merges=1) for text in ("aaaa", "bbbb")]


def answering(server, reference):
    return server.post("/token-count", vocabulary=reference, text="")["vocabulary"]


def test_each_form_of_reference_finds_its_version(any_server, unique, versions):
    first, second = versions
    digest = any_server.get(f"/vocabularies/{first}")["digest"]
    any_server.http.put(f"/vocabularies/{unique}/aliases/production", json={"version": 1})

    expected = {"": second, "@latest": second, "@main": second}
    expected |= {"@1": first, "@production": first, f"@{digest}": first}
    assert {form: answering(any_server, unique + form) for form in expected} == expected
    listed = any_server.get(f"/vocabularies/{unique}/versions")["items"]
    assert {each["version"]: each["aliases"] for each in listed} == {1: ["production"], 2: []}
    highest = any_server.get("/vocabularies", limit=10_000)["items"]
    assert [each["version"] for each in highest if each["name"] == unique] == [2]


def test_an_alias_keeps_its_moves_and_guards_its_version(any_server, unique, versions):
    http, alias = any_server.http, f"/vocabularies/{unique}/aliases/production"
    for version in (1, 2):
        assert http.put(alias, json={"version": version}).json()["version"] == version

    moves = any_server.get(alias)["moves"]
    assert [(move["previous"], move["version"]) for move in moves] == [(None, 1), (1, 2)]
    problem(http.put(alias, json={"version": 3}), 404)
    problem(http.delete(f"/vocabularies/{unique}@2"), 409)
    problem(http.delete(f"/vocabularies/{unique}"), 422)

    assert http.delete(alias).status_code == 204
    assert http.delete(f"/vocabularies/{unique}@2").status_code == 204
    problem(http.get(f"/vocabularies/{unique}@2"), 404)
    assert any_server.train(unique, ["cccc"]) == f"{unique}@3"


def test_an_unknown_vocabulary_suggests_a_near_name(any_server, lower):
    response = any_server.http.post("/encode", json={"vocabulary": "api-lowr", "text": "low"})
    assert "api-lower" in problem(response, 404, "unknown_vocabulary")["detail"]


def test_the_ledger_is_paged_and_searched(any_server, unique):
    reference = any_server.train(unique, ["aaabdaaabac"], split="none")
    path = f"/vocabularies/{reference}/merges"

    def columns(page):
        return [
            (row["rank"], row["left"]["text"], row["right"]["text"], row["pair_count"])
            for row in page["items"]
        ]

    first = any_server.get(path, limit=2)
    rest = any_server.get(path, cursor=first["next_cursor"])

    assert columns(first) + columns(rest) == [
        (1, "a", "a", 4),
        (2, "a", "b", 2),
        (3, "aa", "ab", 2),
    ]
    assert (first["vocabulary"], rest["next_cursor"]) == (reference, None)
    last = rest["items"][0]
    assert last["token"] == {"id": 258, "text": "aaab", "hex": "61616162"}
    assert (last["replacements"], last["corpus_tokens"], last["vocab_size"]) == (2, 5, 259)
    assert last["bytes_per_token"] == pytest.approx(11 / 5)
    assert [row["rank"] for row in any_server.get(path, contains="b")["items"]] == [2, 3]
    curve = any_server.get(f"/vocabularies/{reference}/curve", points=2)["items"]
    assert [row["corpus_tokens"] for row in curve] == [9, 5]


def test_the_ledgers_csv_has_every_row_and_runs_no_formula(any_server, unique):
    documents = ["=1", "+1", "-1", "@1", "\t1", '",', "\r\n", "a\0"]
    reference = any_server.train(unique, documents * 2, split="none")

    response = any_server.http.get(f"/vocabularies/{reference}/merges?format=csv&limit=1")
    rows = list(csv.DictReader(io.StringIO(response.text, newline="")))

    assert response.headers["Content-Type"] == "text/csv; charset=utf-8"
    assert {bytes.fromhex(row["token_hex"]).decode(): row["token"] for row in rows} == {
        text: text if text[0] in '"a' else f"'{text}" for text in documents
    }
    assert {row["pair_count"] for row in rows} == {"2"}


def test_tokens_show_their_bytes_and_frequencies(any_server, lower):
    def frequencies(**query):
        tokens = any_server.get(f"/vocabularies/{lower}/tokens", **query)["items"]
        return {token["text"]: token["frequency"] for token in tokens}

    assert frequencies(contains="lo") == {"lo": 0, "low": 4}
    assert frequencies(contains="lo", max_frequency=0) == {"lo": 0}
    every = any_server.get(f"/vocabularies/{lower}/tokens", limit=1_000)["items"]
    assert [token["id"] for token in every] == list(range(260))
    assert every[255] == {"id": 255, "text": "\\xff", "hex": "ff", "frequency": 0}


@pytest.mark.parametrize("query", ["limit=0", "limit=10001", "limit=x", "cursor=%00", "limt=1"])
def test_a_bad_page_is_refused(any_server, query):
    problem(any_server.http.get(f"/vocabularies?{query}"), 422)
