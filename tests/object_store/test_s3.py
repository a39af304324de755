import gzip
import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from time import sleep
from unittest.mock import patch

import pytest

from intake.reading import json_lines, parquet
from support.datasets import link, make_dataset, sample_documents, submit_dataset
from support.registry import finish, refused, store, train
from tokenry import object_store
from tokenry.object_store import Storage, checked_file
from tokenry.object_store.patterns import Pattern
from tokenry.object_store.s3 import S3
from tokenry.registry import Registry
from tokenry.registry.database.schema import migrate
from tokenry.settings import Settings

DOCUMENTS = sample_documents(40)
RECORDS = [{"text": text} for text in DOCUMENTS]
SETTINGS = Settings(storage_prefixes="s3://corpora", dataset_shard_bytes=900)


@pytest.fixture(scope="module")
def source(s3):
    s3.put("web/a b+%20.parquet", parquet(RECORDS[:20], row_group_size=5))
    s3.put("web/more/b.jsonl.gz", gzip.compress(json_lines(RECORDS[20:])))
    s3.put("web2/c.txt", b"a folder whose name starts alike")
    return "s3://corpora/web"


@pytest.fixture
def registry(source, tmp_path):
    settings = replace(SETTINGS, data_dir=tmp_path)
    migrate(settings)
    with patch.object(checked_file, "BLOCK_BYTES", 1024), closing(Registry(settings)) as opened:
        store(opened, "uploaded", DOCUMENTS)
        train(opened, documents=DOCUMENTS[:5], eos_token="<|end|>", max_merges=10)
        yield opened


def hashes_in(s3, folder):
    files = s3.contents(folder)
    assert json.loads(files.pop("manifest.json"))["file_count"] == len(files)
    return [(name, hashlib.sha256(content).hexdigest()) for name, content in files.items()]


def test_a_server_reads_and_writes_a_bucket_and_shows_no_credentials(s3, source, start_server):
    server = start_server(storage_prefixes="s3://corpora,s3://absent", log_level="debug")
    server.result(server.post("/corpora", name="web", source=source))
    server.train("linked", corpora=["web"], eos_token="<|end|>")
    server.train("uploaded", DOCUMENTS, eos_token="<|end|>")
    digests = {server.get(f"/vocabularies/{name}")["digest"] for name in ("linked", "uploaded")}
    assert len(digests) == 1

    s3.put("tokens/README.md", b"mine")
    request = {"name": "web", "vocabulary": "linked", "corpora": ["web"], "format": "llmc"}
    server.result(server.post("/datasets", **request, destination="s3://corpora/tokens"))
    [file] = server.get("/datasets/web")["files"]
    part = server.http.get(f"/datasets/web/files/{file['name']}", headers={"Range": "bytes=4-"})
    content = s3.contents("tokens/")[file["name"]]
    assert (part.content, file["sha256"]) == (content[4:], hashlib.sha256(content).hexdigest())

    failed = server.wait(server.post("/corpora", name="absent", source="s3://absent/*"))
    assert "NoSuchBucket" in failed["error"]["detail"]
    assert server.http.delete("/datasets/web").status_code == 204
    server.result(server.get("/jobs", kind="dataset_removal")["items"][0])
    assert s3.contents("tokens/") == {"README.md": b"mine"}

    stored = [path.read_bytes() for path in server.data_dir.glob("*.sqlite3*")]
    for seen in (server.log().encode(), server.http.get("/jobs").content, *stored):
        assert [each for each in (s3.key, s3.secret, s3.address) if each.encode() in seen] == []


def test_a_listing_goes_on_past_its_first_thousand_objects(s3):
    keys = [f"many/{number:04}.txt" for number in range(1_005)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: s3.put(key, b""), [*keys, "many/other.md", "many/below/a.txt"]))
    bucket = Storage(SETTINGS)
    pattern = Pattern(bucket.locate("s3://corpora/many/*.txt"))

    assert [file.path for file, _ in bucket.backend(pattern.base).find(pattern)] == keys


def test_an_object_that_has_changed_or_gone_fails_the_job_by_name(s3, registry):
    s3.put("changing/a.txt", b"as it was")
    link(registry, "linked", "s3://corpora/changing/a.txt")

    s3.put("changing/a.txt", b"as it is!")
    errors = [finish(registry, submit_dataset(registry, "a", "linked")).error]
    s3.client.delete_object(Bucket="corpora", Key="changing/a.txt")
    errors.append(finish(registry, submit_dataset(registry, "a", "linked")).error)

    assert [error["code"] for error in errors] == ["file_changed", "file_missing"]
    assert all("s3://corpora/changing/a.txt" in error["detail"] for error in errors)


def test_an_object_that_appears_just_before_a_write_is_not_overwritten(s3, registry):
    head, looks = S3._head, []

    def then_another_writes(backend, file):
        found = head(backend, file)
        looks.append(file.path)
        # The first look comes before the file is recorded, and the second before it is written.
        if file.path.startswith("raced/train") and looks.count(file.path) == 2:
            s3.put(file.path, b"theirs")
        return found

    job = submit_dataset(registry, "a", "uploaded", destination="s3://corpora/raced")
    with patch.object(S3, "_head", then_another_writes):
        assert finish(registry, job).error["code"] == "destination_taken"
    registry.datasets.schedule_removals()
    finish(registry, job)
    assert s3.contents("raced/") == {"train-000000-00000.bin": b"theirs"}


def test_wrong_credentials_and_a_missing_extra_are_named(source, monkeypatch):
    def list_files():
        bucket = Storage(SETTINGS)
        pattern = Pattern(bucket.locate(f"{source}/*"))
        return list(bucket.backend(pattern.base).find(pattern))

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    with refused(502, "storage_refused", "SignatureDoesNotMatch"):
        list_files()
    monkeypatch.setitem(sys.modules, "botocore", None)
    with refused(422, "extra_missing", r"pip install.*\[s3\]"):
        list_files()


def test_a_job_outlasts_a_server_that_goes_away_and_comes_back(s3, source, registry):
    link(registry, "linked", source)
    expected = make_dataset(registry, "calm", "uploaded")
    create, outage = S3.create, []

    def crash_after_the_first_file(*arguments):
        created = create(*arguments)
        if not outage:
            s3.kill()
            outage.append("down")
        return created

    def restart_during_a_pause(seconds):
        if outage == ["down"]:
            with refused(503, "storage_unreachable") as caught:
                file = registry.storage.locate(f"{source}/more/b.jsonl.gz")
                Storage(replace(SETTINGS, storage_timeout_seconds=0)).backend(file).size(file)
            assert s3.address not in caught.value.detail
            s3.start()
            outage.append("up")
        sleep(seconds)

    with (
        patch.object(S3, "create", crash_after_the_first_file),
        patch.object(object_store, "sleep", restart_during_a_pause),
    ):
        files = make_dataset(registry, "a", "linked", destination="s3://corpora/outage")

    assert outage == ["down", "up"]
    assert files == expected == hashes_in(s3, "outage/")
