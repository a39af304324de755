from datetime import datetime

import pytest

from support.problems import faults, problem


def test_a_posted_corpus_becomes_a_vocabulary_that_encodes(any_server, unique):
    corpus = any_server.upload(unique, b"low low low lower lower newest newest widest")
    body = {"name": unique, "corpora": [unique], "split": "gpt2", "max_merges": 4}

    accepted = any_server.http.post("/vocabularies", json=body)
    job = any_server.wait(accepted)
    version = any_server.get(f"/vocabularies/{unique}")

    assert (accepted.status_code, accepted.headers["Location"]) == (202, f"/jobs/{job['id']}")
    assert (job["state"], job["attempts"], job["request"]) == ("succeeded", 1, body)
    times = [datetime.fromisoformat(job[f"{at}_at"]) for at in ("created", "started", "finished")]
    assert times == sorted(times)
    assert job["result"]["vocabulary"] == version["vocabulary"] == f"{unique}@1"
    assert job["result"]["digest"] == version["digest"]
    assert (version["size"], version["merge_count"]) == (260, 4)
    assert (version["stop_reason"], version["job"]) == ("max_merges", job["id"])
    assert version["corpora"] == [{"name": unique, "digest": corpus["digest"], "weight": 1}]
    assert any_server.encode(unique, " lowest") == [258, 259, ord("t")]


def test_a_weight_multiplies_a_corpus_past_32_bits(any_server, unique):
    any_server.upload(unique, b"abab")
    reference = any_server.train(unique, corpora=[{"name": unique, "weight": 2**32}], max_merges=1)
    assert any_server.get(f"/vocabularies/{reference}/merges")["items"][0]["pair_count"] == 2**33


def test_a_job_shows_inline_documents_only_as_their_corpus(any_server, unique):
    job = any_server.post("/vocabularies", name=unique, documents=["a private sentence"])

    (name,) = job["request"]["corpora"]
    assert "private" not in str(job)
    assert name == f"inline-{any_server.get(f'/corpora/{name}')['digest'][7:19]}"


def test_an_idempotency_key_gives_one_job_for_one_body(any_server, unique):
    def submit(text):
        body = {"name": unique, "documents": [text]}
        return any_server.http.post("/vocabularies", json=body, headers={"Idempotency-Key": unique})

    assert submit("aaaa").json()["id"] == submit("aaaa").json()["id"]
    problem(submit("bbbb"), 422, "idempotency_key_reused")
    assert len(any_server.get("/jobs", name=unique)["items"]) == 1


def test_jobs_are_filtered_by_state_and_a_finished_one_cannot_be_cancelled(any_server, unique):
    job = any_server.wait(any_server.post("/vocabularies", name=unique, documents=["aaaa"]))

    assert any_server.get("/jobs", name=unique, state="succeeded")["items"] == [job]
    assert any_server.get("/jobs", name=unique, state="failed")["items"] == []
    problem(any_server.http.post(f"/jobs/{job['id']}/cancel"), 409)
    problem(any_server.http.post("/jobs/none/cancel"), 404)


def test_a_failed_job_says_why(any_server, unique):
    job = any_server.wait(
        any_server.post("/vocabularies", name=unique, documents=["abc"], mode="char", vocab_size=2)
    )
    assert (job["state"], job["error"]["code"]) == ("failed", "vocab_size_too_small")


@pytest.mark.parametrize(
    ("options", "pointer", "word"),
    [
        ({"vocab_size": 100}, "/vocab_size", "256"),
        ({"vocab_size": 1_000_001}, "/vocab_size", "1,000,000"),
        ({"vocab_size": 300.5}, "/vocab_size", "integer"),
        ({"vocab_size": "300"}, "/vocab_size", "integer"),
        ({"vocab_size": True}, "/vocab_size", "integer"),
        ({"vocabsize": 300}, "/vocabsize", "`vocab_size`"),
        ({"lowercase": "no"}, "/lowercase", "true or false"),
        ({"mode": "bpe"}, "/mode", "byte_bpe"),
        ({"special_tokens": ["<s>", ""]}, "/special_tokens", "1 to 1,024 bytes"),
        ({"corpora": [{"name": "a", "weight": 0}]}, "/corpora/0/weight", "1"),
    ],
)
def test_a_bad_option_is_refused_before_any_job(server, unique, options, pointer, word):
    body = {"name": unique, "documents": ["aaaa"], **options}
    assert word in faults(server.http.post("/vocabularies", json=body))[pointer]
    assert server.get("/jobs", name=unique)["items"] == []


@pytest.mark.parametrize(
    ("fields", "code", "parameters"),
    [
        ({}, "no_corpus", None),
        ({"name": "No", "documents": ["a"]}, "invalid_request", None),
        ({"corpora": [{"name": "a", "share": 0}]}, "invalid_request", {"value": 0}),
        (
            {"documents": ["a"], "vocab_size": 9},
            "vocab_size_too_small",
            {"value": 9, "minimum": 256},
        ),
    ],
)
def test_a_refusal_states_its_facts(server, unique, fields, code, parameters):
    refusal = server.http.post("/vocabularies", json={"name": unique, **fields}).json()
    assert (refusal["code"], refusal.get("parameters")) == (code, parameters)


def test_an_option_that_is_sent_with_its_default_still_conflicts_with_a_base(server, unique):
    base = server.train(unique, ["abab"], mode="char_bpe")
    request = {"name": unique, "base": base, "documents": ["abab"], "max_merges": 1}
    refusal = server.http.post("/vocabularies", json=request | {"mode": "byte_bpe"}).json()
    assert refusal["parameters"] == {"base_value": "char_bpe"}
    assert server.get(f"/vocabularies/{server.train(**request)}")["mode"] == "char_bpe"
