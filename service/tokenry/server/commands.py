"""The steps of `tokenry serve`, `api`, `worker` and `migrate`."""

import socket
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

from tokenry.errors import Unavailable
from tokenry.garbage import making_lasting_objects
from tokenry.logs import configure_logging
from tokenry.registry import Registry
from tokenry.registry.redis_url import refuse_cluster_or_sentinel
from tokenry.server import startup
from tokenry.server.supervisor import stop_with_supervisor, supervise
from tokenry.settings import Settings


def migrate(data_dir: Path | None) -> None:
    startup.migrate(_begin(data_dir))


def serve(data_dir: Path | None, host: str, port: int, workers: int) -> None:
    with startup.listen(host, port) as listener:
        settings = _begin(data_dir)
        startup.migrate(settings)
        startup.require_key_beyond_loopback(listener, settings)
        supervise(settings, listener, workers)


def api(data_dir: Path | None, host: str, port: int, workers: int, listener_fd: int | None) -> None:
    from tokenry.server.web import run_api

    if listener_fd is None:
        listener = startup.listen(host, port)
        settings = _begin_on_database(data_dir)
        startup.require_key_beyond_loopback(listener, settings)
    else:
        listener = socket.socket(fileno=listener_fd)
        settings = _begin_supervised(data_dir)
    run_api(settings, listener, workers, is_open=_is_open(settings))


def worker(data_dir: Path | None, heartbeat: Path | None, supervised: bool) -> int:
    with making_lasting_objects():
        from tokenry_workers.app import run_worker

    settings = _begin_supervised(data_dir) if supervised else _begin_on_database(data_dir)
    return run_worker(settings, on_sweep=heartbeat.touch if heartbeat else None)


def open_registry(data_dir: Path | None, *, create: bool) -> AbstractContextManager[Registry]:
    """For `tokenry keys`. With `create`, a data folder that no server has used yet is set up."""
    settings = startup.load_settings(data_dir)
    if create and not settings.database_url:
        startup.prepare_data_dir(settings)
        startup.migrate(settings)
    return startup.checked_registry(settings)


def _begin(data_dir: Path | None) -> Settings:
    settings = startup.load_settings(data_dir)
    startup.prepare_data_dir(settings)
    configure_logging(settings.log_level)
    if settings.broker_url:
        refuse_cluster_or_sentinel(settings.broker_url)
    return settings


def _begin_on_database(data_dir: Path | None) -> Settings:
    settings = _begin(data_dir)
    with startup.checked_registry(settings):
        return settings


def _begin_supervised(data_dir: Path | None) -> Settings:
    """The supervisor has made the checks, and a restart must not depend on the database."""
    settings = startup.load_settings(data_dir)
    configure_logging(settings.log_level)
    stop_with_supervisor()
    return settings


def _is_open(settings: Settings) -> bool:
    with suppress(Unavailable), closing(Registry(settings)) as registry:
        return registry.keys.is_open()
    return False
