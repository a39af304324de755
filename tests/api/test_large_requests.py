"""Large requests share one budget, and small ones never wait for them."""

import gzip
import json
import select
from base64 import b64encode
from contextlib import ExitStack

import pytest

from support.processes import eventually
from support.sockets import Connection, request_bytes
from support.stack import running
from tokenry.errors import Unavailable
from tokenry.server.budget import MAX_LARGE_REQUESTS, Budget
from tokenry.server.disconnects import CONTINUE
from tokenry.server.web import THREADS

BUDGET = 2**20
SMALL = {"vocabulary": "demo", "text": "low low", "max_tokens": 1}
LARGE = json.dumps(SMALL | {"text": "low " * 70_000}).encode()


@pytest.fixture(scope="module")
def patient(request, tmp_path_factory):
    settings = {"upload_timeout_seconds": 3600, "large_request_budget_bytes": BUDGET}
    with running(request, tmp_path_factory.mktemp("budget"), **settings) as server:
        server.train("demo", ["low low low lower"], split="words")
        yield server


def begin(stack, server, path):
    """Announce a large body, and return once the server asks for it."""
    connection = stack.enter_context(Connection(server))
    connection.send(request_bytes(path, Content_Length=len(LARGE), Expect="100-continue"))
    assert connection.socket.recv(len(CONTINUE)) == CONTINUE
    return connection


def assert_small_requests_are_answered(server):
    chunked = iter([json.dumps(SMALL).encode()])
    assert server.post("/truncate", **SMALL)["text"] == "low"
    assert server.http.post("/truncate", content=chunked).json()["text"] == "low"


def hold_half_the_budget(stack, server):
    """A request keeps its share until its answer is read, and no socket holds so long an answer."""
    body = {"vocabulary": "demo", "text": "x " * (BUDGET // 4), "details": True}
    connection = stack.enter_context(Connection(server))
    connection.send(request_bytes("/encode", body))
    assert connection.socket.recv(12) == b"HTTP/1.1 200"


def test_streamed_uploads_leave_room_for_the_largest_request(patient):
    largest = json.dumps(SMALL | {"text": "low " * BUDGET})
    with ExitStack() as uploads:
        for number in range(16):
            begin(uploads, patient, f"/corpora?name=held-{number}")
        one_more = uploads.enter_context(Connection(patient))
        one_more.send(
            request_bytes("/corpora?name=last", Content_Length=len(LARGE), Expect="100-continue")
        )
        assert patient.http.post("/truncate", content=largest).json()["text"] == "low"
        assert not select.select([one_more.socket], [], [], 0.1)[0]


def test_large_requests_wait_for_the_budget_and_small_ones_do_not(patient):
    plain = request_bytes("/truncate", LARGE)
    packed = request_bytes("/truncate", gzip.compress(LARGE), Content_Encoding="gzip")
    with ExitStack() as stack:
        with ExitStack() as holders:
            for _ in range(2):
                hold_half_the_budget(holders, patient)
            waiting = [stack.enter_context(Connection(patient)) for _ in range(2 * THREADS)]
            for connection, sent in zip(waiting, [plain, packed] * THREADS, strict=True):
                connection.send(sent)
            assert_small_requests_are_answered(patient)
            assert not select.select([each.socket for each in waiting], [], [], 0.3)[0]
        assert {each.response().json()["text"] for each in waiting} == {"low"}


def test_an_export_waits_for_the_budget(patient):
    ranks = (b"%b %d\n" % (b64encode(bytes([n])), n) for n in range(256))
    long_ranks = (b"%b %d\n" % (b64encode(bytes(divmod(n, 256))), n + 256) for n in range(40_000))
    files = {"files": ("wide.tiktoken", b"".join((*ranks, *long_ranks)))}
    patient.http.post("/vocabularies/wide/import?split=gpt2", files=files).raise_for_status()
    with Connection(patient) as export:
        with ExitStack() as holders:
            for _ in range(2):
                hold_half_the_budget(holders, patient)
            export.send(b"GET /vocabularies/wide/export HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert not select.select([export.socket], [], [], 0.3)[0]
        assert export.response().status_code == 200


def test_slow_senders_hold_no_budget_and_too_many_are_refused(patient):
    def is_served():
        return patient.http.post("/truncate", content=LARGE).is_success

    with ExitStack() as stack:
        for _ in range(MAX_LARGE_REQUESTS // 2):
            begin(stack, patient, "/truncate")
        assert is_served()
        assert_small_requests_are_answered(patient)  # by now the last has left the budget
        for _ in range(MAX_LARGE_REQUESTS // 2):
            begin(stack, patient, "/truncate")
        refused = patient.http.post("/truncate", content=LARGE)
        assert (refused.status_code, refused.json()["code"]) == (503, "server_busy")
        assert "Retry-After" in refused.headers
        assert_small_requests_are_answered(patient)
    eventually(is_served, "the places to be freed")


def test_one_that_waits_too_long_is_refused_and_blocks_no_other():
    budget = Budget(32, wait_seconds=0)
    out_of_time = budget.with_deadline(check=lambda: None)
    for size in (1_000, 14):
        budget.memory.take(budget.share_for(size), out_of_time)
    with pytest.raises(Unavailable, match="TOKENRY_LARGE_REQUEST_BUDGET_BYTES"):
        budget.memory.take(3, out_of_time)
    budget.memory.take(2, out_of_time)
