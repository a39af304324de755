"""Checks at start, so that a wrong setting gives one error message and not a restart loop."""

import errno
import ipaddress
import math
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tokenry.errors import InvalidInput, Unavailable
from tokenry.registry import Registry
from tokenry.registry.database.failures import DatabaseUnavailable
from tokenry.settings import Settings

BACKLOG = 2048
LOG_LEVELS = ("debug", "info", "warning", "error")
MAY_BE_ZERO = {"threads", "stale_seconds", "drain_seconds", "max_queued_jobs", "worker_concurrency"}


def load_settings(data_dir: Path | None) -> Settings:
    _refuse_misspelt_settings()
    settings = Settings.from_environment()
    for setting in fields(settings):
        if problem := _problem(setting.name, getattr(settings, setting.name)):
            variable = f"TOKENRY_{setting.name.upper()}"
            raise InvalidInput("bad_setting", f"{variable} must be {problem}.", setting=variable)
    if settings.rate_limit:
        from tokenry.api.http.rate_limit import parse_rate_limit  # it loads Flask, which few need

        parse_rate_limit(settings.rate_limit)
    return replace(settings, data_dir=(data_dir or settings.data_dir).expanduser().absolute())


def _problem(name: str, value: Any) -> str | None:
    """Return the rule that a value breaks, if any. The registry checks the URLs."""
    if isinstance(value, int | float):
        if name in MAY_BE_ZERO:
            return None if 0 <= value < math.inf else "zero or more"
        return None if 0 < value < math.inf else "more than zero"
    if name == "log_level" and value.lower() not in LOG_LEVELS:
        return f"one of {', '.join(LOG_LEVELS)}"
    return None


def _refuse_misspelt_settings() -> None:
    """A misspelt TOKENRY_DATABASE_URL would otherwise start an empty registry, with no keys."""
    known = [setting.name.upper() for setting in fields(Settings)]
    for variable in os.environ:
        prefix, _, name = variable.partition("_")
        if prefix != "TOKENRY" or name in known or name.startswith("TEST_"):
            continue
        for meant in get_close_matches(name, known, n=1, cutoff=0.85):
            if f"TOKENRY_{meant}" not in os.environ:  # or the variable is some other program's
                detail = f"{variable} is not a setting. Did you mean TOKENRY_{meant}?"
                raise InvalidInput(
                    "bad_setting", detail, value=variable, setting=f"TOKENRY_{meant}"
                )


def prepare_data_dir(settings: Settings) -> None:
    if settings.database_url and settings.broker_url:
        return
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)  # corpora are private
        tempfile.TemporaryFile(dir=settings.data_dir).close()
    except OSError as error:
        raise Unavailable(
            "unwritable_data_dir",
            f"Cannot write to the data folder {settings.data_dir} ({error.strerror}). "
            "Choose another with --data-dir.",
        ) from None


def migrate(settings: Settings) -> None:
    from tokenry.registry.database import schema  # it loads Alembic, which no child needs

    with _naming_the_database(settings):
        schema.migrate(settings)


@contextmanager
def checked_registry(settings: Settings) -> Iterator[Registry]:
    """The registry, if its database answers and is migrated. It leaves nothing open."""
    from tokenry.registry.database import schema

    with _naming_the_database(settings), closing(Registry(settings)) as registry:
        schema.check_schema(settings)
        yield registry


@contextmanager
def _naming_the_database(settings: Settings) -> Iterator[None]:
    """Replace the API's "try again" message with one that names the setting to check."""
    try:
        yield
    except DatabaseUnavailable as error:
        detail = (
            "Cannot reach the database. Check that it is running, and the host, port, user, "
            "password, database name and options in TOKENRY_DATABASE_URL."
            if settings.database_url
            else f"Cannot open a database in {settings.data_dir}. Check the path and permissions."
        )
        raise Unavailable(error.code, detail) from None


def listen(host: str, port: int) -> socket.socket:
    try:
        choices = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(choices)  # IPv4 first, which is where clients expect `localhost`
        return socket.create_server(address, family=family, backlog=BACKLOG)
    except UnicodeError:
        raise InvalidInput("cannot_listen", f"{host!r} is not a host name.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            detail = f"Port {port} on {host} is already in use. Choose another with --port."
        else:
            reason = (error.strerror or "").partition(" (while")[0]
            detail = f"Cannot listen on {host}, port {port} ({reason}). Check --host and --port."
        raise Unavailable("cannot_listen", detail) from None


def require_key_beyond_loopback(listener: socket.socket, settings: Settings) -> None:
    host = listener.getsockname()[0]
    if ipaddress.ip_address(host).is_loopback or settings.admin_key:
        return
    with checked_registry(settings) as registry:
        if registry.keys.page(limit=1).items:
            return
    where = "" if settings.database_url else f" --data-dir {settings.data_dir}"
    raise InvalidInput(
        "key_required",
        f"Listening on {host} needs a key. Make one with `tokenry keys create --role admin{where}`"
        ", or set TOKENRY_ADMIN_KEY.",
    )


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
