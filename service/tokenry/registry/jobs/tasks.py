"""The queue as workers see it. The database alone says who holds a task.

A claim is a task's id and attempt number. Every write checks both, and that the lease has not run
out, so a worker that was cancelled, replaced or frozen for too long can write nothing.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Event, Thread
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Select, and_, delete, exists, func, select, update
from sqlalchemy.exc import IntegrityError

from tokenry.contract.jobs import JobError
from tokenry.contract.json_form import to_json
from tokenry.errors import OutOfSpace, TokenryError, Unavailable
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import Blob, Job, Task
from tokenry.registry.jobs.store import end_job
from tokenry.settings import Settings

MAX_EXPIRED_LEASES = 3
# Each heartbeat sums the progress of its job's tasks, so a larger job gets larger tasks.
MAX_TASKS = 2_000

Result = TypeVar("Result")
Details = Mapping[str, Any]
Publish = Callable[[Transaction], Mapping[str, Any]]


class LeaseLost(Exception):
    """The task was cancelled, handed back or given to another worker."""


@dataclass(frozen=True)
class Claim:
    task_id: int
    attempt: int
    step: str
    details: Details
    job: Job
    is_shard: bool
    running_tasks: int = 1  # of its job, when it was claimed


class Progress(NamedTuple):
    phase: str
    done: int
    total: int


@contextmanager
def heartbeat(beat: Callable[[], None], seconds: float) -> Iterator[None]:
    """Renew a lease from another thread, while its holder is busy or waiting."""
    stopped = Event()

    def keep_beating() -> None:
        while not stopped.wait(seconds):
            # The next beat may get through. If none does, the lease runs out, as it should.
            with suppress(Unavailable, OutOfSpace):
                beat()

    Thread(target=keep_beating, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


class Tasks:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._lease = timedelta(seconds=settings.job_lease_seconds)

    def queued(self, limit: int) -> list[int]:
        """The ids of the queued tasks, in the order in which they will be claimed."""
        with self._database.read() as session:
            return list(session.scalars(_in_turn().limit(limit)))

    def claim(self) -> Claim | None:
        """Jobs take turns, so a new one waits for one shard of a large job and not for all."""
        with self._database.write(durable=False) as session:
            task_id = session.scalar(_in_turn().limit(1))
            if task_id is None:
                return None
            task = session.get_one(Task, task_id)
            task.state, task.lease_until = "running", session.now + self._lease
            task.attempt += 1
            job = session.get_one(Job, task.job_number)
            job.state, job.served_at = "running", session.now
            job.started_at = job.started_at or session.now
            job.attempts = max(job.attempts, task.attempt)
            if job.phase == "queued":
                job.phase = "starting"
            is_shard = _has_task(session, job, "waiting")
            running = select(func.count()).select_from(Task).filter_by(state="running")
            count = session.execute(running.filter_by(job_number=job.number)).scalar_one()
        return Claim(task.id, task.attempt, task.step, task.details, job, is_shard, count)

    def renew(self, claim: Claim, progress: Progress | None = None) -> None:
        """Does not take the write lock, since a worker frozen while holding it blocks the rest."""
        with self._database.statements() as connection:
            now = self._database.now(connection)
            renewal = update(Task).where(_is_held(claim, now)).values(lease_until=now + self._lease)
            if progress:
                renewal = renewal.values(done=progress.done)
            if not connection.execute(renewal).rowcount:
                raise LeaseLost
            if progress:
                shown = {"done": _done_by_all(claim)} if claim.is_shard else progress._asdict()
                job = update(Job).filter_by(number=claim.job.number, state="running")
                connection.execute(job.where(exists().where(_is_held(claim, now))).values(shown))

    def store(self, claim: Claim, data: bytes) -> int:
        """A blob that lasts until the job ends, unless its result keeps it."""
        with self._holding(claim, durable=False) as (session, task, _):
            blob_id = blobs.begin(session, len(data), task.id)
        try:
            blobs.fill(self._database, blob_id, data)
        except IntegrityError:
            raise LeaseLost from None
        return blob_id

    def write(self, claim: Claim, change: Callable[[Transaction], Result]) -> Result:
        """Run `change` in a transaction that commits only if the claim still holds."""
        with self._holding(claim) as (session, _, _):
            return change(session)

    def fan_out(
        self, claim: Claim, step: str, shards: Sequence[Details], then: str, progress: Progress
    ) -> None:
        """Ends this task, queueing `shards`. The last of them to finish queues the step `then`."""
        with self._holding(claim) as (session, task, job):
            task.state, task.done = "done", 0
            job.phase, job.done, job.total = progress
            number = job.number
            session.add_all(
                Task(job_number=number, step=step, state="queued", details=dict(shard))
                for shard in shards
            )
            session.add(Task(job_number=number, step=then, state="waiting", details=task.details))

    def finish_shard(self, claim: Claim, output: Details, done: int) -> None:
        with self._holding(claim) as (session, task, job):
            task.state, task.output, task.done = "done", dict(output), done
            job.done = int(session.execute(select(_done_by_all(claim))).scalar_one())
            job.served_at = session.now
            if not _has_task(session, job, "queued", "running"):
                waiting = select(Task).filter_by(job_number=job.number, state="waiting")
                session.scalars(waiting).one().state = "queued"

    def shard_outputs(self, claim: Claim) -> list[dict[str, Any]]:
        outputs = select(Task.output).filter_by(job_number=claim.job.number).order_by(Task.id)
        with self._database.read() as session:
            return [output for output in session.scalars(outputs) if output is not None]

    def succeed(self, claim: Claim, publish: Publish, progress: Progress | None = None) -> None:
        """What `publish` writes, its result and the final state commit together or not at all."""
        with self._holding(claim) as (session, _, job):
            job.result = dict(publish(session))
            total = max(progress.done if progress else 0, 1)
            job.phase, job.done, job.total = "done", total, total
            end_job(session, job, "succeeded")

    def fail(self, claim: Claim, error: TokenryError) -> None:
        with self._holding(claim) as (session, _, job):
            job.error = to_json(JobError.of(error, parameters=error.parameters or None))
            end_job(session, job, "failed")

    def hand_back(self, claim: Claim) -> None:
        """Queues the task again at once. This does not count against the job."""
        with self._holding(claim) as (session, task, job):
            _requeue(session, task, job)

    def expire_leases(self) -> int:
        """Requeue each task whose lease has expired. Returns how many there were."""
        with self._database.read() as session:
            if session.scalar(_expired(self._database.now(session))) is None:
                return 0
        count = 0
        with self._database.write() as session:
            while task := session.scalar(_expired(session.now)):
                count += 1
                job = session.get_one(Job, task.job_number)
                task.expired_leases += 1
                if task.expired_leases < MAX_EXPIRED_LEASES:
                    _requeue(session, task, job)
                    continue
                job.error = {
                    "code": "worker_lost",
                    "detail": f"The job's worker died or froze {MAX_EXPIRED_LEASES} times, "
                    "so it will not be tried again. The usual cause is too little memory: see "
                    "the worker's log, and TOKENRY_TRAINING_MEMORY_BYTES.",
                }
                end_job(session, job, "failed")
        return count

    @contextmanager
    def _holding(
        self, claim: Claim, *, durable: bool = True
    ) -> Iterator[tuple[Transaction, Task, Job]]:
        with self._database.write(durable=durable) as session:
            held = select(Task, Job).join(Job).where(_is_held(claim, session.now))
            row = session.execute(held).first()
            if row is None:
                raise LeaseLost
            yield session, row.Task, row.Job


def _in_turn() -> Select[int]:
    return select(Task.id).join(Job).where(Task.state == "queued").order_by(Job.served_at, Task.id)


def _expired(now: datetime) -> Select[Task]:
    return select(Task).where(Task.state == "running", Task.lease_until < now).limit(1)


def _has_task(session: Transaction, job: Job, *states: str) -> bool:
    found = exists().where(Task.job_number == job.number, Task.state.in_(states))
    return bool(session.scalar(select(found)))


def _is_held(claim: Claim, now: datetime) -> ColumnElement[bool]:
    return and_(
        Task.id == claim.task_id,
        Task.attempt == claim.attempt,
        Task.state == "running",
        Task.lease_until >= now,
    )


def _done_by_all(claim: Claim) -> ColumnElement[int]:
    return select(func.sum(Task.done)).filter_by(job_number=claim.job.number).scalar_subquery()


def _requeue(session: Transaction, task: Task, job: Job) -> None:
    task.state, task.lease_until, task.done = "queued", None, 0
    session.execute(delete(Blob).where(Blob.task_id == task.id))
    if not _has_task(session, job, "running"):
        job.state = "queued"
    if not _has_task(session, job, "waiting"):
        job.phase, job.done, job.total = "queued", 0, 0
