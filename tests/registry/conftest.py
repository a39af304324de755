import shutil
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache

import pytest

from support.services import fresh_database
from support.stack import database_server
from tokenry.registry import Registry
from tokenry.registry.database.schema import migrate
from tokenry.settings import Settings


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.param


@pytest.fixture
def unmigrated(request, database, tmp_path):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else ""
    return Settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """`template(server)` is a migrated registry on that PostgreSQL server, or else on SQLite."""

    @cache
    def migrated(server):
        url = databases.enter_context(fresh_database(server)) if server else ""
        settings = Settings(data_dir=tmp_path_factory.mktemp("template"), database_url=url)
        migrate(settings)
        return settings

    with ExitStack() as databases:
        yield migrated


@pytest.fixture
def open_registry(database, template, tmp_path):
    """Each call gives what another process would have: the same database, and nothing else."""
    server = database_server() if database == "postgresql" else None
    original = template(server)  # copying it is several times faster than migrating
    with ExitStack() as opened:
        url = server and opened.enter_context(fresh_database(server, original.database_url))
        folder = shutil.copytree(original.data_dir, tmp_path / "data")
        own = Settings(data_dir=folder, database_url=url or "")
        yield lambda **settings: opened.enter_context(closing(Registry(replace(own, **settings))))


@pytest.fixture
def registry(open_registry):
    return open_registry()
