"""A corpus while it is being stored: nameless, leased, and discarded unless it is published."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from typing import Any, Self

from sqlalchemy import Connection, insert, update
from sqlalchemy.exc import IntegrityError

from tokenry.errors import TokenryError, Unavailable
from tokenry.registry.corpora.reclaiming import reclaim
from tokenry.registry.corpora.rows import Row
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import Corpus, CorpusRow, DocumentHashes, LinkedFile
from tokenry.registry.database.vacuum import keep_reserve
from tokenry.registry.jobs.tasks import heartbeat

# A job whose lease runs out is run again, but an upload is lost.
SHORTEST_LEASE_SECONDS = 10.0
_FILES_PER_INSERT = 200


class Staging:
    """A corpus of one row never needs a lease: `complete` stores it in one transaction."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease = timedelta(seconds=max(lease_seconds, SHORTEST_LEASE_SECONDS))
        self._id: int | None = None
        self._renewing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._renewing.close()
        if self._id is None:
            return
        # If the database is unreachable, the lease runs out and a worker's sweeper does this.
        with suppress(TokenryError):
            if self._update_if_uploading(state="deleted"):
                reclaim(self._database)

    def add(self, row: Row) -> None:
        with self._appending(len(row.data) + len(row.hashes)) as (connection, corpus_id):
            _insert(connection, corpus_id, row)

    def add_linked_files(self, files: Sequence[Mapping[str, Any]]) -> None:
        """Each has the columns of a `LinkedFile`, but for the corpus's id."""
        for first in range(0, len(files), _FILES_PER_INSERT):
            batch = files[first : first + _FILES_PER_INSERT]
            size = sum(len(file["checksums"]) + len(file["url"]) for file in batch)
            with self._appending(size) as (connection, corpus_id):
                rows = [{"corpus_id": corpus_id, **file} for file in batch]
                connection.execute(insert(LinkedFile).values(rows))

    def complete(self, session: Transaction, last_row: Row | None = None) -> Corpus:
        corpus = self._begin(session) if self._id is None else session.get(Corpus, self._id)
        if corpus is None or corpus.state != "uploading":
            raise _interrupted()
        if last_row:
            _insert(session.connection(), corpus.id, last_row)
        corpus.state, corpus.lease_until, corpus.created_at = "ready", None, session.now
        return corpus

    @contextmanager
    def _appending(self, size: int) -> Iterator[tuple[Connection, int]]:
        if self._id is None:
            keep_reserve(self._database)
            with self._database.write(durable=False) as session:
                self._id = self._begin(session).id
            self._renewing.enter_context(heartbeat(self._renew, self._lease.total_seconds() / 4))
        try:
            with self._database.append(size) as connection:
                yield connection, self._id
        except IntegrityError:
            raise _interrupted() from None

    def _begin(self, session: Transaction) -> Corpus:
        now = session.now
        corpus = Corpus(state="uploading", lease_until=now + self._lease, created_at=now)
        session.add(corpus)
        session.flush()
        return corpus

    def _renew(self) -> None:
        self._update_if_uploading(state="uploading")

    def _update_if_uploading(self, state: str) -> bool:
        with self._database.write(durable=False) as session:
            uploading = update(Corpus).where(Corpus.id == self._id, Corpus.state == "uploading")
            changed = uploading.values(state=state, lease_until=session.now + self._lease)
            return bool(session.connection().execute(changed).rowcount)


def _insert(connection: Connection, corpus_id: int, row: Row) -> None:
    values = row._asdict()
    hashes = values.pop("hashes")
    connection.execute(insert(CorpusRow), {"corpus_id": corpus_id, **values})
    if hashes:
        connection.execute(
            insert(DocumentHashes), {"corpus_id": corpus_id, "start": row.start, "data": hashes}
        )


def _interrupted() -> Unavailable:
    return Unavailable(
        "upload_interrupted",
        "The server lost touch with its database during the upload, and stored nothing. "
        "Send it again.",
    )
