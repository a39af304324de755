"""Connections to PostgreSQL that notice a server which has stopped answering.

A frozen server keeps its sockets open and its kernel acknowledges every packet, so no TCP timeout
ends a wait for it. A fixed limit on every statement would end long migrations and vacuums too.
So only work that is known to be quick has a limit: connecting, the ping before a connection is
used, and health checks. Any other statement waits for as long as the server answers a new
connection. Once one times out, the server counts as unresponsive: the waiting statements give up,
and new ones fail at once, while one thread at a time tries to connect again.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Lock
from time import monotonic
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import ConnectionTimeout
from psycopg.waiting import Ready
from sqlalchemy import create_engine, event, exc, make_url
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from tokenry.contract.names import quoted
from tokenry.errors import InvalidInput
from tokenry.registry.names import suggestion

ANSWER_SECONDS = 3
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
_PARTS = re.compile(r"(?P<login>[\w+]+://(?:[^:/]*(?::[^@]*)?@)?)(?P<hosts>[^/?]*)(?P<rest>.*)")

Result = TypeVar("Result")

_is_quick_work = ContextVar("is_quick_work", default=False)


@contextmanager
def quick_work() -> Iterator[None]:
    """Within this block, a statement fails if the server is silent for `ANSWER_SECONDS`."""
    earlier = _is_quick_work.set(True)
    try:
        yield
    finally:
        _is_quick_work.reset(earlier)


class Server:
    def __init__(self, url: str) -> None:
        self.is_unresponsive = False
        self._retrying = Lock()
        self._check_at = 0.0
        self._options = connection_options(url)
        self.engine = create_engine(
            "postgresql+psycopg://",
            # Behind PgBouncer each transaction may get another session, which would lack the
            # statements that this connection has prepared, or have others under their names.
            connect_args={**self._options, "prepare_threshold": None},
            pool_pre_ping=True,
            max_overflow=5,
            hide_parameters=True,
        )
        event.listen(self.engine, "do_connect", self._on_connect)

    def still_answers(self) -> bool:
        """Try a connection outside the pool, which waiting statements may have used up."""
        if not self.is_unresponsive and monotonic() >= self._check_at:
            self._check_at = monotonic() + ANSWER_SECONDS
            with suppress(psycopg.Error):
                self._connect(self._options).close()
        return not self.is_unresponsive

    def _on_connect(
        self, _dialect: Any, _record: Any, _arguments: Any, options: dict[str, Any]
    ) -> "_Connection":
        if not self.is_unresponsive:
            return self._connect(options)
        if not self._retrying.acquire(blocking=False):
            raise ConnectionTimeout("the server is unresponsive")
        try:
            return self._connect(options)
        finally:
            self._retrying.release()

    def _connect(self, options: dict[str, Any]) -> "_Connection":
        try:
            connection = _Connection.connect(**options, autocommit=True)
            connection.server = self
            with quick_work():
                connection.execute("SELECT 1")  # a pooler accepts connections without the server
        except psycopg.Error as error:
            self.is_unresponsive = isinstance(error, ConnectionTimeout)
            raise
        connection.autocommit = False
        return connection


class _Connection(psycopg.Connection[Any]):
    server: Server

    def wait(self, gen: PQGen[Result], *args: Any, **kwargs: Any) -> Result:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, exchange: PQGen[Result]) -> PQGen[Result]:
        """psycopg resumes this when the socket is ready, or else ten times a second."""
        heard_at = monotonic()
        try:
            waiting_for = next(exchange)
            while True:
                if ready := (yield waiting_for):
                    heard_at = monotonic()
                    if ready & Ready.R:
                        self.server.is_unresponsive = False
                elif monotonic() - heard_at > ANSWER_SECONDS and (
                    _is_quick_work.get() or not self.server.still_answers()
                ):
                    self.pgconn.finish()
                    raise ConnectionTimeout("the server did not answer")
                waiting_for = exchange.send(ready)
        except StopIteration as finished:
            result: Result = finished.value
            return result


def connection_options(url: str) -> dict[str, Any]:
    """Read TOKENRY_DATABASE_URL into libpq's options. A refusal never quotes a value, since any
    of them may be the password."""
    try:
        options = _DEFAULTS | _read(url)
    except (psycopg.ProgrammingError, exc.ArgumentError, ValueError):
        raise _refusal("look like postgresql://user:password@host:5432/database.") from None
    if options.get("ssl") == "true":  # JDBC's spelling, which libpq takes in a URL
        del options["ssl"]
        options.setdefault("sslmode", "require")

    known = [option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()]
    for name, value in options.items():
        if name not in known:
            raise _refusal(
                f"have only libpq's options, and {quoted(name)} is none.{suggestion(name, known)}"
            )
        if not isinstance(value, str | int):
            raise _refusal(f"give {name} only once.")
        if name in ("port", *_DEFAULTS) and not _is_numeric(name, str(value)):
            raise _refusal(f"have a whole number as its {name}.")
    return options


def _read(url: str) -> dict[str, Any]:
    """libpq reads the hosts, since SQLAlchemy knows no list of them and no encoded socket path.
    SQLAlchemy reads the rest, since libpq misreads a password with a bare `/` or `%` in it."""
    if not (parts := _PARTS.fullmatch(url)):
        raise ValueError
    hosts = conninfo_to_dict(f"postgresql://{parts['hosts']}")
    dialect = PGDialect_psycopg()  # type: ignore[no-untyped-call]
    _, rest = dialect.create_connect_args(make_url(parts["login"] + parts["rest"]))  # type: ignore[no-untyped-call]
    return {**hosts, **rest}


def _is_numeric(name: str, value: str) -> bool:
    return bool(re.fullmatch(r"[0-9,]*" if name == "port" else r"-?[0-9]+", value))


def _refusal(requirement: str) -> InvalidInput:
    return InvalidInput(
        "bad_setting", f"TOKENRY_DATABASE_URL must {requirement}", setting="TOKENRY_DATABASE_URL"
    )
