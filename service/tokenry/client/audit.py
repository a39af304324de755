"""Reading the audit log."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tokenry.client.transport import Transport
from tokenry.contract.audit import AuditEntry


class Audit:
    """`client.audit`, which needs an admin's key."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def list(self, **filters: Any) -> Iterator[AuditEntry]:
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
