"""Record what this release stores, for every later one to open.

Run it once for each release that changes what is stored, with TOKENRY_TEST_DATABASE_URL set:

    PYTHONPATH=tests python tests/operations/record_release.py
"""

import json
import lzma
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

from support import sample_registry
from support.faults import freeze_when, thaw
from support.servers import Server
from support.services import program
from support.stack import scaled_settings


def record(folder, back_up, **settings):
    """Return a backup that holds a queued job, and the answers that go with it."""
    server = Server(folder, admin_key=sample_registry.ADMIN_KEY, **settings)
    try:
        sample_registry.fill(server)
        answers = sample_registry.read_back(server)
        worker = freeze_when(server, lambda: True, "an idle worker")
        job = server.post(
            "/vocabularies", name="queued", corpora=["mixed"], base="bytes@2", max_merges=2
        )
        backup = back_up(server)
        thaw(worker)
        recorded = {
            "answers": answers,
            "queued_job": job["id"],
            "queued_result": server.result(job),
        }
        return backup, json.dumps(recorded, indent=1).encode()
    finally:
        server.kill()


def back_up_sqlite(server):
    command = [program("sqlite3"), "registry.sqlite3", "VACUUM INTO 'backup'"]
    subprocess.run(command, cwd=server.data_dir, check=True)
    return (server.data_dir / "backup").read_bytes()


def back_up_postgresql(server):
    options = ["--format=custom", "--compress=0", "--no-owner", server.settings["database_url"]]
    return subprocess.run([program("pg_dump"), *options], stdout=subprocess.PIPE, check=True).stdout


def main():
    destination = Path(__file__).parent / "stored" / version("tokenry")
    destination.mkdir(parents=True)
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        files["sqlite"], files["sqlite-answers.json"] = record(Path(folder), back_up_sqlite)
        with scaled_settings(Path(folder)) as settings:
            recorded = record(Path(folder), back_up_postgresql, **settings)
        files["postgresql.dump"], files["postgresql-answers.json"] = recorded
    for name, data in files.items():
        (destination / f"{name}.xz").write_bytes(lzma.compress(data))


if __name__ == "__main__":
    main()
