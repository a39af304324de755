"""Hides from every query the rows that the actor's scope does not reach.

`Database` attaches these to its sessions. The snapshot does the same for what it holds in memory.
"""

from typing import Any

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.orm import InstrumentedAttribute, ORMExecuteState, Session, with_loader_criteria
from sqlalchemy.orm.attributes import set_committed_value

from tokenry.access import Patterns, Scope, current_scope
from tokenry.registry.database.models import (
    STARTER,
    Alias,
    AliasMove,
    AuditEntry,
    BigramModel,
    Corpus,
    Dataset,
    Job,
    Key,
    Version,
)

_OWNED_BY_SCOPE = (AuditEntry, Job, Key)
_AFTER_ANY_NAME = "\x7f"


def hide_other_teams(statement: ORMExecuteState) -> None:
    scope = current_scope()
    if scope is None or not statement.is_select:
        return
    if statement.is_relationship_load or statement.is_column_load:  # of a row that was visible
        return
    needs_team = any(mapper.class_ in _OWNED_BY_SCOPE for mapper in statement.all_mappers)
    team = _scopes_within(statement.session, scope) if needs_team else [scope]
    statement.statement = statement.statement.options(
        *(
            with_loader_criteria(table, condition, include_aliases=True, propagate_to_loaders=False)
            for table, condition in _conditions(scope, team).items()
        )
    )


def hide_origins(version: Version, _context: object) -> None:
    """Leave out of a loaded version the names of other teams' corpora and vocabularies."""
    scope = current_scope()
    if scope is None:
        return
    corpora = [each for each in version.corpora if _is_visible_corpus(each["name"], scope)]
    set_committed_value(version, "corpora", corpora)
    if version.base and version.base.partition("@")[0] not in scope.vocabularies:
        set_committed_value(version, "base", None)
    options = version.options or {}
    if not _is_visible_corpus(options.get("parity_corpus") or STARTER, scope):
        set_committed_value(version, "options", options | {"parity_corpus": None})


def matching(column: InstrumentedAttribute[Any], patterns: Patterns) -> ColumnElement[bool]:
    ranges = (and_(column >= start, column < start + _AFTER_ANY_NAME) for start in patterns.starts)
    return or_(column.in_(sorted(patterns.names)), *ranges)


def _conditions(scope: Scope, team: list[Scope]) -> dict[Any, ColumnElement[bool]]:
    """Return each table's condition. The other tables are reached only through these."""
    own, vocabularies = scope.own, scope.vocabularies
    return {
        # One that is being stored or removed has no name, so no request can ask for it.
        Corpus: matching(Corpus.name, own) | Corpus.name.is_(None) | (Corpus.name == STARTER),
        Dataset: matching(Dataset.name, own) | Dataset.name.is_(None),
        BigramModel: matching(BigramModel.name, own),
        Version: matching(Version.name, vocabularies),
        Alias: matching(Alias.name, vocabularies),
        AliasMove: matching(AliasMove.name, vocabularies),
        # An evaluation has no name, so it is the team's whose key submitted it.
        Job: matching(Job.name, own) | (Job.name.is_(None) & Job.scope.in_(team)),
        Key: Key.scope.in_(team),
        AuditEntry: matching(AuditEntry.name, own) | AuditEntry.scope.in_(team),
    }


def _scopes_within(session: Session, scope: Scope) -> list[Scope]:
    """Return each scope that a key has ever had, if this one covers it."""
    of_keys = AuditEntry.action.in_(("key.create", "key.update"))
    given = session.connection().scalars(select(AuditEntry.scope).where(of_keys).distinct())
    return [scope, *(other for other in given if other and scope.covers(other))]


def _is_visible_corpus(name: str, scope: Scope) -> bool:
    return name == STARTER or name in scope.own
