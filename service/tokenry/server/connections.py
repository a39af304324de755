"""The connections that wait on the event loop, and how many a process may have."""

import resource
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic
from typing import Any

# Descriptors kept for the database, Redis, metrics, temporary files and child processes.
RESERVED_FILES = 128


class Waiting:
    """Connections in one state, oldest first. Each may stay for `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._since: OrderedDict[Any, float] = OrderedDict()

    def add(self, conn: Any) -> None:
        self._since[conn] = monotonic()

    def remove(self, conn: Any) -> None:
        del self._since[conn]

    def since_before(self, moment: float) -> Iterator[Any]:
        """Yield each that has waited since before `moment`. The caller must remove it."""
        while self._since:
            conn, since = next(iter(self._since.items()))
            if since >= moment:
                return
            yield conn

    def expired(self, now: float) -> Iterator[Any]:
        return self.since_before(now - self.seconds)


def allow_connections(wanted: int) -> int:
    """Raise the soft limit on open files, and return how many connections fit under it."""
    needed = wanted + RESERVED_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with suppress(ValueError, OSError):  # macOS has a ceiling below the hard limit that it reports
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return min(wanted, max(soft - RESERVED_FILES, soft // 4))
