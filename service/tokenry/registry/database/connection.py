"""Transactions that mean the same on SQLite and PostgreSQL.

There is one writer at a time: SQLite allows no more, and on PostgreSQL each takes an advisory lock.
So nothing changes between a check and the write that depends on it, and writers cannot deadlock.
In return, a write must be short. Bulk bytes go through `append`, a few megabytes at a time.
"""

import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url, text
from sqlalchemy.orm import Session

from tokenry.blocking import may_block
from tokenry.errors import InvalidInput, OutOfSpace
from tokenry.registry.database import changes, visibility
from tokenry.registry.database.failures import no_room_for_data, translate
from tokenry.registry.database.models import Version
from tokenry.settings import MIB, Settings

SQLITE_FILE = "registry.sqlite3"
LOCK_WAIT_SECONDS = 30
_PAGE_BYTES = 16384
_LOG_BYTES = 4 * MIB
LOG_PAGES = _LOG_BYTES // _PAGE_BYTES

_SQLITE_SETUP = (
    "foreign_keys = ON",
    f"wal_autocheckpoint = {LOG_PAGES}",
    f"journal_size_limit = {2 * _LOG_BYTES}",
    # Some builds overwrite freed pages, so that deleting needs as much room as the data took.
    "secure_delete = FAST",
    "fullfsync = ON",  # on macOS, a plain fsync leaves the data in the drive's cache
)
# The first two only take effect on an empty file that is not yet in WAL mode.
_SQLITE_CREATION = (f"page_size = {_PAGE_BYTES}", "auto_vacuum = INCREMENTAL", "journal_mode = WAL")

# A writer that is frozen while it holds the lock is disconnected, and the others go on.
_POSTGRESQL_TIMEOUTS = text(
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true),"
    f" set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true)"
)
_POSTGRESQL_LOCK = text(
    f"SELECT clock_timestamp() FROM pg_advisory_xact_lock({int.from_bytes(b'tokenry')})"
)


class View(Session):
    """A session that finds only what the actor may see."""


class Transaction(View):
    """A session that holds the write lock, makes only the actor's changes, and audits them."""

    now: datetime  # by the database's clock, when the lock was taken


event.listen(View, "do_orm_execute", visibility.hide_other_teams)
event.listen(Version, "load", visibility.hide_origins)
event.listen(View, "do_orm_execute", changes.refuse_bulk_changes)


@event.listens_for(Transaction, "before_flush")
def _audit(session: Transaction, *_: object) -> None:
    changes.record_changes(session, session.now)


class Database:
    def __init__(self, settings: Settings) -> None:
        self.file: Path | None = None  # SQLite's
        self._server = None
        # For health checks: within it, a statement fails if the server is silent for seconds.
        self.quick_work: Callable[[], AbstractContextManager[None]] = nullcontext
        if _is_postgresql(settings.database_url):
            from tokenry.registry.database import postgresql  # its driver is slow to import

            self._server = postgresql.Server(settings.database_url)
            self.engine, self.quick_work = self._server.engine, postgresql.quick_work
        else:
            url = _sqlite_url(settings)
            self.file = Path(url.database or "")
            self.engine = _sqlite_engine(url)

    @property
    def is_unresponsive(self) -> bool:
        """Whether the last attempt to connect timed out."""
        return self._server is not None and self._server.is_unresponsive

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent, read-only view. It does not take the write lock."""
        with self.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            with View(connection) as session:
                yield session

    @contextmanager
    def write(self, *, durable: bool = True, dry_run: bool = False) -> Iterator[Transaction]:
        """Commits unless the block raises. `durable=False` is for data that a crash may lose."""
        with self.connect() as connection:
            now = self.lock_for_writing(connection, durable=durable)
            with Transaction(connection, expire_on_commit=False) as session:
                session.now = now
                yield session
                session.flush()
                if not dry_run:
                    connection.commit()

    @contextmanager
    def append(self, size: int) -> Iterator[Connection]:
        """Store about `size` bytes, which stay hidden until a later `write` publishes them."""
        # Stop short of a full disk: deleting what was stored needs room in SQLite's log.
        if self.file and shutil.disk_usage(self.file.parent).free < _LOG_BYTES + 4 * size:
            raise no_room_for_data()
        try:
            with self.statements() as connection:
                yield connection
        except OutOfSpace:
            raise no_room_for_data() from None

    @contextmanager
    def statements(self) -> Iterator[Connection]:
        """Each statement commits by itself, so no lock is held from one to the next."""
        with self.connect() as connection:
            if self.file:
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
            else:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            yield connection

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        may_block()
        try:
            with self.quick_work():  # the pool pings a connection before it hands it out
                connection = self.engine.connect()
            with connection:
                yield connection
        except (exc.SQLAlchemyError, sqlite3.Error) as error:
            if ours := translate(error):
                raise ours from None
            raise

    def lock_for_writing(self, connection: Connection, *, durable: bool = True) -> datetime:
        """Begin a transaction that holds the write lock, and return the database's time."""
        if self.file:
            # The log is sequential, so a durable commit also secures every commit before it.
            connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return datetime.now(UTC)
        connection.execute(_POSTGRESQL_TIMEOUTS)
        now: datetime = connection.execute(_POSTGRESQL_LOCK).scalar_one()
        return now.astimezone(UTC)

    def now(self, session: Session | Connection) -> datetime:
        if self.file:
            return datetime.now(UTC)
        now: datetime = session.execute(text("SELECT clock_timestamp()")).scalar_one()
        return now.astimezone(UTC)

    def create_file(self) -> None:
        if self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with self.connect() as connection:
                for pragma in _SQLITE_CREATION:
                    connection.exec_driver_sql(f"PRAGMA {pragma}")

    def close(self) -> None:
        """Closes idle connections, which must not cross a fork. Using it again reconnects."""
        self.engine.dispose()


def _is_postgresql(url: str) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", url))


def _sqlite_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / SQLITE_FILE))
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(settings.database_url)
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return url
    raise InvalidInput(
        "bad_setting",
        "TOKENRY_DATABASE_URL must look like postgresql://user:password@host/database "
        "or sqlite:///file. Leave it unset for SQLite in the data folder.",
    )


def _sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver begins no transaction of its own, so we choose how to.
    engine = create_engine(
        url,
        connect_args={"isolation_level": None, "timeout": LOCK_WAIT_SECONDS},
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def set_up(driver: sqlite3.Connection, _record: Any) -> None:
        for pragma in _SQLITE_SETUP:
            driver.execute(f"PRAGMA {pragma}")

    return engine
