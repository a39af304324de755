"""Jobs as callers see them: submitted, watched and cancelled. `tasks` is the workers' side."""

import hashlib
import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from tokenry.access import SERVER, acting_as, current_scope, require_own
from tokenry.contract import limits
from tokenry.contract.common import Page
from tokenry.contract.declaring import Request
from tokenry.contract.jobs import JobQuery, JobState
from tokenry.contract.json_form import from_json, to_json
from tokenry.contract.names import quoted
from tokenry.errors import Conflict, InvalidInput, NotFound
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import Corpus, Job, JobNeed, Task, Version
from tokenry.registry.database.paging import page_by
from tokenry.registry.jobs.broker import Broker
from tokenry.registry.vocabularies.catalog import Catalog, deleted_meanwhile
from tokenry.registry.vocabularies.snapshot import Entry
from tokenry.settings import Settings

STATES = get_args(JobState)
UNFINISHED = ("queued", "running")


@dataclass(frozen=True)
class Plan:
    """A request, checked and pinned to what it will use."""

    details: Mapping[str, Any]  # JSON, for the worker
    name: str | None = None
    corpora: Sequence[Corpus] = ()
    versions: Sequence[Entry] = ()
    request: Mapping[str, Any] | None = None  # to show in place of the request as sent


class QueueStatistics(NamedTuple):
    jobs: dict[str, int]  # by state
    oldest_queued_seconds: float
    by_kind: dict[tuple[str, str], int]  # by kind and state


class Jobs:
    def __init__(
        self, database: Database, catalog: Catalog, broker: Broker, settings: Settings
    ) -> None:
        self._database = database
        self._catalog = catalog
        self._broker = broker
        self._settings = settings

    def submit(
        self,
        kind: str,
        request: Request | Mapping[str, Any],
        plan: Callable[[], Plan],
        idempotency_key: str | None = None,
        by: str | None = None,
    ) -> Job:
        """`plan` is not called for a replay, which succeeds even if its corpus is now gone."""
        job, sent = new_job(kind, by), to_json(request)
        if name := sent.get("name"):
            require_own(name)  # before the plan stores anything
        if idempotency_key:
            # Each caller has keys of its own. A revoked key's name may pass to another team.
            caller = [by, astuple(job.scope)] if job.scope else by
            job.idempotency_hash = _hash([caller, idempotency_key])
            job.request_hash = _hash([kind, sent])
        with self._database.read() as session:
            if earlier := self._admit(session, job, request):
                return earlier
        planned = plan()
        with self._database.write() as session:
            if earlier := self._admit(session, job, request):
                return earlier
            add_job(session, job, sent, planned)
            session.refresh(job)
        self._broker.wake()
        return job

    def get(self, job_id: str) -> Job:
        with self._database.read() as session:
            job = _existing(session, job_id)
        if job.state == "succeeded":
            # The caller may use the new version's name next, so this process must know it.
            self._catalog.catch_up()
        return job

    def page(self, asked: JobQuery) -> Page[Job]:
        """List jobs, newest first."""
        filters = {"state": asked.state, "name": asked.name, "kind": asked.kind}
        query = select(Job).filter_by(**{k: v for k, v in filters.items() if v is not None})
        with self._database.read() as session:
            return page_by(
                session,
                query,
                Job.number,
                asked.limit,
                asked.cursor,
                descending=True,
                large_columns=(Job.request, Job.result),
            )

    def cancel(self, job_id: str) -> Job:
        """Takes effect at once: a worker that is running it can no longer write anything."""
        with self._database.write() as session:
            job = _existing(session, job_id)
            if job.state in UNFINISHED:
                end_job(session, job, "cancelled")
            elif job.state != "cancelled":
                raise Conflict(
                    "job_finished",
                    f"The job has already {job.state}, so it cannot be cancelled.",
                    value=job.state,
                )
        return job

    def statistics(self) -> QueueStatistics:
        grouped = select(Job.kind, Job.state, func.count()).group_by(Job.kind, Job.state)
        with self._database.read() as session:
            by_kind = {(kind, state): count for kind, state, count in session.execute(grouped)}
            oldest = session.scalar(select(func.min(Job.created_at)).filter_by(state="queued"))
            age = (self._database.now(session) - oldest).total_seconds() if oldest else 0.0
        jobs = dict.fromkeys(STATES, 0)
        for (_, state), count in by_kind.items():
            jobs[state] += count
        return QueueStatistics(jobs, age, by_kind)

    def _admit(self, session: Session, job: Job, request: object) -> Job | None:
        """The job that this one repeats, if any. Raises if it may not be queued."""
        if job.idempotency_hash:
            earlier = session.scalar(select(Job).filter_by(idempotency_hash=job.idempotency_hash))
            if earlier and not _is_repeat(earlier, job, request):
                raise InvalidInput(
                    "idempotency_key_reused",
                    "This Idempotency-Key was used with another request. "
                    "Send that request again, or use a new key.",
                )
            if earlier:
                return earlier
        with acting_as(SERVER):
            queued = session.execute(select(func.count()).where(Job.state == "queued")).scalar_one()
        limits.QUEUED_JOBS.check(queued + 1, self._settings)
        return None


def new_job(kind: str, by: str | None) -> Job:
    return Job(id=uuid.uuid4().hex, kind=kind, state="queued", created_by=by, scope=current_scope())


def add_job(session: Transaction, job: Job, request: Mapping[str, Any], plan: Plan) -> None:
    """Queue the job's first task, whose step is named after the job's kind."""
    job.name, job.request = plan.name, dict(plan.request or request)
    job.created_at = job.served_at = session.now
    session.add(job)
    session.flush()
    _hold(session, job, plan)
    details = dict(plan.details)
    session.add(Task(job_number=job.number, step=job.kind, state="queued", details=details))


def end_job(session: Transaction, job: Job, state: str) -> None:
    """Removing the tasks revokes their leases, and takes their blobs with them."""
    job.state, job.finished_at = state, session.now
    session.execute(delete(Task).where(Task.job_number == job.number))
    session.execute(delete(JobNeed).where(JobNeed.job_number == job.number))


def refuse_if_needed(session: Session, need: ColumnElement[bool], code: str, what: str) -> None:
    if job_id := session.scalar(select(Job.id).join(JobNeed).where(need).limit(1)):
        raise Conflict(
            code, f"Job {job_id} needs {what}. Wait for it to finish, or cancel it.", job=job_id
        )
    if session.scalar(select(JobNeed.id).where(need).limit(1)):
        raise Conflict(code, f"Another team's job needs {what}. Wait for it to finish.")


def _is_repeat(earlier: Job, job: Job, request: object) -> bool:
    """A request's hash changes when a release adds a field, so the stored request is read too."""
    if earlier.request_hash == job.request_hash:
        return True
    is_comparable = earlier.kind == job.kind and isinstance(request, Request)
    return is_comparable and from_json(type(request), earlier.request) == request


def _hold(session: Session, job: Job, plan: Plan) -> None:
    for corpus in plan.corpora:
        if session.scalar(select(Corpus.state).filter_by(id=corpus.id)) != "ready":
            raise NotFound(
                "unknown_corpus",
                f"The corpus '{corpus.name}' has just been deleted.",
                value=corpus.name,
            )
        session.add(JobNeed(job_number=job.number, corpus_id=corpus.id))
    for entry in plan.versions:
        if session.scalar(select(Version.id).filter_by(id=entry.id)) is None:
            raise deleted_meanwhile(entry)
        session.add(JobNeed(job_number=job.number, version_id=entry.id))


def _existing(session: Session, job_id: str) -> Job:
    if job := session.scalar(select(Job).where(Job.id == job_id)):
        return job
    raise NotFound("unknown_job", f"No job has the id {quoted(job_id)}. List the jobs to find it.")


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
