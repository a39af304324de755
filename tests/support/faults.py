"""Catching a job in the middle, however fast or loaded the machine is."""

import signal
import sqlite3
import time
from contextlib import closing

from support.processes import TOKENRY, Process, environment, eventually, signal_each

SHORT_LEASE = 3
STEP_SECONDS = 0.01


def freeze(processes):
    signal_each(processes, signal.SIGSTOP)


def thaw(processes):
    signal_each(processes, signal.SIGCONT)


def start_worker(server, **settings):
    """One more `tokenry worker` on the same stack. The caller ends it."""
    log = server.folder / f"worker-{time.monotonic_ns()}.log"
    given = environment(**server.settings | settings)
    worker = Process([*TOKENRY, "worker"], log, env=given, cwd=server.folder)
    wait_for_worker(worker)
    return worker


def wait_for_worker(process, starts=1):
    process.wait_until(lambda: process.log().count('"worker ready"') >= starts, "a ready worker")


def freeze_when(server, condition, what):
    """Run the server's worker in short steps, and leave it frozen once `condition()` holds."""

    processes = server.processes("worker")

    def step():
        nonlocal processes
        thaw(processes)
        time.sleep(STEP_SECONDS)
        processes = server.processes("worker")
        freeze(processes)
        return processes if sqlite_is_free(server) and condition() else None

    return eventually(step, what, pause=0)


def freeze_in_training(server, request):
    """Start a training job. Return it, and the worker's processes, frozen in mid-training."""
    wait_for_worker(server.process)
    freeze_when(server, lambda: True, "an idle worker")
    job = server.post("/vocabularies", **request)
    return job, freeze_in_attempt(server, job, 1, phase="merging")


def freeze_in_attempt(server, job, attempt, phase=None):
    def is_there():
        current = server.get(f"/jobs/{job['id']}")
        assert current["state"] in ("queued", "running"), f"it ended uncaught: {current}"
        is_running = current["state"] == "running" and current["attempts"] >= attempt
        return is_running and phase in (None, (current["progress"] or {}).get("phase"))

    return freeze_when(server, is_there, f"attempt {attempt}")


def sqlite_is_free(server):
    """SQLite has one write lock, and a process frozen while it holds it stops every writer."""
    for path in server.data_dir.glob("*.sqlite3"):
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return False
    return True


def versions_of(server, name):
    listed = server.get(f"/vocabularies/{name}/versions")["items"]
    return [(version["version"], version["digest"]) for version in listed]
