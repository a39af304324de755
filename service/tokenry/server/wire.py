"""Parsing a simple HTTP/1.1 request to a quick route, from bytes that have already arrived.

This never refuses a request. Any unusual head is left to gunicorn's parser, so the two cannot
disagree about where a request ends.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import formatdate
from functools import lru_cache
from time import time
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

_HEAD = re.compile(
    rb"POST (/[A-Za-z][\w/.@:-]{0,512}+) HTTP/1\.1"
    rb"((?:\r\n[A-Za-z0-9-]{1,64}+:[ -~]{0,1024}+){1,32}+)\r\n\r\n"
)
_UNUSUAL = frozenset(
    {"HTTP_TRANSFER_ENCODING", "HTTP_CONTENT_ENCODING", "HTTP_EXPECT", "HTTP_UPGRADE"}
)


@dataclass(slots=True)
class QuickRequest:
    environ: WSGIEnvironment
    body: memoryview  # as much of it as has arrived
    length: int  # of the head and the whole body


def read_request(data: bytes, peer: str, is_quick: Callable[[str], object]) -> QuickRequest | None:
    if not ((head := _HEAD.match(data)) and is_quick(path := head[1].decode())):
        return None
    lines = head[2].decode().split("\r\n")[1:]
    environ: WSGIEnvironment = {}
    for line in lines:
        name, _, value = line.partition(":")
        environ[_environ_key(name)] = value.strip()
    body_length = environ.get("HTTP_CONTENT_LENGTH", "")
    if (
        len(environ) != len(lines)
        or not _UNUSUAL.isdisjoint(environ)
        or "HTTP_HOST" not in environ
        or environ.get("HTTP_CONNECTION", "keep-alive").lower() != "keep-alive"
        or not body_length.isdigit()
    ):
        return None
    environ["REQUEST_METHOD"], environ["PATH_INFO"] = "POST", path
    environ["REMOTE_ADDR"] = peer
    length = head.end() + int(body_length)
    return QuickRequest(environ, memoryview(data)[head.end() : length], length)


def write_response(
    app: WSGIApplication, environ: WSGIEnvironment, *more_headers: tuple[str, str]
) -> bytes:
    """Call the application, and return its whole response as it goes on the wire."""
    started: list[Any] = []

    def start_response(status: str, headers: Any, exc_info: Any = None) -> Any:
        started.extend((status, headers))

    body = b"".join(app(environ, start_response))
    status, headers = started
    lines = "\r\n".join(map(": ".join, [*headers, *more_headers]))
    if "Content-Length: " not in lines:
        lines += f"\r\nContent-Length: {len(body)}"
    head = f"HTTP/1.1 {status}\r\nDate: {_date(int(time()))}\r\n{lines}\r\n\r\n"
    return head.encode("latin-1") + body


@lru_cache(maxsize=256)
def _environ_key(name: str) -> str:
    return f"HTTP_{name.upper().replace('-', '_')}"


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, usegmt=True)
