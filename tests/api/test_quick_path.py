"""The quick path and the event loop must be invisible: only faster than the route."""

import json
import socket
import threading
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event
from werkzeug.test import Client

from support.problems import problem
from support.processes import PATIENCE
from support.sockets import Connection, request_bytes
from tokenry.api.app import create_app
from tokenry.api.quick import QUICK_ROUTES
from tokenry.server.wire import read_request
from tokenry.settings import Settings
from tokenry.validation.plain import plain_reader

LOCAL = {"REMOTE_ADDR": "127.0.0.1"}
BODY = {"vocabulary": "quick", "text": "lower"}
IDS = [257, *b"er"]

junk = st.sampled_from([None, 0, 1, 1.0, "", "true", True, [], [1], ["a", None], {}, {"a": 1}])
text = st.text(st.characters(codec="utf-8"), max_size=8) | st.just("low<s>")
flags = dict.fromkeys(["parse_special", "add_special", "details"], st.booleans())
sound_bodies = st.one_of(
    st.fixed_dictionaries({"vocabulary": st.just("quick"), **given_text}, optional=flags)
    for given_text in ({"text": text}, {"texts": st.lists(text, max_size=4)})
)
FIELDS = st.sampled_from(["vocabulary", "text", "texts", "tools", "other", *flags])


@st.composite
def bodies(draw):
    body = draw(sound_bodies)
    for field in draw(st.lists(FIELDS, max_size=2)):
        if draw(st.booleans()):
            body[field] = draw(junk)
        else:
            body.pop(field, None)
    return body


@pytest.fixture(scope="module")
def quick(server):
    server.train("quick", ["low low low lower"], split="words", bos_token="<s>")
    return server


@pytest.fixture(scope="module")
def app(quick):
    front = create_app(Settings(data_dir=quick.data_dir, max_batch_texts=3))
    yield front
    front.service.registry.close()


@settings(max_examples=500)
@given(path=st.sampled_from(list(QUICK_ROUTES)), body=bodies() | junk)
def test_it_takes_exactly_the_texts_that_the_schema_accepts_and_answers_alike(app, path, body):
    sent = {"data": json.dumps(body), "environ_base": LOCAL}
    by_route = Client(app.flask).post(path, **sent)
    by_front = Client(app).post(path, **sent)

    assert (by_front.status, by_front.data) == (by_route.status, by_route.data)
    assert by_front.content_type == by_route.content_type
    was_accepted = by_route.status_code == 200 or by_route.json["code"] == "unknown_vocabulary"
    is_past_a_limit = "setting" in by_route.json.get("parameters", {})
    is_taken = plain_reader(QUICK_ROUTES[path].request_type)(body) is not None
    assert is_taken == (was_accepted or is_past_a_limit)


def test_a_warm_request_runs_neither_flask_nor_sql(app, monkeypatch):
    client, statements = Client(app), []

    def note(*_):
        statements.append(threading.current_thread())

    client.post("/encode", json=BODY, environ_base=LOCAL)
    monkeypatch.setattr(app, "flask", None)
    event.listen(Engine, "before_cursor_execute", note)
    try:
        assert client.post("/encode", json=BODY, environ_base=LOCAL).json["ids"] == IDS
        assert threading.current_thread() not in statements
        client.post("/encode", json={**BODY, "vocabulary": "absent"}, environ_base=LOCAL)
        assert threading.current_thread() in statements
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def test_a_server_with_no_keys_is_open_only_to_its_own_machine(app):
    response = Client(app).post("/encode", json=BODY, environ_base={"REMOTE_ADDR": "192.0.2.1"})
    assert response.status_code == 401


def test_a_fault_of_the_server_is_a_problem_that_hides_its_cause(app, monkeypatch):
    monkeypatch.setattr(app.service.registry, "catalog", None)
    for path, body in (("/encode", BODY), ("/decode", {"vocabulary": "quick", "ids": []})):
        response = Client(app).post(path, json=body, environ_base=LOCAL)
        assert (response.status_code, response.json["code"]) == (500, "internal_error")
        assert "NoneType" not in response.text


def test_running_out_of_memory_is_a_problem_that_says_so(app, monkeypatch):
    monkeypatch.setattr(app.service.registry.catalog, "resolve", lambda _: bytes(2**60))
    for path, body in (("/encode", BODY), ("/decode", {"vocabulary": "quick", "ids": []})):
        response = Client(app).post(path, json=body, environ_base=LOCAL)
        assert (response.status_code, response.json["code"]) == (503, "out_of_memory")


def test_the_loop_learns_where_a_request_ends_only_from_a_whole_head():
    data = request_bytes("/encode", BODY, Authorization="Bearer key")

    request = read_request(data + b"POST /next", "127.0.0.1")

    assert (json.loads(bytes(request.body)), request.length) == (BODY, len(data))
    assert request.environ["HTTP_AUTHORIZATION"] == "Bearer key"
    head = len(data) - len(request.body)
    assert not any(read_request(data[:end], "127.0.0.1") for end in range(head))
    assert read_request(data[:head], "127.0.0.1").length == len(data)


@pytest.mark.parametrize(
    "line",
    [
        b"Content-Length: 1",
        b"host: other.example",
        b"Transfer-Encoding: chunked",
        b"Transfer-Encoding : chunked",
        b"Content_Length: 1",
        b"Content-Encoding: gzip",
        b"Expect: 100-continue",
        b"Connection: close",
        b" folded",
        b"Bare: line\nFeed: here",
    ],
)
def test_the_loop_leaves_anything_unusual_to_gunicorn(line):
    data = request_bytes("/encode", BODY).replace(b"\r\n\r\n", b"\r\n%b\r\n\r\n" % line)
    assert read_request(data, "127.0.0.1") is None


def test_one_connection_keeps_its_answers_in_order_whoever_gives_them(quick):
    plain = request_bytes("/encode", BODY)
    refused = request_bytes("/encode", BODY, Origin="null")
    decoding = request_bytes("/decode", {"vocabulary": "quick", "ids": IDS})

    with Connection(quick) as connection:
        by_thread = connection.exchange(request_bytes("/encode", BODY, Content_Encoding="identity"))
        by_loop = connection.exchange(plain)
        connection.send(plain + refused + decoding + plain[:-3])
        assert connection.response().json()["ids"] == IDS
        problem(connection.response(), 403)
        assert connection.response().json()["text"] == "lower"
        assert connection.exchange(plain[-3:]).json()["ids"] == IDS

    assert by_loop.content == by_thread.content
    # Only gunicorn's own writer adds these two.
    assert by_thread.headers.keys() - by_loop.headers.keys() == {"server", "connection"}


@pytest.mark.parametrize("fields", [{}, {"details": True}])
def test_a_request_may_arrive_cut_anywhere(quick, fields):
    data = request_bytes("/encode", {**BODY, **fields})
    with Connection(quick) as connection:
        connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for cut in range(1, len(data)):
            connection.send(data[:cut])
            quick.encode("quick", "lower")  # the loop has turned by the time this returns
            assert connection.exchange(data[cut:]).json()["ids"] == IDS


def test_a_client_that_hangs_up_in_mid_request_is_told_so(quick):
    with Connection(quick) as connection:
        connection.send(request_bytes("/encode", BODY)[:-3])
        connection.socket.shutdown(socket.SHUT_WR)
        problem(connection.response(), 400, "body_cut_short")


def test_connections_that_stay_open_and_silent_delay_no_other(quick):
    closing = request_bytes("/encode", BODY, Connection="close")
    with ExitStack() as stack:
        # Waiting even two seconds for each would outlast the client's patience.
        for _ in range(PATIENCE):
            stack.enter_context(Connection(quick))
        answered = [stack.enter_context(Connection(quick)) for _ in range(PATIENCE)]
        for connection in answered:
            connection.send(closing)
        assert all(connection.response().json()["ids"] == IDS for connection in answered)
        assert quick.encode("quick", "lower") == IDS


def test_a_client_that_reads_slowly_delays_no_other_and_loses_nothing(quick):
    large = request_bytes("/encode", {**BODY, "text": "x" * 30_000})
    with Connection(quick) as slow:
        slow.exchange(large)
        slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        for _ in range(60):  # 7 MB of answers, more than the sockets between them hold
            slow.send(large)
            assert quick.encode("quick", "lower") == IDS
        assert all(slow.response().json()["ids"] == [ord("x")] * 30_000 for _ in range(60))
