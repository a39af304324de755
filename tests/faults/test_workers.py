"""Workers that are killed, frozen or told to stop lose no job and publish nothing twice."""

import math
import os
import re
import signal

import pytest

from support.faults import (
    SHORT_LEASE,
    freeze_in_attempt,
    freeze_in_training,
    freeze_when,
    start_worker,
    thaw,
    versions_of,
    wait_for_worker,
)
from support.processes import eventually, is_alive, signal_each


@pytest.fixture
def start(start_server, stack, long_job):
    def with_corpus(**settings):
        server = start_server(**stack, worker_concurrency=1, **settings)
        server.upload("long", long_job.text)
        return server

    return with_corpus


@pytest.mark.parametrize("victim", ["the job's process", "the whole worker", "everything"])
def test_a_job_killed_in_mid_training_runs_again_and_gives_one_version(start, long_job, victim):
    server = start(job_lease_seconds=SHORT_LEASE)
    job, (main, *pool) = freeze_in_training(server, long_job.request)

    if victim == "everything":
        server.kill()
        server.start()
    elif victim == "the whole worker":
        signal_each([main, *pool], signal.SIGKILL)
    else:
        signal_each(pool, signal.SIGKILL)
        thaw([main])

    job = server.wait(job)
    assert (job["state"], job["attempts"]) == ("succeeded", 2)
    assert versions_of(server, "long") == [(1, long_job.digest)]


def test_the_late_result_of_a_worker_frozen_past_its_lease_is_refused(start, long_job):
    server = start(job_lease_seconds=SHORT_LEASE)
    job, frozen = freeze_in_training(server, long_job.request)
    other = start_worker(server)
    try:
        finished = server.wait(job)
        assert other.stop() == 0
    finally:
        other.kill()
    assert (finished["state"], finished["attempts"]) == ("succeeded", 2)

    thaw(frozen)
    # The woken worker is the only one and runs one job at a time, so it is now done with the first.
    server.train("next", ["aaaa"])

    assert all(map(is_alive, frozen))
    assert server.get(f"/jobs/{job['id']}") == finished
    assert versions_of(server, "long") == [(1, long_job.digest)]


def test_a_job_that_always_kills_its_worker_fails_after_three_attempts(start, long_job):
    server = start(job_lease_seconds=SHORT_LEASE)
    job, processes = freeze_in_training(server, long_job.request)
    for attempt in (1, 2, 3):
        main, *pool = processes if attempt == 1 else freeze_in_attempt(server, job, attempt)
        signal_each(pool, signal.SIGKILL)
        thaw([main])

    job = server.wait(job)
    assert (job["state"], job["attempts"]) == ("failed", 3)
    assert "worker" in job["error"]["detail"]
    assert server.http.get("/vocabularies/long").status_code == 404
    assert server.train("next", ["aaaa"]) == "next@1"


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-the-server", "to-its-group"])
def test_sigterm_hands_a_running_job_back(start, long_job, send):
    # With this lease, only a job that was handed back can run again within the test.
    server = start(job_lease_seconds=3600)
    job, (main, *pool) = freeze_in_training(server, long_job.request)
    server.http.close()

    send(server.process.pid, signal.SIGTERM)
    thaw([main])
    eventually(lambda: '"worker stopping"' in server.log(), "the worker to hear of it")
    thaw(pool)

    assert server.process.wait() == 0
    server.start()
    job = server.wait(job)
    assert (job["state"], job["attempts"]) == ("succeeded", 2)
    assert versions_of(server, "long") == [(1, long_job.digest)]


def test_a_lost_shard_is_redone_alone(start, long_job):
    server = start(job_lease_seconds=SHORT_LEASE, corpus_row_bytes=2**18, shard_bytes=2**21)
    wait_for_worker(server.process)
    freeze_when(server, lambda: True, "an idle worker")
    job = server.post("/vocabularies", **long_job.request)

    def shards_started():
        return re.findall(r'"step":"training.count","attempt":(\d)', server.log())

    main, *pool = freeze_when(server, lambda: len(shards_started()) >= 2, "the second shard")
    signal_each(pool, signal.SIGKILL)
    thaw([main])

    assert server.result(job)["digest"] == long_job.digest
    attempts = shards_started()
    assert attempts.count("2") == 1
    assert attempts.count("1") == math.ceil(len(long_job.text) / 2**21)
