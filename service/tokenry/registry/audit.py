"""Reading the audit log. `database/changes.py` writes it."""

from datetime import UTC, datetime

from sqlalchemy import select

from tokenry.access import Patterns
from tokenry.contract import audit
from tokenry.contract.common import Page
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import AuditEntry
from tokenry.registry.database.paging import page_by
from tokenry.registry.database.visibility import matching

# Any entry lies between these, and both databases can hold them in any time zone.
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, asked: audit.AuditQuery) -> Page[audit.AuditEntry]:
        """List changes, newest first."""
        query = select(AuditEntry)
        if asked.action is not None:
            query = query.filter_by(action=asked.action)
        if asked.created_by is not None:
            query = query.filter_by(created_by=asked.created_by)
        if asked.object is not None:
            query = query.where(matching(AuditEntry.object, Patterns([asked.object])))
        if asked.since is not None:
            query = query.where(AuditEntry.created_at >= _comparable(asked.since))
        if asked.until is not None:
            query = query.where(AuditEntry.created_at < _comparable(asked.until))
        with self._database.read() as session:
            page = page_by(
                session, query, AuditEntry.id, asked.limit, asked.cursor, descending=True
            )
        return page.map(audit.AuditEntry.of)


def _comparable(moment: datetime) -> datetime:
    return min(max(moment if moment.tzinfo else moment.replace(tzinfo=UTC), _EARLIEST), _LATEST)
