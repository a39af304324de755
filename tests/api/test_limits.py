import base64
import gzip
import json
import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import pytest

from support.problems import faults, problem
from support.processes import eventually, signal_each
from support.sockets import Connection, request_bytes
from support.stack import running
from tokenry.server.web import THREADS

JSON_LIMIT, CORPUS_LIMIT, IMPORT_LIMIT = 10_000, 20_000, 30_000
ADMIN_KEY = "the-first-key-of-this-test-server"
BYTE_RANKS = b"".join(b"%b %d\n" % (base64.b64encode(bytes([n])), n) for n in range(256))


@pytest.fixture(scope="module")
def limited(request, tmp_path_factory):
    settings = {
        "max_json_bytes": JSON_LIMIT,
        "max_corpus_bytes": CORPUS_LIMIT,
        "max_import_bytes": IMPORT_LIMIT,
        "max_batch_texts": 3,
        "max_explain_bytes": 10,
        "max_queued_jobs": 2,
        "upload_timeout_seconds": 2,
    }
    with running(request, tmp_path_factory.mktemp("limited"), **settings) as server:
        server.train("demo", ["low low low lower"])
        yield server


FRAMINGS = {
    "whole": lambda data: {"content": data},
    "chunked": lambda data: {"content": iter([data[:100], data[100:]])},
    "gzipped": lambda data: {
        "content": gzip.compress(data),
        "headers": {"Content-Encoding": "gzip"},
    },
    "chunked gzip": lambda data: {
        "content": iter([gzip.compress(data)]),
        "headers": {"Content-Encoding": "gzip"},
    },
}


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize(("path", "field"), [("/encode", {"text": ""}), ("/decode", {"ids": []})])
def test_json_is_read_to_its_limit_and_no_further(limited, framing, path, field):
    def send(size):
        data = json.dumps({"vocabulary": "demo", **field}).encode().ljust(size)
        return limited.http.post(path, **FRAMINGS[framing](data))

    assert send(JSON_LIMIT).status_code == 200
    assert "TOKENRY_MAX_JSON_BYTES" in problem(send(JSON_LIMIT + 1), 413)["detail"]


@pytest.mark.parametrize("framing", [*FRAMINGS, "gzip file"])
def test_a_corpus_is_read_to_its_limit_and_no_further(limited, unique, framing):
    def send(size):
        frame = FRAMINGS.get(framing, lambda data: {"content": gzip.compress(data)})
        return limited.http.post(f"/corpora?name={unique}", **frame(b"a" * size))

    assert "TOKENRY_MAX_CORPUS_BYTES" in problem(send(CORPUS_LIMIT + 1), 413)["detail"]
    assert send(CORPUS_LIMIT).status_code == 201


def test_files_count_together_against_a_limit(limited, unique):
    packed = gzip.compress(b"a" * (CORPUS_LIMIT // 2 + 1))
    corpus = [("files", (f"{name}.txt.gz", packed)) for name in "ab"]
    vocabulary = [("files", (name, b"a" * (IMPORT_LIMIT // 2 + 1))) for name in "ab"]

    problem(limited.http.post(f"/corpora?name={unique}", files=corpus), 413)
    problem(limited.http.post(f"/vocabularies/{unique}/import", files=vocabulary), 413)


@pytest.mark.parametrize("path", ["/encode", "/corpora?name=large"])
def test_a_length_past_the_limit_is_refused_before_the_body_is_sent(limited, path):
    with Connection(limited) as connection:
        problem(connection.exchange(request_bytes(path, Content_Length=10**12)), 413)


@pytest.mark.parametrize("path", ["/encode", "/corpora?name=large"])
def test_a_client_that_sends_all_before_it_reads_still_gets_its_refusal(limited, path):
    with Connection(limited) as connection:
        problem(connection.exchange(request_bytes(path, b" " * 30_000_000)), 413)


def test_a_chunked_body_is_refused_before_it_ends(limited):
    head = request_bytes("/encode", Content_Length=None, Transfer_Encoding="chunked")
    with Connection(limited) as connection:
        problem(connection.exchange(head + b"ffffffffff\r\n" + b" " * 2 * JSON_LIMIT), 413)


@pytest.mark.parametrize(
    ("path", "field", "item"),
    [("/encode", "texts", "a"), ("/token-count", "texts", "a"), ("/decode", "batch", [1])],
)
def test_a_batch_has_a_limit(limited, path, field, item):
    def send(size):
        return limited.http.post(path, json={"vocabulary": "demo", field: [item] * size})

    assert send(3).status_code == 200
    assert "TOKENRY_MAX_BATCH_TEXTS" in faults(send(4))[f"/{field}"]


def test_text_to_explain_or_preview_has_a_limit_in_bytes(limited):
    text = "雪" * 4
    problem(limited.http.post("/explain", json={"vocabulary": "demo", "text": text}), 422)
    problem(limited.http.post("/preview", json={"documents": [text]}), 422)


@pytest.mark.parametrize("depth", [300, 1_000_000])
def test_deep_nesting_is_refused(server, depth):
    nested = b"[" * depth + b"]" * depth
    body = b'{"vocabulary": "any", "messages": [{"content": %b}]}' % nested
    problem(server.http.post("/token-count", content=body), 422, "json_too_deep")


def test_a_refusal_stays_small_however_many_fields_are_wrong(server):
    unknown = server.http.post("/encode", json={f"field{n}": 1 for n in range(100_000)})
    mistyped = server.http.post("/vocabularies", json={"name": "a", "special_tokens": [1] * 10**6})
    assert len(faults(unknown)) == len(faults(mistyped)) == 1


def test_stalled_requests_give_back_their_threads(limited):
    with ExitStack() as stack:
        uploads = [stack.enter_context(Connection(limited)) for _ in range(THREADS)]
        for connection in uploads:
            connection.send(request_bytes("/corpora?name=stalled", b"half", Content_Length=100))
        uploads.append(stack.enter_context(Connection(limited)))
        uploads[-1].send(request_bytes("/encode", b"half", Content_Length=100))
        in_its_head = stack.enter_context(Connection(limited))
        in_its_head.send(b"POST /encode HTTP/1.1\r\nHost: loc")

        assert limited.get("/healthz") == {"status": "ok"}
        for connection in uploads:
            problem(connection.response(), 408, "body_stalled")
        assert in_its_head.was_closed()
    problem(limited.http.get("/corpora/stalled"), 404)


@contextmanager
def paused_workers(server):
    workers = server.processes("worker")
    # Holding the write locks meanwhile ensures that no worker is paused with one of them.
    with ExitStack() as locks:
        for path in server.data_dir.glob("*.sqlite3"):
            locks.enter_context(closing(sqlite3.connect(path, 60))).execute("BEGIN IMMEDIATE")
        signal_each(workers, signal.SIGSTOP)
        eventually(lambda: all(worker.status() == "stopped" for worker in workers))
    try:
        yield
    finally:
        signal_each(workers, signal.SIGCONT)


def test_a_full_queue_asks_the_caller_to_wait_and_cancelling_makes_room(limited, unique):
    def submit():
        return limited.http.post("/vocabularies", json={"name": unique, "corpora": ["starter"]})

    with paused_workers(limited):
        first, _, refused = submit(), submit(), submit()
        problem(refused, 429, "queue_full")
        assert int(refused.headers["Retry-After"]) > 0
        assert "tokenry_queue_depth 2.0" in limited.http.get("/metrics").text
        assert limited.post(f"/jobs/{first.json()['id']}/cancel")["state"] == "cancelled"
        assert submit().status_code == 202


def statuses(api, count):
    return [api.http.get("/keys/self").status_code for _ in range(count)]


def test_each_key_has_its_own_rate_limit_on_every_path(start_server):
    server = start_server(admin_key=ADMIN_KEY, rate_limit="4/hour")
    files = {"files": ("bytes.tiktoken", BYTE_RANKS)}
    server.http.post("/vocabularies/bytes/import", files=files, data={"split": "gpt2"})
    key = server.post("/keys", role="reader")["key"]
    good, bad = {"vocabulary": "bytes", "text": "a"}, {"vocabulary": "bytes", "text": 1}

    with Connection(server) as connection:
        responses = [
            connection.exchange(request_bytes("/encode", body, Authorization=f"Bearer {key}"))
            for body in (good, bad, good, good, good, bad)
        ]

    assert [response.status_code for response in responses] == [200, 422, 200, 200, 429, 429]
    assert 3_000 < int(responses[4].headers["Retry-After"]) <= 3_600
    assert statuses(server, 3) == [200, 200, 429]
    assert server.http.get("/healthz").status_code == 200


def test_servers_share_a_rate_limit_through_redis_and_outlive_it(
    start_server, postgres_url, redis_server
):
    settings = {"database_url": postgres_url, "broker_url": redis_server.url}
    one, other = (
        start_server(admin_key=ADMIN_KEY, rate_limit="4/hour", **settings) for _ in range(2)
    )

    assert statuses(one, 3) + statuses(other, 2) == [200, 200, 200, 200, 429]
    redis_server.kill()
    assert statuses(one, 5) == [200, 200, 200, 200, 429]
