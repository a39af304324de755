"""Threads, forks, silence, interruptions, proxies and TLS."""

import asyncio
import multiprocessing
import os
import pickle
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread, get_ident

import pytest

from support.processes import PATIENCE, free_port
from support.registry import refused
from tokenry import AsyncClient, Client

ANSWER = b'{"vocabulary": "a@1", "digest": "sha256:0", "count": 1}'


class Peer(BaseHTTPRequestHandler):
    """Keeps connections open, and does what a request's text or path says."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        asked = self.path.encode() + self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.client_address))
        if b"interrupt" in asked:
            signal.pthread_kill(self.server.main_thread, signal.SIGINT)
        if b"silence" in asked or b"interrupt" in asked:
            self.server.ended.wait()
        if self.server.ended.is_set() or b"hang-up" in asked:
            self.close_connection = True
            return
        self.send_response(200)
        self.send_header("Content-Length", len(ANSWER))
        self.end_headers()
        for byte in ANSWER:
            time.sleep(0.02 * (b"trickle" in asked))
            self.wfile.write(bytes([byte]))

    do_POST = do_DELETE = answer


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Peer) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.seen, server.ended, server.main_thread = [], Event(), get_ident()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


@pytest.fixture
def peer():
    with serving() as server:
        yield server


def count_all(client, reference):
    assert [client.count(reference, "x" * n).count for n in range(40)] == list(range(40))


def test_threads_and_forks_get_their_own_answers(client, lower):
    count_all(client, lower)
    fork = multiprocessing.get_context("fork").Process(target=count_all, args=(client, lower))
    fork.start()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count_all, [client] * 4, [lower] * 4))
    fork.join(PATIENCE)

    assert fork.exitcode == 0
    assert pickle.loads(pickle.dumps(client.vocabularies.get))(lower).size == 260


def test_a_connection_is_reused_until_it_is_closed(peer):
    with Client(peer.url) as client:
        client.count("a", "one")
        client.count("a", "two")
    client.count("a", "three")

    first, second, third = peer.seen
    assert first == second != third


def test_a_deletion_is_sent_once_even_on_a_client_with_an_open_connection(peer):
    client = Client(peer.url)
    client.count("a", "text")

    with refused(503, "connection_lost"):
        client.corpora.delete("hang-up")
    assert [path for path, _ in peer.seen] == ["/token-count", "/corpora/hang-up"]


def test_the_timeout_is_for_silence_and_not_for_the_whole(peer):
    assert Client(peer.url, timeout=0.8).count("a", "trickle").count == 1
    with refused(503, "timed_out"):
        asyncio.run(AsyncClient(peer.url, timeout=0.1).count("a", "silence"))


def test_ctrl_c_ends_a_request_and_the_client_goes_on(peer):
    client = Client(peer.url, timeout=None)
    with pytest.raises(KeyboardInterrupt):
        client.count("a", "interrupt")
    assert client.count("a", "text").count == 1


def test_a_silent_request_holds_up_no_other_and_can_be_cancelled(peer):
    async def work():
        client = AsyncClient(peer.url, timeout=None)
        silent = asyncio.create_task(client.count("a", "silence"))
        await asyncio.sleep(0)
        assert (await client.count("a", "text")).count == 1
        assert silent.cancel()
        await asyncio.wait([silent])
        assert (await client.count("a", "text")).count == 1

    asyncio.run(work())


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_the_environment_names_a_proxy_and_what_bypasses_it(peer, monkeypatch, variable):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(variable, peer.url)
    closed = f"http://127.0.0.1:{free_port()}"

    Client(closed).count("a", "text")
    assert peer.seen[0][0] == f"{closed}/token-count"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with refused(503, "server_unreachable"):
        Client(closed, retries=0).count("a", "text")


def test_a_certificate_must_be_trusted_and_for_that_host(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    with serving(tls) as peer:
        with refused(503, "server_unreachable") as caught:
            Client(peer.url, retries=0).count("a", "text")
        assert "SSL_CERT_FILE" in caught.value.detail
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert Client(peer.url).count("a", "text").count == 1
        assert asyncio.run(AsyncClient(peer.url).count("a", "text")).count == 1
        with refused(503, "server_unreachable"):
            Client(peer.url.replace("127.0.0.1", "localhost"), retries=0).count("a", "text")


def test_an_idempotency_key_cannot_write_a_header(peer):
    with refused(422, "invalid_request"):
        Client(peer.url).train("a", corpora=["a"], idempotency_key="a\r\nRange: bytes=0-1")
    assert peer.seen == []
