import hashlib
import json
from pkgutil import resolve_name
from unittest.mock import patch

import pytest
from sqlalchemy import update

from support.datasets import (
    hashes_of,
    make_dataset,
    names_in,
    read_ids,
    sample_documents,
    submit_dataset,
)
from support.registry import count_rows, finish, let_leases_run_out, refused, store, train
from tokenry.object_store import checked_file
from tokenry.object_store.local import LocalFiles
from tokenry.registry.database.models import Blob, BlobPart, Dataset, DatasetFile, Task
from tokenry.registry.datasets.files import DatasetFiles
from tokenry_workers.jobs import datasets
from tokenry_workers.steps import STEPS, run_queued
from tokenry_workers.work import Work

pytestmark = pytest.mark.slow

on_sqlite = pytest.mark.parametrize("database", ["sqlite"])

# One document is longer than several shards.
DOCUMENTS = [*sample_documents(20), "", "low lower " * 300, *sample_documents(10)]


@pytest.fixture
def out(tmp_path):
    folder = tmp_path / "storage" / "out"
    folder.mkdir(parents=True)
    (folder / "README.md").write_text("mine")
    return folder


@pytest.fixture
def registry(open_registry, out):
    registry = open_registry(
        storage_prefixes=out.parent.as_uri(), corpus_row_bytes=211, dataset_shard_bytes=900
    )
    store(registry, "text", DOCUMENTS)
    train(registry, documents=DOCUMENTS[:5], eos_token="<|end|>", max_merges=10)
    return registry


def run_tasks(registry, count):
    for _ in range(count):
        claim = registry.tasks.claim()
        Work(registry, claim).run(resolve_name(STEPS[claim.step]))


def clean_up(registry):
    registry.datasets.schedule_removals()
    run_queued(registry)


def contents(registry, name):
    dataset = registry.datasets.get(name)
    files = DatasetFiles(registry.database, registry.storage, registry.settings, dataset)
    return {
        file.name: b"".join(files.read(file, 0, file.bytes))
        for file in registry.datasets.files(dataset.id)
    }


def test_shards_keep_every_document_once_and_in_order(registry, out):
    store(registry, "more", ["the end"])
    corpora = ["text", "more", "text"]
    hashes = make_dataset(registry, "kept", "text", corpora=corpora, format="npy")
    placed = make_dataset(
        registry, "placed", "text", corpora=corpora, format="npy", destination=out.as_uri()
    )

    tokenizer = registry.catalog.resolve("demo").tokenizer
    end = tokenizer.special_tokens["<|end|>"]
    documents = [*DOCUMENTS, "the end", *DOCUMENTS]
    expected = [token for text in documents for token in [*tokenizer.encode(text), end]]
    files = contents(registry, "kept")
    assert len(files) > 5
    assert [i for data in files.values() for i in read_ids("npy", data, "uint16")] == expected
    assert hashes == placed == [(n, hashlib.sha256(data).hexdigest()) for n, data in files.items()]
    assert files == {name: (out / name).read_bytes() for name in files}
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["documents"], manifest["tokens"]) == (len(documents), len(expected))
    assert names_in(out) == ["README.md", "manifest.json", *files]


@on_sqlite
def test_how_shards_are_grouped_into_tasks_changes_no_file(registry):
    expected = make_dataset(registry, "apart", "text", tokens_per_file=100)
    with patch.object(datasets, "MAX_TASKS", 2):
        job = submit_dataset(registry, "grouped", "text", tokens_per_file=100)
        run_tasks(registry, 1)
    assert count_rows(registry, Task, Task.step == datasets.ENCODE_STEP) == 2
    finish(registry, job)
    assert hashes_of(registry, "grouped") == expected


@pytest.mark.parametrize(("lease_seconds", "renewals"), [(30, [12, 6, 4]), (2, [12, 6, 6])])
def test_the_more_tasks_run_the_less_often_each_renews_within_its_lease(
    registry, open_registry, lease_seconds, renewals
):
    submit_dataset(registry, "a", "text")
    run_tasks(registry, 1)
    worker = open_registry(job_lease_seconds=lease_seconds)
    counts = []
    for claim in [registry.tasks.claim() for _ in renewals]:
        work = Work(worker, claim)
        with patch.object(worker.tasks, "renew") as renew:
            for _ in range(12):
                work._beat()
        counts.append(renew.call_count)
    assert counts == renewals


@pytest.mark.parametrize("has_destination", [False, True])
def test_a_task_that_runs_again_gives_the_same_files_and_nothing_shows_early(
    registry, out, has_destination
):
    expected = make_dataset(registry, "calm", "text")
    options = {"destination": out.as_uri()} if has_destination else {}
    job = submit_dataset(registry, "again", "text", **options)
    run_tasks(registry, 1)
    with patch.object(Work, "finish_shard"):  # as if killed once its files were written
        run_tasks(registry, 2)
    assert not (out / "manifest.json").exists()
    with refused(404, "unknown_dataset"):
        registry.datasets.get("again")

    let_leases_run_out(registry)
    assert registry.tasks.expire_leases() == 2
    assert finish(registry, job).attempts == 2
    assert hashes_of(registry, "again") == expected
    assert contents(registry, "again") == contents(registry, "calm")


@on_sqlite
def test_a_second_attempt_that_gives_other_bytes_fails_the_job(registry):
    job = submit_dataset(registry, "a", "text")
    run_tasks(registry, 1)
    with patch.object(Work, "finish_shard"):
        run_tasks(registry, 1)
    with registry.database.write() as session:
        session.execute(update(DatasetFile).values(sha256="another release's"))
    let_leases_run_out(registry)
    registry.tasks.expire_leases()
    assert finish(registry, job).error["code"] == "workers_disagree"


@on_sqlite
def test_cancelling_removes_what_was_written_and_frees_the_destination(registry, out):
    job = submit_dataset(registry, "a", "text", destination=out.as_uri())
    run_tasks(registry, 3)
    (out / f".tokenry-{job.id}-left-by-a-kill").touch()
    assert len(names_in(out)) > 3
    with refused(409, "dataset_exists", job.id):
        submit_dataset(registry, "a", "text")
    with refused(409, "destination_taken", job.id):
        submit_dataset(registry, "b", "text", destination=f"{out.as_uri()}/")
    with refused(409, "corpus_in_use"):
        registry.corpora.delete("text")

    registry.jobs.cancel(job.id)
    files = make_dataset(registry, "a", "text", destination=out.as_uri(), format="npy")

    assert names_in(out) == ["README.md", "manifest.json", *dict(files)]


@on_sqlite
def test_a_file_that_lands_after_the_cancelling_is_removed_by_its_worker(registry, out):
    job = submit_dataset(registry, "a", "text", destination=out.as_uri())
    create = LocalFiles.create

    def late(*arguments):
        registry.jobs.cancel(job.id)
        with patch.object(LocalFiles, "remove_drafts"):
            clean_up(registry)
        assert create(*arguments)
        return True

    with patch.object(LocalFiles, "create", late):
        assert finish(registry, job).state == "cancelled"
    assert names_in(out) == ["README.md"]


@on_sqlite
@pytest.mark.parametrize("tasks_before", [0, 2])
def test_anothers_file_is_neither_overwritten_nor_removed(registry, out, tasks_before):
    job = submit_dataset(registry, "a", "text", destination=out.as_uri())
    run_tasks(registry, tasks_before)
    (out / "train-000001-00000.idx").write_text("theirs")

    error = finish(registry, job).error
    clean_up(registry)

    assert error["code"] == "destination_taken"
    assert "train-000001-00000.idx" in error["detail"]
    assert {path.read_text() for path in out.iterdir()} == {"mine", "theirs"}


@on_sqlite
@pytest.mark.parametrize("tasks_before", [0, 1, 3])
def test_of_two_datasets_sent_to_one_folder_by_two_names_the_first_stays_whole(
    registry, out, tasks_before
):
    (alias := out.with_name("alias")).symlink_to(out)
    first = submit_dataset(registry, "a", "text", destination=out.as_uri())
    run_tasks(registry, tasks_before)
    second = submit_dataset(registry, "b", "text", destination=alias.as_uri())

    assert finish(registry, second).error["code"] == "destination_taken"
    clean_up(registry)

    assert registry.jobs.get(first.id).state == "succeeded"
    assert names_in(out) == ["README.md", "manifest.json", *contents(registry, "a")]


@on_sqlite
def test_a_file_that_is_like_its_own_but_was_put_there_by_another_is_not_removed(registry, out):
    make_dataset(registry, "kept", "text")
    name, content = contents(registry, "kept").popitem()
    job = submit_dataset(registry, "a", "text", destination=out.as_uri())
    run_tasks(registry, 1)
    (out / name).write_bytes(content)

    assert finish(registry, job).error["code"] == "destination_taken"
    clean_up(registry)
    assert names_in(out) == ["README.md", name]


@on_sqlite
def test_deleting_leaves_the_dataset_that_has_taken_its_folder_since(registry, out):
    (alias := out.with_name("alias")).symlink_to(out)
    make_dataset(registry, "a", "text", destination=out.as_uri())
    for path in out.iterdir():
        path.unlink()
    files = make_dataset(registry, "b", "text", destination=alias.as_uri())

    with patch("tokenry.registry.datasets.store._DELETE_WAIT_SECONDS", 0):
        registry.datasets.delete("a")
    run_queued(registry)

    assert names_in(out) == ["manifest.json", *dict(files)]


@pytest.mark.parametrize("has_checksums", [True, False])
def test_no_byte_of_an_altered_block_is_read(registry, out, has_checksums):
    with patch.object(checked_file, "BLOCK_BYTES", 16):
        [(name, _), *_] = make_dataset(registry, "a", "text", destination=out.as_uri())
        if not has_checksums:
            with registry.database.write() as session:
                session.execute(update(DatasetFile).values(checksums=None))
        original = (out / name).read_bytes()
        (out / name).write_bytes(original[:-1] + bytes([original[-1] ^ 1]))
        with refused(409, "file_changed"):
            contents(registry, "a")
        (out / name).write_bytes(original)
        assert contents(registry, "a")[name] == original


def test_deleting_removes_its_files_and_no_others(registry, out):
    blobs_before = count_rows(registry, Blob), count_rows(registry, BlobPart)
    make_dataset(registry, "kept", "text")
    [(first, _), *_] = make_dataset(registry, "placed", "text", destination=out.as_uri())
    replaced = bytes(len((out / first).read_bytes()))
    (out / first).write_bytes(replaced)

    with patch("tokenry.registry.datasets.store._DELETE_WAIT_SECONDS", 0):
        registry.datasets.delete("kept")
        registry.datasets.delete("placed")
    assert registry.datasets.page().items == []
    run_queued(registry)

    assert {path.read_bytes() for path in out.iterdir()} == {b"mine", replaced}
    assert count_rows(registry, Dataset) == count_rows(registry, DatasetFile) == 0
    assert (count_rows(registry, Blob), count_rows(registry, BlobPart)) == blobs_before


@on_sqlite
def test_a_dataset_past_a_limit_fails_with_the_remedy_and_leaves_nothing(registry, open_registry):
    small = open_registry(max_dataset_bytes=2_000, dataset_shard_bytes=900)
    error = finish(small, submit_dataset(small, "a", "text")).error
    assert error["code"] == "dataset_too_large"
    assert "`destination`" in error["detail"]
    with patch.multiple(datasets, _MAX_FILES=1, _FEWEST_FILES_PER_SHARD=2):
        job = finish(registry, submit_dataset(registry, "a", "text", tokens_per_file=1))
    assert job.error["code"] == "too_many_files"
    assert "`tokens_per_file`" in job.error["detail"]

    clean_up(registry)
    assert count_rows(registry, Dataset) == count_rows(registry, DatasetFile) == 0
