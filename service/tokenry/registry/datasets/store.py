"""Datasets as callers see them: requested, listed, described and deleted."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from time import monotonic, sleep

from sqlalchemy import ColumnElement, Select, exists, select
from sqlalchemy.orm import Session

from tokenry.access import SERVER, acting_as
from tokenry.contract.common import DEFAULT_PAGE_SIZE, Page
from tokenry.contract.datasets import DatasetCorpus, DatasetRecipe, DatasetRequest
from tokenry.contract.json_form import to_json
from tokenry.contract.names import quoted
from tokenry.datasets.layout import resolve_layout
from tokenry.errors import Conflict, NotFound
from tokenry.intake.documents import check_one_kind
from tokenry.object_store import Storage
from tokenry.registry.corpora.store import existing_corpus
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Dataset, DatasetFile, Job
from tokenry.registry.database.paging import names_near, page_by
from tokenry.registry.jobs.broker import Broker
from tokenry.registry.jobs.store import UNFINISHED, Jobs, Plan, add_job, new_job
from tokenry.registry.names import suggestion
from tokenry.registry.vocabularies.catalog import Catalog
from tokenry.settings import Settings

KIND, REMOVAL_KIND = "dataset", "dataset_removal"
MANIFEST = "manifest.json"
_RETRY_REMOVAL_AFTER = timedelta(hours=1)
_FILES_PER_QUERY = 2_000
_DELETE_WAIT_SECONDS = 2


class Datasets:
    def __init__(
        self,
        database: Database,
        storage: Storage,
        catalog: Catalog,
        jobs: Jobs,
        broker: Broker,
        settings: Settings,
    ) -> None:
        self._database, self._storage, self._catalog = database, storage, catalog
        self._jobs, self._broker, self._settings = jobs, broker, settings

    def submit(
        self, request: DatasetRequest, idempotency_key: str | None = None, by: str | None = None
    ) -> Job:
        return self._jobs.submit(KIND, request, lambda: self._plan(request), idempotency_key, by)

    def get(self, name: str) -> Dataset:
        with self._database.read() as session:
            return _existing(session, name)

    def page(self, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None) -> Page[Dataset]:
        query = select(Dataset).filter_by(state="ready")
        with self._database.read() as session:
            large = (Dataset.summary,)
            return page_by(session, query, Dataset.name, limit, cursor, large_columns=large)

    def files(self, dataset_id: int) -> list[DatasetFile]:
        """In order, without the manifest."""
        return [file for file in self.recorded_files(dataset_id) if file.name != MANIFEST]

    def recorded_files(self, dataset_id: int) -> Iterator[DatasetFile]:
        query = select(DatasetFile).filter_by(dataset_id=dataset_id).order_by(DatasetFile.name)
        with self._database.read() as session:
            yield from session.scalars(query.execution_options(yield_per=_FILES_PER_QUERY))

    def file(self, dataset: Dataset, name: str) -> DatasetFile:
        with self._database.read() as session:
            if file := session.get(DatasetFile, (dataset.id, name)):
                return file
        raise NotFound(
            "unknown_file",
            f"The dataset '{dataset.name}' has no file {quoted(name)}. Its manifest lists them.",
        )

    def delete(self, name: str) -> None:
        """Frees the name at once, and waits a moment for a worker to remove the files."""
        with self._database.write() as session:
            dataset = _existing(session, name)
            dataset.name, dataset.state = None, "deleted"
        self.schedule_removals()
        deadline, is_left = monotonic() + _DELETE_WAIT_SECONDS, True
        while is_left and monotonic() < deadline:
            sleep(0.05)
            with self._database.read() as session:
                is_left = session.get(Dataset, dataset.id) is not None

    @acting_as(SERVER)
    def schedule_removals(self, destination: str | None = None) -> None:
        """Queue a job to remove the files of each dataset that was deleted, cancelled or failed.

        That may take long, so a worker does it. At `destination`, a failure is retried at once.
        """
        with self._database.read() as session:
            due = _due_for_removal(self._database.now(session), destination)
            if session.scalar(due.limit(1)) is None:
                return
        with self._database.write() as session:
            due = _due_for_removal(session.now, destination)
            for dataset in session.scalars(due.limit(100)).all():
                job = new_job(REMOVAL_KIND, None)
                name = session.scalar(select(Job.name).filter_by(id=dataset.job))
                request = {"name": name, "job": dataset.job, "destination": dataset.destination}
                add_job(session, job, request, Plan({"dataset": dataset.id}))
                dataset.state, dataset.removal_job = "deleted", job.id
        self._broker.wake()

    def _plan(self, request: DatasetRequest) -> Plan:
        name, destination = request.name, request.destination
        if destination is not None:
            destination = self._storage.locate(destination, "/destination").url
        resolved = self._catalog.resolve(request.vocabulary, fresh=True)
        with self._database.read() as session:
            named = {each: existing_corpus(session, each) for each in request.corpora}
            refuse_if_named(session, name)
            building = select(Job.id).filter_by(kind=KIND, name=name)
            if job_id := session.scalar(building.where(Job.state.in_(UNFINISHED)).limit(1)):
                raise Conflict(
                    "dataset_exists",
                    f"Job {job_id} is making a dataset named '{name}'. Wait for it, or cancel it.",
                    "/name",
                )
            refuse_if_occupied(session, destination)
        kinds = {corpus.kind: f"'{each}'" for each, corpus in named.items()}
        check_one_kind(kinds)
        [kind], shard_bytes = kinds, self._settings.dataset_shard_bytes
        layout = resolve_layout(request, kind, resolved.tokenizer, shard_bytes)
        recipe = DatasetRecipe.of(
            layout,
            vocabulary=resolved.reference,
            digest=resolved.digest,
            corpora=[DatasetCorpus.of(named[each]) for each in request.corpora],
            tokens_per_file=request.tokens_per_file,
        )
        details = {"summary": recipe, "layout": layout, "destination": destination}
        return Plan(to_json(details), name, list(named.values()), [resolved.entry])


def is_live() -> ColumnElement[bool]:
    """Whether a dataset is published, or its job may still publish it."""
    is_building = exists().where(Job.id == Dataset.job, Job.state.in_(UNFINISHED))
    return (Dataset.state == "ready") | ((Dataset.state == "building") & is_building)


def refuse_if_named(session: Session, name: str | None) -> None:
    if session.scalar(select(exists().where(Dataset.name == name))):
        raise Conflict(
            "dataset_exists",
            f"A dataset named '{name}' exists, and a dataset never changes. "
            "Choose another name, or delete that dataset first.",
            "/name",
        )


def refuse_if_occupied(session: Session, destination: str | None) -> None:
    there = select(Dataset).where(Dataset.destination == destination, is_live())
    with acting_as(SERVER):
        other = session.scalar(there.limit(1)) if destination is not None else None
    if other:
        holder = f"the dataset '{other.name}'" if other.name else f"job {other.job}"
        if session.scalar(select(Job.id).filter_by(id=other.job)) is None:
            holder = "another team"
        raise Conflict(
            "destination_taken",
            f"{destination} holds the files of {holder}. Choose another folder.",
            "/destination",
        )


def _due_for_removal(now: datetime, destination: str | None) -> Select[Dataset]:
    is_recent = Job.finished_at > now - _RETRY_REMOVAL_AFTER
    if destination is not None:
        is_recent &= Dataset.destination.is_distinct_from(destination)
    is_handled = exists().where(
        Job.id == Dataset.removal_job, Job.state.in_(UNFINISHED) | is_recent
    )
    return select(Dataset).where(
        Dataset.state.in_(("building", "deleted")), ~is_live(), ~is_handled
    )


def _existing(session: Session, name: str) -> Dataset:
    if dataset := session.scalar(select(Dataset).where(Dataset.name == name)):
        return dataset
    way_out = suggestion(name, names_near(session, Dataset.name, name))
    way_out = way_out or " A dataset appears once its job has succeeded."
    raise NotFound(
        "unknown_dataset", f"No dataset is named {quoted(name)}.{way_out}", value=name[:140]
    )
