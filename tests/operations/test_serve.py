"""`tokenry serve` starts everything, keeps it running, and leaves nothing behind."""

import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from support.processes import eventually, is_alive

DOCUMENTS = ["low low low lower lower newest newest widest"]


def full_tree(server):
    server.train("warm-up", DOCUMENTS)
    return server.process.tree()


def test_the_printed_curl_line_works(server):
    command = server.log().split("try: ")[1].splitlines()[0]
    assert server.url in command
    printed = subprocess.run(command, shell=True, check=True, capture_output=True).stdout
    assert json.loads(printed)["tokens"][0]["text"] == "low"


def test_the_data_folder_is_private(server):
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700


def test_workers_counts_http_processes(start_server):
    server = start_server(workers=3)
    arbiter, *http_processes = server.processes("api")
    assert [process.ppid() for process in http_processes] == [arbiter.pid] * 3
    assert server.log().count("tokenry is serving") == 1


@pytest.fixture
def heeding_hang_ups():
    """A server inherits `nohup` from whoever started the tests, and honours it."""
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, inherited)


@pytest.mark.usefixtures("heeding_hang_ups")
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGHUP)],
    ids=["ctrl-c", "sigterm", "closed-terminal"],
)
def test_a_signal_stops_all_that_it_started(start_server, send, number):
    server = start_server()
    tree = full_tree(server)
    scratch = next(Path(each.path).parent for each in open_metrics_files(server))
    server.http.close()

    send(server.process.pid, number)

    assert server.process.wait() == 0
    eventually(lambda: not any(map(is_alive, tree)), "every process to end")
    assert not scratch.exists()
    assert '"level":"error"' not in server.log()
    assert "Traceback" not in server.log()


def test_nothing_outlives_a_killed_supervisor(start_server):
    server = start_server()
    tree = full_tree(server)
    tree[0].kill()
    eventually(lambda: not any(map(is_alive, tree)), "every process to end")


def test_a_dead_child_is_restarted_and_leaves_no_orphan(start_server):
    # A client that keeps using its connection must not keep an orphan for all of this time.
    server = start_server(drain_seconds=3600)
    reference = server.train("before", DOCUMENTS)
    ids = server.encode(reference, "lowest")
    api, worker = server.processes("api"), server.processes("worker")

    api[0].kill()
    worker[0].kill()

    def have_ended():
        with suppress(httpx.TransportError):  # the orphan may close just as the request is sent
            server.get("/healthz")
        return not any(map(is_alive, api + worker))

    eventually(have_ended, "the orphans to end")
    assert server.encode(server.train("after", DOCUMENTS), "lowest") == ids


def test_the_next_start_removes_what_a_killed_server_left_in_memory(start_server):
    server = start_server()
    server.get("/healthz")
    scratch = next(Path(each.path).parent for each in open_metrics_files(server))
    server.kill()
    server.start()
    assert not scratch.exists()


def open_metrics_files(server):
    files = server.processes("api")[1].open_files()
    return [each for each in files if "tokenry-api-" in each.path]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["serve", "api", "worker", "migrate", "keys create"])
def test_help_loads_no_server_code(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "tokenry", *command.split(), "--help"]
    shown = subprocess.run(arguments, check=True, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"flask", "sqlalchemy", "celery", "gunicorn", "tokenry.registry"}
    assert "Example" in shown.stdout
