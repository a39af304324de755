import gzip
import json
import signal
import subprocess
from pathlib import Path

from support.faults import freeze, thaw, wait_for_worker
from support.processes import PATIENCE, TOKENRY, environment, eventually


def uploads(server):
    metrics = server.http.get("/metrics").text.splitlines()
    counted = [line for line in metrics if line.startswith("tokenry_requests_total")]
    return sum(float(line.split()[-1]) for line in counted if '"POST",route="/corpora"' in line)


def test_training_again_uploads_only_what_has_changed(tokenry, server, unique):
    file = Path("text.txt")
    file.write_text(f"{unique} low low\nlow lower")

    def train(*options):
        before = uploads(server)
        return tokenry("train", unique, file, *options), uploads(server) - before

    assert train() == (f"{unique}@1\n", 1)
    assert train("--max-merges", 1) == (f"{unique}@2\n", 0)
    assert train("--document-per", "line") == (f"{unique}@3\n", 1)
    file.write_text(f"{unique} new new\nnew newer")
    assert train() == (f"{unique}@4\n", 1)


def test_training_takes_folders_standard_input_corpora_and_options(tokenry, server, unique):
    Path("texts/.git").mkdir(parents=True)
    Path("texts/.git/index").write_bytes(b"\xff")
    Path("texts/a.jsonl.gz").write_bytes(gzip.compress(b'{"body": "LOW low"}\n'))
    Path("chat.jinja").write_text("{{ messages[0].content }}")
    assert tokenry("corpora", "upload", unique, input="lower") == f"{unique}\n"

    printed = tokenry(
        *("train", unique, "texts", "--field", "body", "--corpus", f"{unique}:3", "--lowercase"),
        *(
            "--special-token",
            "<a>",
            "--eos-token",
            "<b>",
            "--chat-template",
            "chat.jinja",
            "--json",
        ),
    )

    sent = [{"name": unique, "weight": 3}, server.upload(f"{unique}-2", b"LOW low")["name"]]
    options = {"special_tokens": ["<a>"], "eos_token": "<b>", "lowercase": True}
    same = server.train(unique, corpora=sent, chat_template="{{ messages[0].content }}", **options)
    assert json.loads(printed)["digest"] == server.get(f"/vocabularies/{same}")["digest"]
    assert tokenry("train", unique, "--base", same, "--vocab-size", 259) == f"{unique}@3\n"


def test_a_job_that_fails_fails_the_command(tokenry, unique):
    line = tokenry.error("train", unique, "--mode", "char", "--vocab-size", 3, input="abcdef")

    (job,) = tokenry.rows("jobs", "list", "--name", unique)
    assert job["state"] == "failed"
    assert json.loads(tokenry("jobs", "show", job["id"], "--json"))["error"]["detail"] in line


def test_an_interrupted_training_says_how_to_end_its_job(shell, start_server):
    server = start_server()
    tokenry = shell(url=server.url)
    wait_for_worker(server.process)
    freeze(workers := server.processes("worker"))
    command = [*TOKENRY, "train", "slow", "--corpus", "starter"]

    with subprocess.Popen(
        command, env=environment(url=server.url), stderr=subprocess.PIPE
    ) as train:
        eventually(lambda: 'route="/jobs/{id}"' in server.http.get("/metrics").text)
        train.send_signal(signal.SIGINT)
        advice = train.communicate(timeout=PATIENCE)[1].decode().split()

    assert advice[-4:-1] == ["tokenry", "jobs", "cancel"]
    assert tokenry(*advice[-3:]) == "cancelled\n"
    thaw(workers)
    assert "cancelled" in tokenry.error("jobs", "wait", advice[-1])


def test_versions_are_listed_aliased_and_deleted(tokenry, unique):
    job = tokenry("train", unique, "--no-wait", "--split", "none", input="a\ta\t").strip()
    assert tokenry("jobs", "wait", job) == f"{unique}@1\n"

    assert tokenry("vocabularies", "alias", unique, "production") == f"{unique}@1\n"
    (version,) = tokenry.rows("vocabularies", "versions", unique)
    assert (version["size"], version["aliases"]) == ("257", "production")
    assert version in tokenry.rows("vocabularies", "list")
    assert "merge_count\t1\n" in tokenry("vocabularies", "show", f"{unique}@production")
    (merge,) = tokenry.rows("merges", unique)
    assert (merge["left"], merge["right"], merge["pair_count"]) == ("a", "\\t", "2")
    (token,) = tokenry.rows("vocabularies", "tokens", unique, "--contains", "\t", "--limit", 1)
    assert token == {"id": "9", "text": "\\t", "hex": "09", "frequency": "0", "score": ""}

    assert "production" in tokenry.error("vocabularies", "delete", f"{unique}@1")
    tokenry("vocabularies", "unalias", unique, "production")
    tokenry("vocabularies", "delete", f"{unique}@1")
    assert unique in tokenry.error("merges", unique)


def test_a_parallel_corpus_is_uploaded_read_and_deleted(tokenry, unique):
    Path("en.txt").write_text("snow\n")
    Path("ja.txt").write_text("雪\n")

    tokenry("corpora", "upload", unique, "en.txt", "ja.txt", "--parallel")

    documents = tokenry.rows("corpora", "documents", unique)
    assert [(each["language"], each["text"]) for each in documents] == [
        ("en", "snow"),
        ("ja", "雪"),
    ]
    assert "languages\ten, ja\n" in tokenry("corpora", "show", unique)
    assert unique in tokenry("corpora", "list")
    tokenry("corpora", "delete", unique)
    assert unique not in tokenry("corpora", "list")


def test_keys_are_managed_with_no_server_and_then_through_one(shell, start_server, tmp_path):
    data_dir = tmp_path / "data"
    (admin,) = shell()(
        "keys", "create", "--role", "admin", "--name", "root", "--data-dir", data_dir
    ).split()
    local = shell(data_dir=data_dir)
    local("keys", "create", "--role", "reader", "--name", "old")
    local("keys", "revoke", "old")

    url = start_server(data_dir=data_dir).url
    remote = shell(url=url, api_key=admin, data_dir=tmp_path / "another")
    reader = remote("keys", "create", "--role", "reader", "--name", "search").strip()

    listed = json.loads(remote("keys", "list", "--json"))
    assert [(key["name"], key["created_by"]) for key in listed] == [
        ("root", None),
        ("search", "root"),
    ]
    assert json.loads(local("keys", "list", "--json")) == listed
    assert "TOKENRY_API_KEY" in shell(url=url).error("keys", "list")
    assert "admin" in shell(url=url, api_key=reader).error("keys", "list")
    remote("keys", "revoke", "search")
    assert "revoked" in shell(url=url, api_key=reader).error("corpora", "list")
