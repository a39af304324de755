"""The broker only wakes workers: without it, jobs wait and nothing else notices."""

import pytest

from support.faults import SHORT_LEASE, freeze, freeze_when, thaw, wait_for_worker
from support.processes import eventually

DOCUMENTS = ["low low low lower lower newest newest widest"]


@pytest.fixture
def start(start_server, postgres_url, redis_server):
    # A rate limit is the one thing that puts Redis on the path of /encode.
    return lambda: start_server(
        database_url=postgres_url,
        broker_url=redis_server.url,
        job_lease_seconds=SHORT_LEASE,
        admin_key="admin-key-" + "k" * 30,
        rate_limit="100000/second",
    )


def submit(server, name):
    accepted = server.http.post("/vocabularies", json={"name": name, "documents": DOCUMENTS})
    assert accepted.status_code == 202
    return accepted.json()


@pytest.mark.parametrize("fault", ["down", "frozen"])
def test_jobs_are_accepted_without_redis_and_run_once_it_is_back(start, redis_server, fault):
    server = start()
    reference = server.train("before", DOCUMENTS)
    ids = server.encode(reference, "lowest")

    redis_server.kill() if fault == "down" else freeze(redis_server.process.tree())
    jobs = [submit(server, f"during-{number}") for number in range(2)]
    assert [server.encode(reference, "lowest") for _ in range(50)] == [ids] * 50
    assert server.http.get("/readyz").status_code == 200
    assert [server.get(f"/jobs/{job['id']}")["state"] for job in jobs] == ["queued"] * 2

    redis_server.start() if fault == "down" else thaw(redis_server.process.tree())
    assert [server.result(job)["vocabulary"] for job in jobs] == ["during-0@1", "during-1@1"]


def test_a_job_whose_message_was_lost_with_redis_data_still_runs(start, redis_server):
    server = start()
    wait_for_worker(server.process)
    worker = server.processes("worker")
    freeze(worker)
    with redis_server.client() as redis:
        eventually(lambda: redis.info()["blocked_clients"] == 0, "the worker's last poll to lapse")
        job = submit(server, "emptied")
        eventually(lambda: list(redis.scan_iter(_type="list")), "the message to arrive")
        redis.flushall()
    thaw(worker)

    assert server.result(job)["vocabulary"] == "emptied@1"


def test_a_server_starts_without_redis(start, redis_server):
    redis_server.kill()
    server = start()
    job = submit(server, "early")
    redis_server.start()
    assert server.result(job)["vocabulary"] == "early@1"


def test_the_embedded_brokers_file_is_disposable(start_server):
    server = start_server(job_lease_seconds=SHORT_LEASE)
    wait_for_worker(server.process)
    freeze_when(server, lambda: True, "an idle worker")
    job = submit(server, "kept")
    server.kill()
    (server.data_dir / "broker.sqlite3").unlink()
    for journal in server.data_dir.glob("broker.sqlite3-*"):
        journal.unlink()
    server.start()
    assert server.result(job)["vocabulary"] == "kept@1"
