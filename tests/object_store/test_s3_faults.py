"""The ways in which S3 servers and an instance's metadata service fail, from a mock on loopback."""

import hashlib
import io
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from support.registry import refused
from tokenry.object_store import Storage
from tokenry.settings import Settings

ROLES = "/latest/meta-data/iam/security-credentials/"
CREDENTIALS = {
    "Code": "Success",
    "AccessKeyId": "the-roles-key",
    "SecretAccessKey": "secret",
    "Token": "token",
    "Expiration": "2999-01-01T00:00:00Z",
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        respond = self.metadata if self.path.startswith("/latest/") else self.bucket
        status, content = respond(body)
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = answer

    def bucket(self, body):
        server = self.server
        server.requests.append((self.command, self.headers))
        if error := server.fault(self):
            return error[0], f"<Error><Code>{error[1]}</Code></Error>".encode()
        if self.command == "PUT":
            server.objects[self.path] = body
            return 200, b""
        return (200, server.objects[self.path]) if self.path in server.objects else (404, b"")

    def metadata(self, _body):
        if self.command == "PUT":
            if self.server.slow_lookups:
                self.server.slow_lookups -= 1
                self.server.ended.wait()
            return 200, b"session"
        if "x-aws-ec2-metadata-token" not in self.headers or not self.server.has_role:
            return 401, b""
        return 200, b"role" if self.path == ROLES else json.dumps(CREDENTIALS).encode()

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.objects, server.requests, server.fault = {}, [], lambda _: None
    server.slow_lookups, server.has_role, server.ended = 0, True, Event()
    server.handle_error = lambda *_: None  # a client that has given up closes its connection
    url = f"http://127.0.0.1:{server.server_port}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    # With these, boto3 asks no other host and reads no file of the user's.
    for name, text in {
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": url,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, text)
    Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.ended.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def storage(mock):
    return Storage(Settings(storage_prefixes="s3://bucket"))


def create(storage, name, content):
    """As a job does it, which would wait ten minutes for a passing fault."""
    file = storage.locate(f"s3://bucket/{name}")
    with storage.waiting_out_outages(lambda: pytest.fail("it waited to try again")):
        digest = hashlib.sha256(content).hexdigest()
        return storage.backend(file).create(file, io.BytesIO(content), digest)


def download(storage, name):
    file = storage.locate(f"s3://bucket/{name}")
    return storage.backend(file).read(file, 0, 100)


def test_a_server_without_conditional_writes_is_written_to_and_loses_no_file(mock, storage):
    mock.fault = lambda request: "If-None-Match" in request.headers and (501, "NotImplemented")

    created = [create(storage, *each) for each in [("a", b"one"), ("b", b"two"), ("a", b"new")]]

    assert created == [True, True, False]
    assert mock.objects == {"/bucket/a": b"one", "/bucket/b": b"two"}
    assert sum("If-None-Match" in headers for _, headers in mock.requests) == 1


@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        ((507, "StorageFull"), 507, "out_of_space"),
        ((501, "NotImplemented"), 502, "storage_refused"),
    ],
)
def test_a_lasting_refusal_is_reported_at_once(mock, storage, error, status, code):
    mock.fault = lambda request: request.command == "PUT" and error
    with refused(status, code, error[1]):
        create(storage, "a", b"one")


def test_a_download_outlasts_a_request_to_slow_down(mock, storage):
    mock.objects["/bucket/a"] = b"one"
    mock.fault = lambda _: len(mock.requests) <= 2 and (503, "SlowDown")
    assert download(storage, "a") == b"one"


def test_a_slow_lookup_of_the_instance_role_is_repeated(mock, storage):
    mock.objects["/bucket/a"], mock.slow_lookups = b"one", 1

    assert download(storage, "a") == b"one"
    [(_, headers)] = mock.requests
    assert "the-roles-key" in headers["Authorization"]


def test_missing_credentials_are_named_and_looked_for_again(mock, storage):
    mock.objects["/bucket/a"], mock.has_role = b"one", False
    with refused(502, "storage_refused", "NoCredentials"):
        download(storage, "a")
    mock.has_role = True
    assert download(storage, "a") == b"one"
