"""One HTTP exchange at a time on each of a pool of libcurl's connections.

libcurl never waits here. It says which sockets it needs, and Python waits for them, so that Ctrl-C
and cancelling take effect at once.
"""

import os
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from selectors import EVENT_READ, EVENT_WRITE
from time import monotonic
from typing import Self
from urllib.parse import urlsplit
from urllib.request import getproxies

import certifi
import pycurl

from tokenry.client.waiting import Waiting

Blocks = Generator[bytes, None, None]  # a streamed body; no block is empty

_CONNECT_SECONDS = 5
_LONGEST_WAIT_SECONDS = 60
_EVENTS = {
    pycurl.POLL_IN: EVENT_READ,
    pycurl.POLL_OUT: EVENT_WRITE,
    pycurl.POLL_INOUT: EVENT_READ | EVENT_WRITE,
}
_CONNECTING_ERRORS = (
    pycurl.E_COULDNT_RESOLVE_PROXY,
    pycurl.E_COULDNT_RESOLVE_HOST,
    pycurl.E_COULDNT_CONNECT,
    pycurl.E_OPERATION_TIMEDOUT,  # libcurl times only the connecting
    pycurl.E_SSL_CONNECT_ERROR,
)
_CERTIFICATE_ERRORS = (pycurl.E_SSL_CACERT_BADFILE, pycurl.E_PEER_FAILED_VERIFICATION)


class NoAnswer(Exception):
    pass


class NotConnected(NoAnswer):
    pass


class NotTrusted(NotConnected):
    pass


class Silence(NoAnswer):
    pass


@dataclass(slots=True)
class Request:
    method: str
    url: str
    headers: Sequence[str]
    body: bytes | Blocks | None
    repeatable: bool


@dataclass(slots=True)
class Response:
    status: int
    header_lines: list[bytes]
    content: bytes

    def header(self, name: str) -> str | None:
        for line in reversed(self.header_lines):
            found, _, value = line.decode("latin-1").partition(":")
            if found.lower() == name.lower():
                return value.strip()
        return None


class Pool:
    """Each process has its own connections. With shared ones, forks would mix their answers."""

    def __init__(self, url: str) -> None:
        self._url = url
        # A child keeps its parent's too, since closing one would end the parent's TLS session.
        self._idle_by_process: dict[int, list[_Connection]] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._url,)

    async def exchange(self, request: Request, timeout: float | None, waiting: Waiting) -> Response:
        """Return the answer, or raise `NoAnswer`. `timeout` is the longest silence."""
        async with waiting.turn():
            idle = self._idle_by_process.setdefault(os.getpid(), [])
            try:
                connection = idle.pop()
            except IndexError:
                connection = _Connection(self._url)
            try:
                response = await connection.exchange(request, timeout, waiting)
            except BaseException:
                connection.close()
                raise
            idle.append(connection)
            return response

    def close(self) -> None:
        for connection in self._idle_by_process.pop(os.getpid(), []):
            connection.close()


class _Connection:
    def __init__(self, url: str) -> None:
        sockets: dict[int, int] = {}

        def watch(wanted: int, socket: int, *_: object) -> None:
            if wanted in _EVENTS:
                sockets[socket] = _EVENTS[wanted]
            else:
                sockets.pop(socket, None)

        self._sockets = sockets
        self._body_errors: list[BaseException] = []
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, watch)
        self._curl = curl = pycurl.Curl()
        curl.setopt(pycurl.NOSIGNAL, True)
        curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        curl.setopt(pycurl.USERAGENT, "tokenry")
        curl.setopt(pycurl.ACCEPT_ENCODING, "gzip")
        # Python's names for these settings, of which libcurl itself reads only NO_PROXY alike.
        proxies = getproxies()
        curl.setopt(pycurl.PROXY, proxies.get(urlsplit(url).scheme) or proxies.get("all", ""))
        authorities = os.fsencode(os.environ.get("SSL_CERT_FILE") or certifi.where())
        curl.setopt(pycurl.CAINFO, authorities)
        curl.setopt(pycurl.PROXY_CAINFO, authorities)
        if folder := os.environ.get("SSL_CERT_DIR"):
            curl.setopt(pycurl.CAPATH, os.fsencode(folder))

    async def exchange(self, request: Request, timeout: float | None, waiting: Waiting) -> Response:
        curl = self._curl
        header_lines: list[bytes] = []
        blocks: list[bytes] = []
        self._prepare(request, min(timeout or _CONNECT_SECONDS, _CONNECT_SECONDS))
        curl.setopt(pycurl.HEADERFUNCTION, header_lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, blocks.append)

        self._multi.add_handle(curl)
        try:
            await self._transfer(float("inf") if timeout is None else timeout, waiting)
        finally:
            if not isinstance(request.body, bytes | None):
                request.body.close()  # a refusal may come while its file is open
        _, _, failures = self._multi.info_read()
        self._multi.remove_handle(curl)

        if self._body_errors:
            raise self._body_errors[0]
        if failures:
            _, code, message = failures[0]
            if code in _CERTIFICATE_ERRORS:
                raise NotTrusted(message)
            raise NotConnected(message) if code in _CONNECTING_ERRORS else NoAnswer(message)
        content = b"".join(blocks)
        # An idle connection would hold both bodies until its next request.
        blocks.clear()
        curl.setopt(pycurl.POSTFIELDS, b"")
        return Response(curl.getinfo(pycurl.RESPONSE_CODE), header_lines, content)

    def close(self) -> None:
        self._curl.close()
        self._multi.close()

    def _prepare(self, request: Request, connect_seconds: float) -> None:
        curl, body = self._curl, request.body
        is_streamed = not isinstance(body, bytes | None)
        curl.setopt(pycurl.URL, request.url)
        curl.setopt(pycurl.HTTPHEADER, [*request.headers, "Expect:"])
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, max(1, int(connect_seconds * 1000)))
        # libcurl repeats a request by itself if a connection that it reused turns out to be closed.
        curl.setopt(pycurl.FRESH_CONNECT, is_streamed or not request.repeatable)
        curl.setopt(pycurl.CUSTOMREQUEST, request.method)
        curl.setopt(pycurl.HTTPGET, True)  # forgets how the last body was sent
        if isinstance(body, bytes):
            curl.setopt(pycurl.POSTFIELDS, body)
        elif body is not None:
            curl.setopt(pycurl.UPLOAD, True)
            curl.setopt(pycurl.READFUNCTION, _reader(body, self._body_errors))

    async def _transfer(self, timeout: float, waiting: Waiting) -> None:
        multi = self._multi
        _, running = multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        deadline = monotonic() + timeout
        while running:
            if (seconds := deadline - monotonic()) <= 0:
                raise Silence
            if (milliseconds := multi.timeout()) >= 0:
                seconds = min(seconds, milliseconds / 1000)
            ready = await waiting.ready(self._sockets, min(seconds, _LONGEST_WAIT_SECONDS))
            # With no events named, libcurl looks at the socket itself.
            for socket in ready or [pycurl.SOCKET_TIMEOUT]:
                _, running = multi.socket_action(socket, 0)
            if ready:
                deadline = monotonic() + timeout


def _reader(body: Blocks, errors: list[BaseException]) -> Callable[[int], bytes | int]:
    """Return libcurl's callback for a body. It notes an exception, which pycurl would print."""
    pending = b""

    def read(size: int) -> bytes | int:
        nonlocal pending
        try:
            pending = pending or next(body, b"")
        except BaseException as error:
            errors.append(error)
            return int(pycurl.READFUNC_ABORT)
        block, pending = pending[:size], pending[size:]
        return block

    return read
