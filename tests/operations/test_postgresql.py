"""PostgreSQL as people deploy it: libpq's URLs, several hosts, and PgBouncer."""

import os
import shutil
from contextlib import closing
from urllib.parse import quote

import pytest
from sqlalchemy import text

from support.processes import Process, free_port
from support.registry import add_version, refused, store, train
from support.services import Postgres
from tokenry.registry import Registry
from tokenry.registry.database import postgresql
from tokenry.registry.database.postgresql import connection_options
from tokenry.registry.database.schema import migrate
from tokenry.settings import Settings


@pytest.fixture(scope="module")
def cluster():
    started = Postgres()
    yield started
    started.remove()


@pytest.fixture(scope="module")
def pooler_port(cluster):
    """PgBouncer in transaction mode. It also has a Unix socket, in the cluster's folder."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    program = shutil.which("pgbouncer", path=path) or pytest.skip("pgbouncer is not installed")
    port = free_port()
    (cluster.folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={cluster.port} user=tokenry\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nauth_type = any\n"
        f"unix_socket_dir = {cluster.folder}\npool_mode = transaction\nserver_round_robin = 1\n"
    )
    pooler = Process([program, "pgbouncer.ini"], cluster.folder / "pooler.log", **cluster.run_as)
    pooler.wait_until(lambda: "process up" in pooler.log(), "PgBouncer to start")
    yield port
    pooler.kill()


def opened(tmp_path, url):
    settings = Settings(tmp_path, url)
    migrate(settings)
    return closing(Registry(settings))


def test_everything_works_behind_pgbouncer_in_transaction_mode(pooler_port, tmp_path):
    url = f"postgresql://tokenry@127.0.0.1:{pooler_port}/postgres"
    with opened(tmp_path, url) as one, opened(tmp_path, url) as other:
        for number in range(30):
            registry = (one, other)[number % 2]
            store(registry, f"text-{number}", [f"low lower {number}"])
            assert add_version(registry, "imported", bytes([97, number])).version == number + 1
        assert train(one, corpora=["text-0"]).reference == "demo@1"
        other.corpora.delete("text-1")
        assert len(one.corpora.page().items) == 30


def test_a_url_may_list_hosts_or_encode_a_socket_folder(cluster, pooler_port, tmp_path):
    for hosts in (
        f"127.0.0.1:{free_port()},127.0.0.1:{cluster.port}",
        f"{quote(str(cluster.folder), safe='')}:{pooler_port}",
    ):
        with opened(tmp_path, f"postgresql://tokenry@{hosts}/postgres") as registry:
            assert registry.corpora.get("starter").name == "starter"


def test_a_slow_statement_goes_on_while_the_server_answers(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(postgresql, "ANSWER_SECONDS", 1)
    slow = text("SELECT 'done' FROM pg_sleep(2.5)")
    with opened(tmp_path, cluster.url) as registry:
        database = registry.database
        with database.read() as session:
            assert session.scalar(slow) == "done"
        with refused(503), database.quick_work(), database.read() as session:
            session.scalar(slow)
        registry.check()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgres://h1:5432,h2:5433/db", {"host": "h1,h2", "port": "5432,5433", "dbname": "db"}),
        ("postgresql://[::1]:5432,[::2]:5433", {"host": "::1,::2", "port": "5432,5433"}),
        ("postgresql://%2Frun%2Fpostgresql/db", {"host": "/run/postgresql"}),
        (
            "postgresql:///db?host=/run/postgresql&user=a@b",
            {"host": "/run/postgresql", "user": "a@b"},
        ),
        ("postgresql://h/db?ssl=true", {"sslmode": "require"}),
        ("postgresql://h?connect_timeout=9", {"host": "h", "connect_timeout": "9"}),
        ("postgresql://u:p%40ss@h/db", {"user": "u", "password": "p@ss", "host": "h"}),
        # libpq refuses or misreads the rest, but SQLAlchemy's users write them.
        ("postgresql+psycopg2://u:a/b?c%@h/db", {"password": "a/b?c%", "host": "h"}),
        ("postgresql:///db?host=h1:1&host=h2:2", {"host": "h1,h2", "port": "1,2"}),
        ("postgresql://h/db?options=-c+search_path=x", {"options": "-c search_path=x"}),
    ],
)
def test_a_url_is_read_as_its_writer_means_it(url, expected):
    assert expected.items() <= connection_options(url).items()


@pytest.mark.parametrize(
    ("ending", "saying"),
    [
        ("h/db?sslmod=require", "'sslmod' is none. Did you mean 'sslmode'"),
        ("h/db?connect_timeout=soon", "whole number as its connect_timeout"),
        ("h1:5432,h2:port/db", "whole number as its port"),
        ("h/db?sslmode=require&sslmode=disable", "sslmode only once"),
        ("[::1/db", "must look like"),
    ],
)
def test_a_mistake_in_a_url_is_named_without_the_password(ending, saying):
    with refused(422, "bad_setting", saying) as caught:
        connection_options(f"postgresql://user:hunter2@{ending}")
    assert "hunter2" not in repr(caught.value)
