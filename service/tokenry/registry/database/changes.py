"""Checks each change against the actor's scope, and adds it to the audit log.

`Database` calls this as a transaction flushes, so a change and its entry commit together. A table
must be in `_DESCRIBERS` or in `_BOOKKEEPING` before it can be written.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import inspect
from sqlalchemy.orm import ORMExecuteState, Session

from tokenry.access import SERVER, Scope, actor, out_of_scope, require_own
from tokenry.contract.audit import Action
from tokenry.registry.database import models
from tokenry.registry.database.models import (
    Alias,
    AuditEntry,
    BigramModel,
    Corpus,
    Dataset,
    Job,
    Key,
    StoredModel,
    Version,
)

Event = Literal["create", "update", "delete"]


class Change(NamedTuple):
    """What was done to an object, which is a team's by its `name` or else by a key's `scope`."""

    action: Action
    object: str
    name: str | None = None
    scope: Scope | None = None


def record_changes(session: Session, now: datetime) -> None:
    events: list[tuple[Any, Event]] = [(row, "delete") for row in session.deleted]
    events += [(row, "update") for row in session.dirty if session.is_modified(row)]
    events += [(row, "create") for row in session.new]
    for row, event in events:
        if type(row) not in _BOOKKEEPING and (change := _DESCRIBERS[type(row)](row, event)):
            _require_permission(change)
            session.add(AuditEntry(created_at=now, created_by=actor.get().name, **change._asdict()))


def refuse_bulk_changes(statement: ORMExecuteState) -> None:
    """Catch a request or a job that changes rows in a way that no flush sees. That is a bug."""
    if statement.is_select or actor.get() is SERVER:
        return
    for mapper in statement.all_mappers:
        if mapper.class_ not in _BOOKKEEPING:
            raise TypeError(f"Change a {mapper.class_.__name__} as an object, to have it audited.")


def _require_permission(change: Change) -> None:
    scope = actor.get().scope
    if change.name is not None:
        require_own(change.name)
    elif scope and not (change.scope and scope.covers(change.scope)):
        detail = "This key acts only within its scope. A key that it makes needs `names` within it."
        raise out_of_scope(detail, scope)


def _corpus(corpus: Corpus, event: Event) -> Change | None:
    return _naming(corpus, event, "corpus.create", "corpus.delete")


def _dataset(dataset: Dataset, event: Event) -> Change | None:
    return _naming(dataset, event, "dataset.create", "dataset.delete")


def _bigram_model(model: BigramModel, event: Event) -> Change | None:
    return _naming(model, event, "bigram_model.create", "bigram_model.delete")


def _naming(row: Any, event: Event, named: Action, unnamed: Action) -> Change | None:
    """Describe a change to what exists for as long as its row has a name."""
    history = inspect(row).attrs.name.history
    if event != "delete" and any(history.added):
        return Change(named, row.name, row.name)
    lost = row.name if event == "delete" else next(iter(history.deleted), None)
    return Change(unnamed, lost, lost) if lost else None


def _version(version: Version, event: Event) -> Change:
    assert event != "update", "a version never changes"
    action: Action = "vocabulary.delete" if event == "delete" else "vocabulary.create"
    return Change(action, version.reference, version.name)


def _alias(alias: Alias, event: Event) -> Change:
    action: Action = "alias.delete" if event == "delete" else "alias.move"
    return Change(action, f"{alias.name}@{alias.alias}", alias.name)


def _job(job: Job, event: Event) -> Change | None:
    """Its progress is no change. What it makes is recorded as that is published."""
    if event != "create" and "cancelled" not in inspect(job).attrs.state.history.added:
        return None
    action: Action = "job.create" if event == "create" else "job.cancel"
    return Change(action, job.id, job.name, None if job.name else job.scope)


def _key(key: Key, event: Event) -> Change:
    changed: Action = "key.revoke" if key.revoked_at else "key.update"
    return Change("key.create" if event == "create" else changed, key.name, scope=key.scope)


def _model(model: StoredModel, event: Event) -> Change:
    return Change("model.delete" if model.entry is None else "model.put", model.name)


_DESCRIBERS: dict[type, Callable[[Any, Event], Change | None]] = {
    Corpus: _corpus,
    Dataset: _dataset,
    BigramModel: _bigram_model,
    Version: _version,
    Alias: _alias,
    Job: _job,
    Key: _key,
    StoredModel: _model,
}
# These change only with one of the tables above, or for the server's own upkeep.
_BOOKKEEPING = {
    models.AliasMove,
    models.AuditEntry,
    models.Blob,
    models.BlobPart,
    models.CorpusRow,
    models.DatasetFile,
    models.DocumentHashes,
    models.Installation,
    models.JobNeed,
    models.LinkedFile,
    models.Task,
    models.TrainedOn,
    models.VocabularyDocument,
    models.VocabularyName,
}
