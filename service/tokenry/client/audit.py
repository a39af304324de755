"""Reading the audit log."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from tokenry.client.transport import Resource
from tokenry.contract.audit import AuditEntry, AuditQuery
from tokenry.contract.keywords import takes


class Audit(Resource):
    """`client.audit`, which needs an admin's key."""

    @takes(AuditQuery)
    def list(self, **filters: Any) -> AsyncIterator[AuditEntry]:
        """Iterate over the changes, newest first.

        The filters are `action`, `object`, `created_by`, `since` and `until`. A `datetime` with no
        time zone is local time.

        >>> [entry.action for entry in client.audit.list(object="demo@1")]
        ['vocabulary.create']
        """
        for name, value in filters.items():
            if isinstance(value, datetime):
                filters[name] = (value if value.tzinfo else value.astimezone()).isoformat()
        return self._transport.items(AuditEntry, "/audit", **filters)
