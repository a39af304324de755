import json
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy
import pytest

from support.registry import refused
from tokenry import Client, TokenryError
from tokenry.client import transport
from tokenry.client.transport import write_json
from tokenry.errors import NotFound


def assert_carries(result, answer):
    """Every field of the server's answer, at any depth, is in the result."""

    def compare(own, sent):
        if isinstance(sent, dict):
            for field, value in sent.items():
                if not field.endswith("_at"):
                    compare(own[field], value)
        elif isinstance(sent, list):
            for pair in zip(own, sent, strict=True):
                compare(*pair)
        else:
            assert own == sent

    compare(json.loads(write_json(result)), answer)


def test_importing_it_loads_no_server_code():
    script = "import sys; from tokenry import Client, Tokenizer; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "tokenry.client.client" in loaded
    assert not {"flask", "celery", "sqlalchemy"} & {*loaded}


def test_text_goes_to_ids_and_back(client, lower):
    assert client.encode(lower, "lower", details=True).tokens[0].text == "low"
    assert client.encode_batch(lower, ["low", ""], add_special=True).results[1].ids == [258, 259]
    assert client.decode(lower, numpy.array([258, 257]), skip_special=True).text == "low"
    assert [each.hex for each in client.decode_batch(lower, [[257], [233]]).results] == [None, "e9"]
    assert client.count(lower, "<s>", parse_special=True).count == 1
    assert client.count_batch(lower, ("low", "lower")).counts == [1, 3]
    assert client.count_messages(lower, [{"role": "user", "content": "low"}]).count == 2
    assert client.truncate(lower, "low lower", 4, keep="end").text == "er"
    assert [chunk.text for chunk in client.chunk(lower, "low low", 4).chunks] == ["low ", "low"]


def test_results_carry_every_field_that_the_server_sends(client, server, lower, unique):
    asked = {"vocabulary": lower, "text": "low <s> "}
    priced = {"model": "gpt-4o", "languages": ["ja"]}
    corpus = client.corpora.create(unique, ["low lower"], language="en")
    job = client.bigram_models.fit(unique, lower, unique).wait()
    path = f"/vocabularies/{lower}"

    for result, answer in [
        (client.encode(**asked, details=True), server.post("/encode", **asked, details=True)),
        (client.explain(**asked), server.post("/explain", **asked)),
        (client.estimate_cost(**asked, **priced), server.post("/cost-estimate", **asked, **priced)),
        (list(client.models("gpt-4o")), server.get("/models", search="gpt-4o")["items"]),
        (client.compare([lower], "low"), server.post("/compare", vocabularies=[lower], text="low")),
        (client.preview(["aaa"], probe="a"), server.post("/preview", documents=["aaa"], probe="a")),
        (client.vocabularies.get(lower), server.get(path)),
        (client.vocabularies.curve(lower), server.get(f"{path}/curve")),
        (list(client.vocabularies.merges(lower)), server.get(f"{path}/merges")["items"]),
        (corpus, server.get(f"/corpora/{unique}")),
        (
            list(client.corpora.documents(unique)),
            server.get(f"/corpora/{unique}/documents")["items"],
        ),
        (job, server.get(f"/jobs/{job.id}")),
        (client.bigram_models.get(unique), server.get(f"/bigram-models/{unique}")),
        (
            client.bigram_models.predict(unique, "low"),
            server.post(f"/bigram-models/{unique}/predict", prefix="low"),
        ),
        (client.keys.current(), server.get("/keys/self")),
    ]:
        assert answer
        assert_carries(result, answer)

    assert unique in [model.name for model in client.bigram_models.list(vocabulary=lower)]
    client.bigram_models.delete(unique)
    client.corpora.delete(unique)
    assert unique not in [corpus.name for corpus in client.corpora.list()]


def test_money_is_exact_and_times_are_aware(client, lower):
    price = {"input_per_million": Decimal("1E-7")}
    estimate = client.estimate_cost(lower, translations={"en": "lower"}, price=price)
    dated = client.estimate_cost(lower, input_tokens=1, model="gpt-4o", date=date(2025, 1, 2))

    assert estimate.total_cost == Decimal("3E-13")
    assert dated.price.date == "2025-01-02"
    assert client.vocabularies.get(lower).created_at <= datetime.now(UTC)


def test_a_list_runs_through_every_page(client, lower, monkeypatch):
    monkeypatch.setattr(transport, "PAGE_SIZE", 100)
    assert [token.id for token in client.vocabularies.tokens(lower)] == list(range(260))


def test_a_vocabulary_is_trained_evaluated_aliased_and_deleted(client, unique):
    client.corpora.create(unique, parallel={"en": ["low low"], "ja": ["雪"]})
    job = client.train(unique, corpora=[unique], idempotency_key=unique)
    reference = job.wait().result["vocabulary"]

    assert client.train(unique, corpora=[unique], idempotency_key=unique).id == job.id
    assert [each.id for each in client.jobs.list(name=unique, kind="training")] == [job.id]
    assert client.evaluate([reference], unique).wait().result["recommended"] == reference
    assert client.vocabularies.set_alias(unique, "live", 1) == client.vocabularies.get_alias(
        unique, "live"
    )
    assert [version.aliases for version in client.vocabularies.versions(unique)] == [["live"]]
    client.vocabularies.delete_alias(unique, "live")
    client.vocabularies.delete(reference)
    assert unique not in [version.name for version in client.vocabularies.list()]


def test_a_failed_job_raises_its_code(client, unique):
    job = client.train(unique, documents=["abcdef"], mode="char", vocab_size=3)
    with pytest.raises(TokenryError) as caught:
        job.wait()
    assert caught.value.code == "vocab_size_too_small"


def test_an_error_carries_the_problem_even_through_a_pickle(client, lower):
    with refused(422, "unknown_id") as caught:
        client.decode(lower, [1, 260])
    assert caught.value.pointer == "/ids/1"

    with pytest.raises(NotFound) as caught:
        client.encode("absent", "a")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, copy.code, str(copy)) == (404, "unknown_vocabulary", caught.value.detail)
    with refused(422, "lone_surrogate"):
        client.encode(lower, "\ud83d")


@pytest.mark.parametrize("name", ["", "..", "a/aliases/b", "a\n"])
def test_a_name_cannot_reach_another_route(client, name):
    with refused(422, "invalid_name"):
        client.vocabularies.get(name)


def test_the_address_and_key_come_from_the_environment(monkeypatch, server):
    monkeypatch.setenv("TOKENRY_URL", server.url.removeprefix("http://") + "/")
    assert Client().keys.current().open
    monkeypatch.setenv("TOKENRY_API_KEY", "tkr_secret\nmore")
    with refused(422, "invalid_key") as caught:
        Client()
    assert "secret" not in str(caught.value)
