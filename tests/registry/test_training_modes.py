"""Unigram and WordPiece as jobs: in shards and mixes, and through the API and the command line."""

import pytest

from support.manual import run_shell
from support.registry import ledger_of, store, train
from support.texts import invented_text
from tokenry.intake import read_inline_parallel

MODES = ["unigram", "wordpiece"]
ENGLISH, RUSSIAN = (
    "the order is on the way, the order is late",
    "заказ уже в пути, заказ опаздывает",
)


@pytest.mark.parametrize("mode", MODES)
def test_shards_change_no_digest_and_the_mix_does(open_registry, registry, mode):
    sharding = open_registry(corpus_row_bytes=13, shard_bytes=701)
    store(sharding, "one", [invented_text(300), " a  b <s> 港の\n\n  1.5  "], "en")
    store(sharding, "two", [invented_text(60, seed=1)] * 2, "ru")
    digests = set()
    for mix in [
        {"corpora": ["one", "two"]},
        {"corpora": ["one", {"name": "two", "share": 0.9}]},
        {"corpora": ["one", "two"], "language_temperature": 5, "deduplicate": True},
    ]:
        request = {"mode": mode, "vocab_size": 400, "bos_token": "<s>", **mix}
        whole, sharded = (train(each, **request).digest for each in (registry, sharding))
        assert whole == sharded
        digests.add(whole)
    assert len(digests) == 3


def test_a_wordpiece_is_trained_by_parity(registry):
    documents = [{"text": ENGLISH, "language": "en"}, {"text": RUSSIAN, "language": "ru"}]
    registry.corpora.store("steer", read_inline_parallel({"en": [ENGLISH], "ru": [RUSSIAN]}))
    request = {"objective": "parity", "parity_corpus": "steer", "documents": documents}
    version = train(registry, mode="wordpiece", **request)
    assert {row.language for row in ledger_of(registry, version)} == {"en", "ru"}


def test_a_wordpiece_has_a_ledger(server, unique):
    server.train(unique, mode="wordpiece", documents=["low low lower"], max_merges=2)
    page = server.get(f"/vocabularies/{unique}/merges")
    rows = [[row[role]["text"] for role in ("left", "right", "token")] for row in page["items"]]
    assert rows == [["##o", "##w", "##ow"], ["l", "##ow", "low"]]
    assert [row["pair_count"] for row in page["items"]] == [3, 3]
    assert page["warnings"] == []


def test_a_unigram_has_scores_and_its_ledger_says_so(server, unique, tmp_path):
    (tmp_path / "text.txt").write_text("low low lower")
    script = f"""tokenry train {unique} text.txt --mode unigram --no-byte-fallback
        tokenry merges {unique} 2>&1"""
    assert "scores in place of merges" in run_shell(script, tmp_path, url=server.url)

    for route in ("merges", "curve"):
        page = server.get(f"/vocabularies/{unique}/{route}")
        assert (page["items"], [each["code"] for each in page["warnings"]]) == ([], ["no_ledger"])
    unknown, likeliest, *rest = server.get(f"/vocabularies/{unique}/tokens")["items"]
    assert (unknown.get("score"), likeliest["text"], likeliest["frequency"]) == (None, " low", 3)
    assert all(token["score"] < likeliest["score"] < 0 for token in rest)


@pytest.mark.parametrize("mode", MODES)
def test_a_preview_trains_the_same_tokens(server, mode):
    shown = server.post("/preview", mode=mode, documents=["low low lower"], probe="lower")
    assert len(shown["merges"]) == (2 if mode == "wordpiece" else 0)
    assert shown["tokens"][0]["text"].strip() == "low"


@pytest.mark.parametrize("mode", MODES)
def test_an_evaluation_counts_and_only_a_wordpiece_has_a_curve(server, unique, mode):
    text, unseen = invented_text(2000), invented_text(50, seed=1)
    trained = server.train(unique, [text], mode=mode, vocab_size=450)
    server.upload(unique, unseen.encode())
    job = server.post("/evaluations", vocabularies=[trained], corpus=unique, sizes=[400, 450])
    result = server.result(job)

    curve = {point["size"]: point["token_count"] for point in result["results"][0]["curve"]}
    assert curve.pop(450) == len(server.encode(trained, unseen))
    if mode == "wordpiece":
        smaller = server.train(unique, [text], mode=mode, vocab_size=400)
        assert curve == {400: len(server.encode(smaller, unseen))}
    else:
        assert "curve_incomplete" in [warning["code"] for warning in result["warnings"]]
