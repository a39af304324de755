"""Provokes the error codes that no other test expects by name."""

import os
import socket
import threading
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import pytest

from support.faults import freeze_when, thaw
from support.problems import problem
from support.processes import eventually
from tokenry import Client, TokenryError
from tokenry.chat.messages import encode_chat
from tokenry.cli import sources
from tokenry.cli.commands.jobs import follow
from tokenry.contract.codes import CODES
from tokenry.isolation.pool import Pool
from tokenry.pricing.languages import match_language
from tokenry.registry.database.schema import migrate
from tokenry.server.disconnects import ClientCheck
from tokenry.server.startup import listen, prepare_data_dir
from tokenry.server.supervisor import Child
from tokenry.settings import Settings

HELLO = {"role": "user", "content": "Hello"}
NO_IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
# Each definition holds the next one twice.
DOUBLING = {
    f"d{depth}": {
        "type": "object",
        "properties": {name: {"$ref": f"#/$defs/d{depth + 1}"} for name in "ab"},
    }
    for depth in range(40)
}


@contextmanager
def raises(code):
    with pytest.raises(TokenryError) as caught:
        yield
    assert caught.value.code == code
    assert caught.value.status in (CODES[code].statuses or [caught.value.status])


@pytest.fixture(scope="module")
def small(server):
    return server.train("refusals", ["low low low lower"])


@pytest.mark.parametrize(
    ("status", "code", "method", "path", "body"),
    [
        (405, "method_not_allowed", "GET", "/encode", None),
        (422, "reserved_alias", "PUT", "/vocabularies/refusals/aliases/latest", {"version": 1}),
        (422, "invalid_expiry", "POST", "/keys", {"role": "admin", "expires_at": "2001-01-01"}),
        (422, "invalid_rate_limit", "POST", "/keys", {"role": "admin", "rate_limit": "fast"}),
        (
            422,
            "too_many_cached_tokens",
            "POST",
            "/cost-estimate",
            {"model": "gpt-4o", "input_tokens": 5, "cached_tokens": 6},
        ),
        (
            422,
            "invalid_image",
            "POST",
            "/requests/count",
            {
                "format": "openai_chat",
                "vocabulary": "refusals",
                "request": {
                    "model": "gpt-4o",
                    "messages": [{"role": "user", "content": [NO_IMAGE]}],
                },
            },
        ),
        (
            422,
            "schema_too_large",
            "POST",
            "/requests/count",
            {
                "format": "openai_chat",
                "vocabulary": "refusals",
                "request": {
                    "model": "gpt-4o",
                    "messages": [HELLO],
                    "tools": [
                        {
                            "type": "function",
                            "function": {
                                "name": "f",
                                "parameters": DOUBLING["d0"] | {"$defs": DOUBLING},
                            },
                        }
                    ],
                },
            },
        ),
    ],
    ids=lambda value: value if value in [*CODES] else "",
)
def test_a_route_refuses(server, small, status, code, method, path, body):
    problem(server.http.request(method, path, json=body), status, code)


def test_a_body_past_its_limit(server):
    refusal = problem(
        server.http.post("/encode", content=b" " * 2**24 + b"{}"), 413, "body_too_large"
    )
    assert refusal["parameters"]["setting"] == "TOKENRY_MAX_JSON_BYTES"


@pytest.mark.parametrize(
    ("code", "log"),
    [("empty_log", b"model,input_tokens\n"), ("bad_record", b"model,input_tokens\ngpt-4o,many\n")],
)
def test_a_log_that_cannot_be_priced(server, code, log):
    problem(server.http.post("/cost-reports", files={"files": ("log.csv", log)}), 422, code)


def test_a_bigram_model_under_a_name_that_is_taken(server, small, unique):
    for corpus in (f"{unique}-a", f"{unique}-b"):
        server.post("/corpora", name=corpus, documents=[corpus])
    body = {"name": unique, "vocabulary": small}
    server.result(server.post("/bigram-models", **body, corpus=f"{unique}-a"))
    other = server.http.post("/bigram-models", json=body | {"corpus": f"{unique}-b"})
    problem(other, 409, "bigram_model_exists")


def test_a_range_past_the_end_of_a_file(server, small, unique):
    server.post("/corpora", name=unique, documents=["low"])
    request = {"name": unique, "vocabulary": small, "corpora": [unique], "separator": ""}
    server.result(server.post("/datasets", **request, format="npy"))
    path = f"/datasets/{unique}/files/manifest.json"
    problem(server.http.get(path, headers={"Range": "bytes=999999-"}), 416, "range_not_satisfiable")


def test_what_the_client_refuses_to_send(server):
    with raises("invalid_url"):
        Client("ftp://localhost")
    reading, writing = os.pipe()
    os.close(writing)
    with os.fdopen(reading, "rb") as stream, raises("name_required"):
        Client(server.url).corpora.upload(None, stream)


def test_a_server_that_hangs_up():
    def hang_up():
        with listener.accept()[0] as connection:
            connection.recv(2**16)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up).start()
        with raises("connection_lost"):
            Client(f"127.0.0.1:{listener.getsockname()[1]}", retries=0).jobs.get("any")


def test_a_client_that_hangs_up():
    ours, theirs = socket.socketpair()
    check = ClientCheck({"gunicorn.socket": ours, "SERVER_PROTOCOL": "HTTP/1.0"})
    theirs.close()
    with ours, raises("client_gone"):
        eventually(check)


def test_ctrl_c_while_the_command_line_waits():
    def interrupt(**_):
        raise KeyboardInterrupt

    progress = SimpleNamespace(phase="queued", done=0, total=0)
    with raises("interrupted"):
        follow(SimpleNamespace(id="any", progress=progress, wait=interrupt))


def test_a_source_that_cannot_be_imported(monkeypatch):
    with raises("unknown_source"):
        sources.fetch(["nothing"], None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with raises("download_failed"):
        sources.fetch(["tokenry/nothing"], None)


def test_a_language_that_could_be_two():
    with raises("ambiguous_language"):
        match_language("pt", ["pt-BR", "pt-PT"])


@pytest.mark.slow
def test_a_chat_that_its_template_cannot_take(with_source):
    function = {"name": "f", "arguments": "[not JSON"}
    call = {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}
    source = (
        "{% for m in messages %}{{ m.content }}{% for c in m.tool_calls or [] %}"
        "{{ c.function.name }}{{ c.function.arguments | items | list }}{% endfor %}{% endfor %}"
    )
    with raises("invalid_tool_arguments"):
        encode_chat(with_source(source), [HELLO, call])
    endless = "{% for _ in range(10**5) %}{% for _ in range(10**5) %}{% endfor %}{% endfor %}"
    with raises("chat_template_stopped"):
        encode_chat(with_source(endless), [HELLO])


def test_a_child_that_crashes():
    with raises("child_stopped"):
        Pool("tests", size=1).call(partial(os._exit, 1), int)


@pytest.mark.slow
def test_what_stops_a_server_from_starting(tmp_path):
    with listen("127.0.0.1", 0) as taken, raises("cannot_listen"):
        listen(*taken.getsockname())

    (tmp_path / "broker.sqlite3").write_text("This is not a database.")
    with raises("unwritable_data_dir"):
        prepare_data_dir(Settings(data_dir=tmp_path / "broker.sqlite3/data"))
    with raises("broker_unavailable"):
        migrate(Settings(data_dir=tmp_path))

    child = Child("worker", ["--no-such-option"])
    with raises("child_failed"):
        eventually(child.restart_if_dead)


def test_waiting_for_a_job_that_was_cancelled(start_server):
    server = start_server()
    worker = freeze_when(server, lambda: True, "an idle worker")
    job = Client(server.url).train("never", documents=["low"])
    job.cancel()
    thaw(worker)
    with raises("job_cancelled"):
        job.wait()
