"""The quick path and the event loop must be invisible: only faster than the route."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event
from werkzeug.test import Client

from support.problems import problem
from support.processes import PATIENCE
from support.sockets import Connection, request_bytes
from support.stack import running
from tokenry import blocking
from tokenry.api.app import create_app
from tokenry.blocking import WouldBlock
from tokenry.errors import InvalidInput
from tokenry.server.wire import read_request
from tokenry.server.worker import answer_on_loop
from tokenry.settings import Settings
from tokenry.validation.schemas import load

LOCAL = {"REMOTE_ADDR": "127.0.0.1"}
BODY = {"vocabulary": "quick", "text": "lower"}
IDS = [257, *b"er"]
DEEP = json.loads("[" * 300 + "]" * 300)

junk = st.sampled_from(
    [None, 0, 1, 1.0, "", "true", True, [], [1], [999], ["a", None], {}, {"a": 1}, DEEP]
)
text = st.text(st.characters(codec="utf-8"), max_size=8) | st.just("low<s>")
ids = st.lists(st.integers(0, 258), max_size=4)
flag, units = st.booleans(), st.sampled_from(["code_points", "utf16", "bytes"])
chat = st.lists(st.fixed_dictionaries({"role": st.just("user"), "content": text}), max_size=2)
VOCABULARY, GPT = {"vocabulary": st.just("quick")}, {"model": st.just("gpt-4o")}
SPECIAL = {"parse_special": flag, "add_special": flag}
TEXTS = [{"text": text}, {"texts": st.lists(text, max_size=4)}]
CUTTING = {**VOCABULARY, "max_tokens": st.integers(1, 9)}


def forms(*required, **optional):
    return st.one_of(st.fixed_dictionaries(each, optional=optional) for each in required)


GEMINI = forms({**VOCABULARY, "contents": text.map(lambda text: [{"parts": [{"text": text}]}])})
SOUND_BODIES = {
    "/encode": forms(
        *(VOCABULARY | each for each in TEXTS), **SPECIAL, details=flag, offsets=units
    ),
    "/token-count": forms(*(VOCABULARY | each for each in TEXTS), **SPECIAL),
    "/decode": forms(
        VOCABULARY | {"ids": ids},
        VOCABULARY | {"batch": st.lists(ids, max_size=4)},
        skip_special=flag,
        start=st.integers(0, 2),
    ),
    "/truncate": forms(CUTTING | {"text": text}, keep=st.just("end"), **SPECIAL),
    "/chunk": forms(*(CUTTING | each for each in TEXTS), overlap=st.integers(0, 1), offsets=units),
    "/requests/count": forms(
        {**VOCABULARY, "format": st.just("openai_chat"), "request": forms(GPT | {"messages": chat})}
    ),
    "/compat/vllm/quick/tokenize": forms({"prompt": text}, return_token_strs=flag, **GPT),
    "/compat/vllm/quick/detokenize": forms({"tokens": ids}),
    "/compat/llamacpp/quick/tokenize": forms({"content": text | ids}, with_pieces=flag, **SPECIAL),
    "/compat/llamacpp/quick/detokenize": forms({"tokens": ids}),
    "/compat/tei/quick/tokenize": forms({"inputs": text | st.lists(text)}, add_special_tokens=flag),
    "/compat/tei/quick/decode": forms({"ids": ids | st.lists(ids)}, skip_special_tokens=flag),
    "/compat/openai/v1/responses/input_tokens": forms({**VOCABULARY, **GPT, "input": text | chat}),
    "/compat/anthropic/v1/messages/count_tokens": forms(
        {**VOCABULARY, "model": st.just("claude-sonnet-4-5"), "messages": chat}
    ),
    "/compat/gemini/v1beta/models/gemini-2.5-pro:countTokens": GEMINI,
    "/compat/gemini/v1/models/gemini-2.5-pro:countTokens": GEMINI,
}


@st.composite
def odd_bodies(draw, path):
    body = draw(SOUND_BODIES[path])
    for field in draw(st.lists(st.sampled_from([*body, "text", "tools", "other"]), max_size=2)):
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


def on_loop(app, path, body):
    """The body of the answer that the event loop gives, or None if it steps aside."""

    def attempt():
        request = read_request(request_bytes(path, body), "127.0.0.1", app.quick_path.target_of)
        if app.quick_path.prepare(request.environ, request.body):
            with suppress(WouldBlock):
                return answer_on_loop(app, request.environ).partition(b"\r\n\r\n")[2]
        return None

    with ThreadPoolExecutor(1) as pool:  # the kernel's limit stays with its thread
        return pool.submit(attempt).result()


@pytest.fixture
def no_deadline(monkeypatch):
    """A busy machine must not decide what stays on the loop."""
    monkeypatch.setattr(blocking, "_SECONDS", PATIENCE)


def test_every_quick_route_has_bodies_here(app):
    views = app.flask.view_functions.values()
    declared = {view.quick_route for view in views if hasattr(view, "quick_route")}
    assert {app.quick_path.target_of(path).route for path in SOUND_BODIES} == declared


@pytest.mark.parametrize("path", SOUND_BODIES)
@settings(max_examples=80)
@given(data=st.data())
def test_it_takes_exactly_what_the_schema_accepts_and_answers_alike(app, path, data):
    body = data.draw(odd_bodies(path) | SOUND_BODIES[path] | junk)
    sent = {"data": json.dumps(body), "environ_base": LOCAL}
    by_route = Client(app.flask).post(path, **sent)
    by_front = Client(app).post(path, **sent)

    assert (by_front.status, by_front.data) == (by_route.status, by_route.data)
    added = {*by_front.headers.keys()} - {*by_route.headers.keys()}
    assert added == {"X-Request-ID", "X-Content-Type-Options"}
    assert set(by_route.headers) <= set(by_front.headers)
    assert on_loop(app, path, json.dumps(body).encode()) in (None, by_route.data)
    target = app.quick_path.target_of(path)
    if target.route.request_type is not dict and body != DEEP:
        assert (target.read(body) is not None) == is_valid(target.route.request_type, body)


def is_valid(kind, body):
    try:
        return bool(load(kind, body))
    except InvalidInput:
        return False


@pytest.mark.usefixtures("no_deadline")
@pytest.mark.parametrize("path", SOUND_BODIES)
def test_a_warm_route_is_answered_on_the_loop(app, path):
    def answer(body):
        return Client(app).post(path, json=body, environ_base=LOCAL)

    body = find(SOUND_BODIES[path], lambda body: answer(body).status_code == 200)
    expected = answer(body).data
    assert on_loop(app, path, body) == expected


@pytest.mark.usefixtures("no_deadline")
def test_the_loop_steps_aside_for_slow_work(app):
    unseen = " ".join(f"w{number}" for number in range(4_000))
    assert on_loop(app, "/encode", BODY | {"vocabulary": "absent"}) is None
    assert on_loop(app, "/encode", BODY | {"text": unseen}) is None
    assert on_loop(app, "/encode", BODY | {"text": "x" * 10_000}) is None
    assert on_loop(app, "/encode", BODY | {"text": "low " * 30_000}) is not None


def test_a_request_that_leaves_the_loop_is_counted_once(request, tmp_path):
    with running(request, tmp_path) as server:
        server.train("quick", ["low low low lower"], split="words")
        admin = server.post("/keys", role="admin")["key"]
        server.http.headers["Authorization"] = f"Bearer {admin}"
        key = server.post("/keys", role="reader", rate_limit="3/hour")["key"]
        long_word = request_bytes(
            "/encode", BODY | {"text": "x" * 10_000}, Authorization=f"Bearer {key}"
        )
        with Connection(server) as connection:
            statuses = [connection.exchange(long_word).status_code for _ in range(4)]
        assert statuses == [200, 200, 200, 429]
        assert (
            'tokenry_tokens_total{operation="encode"} 30000.0' in server.http.get("/metrics").text
        )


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

    request = read_request(data + b"POST /next", "127.0.0.1", bool)

    assert (json.loads(bytes(request.body)), request.length) == (BODY, len(data))
    assert request.environ["HTTP_AUTHORIZATION"] == "Bearer key"
    head = len(data) - len(request.body)
    assert not any(read_request(data[:end], "127.0.0.1", bool) for end in range(head))
    assert read_request(data[:head], "127.0.0.1", bool).length == len(data)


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
    assert read_request(data, "127.0.0.1", bool) is None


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
    large = request_bytes("/encode", {**BODY, "text": "x " * 15_000})
    with Connection(quick) as slow:
        slow.exchange(large)
        slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        for _ in range(60):  # 7 MB of answers, more than the sockets between them hold
            slow.send(large)
            assert quick.encode("quick", "lower") == IDS
        assert all(slow.response().json()["ids"] == [*b"x "] * 15_000 for _ in range(60))
