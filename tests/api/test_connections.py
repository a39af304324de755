"""No client that is slow, silent or refused takes the server from the others."""

import gzip
import resource
import select
import socket
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from support.problems import problem
from support.processes import eventually
from support.sockets import Connection, request_bytes
from support.stack import running
from tokenry.api.http.problems import ClientGone
from tokenry.server.disconnects import CONTINUE, ClientCheck
from tokenry.server.web import THREADS

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
KEYS = b"GET /keys/self HTTP/1.1\r\nHost: localhost\r\n\r\n"
FOREIGN = {"Origin": "https://elsewhere.example"}
HOUR = 3600  # a timeout that cannot be what makes a test pass


@pytest.fixture(scope="module")
def patient(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("patient")
    with running(request, folder, upload_timeout_seconds=HOUR, max_corpus_bytes=10**6) as server:
        yield server


@pytest.fixture(scope="module")
def impatient(request, tmp_path_factory):
    """Its hard limit on open files is 256, and its soft limit is lower."""
    folder = tmp_path_factory.mktemp("impatient")
    limit = 'ulimit -S -n 100 && ulimit -H -n 256 && exec "$@"'
    program = ["sh", "-c", limit, "sh", sys.executable, "-m", "tokenry"]
    with running(request, folder, program=program, upload_timeout_seconds=1) as server:
        yield server


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(Connection(server))


def is_readable(connection, seconds=0.0):
    poller = select.poll()
    poller.register(connection.socket, select.POLLIN)
    return bool(poller.poll(seconds * 1000))


def trickle_until_answered(connection):
    def answered():
        with suppress(OSError):
            connection.send(b"a")
        return is_readable(connection, 0.1)

    eventually(answered, "the server to give up")


@pytest.mark.parametrize("before", [b"", KEYS], ids=["first", "pipelined"])
def test_an_unfinished_head_holds_no_thread(patient, connect, before):
    slow = [connect(patient) for _ in range(2 * THREADS)]
    for connection in slow:
        connection.send(before + KEYS[:1])
        assert not before or connection.response().status_code == 200

    assert patient.http.get("/keys/self").status_code == 200
    assert all(connection.exchange(KEYS[1:]).status_code == 200 for connection in slow)


def test_a_refused_request_holds_no_thread_while_its_body_is_awaited(patient, connect):
    for _ in range(2 * THREADS):
        refused = connect(patient).exchange(request_bytes("/decode", Content_Length=9, **FOREIGN))
        assert (refused.status_code, refused.headers["Connection"]) == (403, "close")


def test_health_is_answered_while_every_thread_is_busy(patient, connect):
    for _ in range(THREADS):
        busy = connect(patient)
        busy.send(request_bytes("/decode", Content_Length=9, Expect="100-continue"))
        assert busy.socket.recv(100) == CONTINUE  # so a thread now waits for the body
    queued = connect(patient)
    queued.send(KEYS)

    for probe in (HEALTH, b"GET /healthz?full=1 HTTP/1.0\r\n\r\n"):
        assert connect(patient).exchange(probe).json() == {"status": "ok"}
    assert not is_readable(queued)


def test_a_byte_now_and_then_does_not_keep_a_head_alive(impatient, connect):
    connection = connect(impatient)
    connection.send(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    trickle_until_answered(connection)
    with suppress(ConnectionResetError):
        assert connection.was_closed()


def test_a_byte_now_and_then_does_not_keep_a_body_alive(impatient, connect):
    connection = connect(impatient)
    connection.send(request_bytes("/corpora?name=trickled", Content_Length=10**6))
    trickle_until_answered(connection)
    problem(connection.response(), 408, "body_stalled")


def test_idle_connections_make_room_for_new_ones_under_a_low_file_limit(impatient, connect):
    processes = impatient.processes("api")
    assert processes[-1].rlimit(psutil.RLIMIT_NOFILE) == (256, 256)
    assert "allows 128 connections" in impatient.log()

    idle = [connect(impatient) for _ in range(400)]

    assert connect(impatient).exchange(KEYS).status_code == 200
    assert idle[0].was_closed()
    assert idle[-1].exchange(KEYS).status_code == 200
    assert impatient.processes("api") == processes


def test_running_out_of_descriptors_below_the_cap_ends_no_process(patient, connect):
    processes = patient.processes("api")
    worker, limits = processes[-1], processes[-1].rlimit(resource.RLIMIT_NOFILE)
    idle = [connect(patient) for _ in range(20)]
    assert idle[-1].exchange(HEALTH).status_code == 200
    worker.rlimit(resource.RLIMIT_NOFILE, (worker.num_fds() + 10, limits[1]))
    try:
        idle += [connect(patient) for _ in range(20)]
        assert idle[-1].exchange(HEALTH).status_code == 200
    finally:
        worker.rlimit(resource.RLIMIT_NOFILE, limits)
    assert "Out of file descriptors" in patient.log()
    assert patient.processes("api") == processes


@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_refused_part_way_says_that_the_connection_closes(patient, chunked):
    data = gzip.compress(b"a" * 2_000_000) + bytes(900_000)
    for _ in range(5):
        refused = patient.http.post(
            "/corpora?name=refused",
            content=iter([data]) if chunked else data,
            headers={"Content-Encoding": "gzip"},
        )
        assert (refused.status_code, refused.headers["Connection"]) == (413, "close")
        assert patient.get("/healthz") == {"status": "ok"}


def test_a_refusal_keeps_the_connection_if_the_whole_body_has_arrived(patient, connect):
    connection = connect(patient)
    for path, headers in (("/decode", FOREIGN), ("/decode", {}), ("/nowhere", {})):
        refused = connection.exchange(request_bytes(path, b"{}", **headers))
        assert (refused.is_client_error, refused.headers["Connection"]) == (True, "keep-alive")


@pytest.mark.parametrize("path", ["/encode", "/decode", "/corpora?name=invited"])
@pytest.mark.parametrize(
    ("status", "headers"),
    [(403, {"Content_Length": 9, **FOREIGN}), (413, {"Content_Length": 10**9})],
)
def test_a_refused_upload_is_not_invited(patient, connect, path, status, headers):
    connection = connect(patient)
    connection.send(request_bytes(path, Expect="100-continue", **headers))
    assert connection.socket.recv(12) == b"HTTP/1.1 %d" % status


def test_an_upload_without_a_key_is_not_invited(keyed, connect):
    connection = connect(keyed)
    connection.send(request_bytes("/corpora?name=a", Content_Length=9, Expect="100-continue"))
    assert connection.socket.recv(12) == b"HTTP/1.1 401"


def test_an_acceptable_upload_is_invited(patient, connect, unique):
    connection = connect(patient)
    connection.send(
        request_bytes(f"/corpora?name={unique}", Content_Length=3, Expect="100-continue")
    )
    assert connection.socket.recv(100) == CONTINUE
    assert connection.exchange(b"low").status_code == 201
    assert connection.exchange(KEYS).status_code == 200


@pytest.fixture
def socket_pair():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
        listener.accept()[0] as served,
    ):
        yield client, ClientCheck({"gunicorn.socket": served, "SERVER_PROTOCOL": "HTTP/1.1"})


def test_a_client_that_only_stops_sending_has_not_gone_until_it_closes(socket_pair):
    client, check = socket_pair
    client.shutdown(socket.SHUT_WR)
    client.setblocking(False)

    def probed():
        check()
        with suppress(BlockingIOError):
            return client.recv(100, socket.MSG_PEEK) == CONTINUE

    eventually(probed)
    client.close()
    with pytest.raises(ClientGone):
        eventually(check)
