import pytest

from support.processes import eventually, free_port
from support.registry import (
    add_version,
    at_once,
    count_rows,
    every_page,
    finish,
    let_leases_run_out,
    refused,
    store,
    submit_training,
)
from tokenry.contract.jobs import JobQuery
from tokenry.errors import InvalidInput, TooMany, Unavailable
from tokenry.registry.database.models import Blob, Corpus, Task, Version
from tokenry.registry.jobs.store import Plan
from tokenry.registry.jobs.tasks import LeaseLost, Progress
from tokenry_workers.jobs import training
from tokenry_workers.work import Work


def submit(registry, name="demo", key=None, by=None, **request):
    return submit_training(registry, {"name": name, "documents": ["abab"], **request}, key, by)


def test_a_job_goes_from_queued_to_succeeded(registry):
    job = submit(registry, by="alice")
    assert (job.state, job.attempts, job.started_at, job.result) == ("queued", 0, None, None)
    job = finish(registry, job)
    version = registry.vocabularies.get("demo")
    assert job.result == {"vocabulary": "demo@1", "digest": version.digest}
    assert (job.state, job.attempts, job.error, job.phase) == ("succeeded", 1, None, "done")
    assert job.created_at <= job.started_at <= job.finished_at
    assert (version.job, version.created_by) == (job.id, "alice")
    assert job.request == {"name": "demo", "corpora": [version.corpora[0]["name"]]}
    assert count_rows(registry, Task) == 0


def test_an_idempotency_key_gives_one_job_for_one_request(registry):
    jobs = at_once(10, lambda _: submit(registry, key="k\0", by="alice"))
    assert len({job.id for job in jobs}) == 1
    corpora = count_rows(registry, Corpus)
    with refused(422, "idempotency_key_reused"):
        submit(registry, key="k\0", by="alice", documents=["other"])
    assert count_rows(registry, Corpus) == corpora
    assert submit(registry, key="k\0", by="bob").id != jobs[0].id


def test_a_replay_succeeds_with_the_queue_full_and_the_corpus_gone(registry, open_registry):
    store(registry, "notes", ["abab"])
    request = {"name": "demo", "corpora": ["notes"]}
    job = finish(registry, submit_training(registry, request, "key"))
    registry.corpora.delete("notes")
    assert submit_training(open_registry(max_queued_jobs=0), request, "key").result == job.result


def test_the_queue_limit_holds_under_concurrency(open_registry):
    registry = open_registry(max_queued_jobs=3)

    def attempt(_):
        try:
            return submit(registry).state
        except TooMany as error:
            return error.code

    assert sorted(at_once(8, attempt)) == ["queue_full"] * 5 + ["queued"] * 3
    statistics = registry.jobs.statistics()
    assert statistics.jobs["queued"] == statistics.by_kind["training", "queued"] == 3
    assert statistics.oldest_queued_seconds > 0
    registry.tasks.claim()
    assert attempt(0) == "queued"


def test_jobs_are_listed_newest_first_and_filtered(registry):
    first, second, third = (submit(registry, name).id for name in ("a", "b", "a"))
    registry.jobs.cancel(third)

    def listed(**filters):
        return [
            job.id
            for job in every_page(
                lambda c: registry.jobs.page(JobQuery(**filters, limit=2, cursor=c))
            )
        ]

    assert listed() == [third, second, first]
    assert listed(name="a") == [third, first]
    assert listed(name="a", state="queued") == [first]
    assert listed(name="\0") == []
    with refused(404, "unknown_job"):
        registry.jobs.get("\0")


def test_what_a_job_needs_cannot_be_deleted_until_it_ends(registry):
    store(registry, "notes", ["abab"])
    add_version(registry, "base")
    request = {"name": "demo", "corpora": ["notes"], "base": "base", "max_merges": 1}
    job = submit_training(registry, request)
    with refused(409, "corpus_in_use", job.id):
        registry.corpora.delete("notes")
    with refused(409, "vocabulary_in_use", job.id):
        registry.vocabularies.delete("base@1")
    registry.jobs.cancel(job.id)
    registry.corpora.delete("notes")
    registry.vocabularies.delete("base@1")


def test_a_corpus_deleted_during_submission_is_noticed(registry):
    corpus = store(registry, "notes", ["abab"])
    registry.corpora.delete("notes")
    with refused(404, "unknown_corpus"):
        registry.jobs.submit("training", {}, lambda: Plan({}, corpora=[corpus]))
    assert registry.jobs.page(JobQuery()).items == []


def test_each_task_is_claimed_once(registry):
    for _ in range(5):
        submit(registry)
    claims = at_once(10, lambda _: registry.tasks.claim())
    assert len({claim.task_id for claim in claims if claim}) == claims.count(None) == 5


def test_a_cancelled_job_stops_and_publishes_nothing(registry):
    job = submit(registry)
    stopped = []

    def step(work):
        work.store(b"half a ledger")
        work.progress("merging", 3, 10)
        eventually(lambda: registry.jobs.get(job.id).done == 3, "progress to be shown")
        assert registry.jobs.cancel(job.id).state == "cancelled"
        with pytest.raises(LeaseLost):
            eventually(lambda: work.progress("merging", 4, 10), "the worker to notice")
        stopped.append(True)
        training.run(work)

    Work(registry, registry.tasks.claim()).run(step)
    assert stopped
    assert registry.jobs.cancel(job.id).progress == {"phase": "merging", "done": 3, "total": 10}
    assert count_rows(registry, Version) == count_rows(registry, Blob) == 0


def test_a_finished_job_cannot_be_cancelled(registry):
    job = finish(registry, submit(registry))
    with refused(409, "job_finished"):
        registry.jobs.cancel(job.id)


def test_a_worker_whose_lease_ran_out_can_write_nothing(registry):
    job, tasks = submit(registry), registry.tasks
    late = tasks.claim()
    assert tasks.expire_leases() == 0

    def assert_refused():
        for write in (
            lambda: tasks.renew(late, Progress("late", 1, 1)),
            lambda: tasks.store(late, b"late"),
            lambda: tasks.succeed(late, lambda _: {"late": True}),
            lambda: tasks.fail(late, InvalidInput("late", "Late.")),
            lambda: tasks.hand_back(late),
        ):
            with pytest.raises(LeaseLost):
                write()

    let_leases_run_out(registry)
    assert_refused()
    assert tasks.expire_leases() == 1
    assert registry.jobs.get(job.id).state == "queued"
    current = tasks.claim()
    assert_refused()
    Work(registry, current).run(training.run)
    job = registry.jobs.get(job.id)
    assert (job.result["vocabulary"], job.attempts) == ("demo@1", 2)


def test_only_expired_leases_count_toward_the_cap_of_three(registry):
    job = submit(registry)
    for _ in range(4):
        registry.tasks.hand_back(registry.tasks.claim())
    states = []
    for _ in range(3):
        registry.tasks.claim()
        let_leases_run_out(registry)
        registry.tasks.expire_leases()
        states.append(registry.jobs.get(job.id).state)
    assert states == ["queued", "queued", "failed"]
    job = registry.jobs.get(job.id)
    assert (job.attempts, job.error["code"]) == (7, "worker_lost")


def test_a_stopping_worker_hands_back_a_step_that_is_still_busy(registry):
    job = submit(registry)
    work = Work(registry, registry.tasks.claim(), is_stopping=lambda: True)
    work.run(lambda _: eventually(lambda: registry.jobs.get(job.id).state == "queued"))
    assert finish(registry, job).attempts == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "state", "code"),
    [
        (InvalidInput("too_odd", "It holds \0."), "failed", "too_odd"),
        (MemoryError(), "failed", "out_of_memory"),
        (BaseException("a user's text"), "failed", "internal_error"),
        (Unavailable("database_unavailable", "Away."), "queued", None),
    ],
)
def test_a_step_that_raises_fails_its_job_unless_the_database_was_away(
    registry, failure, state, code
):
    job = submit(registry)

    def step(_):
        raise failure

    Work(registry, registry.tasks.claim()).run(step)
    job = registry.jobs.get(job.id)
    assert (job.state, job.error and job.error["code"]) == (state, code)
    assert "user's text" not in str(job.error)


def test_a_result_and_the_final_state_commit_together_after_an_outage(registry):
    job, outages = submit(registry), [Unavailable("database_unavailable", "Away.")]

    def publish(session):
        session.add(Blob(size=0))
        session.flush()
        if outages:
            raise outages.pop()
        return {"kept": True}

    Work(registry, registry.tasks.claim()).run(lambda work: work.finish(publish))
    assert registry.jobs.get(job.id).result == {"kept": True}
    assert count_rows(registry, Blob) == 1


@pytest.mark.slow
def test_a_job_is_accepted_while_the_broker_is_away(open_registry):
    registry = open_registry(broker_url=f"redis://127.0.0.1:{free_port()}/0")
    assert not registry.broker.is_reachable()
    assert finish(registry, submit(registry)).state == "succeeded"


def test_a_page_of_large_jobs_ends_early_and_the_pages_hold_them_all(registry):
    for number in range(4):
        registry.jobs.submit("large", {"text": "a" * 3 * 2**20, "n": number}, lambda: Plan({}))

    assert len(registry.jobs.page(JobQuery()).items) == 2
    jobs = every_page(lambda cursor: registry.jobs.page(JobQuery(cursor=cursor)))
    assert [job.request["n"] for job in jobs] == [3, 2, 1, 0]
