"""Workers that are killed, frozen or told to stop lose no job and publish nothing twice."""

import math
import os
import re
import signal
from contextlib import ExitStack
from functools import cache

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
from support.stack import STACKS, running, stack_settings


@pytest.fixture(scope="module", params=STACKS)
def server_with(request, tmp_path_factory, long_job):
    """Tests that ask for the same settings share a server, and each must leave it recovered."""

    @cache
    def started(**settings):
        folder = tmp_path_factory.mktemp(request.param)
        stack = servers.enter_context(stack_settings(request.param, folder))
        server = servers.enter_context(
            running(request, folder, **stack, worker_concurrency=1, **settings)
        )
        server.upload("long", long_job.text)
        return server

    with ExitStack() as servers:
        yield started


@pytest.fixture
def training(long_job, unique):
    return {**long_job.request, "name": unique}


@pytest.mark.parametrize("victim", ["the job's process", "the whole worker", "everything"])
def test_a_job_killed_in_mid_training_runs_again_and_gives_one_version(
    server_with, long_job, training, victim
):
    server = server_with(job_lease_seconds=SHORT_LEASE)
    job, (main, *pool) = freeze_in_training(server, training)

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
    assert versions_of(server, training["name"]) == [(1, long_job.digest)]


def test_the_late_result_of_a_worker_frozen_past_its_lease_is_refused(
    server_with, long_job, training
):
    server = server_with(job_lease_seconds=SHORT_LEASE)
    job, frozen = freeze_in_training(server, training)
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
    assert versions_of(server, training["name"]) == [(1, long_job.digest)]


def test_a_job_that_always_kills_its_worker_fails_after_three_attempts(server_with, training):
    server = server_with(job_lease_seconds=SHORT_LEASE)
    job, processes = freeze_in_training(server, training)
    for attempt in (1, 2, 3):
        main, *pool = processes if attempt == 1 else freeze_in_attempt(server, job, attempt)
        signal_each(pool, signal.SIGKILL)
        thaw([main])

    job = server.wait(job)
    assert (job["state"], job["attempts"]) == ("failed", 3)
    assert "worker" in job["error"]["detail"]
    assert server.http.get(f"/vocabularies/{training['name']}").status_code == 404
    assert server.train("afterwards", ["aaaa"]) == "afterwards@1"


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-the-server", "to-its-group"])
def test_sigterm_hands_a_running_job_back(server_with, long_job, training, send):
    # With this lease, only a job that was handed back can run again within the test.
    server = server_with(job_lease_seconds=3600)
    job, (main, *pool) = freeze_in_training(server, training)
    server.http.close()

    send(server.process.pid, signal.SIGTERM)
    thaw([main])
    eventually(lambda: '"worker stopping"' in server.log(), "the worker to hear of it")
    thaw(pool)

    assert server.process.wait() == 0
    server.start()
    job = server.wait(job)
    assert (job["state"], job["attempts"]) == ("succeeded", 2)
    assert versions_of(server, training["name"]) == [(1, long_job.digest)]


def test_a_lost_shard_is_redone_alone(server_with, long_job):
    server = server_with(job_lease_seconds=SHORT_LEASE, corpus_row_bytes=2**18, shard_bytes=2**21)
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
