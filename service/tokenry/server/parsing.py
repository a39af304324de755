"""How a thread reads a request: gunicorn's parser, changed so that no client can hold it long.

Its errors become problem documents, since its own answers are in HTML.
"""

import socket
from time import monotonic
from typing import Any

from gunicorn.http import errors
from gunicorn.http.body import Body, ChunkedReader
from gunicorn.http.message import Request as GunicornRequest
from gunicorn.http.unreader import SocketUnreader

from tokenry.api.http.problems import Malformed
from tokenry.errors import TokenryError
from tokenry.server.disconnects import CONTINUE
from tokenry.settings import KIB

MIN_BYTES_PER_SECOND = 500
_MAX_DISCARDED_BYTES = 32 * KIB  # gunicorn gives up on an unread body at twice this

_MALFORMED = (
    "The request is not valid HTTP/1.1. Look for a malformed request line or header, or for a "
    "repeated Host, Content-Type or Content-Length."
)
_REFUSALS: dict[type[Exception], tuple[int, str, str]] = {
    errors.LimitRequestLine: (
        414,
        "url_too_long",
        "The URL is too long. Keep it under 8,000 bytes.",
    ),
    errors.ExpectationFailed: (417, "unknown_expectation", "Expect can only be 100-continue."),
    errors.LimitRequestHeaders: (
        431,
        "headers_too_large",
        "A request may have 100 headers, of up to 8,190 bytes each and 64 KiB in all.",
    ),
    errors.UnsupportedTransferCoding: (
        501,
        "unsupported_transfer_encoding",
        "The only Transfer-Encoding that the server reads is chunked.",
    ),
}
_SERVER_FAULTS = (
    errors.ConfigurationProblem,
    errors.InvalidResponseHeader,
    errors.InvalidResponseHeaderName,
)


class Reader(SocketUnreader):  # type: ignore[misc]
    """Reads a request's body from the socket. The event loop has already read its head.

    A client may keep the server waiting for `timeout` seconds, and each `MIN_BYTES_PER_SECOND`
    that it sends win one of them back. So a byte now and then does not keep a request alive.
    """

    def __init__(self, client: socket.socket, timeout: float) -> None:
        super().__init__(client)
        self._timeout = self._seconds_left = timeout
        self._owes_continue = False
        self.in_head = True

    def start_body(self, *, expects_continue: bool) -> None:
        self._seconds_left, self._owes_continue = self._timeout, expects_continue
        self.in_head = False

    def chunk(self, size_hint: int | None = None) -> bytes:
        if self.in_head:
            # The loop passes on an unfinished head only when it is too long.
            raise errors.LimitRequestHeaders("the head is too long")
        if self._seconds_left <= 0:
            raise TimeoutError
        if self._owes_continue:
            self._owes_continue = False
            self.sock.sendall(CONTINUE)
        started = monotonic()
        data: bytes = super().chunk(size_hint)
        gained = len(data) / MIN_BYTES_PER_SECOND - (monotonic() - started)
        self._seconds_left = min(self._seconds_left + gained, self._timeout)
        return data


class _Body(Body):  # type: ignore[misc]
    """Reports a malformed chunk as any WSGI server does, so the routes need not know gunicorn."""

    def read(self, size: int | None = None) -> bytes:
        try:
            data: bytes = super().read(size)
        except errors.ParseException as error:
            raise OSError(str(error)) from None
        return data


class Request(GunicornRequest):  # type: ignore[misc]
    def __init__(self, cfg: Any, reader: Reader, *args: Any) -> None:
        reader.in_head = True
        super().__init__(cfg, reader, *args)
        self.body: _Body = _Body(self.body.reader)
        # gunicorn would send 100 Continue at once. The reader sends it when a route asks for the
        # body, so a request that is refused before that is never uploaded.
        reader.start_body(expects_continue=self._expected_100_continue)
        self._expected_100_continue: bool = False

    def should_close(self) -> bool:
        """gunicorn asks this as it writes the answer's `Connection` header, and again after."""
        return bool(super().should_close()) or not self._has_arrived()

    def _has_arrived(self) -> bool:
        """Whether any of the body that the route left unread can be skipped without waiting."""
        source = self.body.reader
        if self.body.failed:
            return False
        if isinstance(source, ChunkedReader):
            return source.parser is None
        unread: int = source.length
        return not unread or unread <= min(len(self.unreader.buf.getvalue()), _MAX_DISCARDED_BYTES)


def refusal_for(error: Exception) -> Exception:
    """Return the error to answer with. One that is not the client's fault is left as it is."""
    if not isinstance(error, errors.ParseException) or isinstance(error, _SERVER_FAULTS):
        return error
    if type(error) not in _REFUSALS:
        return Malformed("malformed_request", _MALFORMED)
    status, code, detail = _REFUSALS[type(error)]
    refusal = TokenryError(code, detail)
    refusal.status = status
    return refusal
