"""Real servers for the tests: gunicorn, Celery and the migrations, on either stack.

Shared servers hold what other tests have stored, so take names from `unique`.
"""

import os
import uuid
from contextlib import ExitStack, contextmanager

import pytest

import tokenry
from support.selection import note_needs_a_variable
from support.servers import Server
from support.services import Redis, fresh_database

STACKS = ["embedded", "scaled"]


def database_server():
    note_needs_a_variable()
    return os.environ.get("TOKENRY_TEST_DATABASE_URL") or pytest.skip(
        "need PostgreSQL (set TOKENRY_TEST_DATABASE_URL to a server where they may make databases)"
    )


@contextmanager
def scaled_settings(folder):
    with fresh_database(database_server()) as database_url:
        broker = Redis(folder)
        try:
            yield {"database_url": database_url, "broker_url": broker.url}
        finally:
            broker.kill()


@contextmanager
def stack_settings(kind, folder):
    if kind == "embedded":
        yield {"data_dir": folder / "data"}
    else:
        with scaled_settings(folder) as settings:
            yield settings


@contextmanager
def running(request, folder, **settings):
    server = Server(folder, request.getfixturevalue("published_paths"), **settings)
    try:
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    """A shared, open server on SQLite and the embedded broker."""
    with running(request, tmp_path_factory.mktemp("embedded")) as started:
        yield started


@pytest.fixture
def client(server, tmp_path):
    with tokenry.Client(server.url, "", cache_dir=tmp_path / "cache") as connected:
        yield connected


@pytest.fixture(scope="session")
def scaled_server(request, tmp_path_factory):
    """A shared, open server on PostgreSQL and Redis."""
    folder = tmp_path_factory.mktemp("scaled")
    with scaled_settings(folder) as settings, running(request, folder, **settings) as started:
        yield started


@pytest.fixture(scope="session", params=STACKS)
def any_server(request):
    return request.getfixturevalue("server" if request.param == "embedded" else "scaled_server")


@pytest.fixture
def start_server(request, tmp_path_factory):
    """`start_server(**settings)` gives a server for this test alone."""
    with ExitStack() as servers:
        yield lambda **settings: servers.enter_context(
            running(request, tmp_path_factory.mktemp("server"), **settings)
        )


@pytest.fixture(params=STACKS)
def stack(request, tmp_path_factory):
    """The settings of a fresh stack of each kind, for `start_server(**stack)`."""
    with stack_settings(request.param, tmp_path_factory.mktemp(request.param)) as settings:
        yield settings


@pytest.fixture
def postgres_url():
    with fresh_database(database_server()) as url:
        yield url


@pytest.fixture
def redis_server(tmp_path_factory):
    started = Redis(tmp_path_factory.mktemp("redis"))
    yield started
    started.kill()


@pytest.fixture
def unique():
    """A name that nothing on a shared server has yet."""
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Show the end of each server's log beside a failure."""
    report = yield
    if report.failed:
        for name, value in getattr(item, "funcargs", {}).items():
            if isinstance(value, Server):
                report.sections.append((f"log of {name}", value.log()[-6000:]))
    return report
