"""A process's view of the registry, from which a warm request is answered with no SQL.

A thread asks for the generation four times a second, and updates the snapshot when it differs.
What the snapshot does not know is looked up at once. While the database is unreachable, the
snapshot is used as it is for `stale_seconds`.
"""

import logging
from contextlib import suppress
from threading import Event, Lock, Thread
from time import monotonic
from typing import NamedTuple

from sqlalchemy import func, select

from tokenry.blocking import may_block
from tokenry.cache import Cache
from tokenry.errors import NotFound, TokenryError
from tokenry.registry.database.connection import Database
from tokenry.registry.database.failures import database_unavailable
from tokenry.registry.database.models import Version, VocabularyDocument
from tokenry.registry.vocabularies.snapshot import Entry, Snapshot, current_generation
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import load_stored

POLL_SECONDS = 0.25
_REFRESH_WAIT_SECONDS = 6

log = logging.getLogger(__name__)


class Resolved(NamedTuple):
    reference: str
    digest: str
    tokenizer: Tokenizer
    entry: Entry


class Catalog:
    serves_requests = False  # set in an HTTP process, where a tokenizer has limits that jobs lack

    def __init__(self, database: Database, cache: Cache, settings: Settings) -> None:
        self._database = database
        self._cache = cache
        self._settings = settings
        self._snapshot: Snapshot | None = None
        self._confirmed_at = float("-inf")
        self._last_refresh_failed = False
        self._refreshing = Lock()
        self._poller: Thread | None = None
        self._closed = Event()

    def resolve(self, reference: str, *, fresh: bool = False) -> Resolved:
        entry = self.find(reference, fresh=fresh)
        tokenizer = self._cache.get(entry.digest, lambda: self._load(entry))
        return Resolved(entry.reference, entry.digest, tokenizer, entry)

    def find(self, reference: str, *, fresh: bool = False) -> Entry:
        """`fresh` asks the database first, so that a change made a moment ago is seen."""
        if not fresh and (entry := self.snapshot().references.get(reference)):
            return entry
        snapshot = self.refresh()
        if entry := snapshot.references.get(reference):
            return entry
        raise snapshot.unknown(reference)

    def versions(self, name: str) -> list[Entry]:
        snapshot = self.refresh()
        if versions := snapshot.versions.get(name):
            return list(versions)
        raise snapshot.unknown(name) if "@" not in name else _not_a_name()

    def document(self, entry: Entry) -> bytes:
        stored = select(VocabularyDocument.data).where(VocabularyDocument.digest == entry.digest)
        with self._database.read() as session:
            document = session.scalar(stored)
        if document is None:
            raise deleted_meanwhile(entry)
        return document

    def document_size(self, entry: Entry) -> int:
        size = select(func.length(VocabularyDocument.data))
        with self._database.read() as session:
            return session.scalar(size.where(VocabularyDocument.digest == entry.digest)) or 0

    def snapshot(self) -> Snapshot:
        return self.snapshot_cached() or self.refresh()

    def snapshot_cached(self) -> Snapshot | None:
        is_current = monotonic() - self._confirmed_at <= self._settings.stale_seconds
        return self._snapshot if is_current else None

    def refresh(self) -> Snapshot:
        """A snapshot that holds everything committed before this call."""
        may_block()
        asked_at = monotonic()
        wait = 0 if self._database.is_unresponsive else _REFRESH_WAIT_SECONDS
        if not self._refreshing.acquire(timeout=wait):
            raise database_unavailable()
        try:
            if self._poller is None:
                self._poller = Thread(target=self._poll, name="catalog", daemon=True)
                self._poller.start()
            # Skip the query if another thread began a refresh after this call was made.
            if self._snapshot is None or self._confirmed_at <= asked_at:
                began_at = monotonic()
                self._snapshot = self._updated_snapshot()
                self._confirmed_at = began_at
            assert self._snapshot is not None
            return self._snapshot
        finally:
            self._refreshing.release()

    def catch_up(self) -> None:
        """Refresh after a write, so that this process sees it at once. The poller retries."""
        with suppress(TokenryError):
            self.refresh()

    def close(self) -> None:
        self._closed.set()
        if self._poller:
            self._poller.join(timeout=1)

    def _updated_snapshot(self) -> Snapshot:
        # After an outage the database may be a standby or a restored copy, with another history.
        snapshot = None if self._last_refresh_failed else self._snapshot
        self._last_refresh_failed = True
        with self._database.read() as session:
            generation = current_generation(session)
            if snapshot is None or generation < snapshot.generation:
                snapshot = Snapshot()
            snapshot.update(session, generation)
        self._last_refresh_failed = False
        return snapshot

    def _load(self, entry: Entry) -> tuple[Tokenizer, int]:
        tokenizer = load_stored(self.document(entry), threads=self._settings.threads)
        if self.serves_requests:
            tokenizer.max_fallback_bytes = self._settings.max_fallback_bytes
        return tokenizer, tokenizer.memory_bytes

    def _poll(self) -> None:
        answering = True
        while not self._closed.wait(POLL_SECONDS):
            try:
                self.refresh()
            except Exception as error:
                if answering:
                    log.warning("Serving from the last snapshot of the registry: %s", error)
                answering = False
            else:
                if not answering:
                    log.info("The database is answering again.")
                answering = True


def deleted_meanwhile(entry: Entry | Version) -> NotFound:
    return NotFound(
        "unknown_vocabulary", f"{entry.reference} has just been deleted.", value=entry.reference
    )


def _not_a_name() -> NotFound:
    return NotFound(
        "unknown_vocabulary",
        "This takes a vocabulary's name alone: leave out '@' and what follows.",
    )
