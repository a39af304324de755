"""Linked corpora and datasets on a running server, by HTTP, the client and the command line."""

import hashlib
import json
import re
import signal

import numpy as np
import pytest

from intake.reading import parquet
from support.datasets import names_in, sample_documents
from support.faults import SHORT_LEASE, freeze_when, start_worker, wait_for_worker
from support.manual import PROJECT, run_shell, shell_blocks
from support.processes import signal_each
from support.servers import Api
from support.stack import running
from tokenry import Client, TokenryError

DOCUMENTS = sample_documents(30)
ADMIN_KEY = "the-first-key-of-this-test-server"
REQUEST = {"vocabulary": "demo", "corpora": ["linked"], "format": "npy"}


@pytest.fixture(scope="module")
def linking(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("linking")
    files = folder / "files"
    files.mkdir()
    (files / "a.parquet").write_bytes(parquet([{"body": text} for text in DOCUMENTS]))
    with running(request, folder, storage_prefixes=files.as_uri(), admin_key=ADMIN_KEY) as server:
        server.files = files
        source = f"{files.as_uri()}/*.parquet"
        server.result(server.post("/corpora", name="linked", source=source, field="body"))
        server.train("demo", corpora=["linked"], eos_token="<|end|>", max_merges=10)
        server.result(server.post("/datasets", name="made", **REQUEST))
        yield server


def test_a_file_downloads_whole_or_in_ranges(linking):
    [file] = linking.get("/datasets/made")["files"]
    path, size = f"/datasets/made/files/{file['name']}", file["bytes"]
    whole = linking.http.get(path).content
    assert hashlib.sha256(whole).hexdigest() == file["sha256"]

    for span, start, end in [("3-9", 3, 10), ("-5", size - 5, size), ("7-99999999", 7, size)]:
        part = linking.http.get(path, headers={"Range": f"bytes={span}"})
        assert (part.status_code, part.content) == (206, whole[start:end])
        assert part.headers["Content-Range"] == f"bytes {start}-{end - 1}/{size}"
    stale = linking.http.get(path, headers={"Range": "bytes=3-9", "If-Range": '"other"'})
    assert (stale.status_code, stale.content) == (200, whole)
    past = linking.http.get(path, headers={"Range": f"bytes={size}-"})
    assert (past.status_code, past.headers["Content-Range"]) == (416, f"bytes */{size}")
    for name in ("absent.npy", "..%2Fregistry.sqlite3", "a%00"):
        assert linking.http.get(f"/datasets/made/files/{name}").status_code == 404


def test_a_reader_sees_the_manifest_but_makes_and_downloads_nothing(linking):
    reader = Api(linking.url, linking.post("/keys", role="reader", name="reader")["key"])
    [file] = reader.get("/datasets/made")["files"]
    refusals = [
        reader.http.get(f"/datasets/made/files/{file['name']}"),
        reader.http.post("/datasets", json={"name": "other", **REQUEST}),
        reader.http.post("/corpora", json={"name": "other", "source": linking.files.as_uri()}),
        reader.http.delete("/datasets/made"),
    ]
    assert [response.status_code for response in refusals] == [403] * 4


def test_a_reader_is_shown_no_corpus_text_in_an_error_or_a_warning(linking):
    reader = Api(linking.url, linking.post("/keys", role="reader", name="watcher")["key"])
    (linking.files / "bare.csv").write_text("7,a private line\n8,another\n")
    job = linking.wait(
        linking.post("/corpora", name="bare", source=f"{linking.files.as_uri()}/*.csv")
    )
    table = {"files": ("a.csv", "en,de,a private line\nYes,Ja,\n")}
    linking.http.post("/corpora?name=table&parallel=true", files=table).raise_for_status()

    for path in ("/jobs", f"/jobs/{job['id']}", "/corpora", "/corpora/table"):
        assert "a private line" in linking.http.get(path).text
        assert "private" not in reader.http.get(path).text
    assert reader.get(f"/jobs/{job['id']}")["error"]["code"] == "missing_field"


def test_an_altered_file_is_refused_whole_and_in_ranges(linking):
    folder = linking.files / "altered"
    linking.result(
        linking.post("/datasets", name="altered", destination=folder.as_uri(), **REQUEST)
    )
    [file] = folder.glob("*.npy")
    file.write_bytes(file.read_bytes()[::-1])

    for headers in ({}, {"Range": "bytes=3-9"}):
        response = linking.http.get(f"/datasets/altered/files/{file.name}", headers=headers)
        assert (response.status_code, response.json()["code"]) == (409, "file_changed")


@pytest.mark.parametrize(
    ("change", "status", "code"),
    [
        ({"name": "made"}, 409, "dataset_exists"),
        ({"corpora": ["absent"]}, 404, "unknown_corpus"),
        ({"corpora": ["a\0"]}, 404, "unknown_corpus"),
        ({"pack_to": 100}, 422, "invalid_request"),
        ({"separator": "low"}, 422, "unknown_separator"),
        ({"destination": "file:///a/../b"}, 422, "bad_location"),
        ({"destination": "file:///elsewhere"}, 422, "location_not_allowed"),
    ],
)
def test_a_bad_request_is_refused_before_a_job_starts(linking, change, status, code):
    response = linking.http.post("/datasets", json={"name": "bad", **REQUEST, **change})
    assert (response.status_code, response.json()["code"]) == (status, code)


def test_with_no_prefixes_linking_names_the_setting(server, unique):
    response = server.http.post("/corpora", json={"name": unique, "source": "file:///data"})
    assert response.status_code == 422
    assert "TOKENRY_STORAGE_PREFIXES" in response.json()["detail"]


def test_the_client_links_encodes_and_downloads(linking, tmp_path):
    with Client(linking.url, ADMIN_KEY, cache_dir=tmp_path / "cache") as client:
        source = (linking.files / "a.parquet").as_uri()
        client.corpora.link("again", source, field="body").wait()
        assert [file.url for file in client.corpora.files("again")] == [source]
        client.datasets.create("again", "demo", "again", format="npy", tokens_per_file=500).wait()

        paths = client.datasets.download("again", tmp_path / "out")
        ids = np.concatenate([np.load(path) for path in paths]).tolist()
        assert len(paths) > 1
        assert client.decode("demo", ids).text == "".join(f"{text}<|end|>" for text in DOCUMENTS)

        paths[0].unlink()
        assert client.datasets.download("again", tmp_path / "out") == paths
        paths[0].write_text("mine")
        with pytest.raises(TokenryError, match="exists with other content") as refusal:
            client.datasets.download("again", tmp_path / "out")
        assert refusal.value.code == "file_exists"
        assert paths[0].read_text() == "mine"

        client.datasets.delete("again")
        assert "again" not in [dataset.name for dataset in client.datasets.list()]


def test_the_manual_prints_the_output_that_it_shows(linking):
    page = "docs/guides/datasets.md"
    script = "\n".join(shell_blocks(page)).replace("file:///data", linking.files.as_uri())
    script = script.replace("/data/", f"{linking.files}/")
    shown = re.findall(r"```text\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)

    output = run_shell(script, linking.folder, url=linking.url, api_key=ADMIN_KEY)

    assert output == "".join(shown)


def test_the_fine_tuning_manual_prints_the_output_that_it_shows(server, tmp_path):
    page = "docs/guides/fine-tuning.md"
    script = "\n".join(shell_blocks(page)).replace("smollm2", server.reference("smollm2"))
    [shown] = re.findall(r"```text\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)
    assert run_shell(script, tmp_path, url=server.url) == shown


def test_the_client_sends_chats_and_reads_what_was_left_out(server, unique, tmp_path):
    chats = [{"prompt": "Hi " * length, "completion": "Hello"} for length in (1, 100)]
    with Client(server.url, cache_dir=tmp_path) as client:
        assert client.corpora.create(unique, chats=chats).kind == "chats"
        first = next(client.corpora.documents(unique))
        client.datasets.create(unique, server.reference("smollm2"), unique, max_tokens=80).wait()
        manifest = client.datasets.get(unique)

    assert json.loads(first.text)["messages"][1] == {"role": "assistant", "content": "Hello"}
    assert (manifest.documents, manifest.trained_tokens) == (1, 2)
    assert [(each.reason, each.first_document) for each in manifest.left_out] == [("too_long", 1)]


def test_files_are_the_same_after_a_kill_and_on_two_workers(start_server, stack, tmp_path):
    sizes = {"dataset_shard_bytes": 8_000, "job_lease_seconds": SHORT_LEASE}
    server = start_server(
        **stack, **sizes, storage_prefixes=tmp_path.as_uri(), worker_concurrency=1
    )
    server.post("/corpora", name="text", documents=sample_documents(2_000))
    server.train("demo", DOCUMENTS, eos_token="<|end|>", max_merges=10)
    request = {"vocabulary": "demo", "corpora": ["text"], "format": "megatron"}
    request["validation_share"] = 0.1
    calm, killed = tmp_path / "calm", tmp_path / "killed"
    server.result(server.post("/datasets", name="calm", destination=calm.as_uri(), **request))

    wait_for_worker(server.process)
    freeze_when(server, lambda: True, "an idle worker")
    job = server.post("/datasets", name="killed", destination=killed.as_uri(), **request)
    frozen = freeze_when(server, lambda: any(killed.glob(".tokenry-*")), "a file in the making")
    assert not (killed / "manifest.json").exists()
    assert server.http.get("/datasets/killed").status_code == 404
    signal_each(frozen, signal.SIGKILL)
    other = start_worker(server)
    try:
        job = server.wait(job)
    finally:
        other.kill()

    assert (job["state"], job["attempts"]) == ("succeeded", 2)
    assert names_in(killed) == names_in(calm)
    listed = json.loads((calm / "manifest.json").read_text())["files"]
    assert len(listed) > 20
    for file in listed:
        assert hashlib.sha256((killed / file["name"]).read_bytes()).hexdigest() == file["sha256"]
