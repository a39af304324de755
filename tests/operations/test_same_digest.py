"""A digest depends on the corpus and the options, and on nothing about where it was trained."""

import pytest

from support.faults import start_worker
from support.texts import invented_text

TEXT = invented_text(60_000).encode()
TRAININGS = [
    {"vocab_size": 3000},
    {"vocab_size": 2000, "mode": "char_bpe", "normalize": "nfkc", "end_of_word": True},
    {"vocab_size": 2000, "mode": "unigram"},
    {"vocab_size": 2000, "mode": "wordpiece"},
]


def digests(server, name):
    corpus = server.upload(name, TEXT)
    jobs = [server.post("/vocabularies", name=name, corpora=[name], **each) for each in TRAININGS]
    return [corpus["digest"], *(server.result(job)["digest"] for job in jobs)]


@pytest.fixture(scope="module")
def expected(server):
    return digests(server, "same-digest")


@pytest.mark.parametrize("threads", [1, 2])
def test_the_digest_is_the_same_on_any_threads_and_database(start_server, stack, threads, expected):
    assert digests(start_server(**stack, threads=threads), "elsewhere") == expected


def test_the_digest_is_the_same_however_many_workers_count(start_server, stack, expected):
    sharding = {"corpus_row_bytes": 10_007, "shard_bytes": 40_000}
    server = start_server(**stack, **sharding, worker_concurrency=1)
    assert digests(server, "one-worker") == expected

    other = start_worker(server, worker_concurrency=2)
    try:
        assert digests(server, "three-workers") == expected
    finally:
        other.kill()


def test_what_is_stored_outlives_a_restart(start_server, stack):
    server = start_server(**stack)
    reference = server.train("kept", [TEXT[:5000].decode(errors="ignore")])
    server.http.put("/vocabularies/kept/aliases/production", json={"version": 1})

    def everything():
        paths = ["/corpora", "/jobs", "/vocabularies/kept", f"/vocabularies/{reference}/merges"]
        return [*map(server.get, paths), server.encode("kept@production", "bada жядé")]

    before = everything()
    assert server.stop() == 0
    server.start()
    assert everything() == before
