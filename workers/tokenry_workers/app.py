"""The Celery worker: a process pool with one task, which runs whatever the database has queued.

The pool's processes are forked on Linux, and spawned as new interpreters on macOS. A spawned one
inherits nothing: it imports this module, and gets the rest from the app's pickled configuration.
"""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import billiard
import billiard.util
from billiard.pool import EX_RECYCLE
from celery import current_app, shared_task, signals
from celery.exceptions import SecurityWarning, WorkerLostError
from celery.worker import state
from sqlalchemy.orm import configure_mappers

from tokenry.errors import TokenryError
from tokenry.logs import configure_logging
from tokenry.registry import Registry
from tokenry.registry.jobs.broker import WAKE_TASK, celery_app
from tokenry.settings import Settings
from tokenry.stopping import on_stop_signal
from tokenry_workers.sizing import concurrency
from tokenry_workers.steps import run_queued
from tokenry_workers.sweeper import Sweeper

_BROKER_TIMEOUT_SECONDS = 5
_PROCESS_START_SECONDS = 120  # Celery's 4 is too short for a new interpreter on a busy machine
_LOST_WAIT_SECONDS = 0.1  # for a dead process's result, which nothing reads; Celery's is 10

log = logging.getLogger(__name__)


def run_worker(settings: Settings, on_sweep: Callable[[], None] | None = None) -> int:
    """Run until a stop signal, hand back the running tasks, and return an exit status."""
    stopping = billiard.RawValue("b", 0)  # in memory that the pool's processes share
    app = _worker_app(settings)
    app.conf.update(tokenry_settings=settings, tokenry_stopping=stopping)
    processes = app.conf.worker_concurrency
    sweeper = Sweeper(Registry(settings), lambda: processes - len(state.reserved_requests))

    def ready(**_: Any) -> None:
        sweeper.start(on_sweep)
        log.info("worker ready")

    def stop() -> None:
        if stopping.value:
            return
        stopping.value = 1
        state.should_stop = 0
        sweeper.stop()
        log.info("worker stopping")

    signals.worker_ready.connect(ready, weak=False)
    # Celery warns root of messages that can run code. Ours are empty, and only JSON is accepted.
    warnings.simplefilter("ignore", SecurityWarning)
    configure_mappers()  # once, and not in each forked process's first job

    worker = app.Worker(
        quiet=True, without_mingle=True, without_gossip=True, without_heartbeat=True
    )
    # Celery's own handlers print outside the log, and restart it when the terminal closes.
    worker.install_platform_tweaks = lambda _: on_stop_signal(stop)
    worker.start()
    return 0 if stopping.value else int(worker.exitcode or 1)


def _worker_app(settings: Settings) -> Any:
    app = celery_app(settings, _BROKER_TIMEOUT_SECONDS)
    app.conf.update(
        imports=[__name__],
        worker_concurrency=concurrency(settings),
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=_PROCESS_START_SECONDS,
        worker_lost_wait=_LOST_WAIT_SECONDS,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        # It concerns late acknowledgement, which is off. Celery warns unless it is set.
        worker_cancel_long_running_tasks_on_connection_loss=True,
    )
    if settings.broker_url:
        app.conf.worker_disable_prefetch = True  # leave a message for a worker that is free
    return app


@cache
def _process_registry(settings: Settings) -> Registry:
    """Made on first use, so that no connection is inherited through a fork."""
    return Registry(settings)


def _wake() -> None:
    configuration = current_app.conf
    stopping = configuration.tokenry_stopping
    try:
        registry = _process_registry(configuration.tokenry_settings)
        run_queued(registry, lambda: bool(stopping.value), _end_process)
    except TokenryError as error:
        log.warning("No task could be claimed.", extra={"code": error.code})


def _end_process() -> None:
    """Nothing else interrupts a call into a library. The pool starts another process."""
    os._exit(EX_RECYCLE)


def _set_up_pool_process(**_: Any) -> None:
    configure_logging(current_app.conf.tokenry_settings.log_level)
    # billiard logs a process's last error, then prints it too, which would break the JSON lines.
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    # A closed terminal signals the whole group, and the main process stops the pool in order.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


def _keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone if its signal has a receiver. It has just reset the pool's
    logger, though, which would then print plain lines."""
    pool_log = billiard.util.get_logger()
    pool_log.handlers.clear()
    pool_log.propagate = True
    # The pool reports a process that crashed. This second report also follows `_end_process`.
    logging.getLogger("celery.worker.request").addFilter(_is_not_about_a_lost_process)


def _is_not_about_a_lost_process(record: logging.LogRecord) -> bool:
    return not any(isinstance(value, WorkerLostError) for value in record.args or ())


shared_task(_wake, name=WAKE_TASK)
signals.worker_process_init.connect(_set_up_pool_process)
signals.setup_logging.connect(_keep_our_logging)
