"""The documented commands back up a running server, and restore all of it somewhere new."""

from contextlib import ExitStack

from support import sample_registry
from support.faults import SHORT_LEASE, freeze_in_attempt, freeze_when
from support.manual import run_shell, shell_blocks
from support.servers import Api
from support.services import fresh_database, program
from support.texts import invented_text


def documented(words):
    [block] = [block for block in shell_blocks("docs/guides/backup.md") if words in block]
    return block


def test_a_backup_taken_while_a_job_runs_restores_everything(start_server, stack, tmp_path):
    key = sample_registry.ADMIN_KEY
    original = start_server(**stack, admin_key=key, job_lease_seconds=SHORT_LEASE)
    sample_registry.fill(original)
    expected = sample_registry.read_back(original)
    freeze_when(original, lambda: True, "an idle worker")
    running = original.post("/vocabularies", name="late", documents=[invented_text(300_000)])
    freeze_in_attempt(original, running, 1)

    with ExitStack() as cleanup:
        if "database_url" in stack:
            tool, backup, restore = "pg_dump", "pg_dump --", "pg_restore --"
            empty = cleanup.enter_context(fresh_database(stack["database_url"]))
            elsewhere = stack | {"database_url": empty}
        else:
            tool, backup, restore = "sqlite3", "VACUUM INTO", "cp backup.sqlite3"
            elsewhere = {"data_dir": tmp_path / "restored"}
        run_shell(documented(backup), tmp_path, [program(tool)], **stack)
        original.kill()
        run_shell(documented(restore), tmp_path, [program(tool)], **elsewhere)

        server = start_server(**elsewhere)
        assert server.http.get("/vocabularies").status_code == 401
        restored = Api(server.url, key)
        assert restored.result(running)["vocabulary"] == "late@1"
        restored.http.delete("/vocabularies/late@1").raise_for_status()
        assert sample_registry.read_back(restored) == expected
        assert restored.train("bytes", corpora=["mixed"]) == "bytes@4"
