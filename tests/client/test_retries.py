"""Against a scripted server, since a real one cannot be made to fail on cue."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from support.registry import refused
from tokenry import Client
from tokenry.api.resources.jobs.schemas import example_job
from tokenry.client.waiting import Blocking

COUNT = (200, {"vocabulary": "a@1", "digest": "sha256:0", "count": 1})
QUEUED = (202, example_job("training", {}))
HANG_UP, SILENCE = "hang up", "silence"


def trouble(status, retry_after=None):
    return status, {"code": "scripted", "detail": "As scripted."}, retry_after


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        script = self.server.script
        self.server.requests.append(self.headers)
        step = script.pop(0) if len(script) > 1 else script[0]
        if step == SILENCE:
            self.server.ended.wait()
        elif step != HANG_UP:
            status, body, retry_after, *_ = *step, None
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST = do_DELETE = answer


@pytest.fixture
def peer():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests, server.ended = [], Event()
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.ended.set()
        server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []

    async def note(_, seconds):
        taken.append(seconds)

    monkeypatch.setattr(Blocking, "sleep", note)
    return taken


@pytest.fixture
def scripted(peer, pauses):
    """The last step repeats for ever."""

    def connect(*script, **options):
        peer.script = list(script)
        return Client(f"http://127.0.0.1:{peer.server_port}", **options)

    return connect


def test_passing_trouble_is_retried_after_the_time_asked(scripted, pauses):
    client = scripted(trouble(429, "7"), HANG_UP, trouble(503, "2"), COUNT)

    assert client.count("a", "text").count == 1
    assert [int(pause) for pause in pauses] == [7, 0, 2]


@pytest.mark.parametrize(
    ("step", "sent"),
    [(trouble(503), 3), (trouble(429, "3600"), 1), (trouble(500), 1), (trouble(422), 1)],
)
def test_retries_are_bounded_and_only_for_what_may_pass(scripted, peer, step, sent):
    with refused(step[0], "scripted"):
        scripted(step, retries=2).count("a", "text")
    assert len(peer.requests) == sent


@pytest.mark.parametrize("step", [HANG_UP, trouble(503)])
def test_what_may_have_had_an_effect_is_not_repeated(scripted, peer, step):
    client = scripted(step)
    for action in (lambda: client.keys.create("reader"), lambda: client.corpora.delete("a")):
        with refused(503):
            action()
    assert len(peer.requests) == 2


def test_a_job_is_retried_under_one_idempotency_key(scripted, peer):
    client = scripted(HANG_UP, QUEUED)

    client.train("a", corpora=["a"])
    client.train("a", corpora=["a"])

    first, retry, second = (headers["Idempotency-Key"] for headers in peer.requests)
    assert first == retry != second


def test_silence_times_out(scripted):
    with refused(503, "timed_out"):
        scripted(SILENCE, timeout=0.2).count("a", "text")


def test_waiting_for_a_job_times_out(scripted):
    with pytest.raises(TimeoutError, match="still queued"):
        scripted(QUEUED).train("a", corpora=["a"]).wait(timeout=0)


@pytest.mark.parametrize("step", [(200, b"<html>"), (200, {"other": 1}), (404, b"<html>")])
def test_another_programs_answer_is_named_as_such(scripted, step):
    client = scripted(step)
    for action in (lambda: client.count("a", "text"), lambda: list(client.corpora.list())):
        with refused(step[0], "unexpected_answer"):
            action()


def test_a_vocabulary_that_arrives_altered_is_neither_used_nor_kept(
    scripted, server, lower, tmp_path
):
    document = server.http.get(f"/vocabularies/{lower}/export").content
    script = (200, server.get(f"/vocabularies/{lower}")), (200, document.replace(b"<s>", b"<t>"))

    with refused(500, "digest_mismatch"):
        scripted(*script, cache_dir=tmp_path).tokenizer(lower)
    assert list(tmp_path.iterdir()) == []
