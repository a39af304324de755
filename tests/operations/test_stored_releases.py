"""Every release opens what each earlier release stored, and gives the answers that it gave.

A folder of `stored/` never changes once its release is out. `record_release.py` adds one.
"""

import json
import lzma
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support import sample_registry
from support.servers import Api
from support.services import program
from tokenry.formats.huggingface.tokenizer_config import cleans_up_spaces
from tokenry.registry import Registry
from tokenry.registry.database.schema import migrate
from tokenry.settings import Settings

RELEASES = sorted((Path(__file__).parent / "stored").iterdir())


def without_later_fields(current, recorded):
    if isinstance(current, dict) and isinstance(recorded, dict):
        kept = current.keys() & recorded.keys()
        return {name: without_later_fields(current[name], recorded[name]) for name in kept}
    if isinstance(current, list) and isinstance(recorded, list) and len(current) == len(recorded):
        return list(map(without_later_fields, current, recorded))
    return current


def without_reasons(result):
    """A job that runs after the upgrade explains its figures in the new release's words."""
    if isinstance(result, dict):
        return {
            name: without_reasons(result[name]) for name in result.keys() - {"reason", "detail"}
        }
    return list(map(without_reasons, result)) if isinstance(result, list) else result


def allow_native_engines(current, recorded):
    """The one answer that may change: a version that ran on `tokenizers` may now be native."""
    listed = (answers["/vocabularies"]["items"] for answers in (current, recorded))
    for now, then in zip(*listed, strict=True):
        if (then["engine"], now["engine"]) == ("tokenizers", "native"):
            then["engine"] = "native"
            then.pop("engine_reason", None)


def leave_out_queued(answers, jobs):
    """Listings were recorded before the queued jobs ran."""
    for path in ("/vocabularies", "/bigram-models"):
        items = answers[path]["items"]
        items[:] = [each for each in items if not each["name"].startswith("queued")]
    evaluations = answers["/jobs?state=succeeded&kind=evaluation"]["items"]
    evaluations[:] = [job for job in evaluations if job["id"] not in jobs]


def unpack(path):
    return lzma.decompress(path.read_bytes())


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_what_a_release_stored_opens_and_answers_as_it_did(start_server, stack, release):
    if "database_url" in stack:
        kind = "postgresql"
        restore = [program("pg_restore"), "--no-owner", f"--dbname={stack['database_url']}"]
        subprocess.run(restore, input=unpack(release / "postgresql.dump.xz"), check=True)
    else:
        kind = "sqlite"
        stack["data_dir"].mkdir()
        (stack["data_dir"] / "registry.sqlite3").write_bytes(unpack(release / "sqlite.xz"))
    recorded = json.loads(unpack(release / f"{kind}-answers.json.xz"))

    server = start_server(**stack, storage_prefixes=sample_registry.LINKED_FOLDER)
    assert server.http.get("/vocabularies").status_code == 401
    api = Api(server.url, sample_registry.ADMIN_KEY)

    # The first recording has one queued job, and no questions of its own.
    queued = recorded.get("queued") or {recorded["queued_job"]: recorded["queued_result"]}
    for job, result in queued.items():
        expected = without_reasons(result)
        assert without_later_fields(api.result(job), expected) == expected
    for question, expected in recorded.get("questions", ()):
        answer = sample_registry.ask(api, *question)
        assert without_later_fields(answer, expected) == expected, question

    answers = sample_registry.read_back(api)
    leave_out_queued(answers, queued)
    allow_native_engines(answers, recorded["answers"])
    assert without_later_fields(answers, recorded["answers"]) == recorded["answers"]

    # The stored corpora still train to the stored digests, and deleted numbers stay used.
    again = api.train("bytes", corpora=["mixed"], **sample_registry.TRAININGS["bytes"])
    assert again == "bytes@4"
    assert api.get(f"/vocabularies/{again}")["digest"] == api.get("/vocabularies/bytes@1")["digest"]
    evaluated = api.result(api.post("/evaluations", vocabularies=["words"], corpus="mixed"))
    assert evaluated["results"][0]["leakage"]["share"] == 1

    if "linked_files" in recorded:
        sample_registry.write_linked_files(server, recorded["linked_files"])
        options = {"vocab_size": 300, "superwords_from": 280}
        again = api.train("superwords", corpora=["linked"], **options)
        first = api.get("/vocabularies/superwords@1")
        assert api.get(f"/vocabularies/{again}")["digest"] == first["digest"]


def test_a_stored_version_goes_on_cleaning_up_spaces(tmp_path):
    database = tmp_path / "registry.sqlite3"
    database.write_bytes(unpack(RELEASES[-1] / "sqlite.xz"))
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE versions SET cleans_up_spaces = 1 WHERE name LIKE 'sentencep%'")
    migrate(Settings(tmp_path))
    with closing(Registry(Settings(tmp_path))) as registry:
        versions = map(
            registry.vocabularies.get, ("sentencepiece-bpe", "sentencepiece-unigram", "bytes")
        )
        settings_of = registry.vocabularies.source_settings
        assert [cleans_up_spaces(settings_of(each), each.mode) for each in versions] == [
            True,
            True,
            False,
        ]
