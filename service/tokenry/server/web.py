"""gunicorn, configured for the API."""

import logging
import math
import os
import shlex
import signal
import socket
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger

from tokenry.garbage import making_lasting_objects
from tokenry.server.connections import allow_connections
from tokenry.server.scratch import scratch_folder
from tokenry.server.startup import url_of
from tokenry.settings import Settings

THREADS = 16
# Longer than the 60 s after which load balancers drop an idle connection, so that they close first.
KEEPALIVE_SECONDS = 75
FIRST_CALL = '{"documents": ["low low low lower"], "probe": "lowest"}'

logger = logging.getLogger(__name__)


def run_api(settings: Settings, listener: socket.socket, workers: int, *, is_open: bool) -> None:
    """Serve until SIGTERM or SIGINT, then finish the requests in progress and exit."""
    greeting = _greeting(url_of(listener), is_open)

    def on_worker_ready(worker: Any) -> None:
        signal.signal(signal.SIGINT, worker.handle_exit)
        if worker.age == workers:
            print(greeting, flush=True)

    with scratch_folder() as scratch:
        # prometheus_client reads this when it is imported.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(scratch)
        from prometheus_client.multiprocess import mark_process_dead

        options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "worker_class": "tokenry.server.worker.Worker",
            "threads": THREADS,
            "worker_connections": _connection_cap(settings),
            "keepalive": KEEPALIVE_SECONDS,
            "graceful_timeout": math.ceil(settings.drain_seconds),
            "timeout": 120,
            "limit_request_line": 8190,
            # No answer depends on the scheme, so X-Forwarded-Proto and similar headers are ignored.
            "secure_scheme_headers": {},
            "worker_tmp_dir": str(scratch),
            "control_socket_disable": True,
            "logger_class": RootLogger,
            "post_fork": lambda _arbiter, _worker: signal.signal(signal.SIGINT, signal.SIG_IGN),
            "post_request": lambda worker, _request, environ, _: worker.end_request(environ),
            "post_worker_init": on_worker_ready,
            "child_exit": lambda _arbiter, worker: mark_process_dead(worker.pid),  # type: ignore[no-untyped-call]
        }
        DrainingArbiter(_Gunicorn(settings, scratch, options)).run()


def _connection_cap(settings: Settings) -> int:
    cap = allow_connections(max(settings.max_connections, 1))
    if cap < settings.max_connections:
        logger.warning(
            "The limit on open files allows %d connections in each HTTP process, fewer than "
            "TOKENRY_MAX_CONNECTIONS. Raise it with `ulimit -n`.",
            cap,
        )
    return cap


def _greeting(url: str, is_open: bool) -> str:
    key = "" if is_open else ' -H "Authorization: Bearer $TOKENRY_API_KEY"'
    return (
        f"tokenry is serving {url}\n"
        f"Open it in a browser, or try: curl {url}/preview{key} -d {shlex.quote(FIRST_CALL)}"
    )


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, scratch: Path, options: dict[str, Any]) -> None:
        # Imported before the fork, so that the processes share the code and restart quickly.
        with making_lasting_objects():
            from tokenry.api.app import create_app

        @making_lasting_objects()
        def load() -> object:
            return create_app(settings, scratch)

        self.load = load
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)


class DrainingArbiter(Arbiter):  # type: ignore[misc]
    """Make Ctrl-C finish the requests in progress, as SIGTERM does. gunicorn would drop them."""

    def signal(self, number: int, frame: object) -> None:
        super().signal(signal.SIGTERM if number == signal.SIGINT else number, frame)


class RootLogger(Logger):  # type: ignore[misc]
    """Send gunicorn's warnings to the process's own log."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.setLevel(logging.NOTSET)
        self.error_log.propagate = True
