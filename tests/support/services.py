"""PostgreSQL and Redis for the tests. Nothing here touches data that it did not create."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis
from sqlalchemy import make_url

from support.processes import Process, free_port
from support.selection import skip_if_quick


def program(*names):
    """Find the first of these, also where Debian keeps PostgreSQL's programs, or skip the test."""
    skip_if_quick()
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([*map(str, debian), os.environ.get("PATH", "")])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or pytest.skip(f"need the program {names[-1]} (install it)")


@contextmanager
def fresh_database(server_url, template_url=None):
    """Create a database on that server, empty or as a copy of another, and drop it afterwards."""
    url = make_url(server_url).set(drivername="postgresql")
    name = f"tokenry_test_{uuid.uuid4().hex}"

    def execute(statement):
        with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as admin:
            admin.execute(statement)

    template = make_url(template_url).database if template_url else "template0"
    execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE {template}")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


class Redis:
    """A Redis process that keeps nothing on disk, so that a restart also empties it."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", self.folder]
        self.process = Process([program("redis-server"), *options], self.folder / "redis.log")
        self.process.wait_until(lambda: "Ready to accept" in self.process.log(), "Redis to start")

    def client(self):
        return redis.Redis.from_url(self.url)

    def kill(self):
        self.process.kill()


class Postgres:
    """A cluster of the test's own, for tests that stop the database or fill its disk.

    `wrapper` is a command prefix, which may mount something on `spare_folder`.
    """

    def __init__(self, wrapper=()):
        self.wrapper = wrapper
        # PostgreSQL refuses to run as root, and nobody else may enter root's pytest folders.
        self.folder = Path(tempfile.mkdtemp(prefix="tokenry-postgres-"))
        self.spare_folder = self.folder / "spare"
        self.spare_folder.mkdir()
        self.run_as = {"cwd": self.folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.run_as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.port = free_port()
        self.url = f"postgresql://tokenry@127.0.0.1:{self.port}/postgres"
        options = ["--username=tokenry", "--auth=trust", "-EUTF8", "--no-locale", "--no-sync"]
        initdb = [program("initdb"), *options, "data"]
        subprocess.run(initdb, check=True, capture_output=True, **self.run_as)
        self.start()

    def start(self):
        options = ["-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]
        command = [*self.wrapper, program("postgres"), "-D", "data", *options]
        self.process = Process(command, self.folder / "postgres.log", **self.run_as)
        self.process.wait_until(
            lambda: "ready to accept connections" in self.process.log(), "PostgreSQL to start"
        )

    def stop(self):
        """Shut down at once, cutting off the clients."""
        os.kill(self.process.pid, signal.SIGINT)
        self.process.wait()

    def remove(self):
        if self.process.tree():
            self.stop()
        shutil.rmtree(self.folder)
