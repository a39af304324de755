"""Aliases: movable names for versions, with a record of every move."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tokenry.access import require_own
from tokenry.contract import vocabularies as contract
from tokenry.contract.names import check_alias, quoted
from tokenry.errors import NotFound
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import Alias, AliasMove, Version, VocabularyName
from tokenry.registry.database.paging import names_near
from tokenry.registry.names import suggestion
from tokenry.registry.vocabularies.catalog import Catalog, deleted_meanwhile
from tokenry.registry.vocabularies.snapshot import announce_change


class Aliases:
    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database = database
        self._catalog = catalog

    def get(self, name: str, alias: str) -> contract.Alias:
        self._catalog.versions(name)
        with self._database.read() as session:
            return _history(session, _existing(session, name, alias))

    def move(self, name: str, alias: str, version: int, by: str | None = None) -> contract.Alias:
        """Create or move an alias. Nothing is recorded if it already points at that version."""
        check_alias(alias)
        target = self._catalog.find(f"{name}@{version}", fresh=True)
        require_own(name)
        with self._database.write() as session:
            if session.get(Version, target.id) is None:
                raise deleted_meanwhile(target)
            row = session.get(Alias, (name, alias))
            if row is None:
                row = Alias(name=name, alias=alias, version_id=target.id)
                session.add(row)
                _record(session, row, None, version, by)
            elif row.version_id != target.id:
                _record(session, row, session.get_one(Version, row.version_id).version, version, by)
                row.version_id = target.id
            history = _history(session, row)
        self._catalog.catch_up()
        return history

    def delete(self, name: str, alias: str, by: str | None = None) -> None:
        self._catalog.versions(name)
        with self._database.write() as session:
            row = _existing(session, name, alias)
            _record(session, row, session.get_one(Version, row.version_id).version, None, by)
            session.delete(row)
        self._catalog.catch_up()


def _existing(session: Session, name: str, alias: str) -> Alias:
    if row := session.get(Alias, (name, alias)):
        return row
    others = names_near(session, Alias.alias, alias, Alias.name == name)
    raise NotFound(
        "unknown_alias",
        f"'{name}' has no alias {quoted(alias)}.{suggestion(alias, others)}",
        value=alias[:140],
    )


def _record(
    session: Transaction, row: Alias, previous: int | None, version: int | None, by: str | None
) -> None:
    session.add(
        AliasMove(
            name=row.name,
            alias=row.alias,
            previous=previous,
            version=version,
            created_at=session.now,
            created_by=by,
        )
    )
    announce_change(session, session.get_one(VocabularyName, row.name))


def _history(session: Session, row: Alias) -> contract.Alias:
    target = session.get_one(Version, row.version_id)
    moves = select(AliasMove).filter_by(name=row.name, alias=row.alias).order_by(AliasMove.id)
    return contract.Alias.of(
        row,
        version=target.version,
        vocabulary=target.reference,
        digest=target.digest,
        moves=[contract.AliasMove.of(move) for move in session.scalars(moves)],
    )
