"""Reading request bodies, whether plain, chunked or gzipped, up to a size limit."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import IO, Any
from wsgiref.types import WSGIEnvironment

import orjson

from tokenry.api.http import long_json
from tokenry.api.http.problems import Malformed, Stalled, Unsupported
from tokenry.blocking import may_block
from tokenry.contract import limits
from tokenry.errors import InvalidInput
from tokenry.intake.streams import spooled
from tokenry.settings import KIB, MIB, Settings

PARSED = "tokenry.json"  # in the WSGI environment, once the body is read
UNICODE_BYTES = "tokenry.unicode_bytes"  # likewise: its size, if it may have text beyond ASCII
RESERVATION = "tokenry.reservation"  # the server's, for a request that runs on a thread

LARGE_BYTES = 256 * KIB  # a larger request needs a share of the process's budget

_BLOCKS_IN_MEMORY = 8  # of that size; a longer body waits in a temporary file
_SKELETON = "tokenry.json_skeleton"
_BOM = b"\xef\xbb\xbf"


class _RawBody:
    """The bytes as sent. They are counted, as gunicorn reports a disconnect as the body's end."""

    def __init__(self, environ: WSGIEnvironment) -> None:
        self._input = environ["wsgi.input"]
        self.missing = int(environ.get("CONTENT_LENGTH") or 0)
        self._chunked = "HTTP_TRANSFER_ENCODING" in environ

    def read(self, size: int) -> bytes:
        if not (self._chunked or self.missing):
            return b""
        try:
            data: bytes = self._input.read(size if self._chunked else min(size, self.missing))
        except (BlockingIOError, TimeoutError):
            raise Stalled(
                "body_stalled",
                "The body stopped, or only trickled in, for TOKENRY_UPLOAD_TIMEOUT_SECONDS. "
                "Nothing was stored; send it again.",
                setting="TOKENRY_UPLOAD_TIMEOUT_SECONDS",
            ) from None
        except OSError:
            raise _cut_short() from None
        if not self._chunked:
            if not data:
                raise _cut_short()
            self.missing -= len(data)
        return data


def _cut_short() -> Malformed:
    return Malformed(
        "body_cut_short", "The body broke off before its end. Nothing was stored; send it again."
    )


class Body:
    """A stream that raises `TooLarge` once more than the setting's bytes have been read."""

    def __init__(self, source: Any, settings: Settings, setting: str) -> None:
        self._source = source
        self._limit = replace(limits.JSON_BODY, setting=setting)
        self._most = self._limit.value(settings)
        self.size = 0  # so far
        self.on_large: Callable[[], None] | None = None  # called once, past `LARGE_BYTES`

    def read(self, size: int) -> bytes:
        try:
            data: bytes = self._source.read(min(size, self._most - self.size + 1))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Malformed(
                "bad_gzip", "Content-Encoding says gzip, but the body is not a whole gzip stream."
            ) from None
        self.size += len(data)
        self.expect(self.size)
        return data

    def expect(self, size: int) -> None:
        """Act on knowing that the body has at least this many bytes."""
        if size > self._most:
            raise self._limit.exceeded(self._most)
        if size > LARGE_BYTES and (on_large := self.on_large):
            self.on_large = None
            on_large()


def reserve_memory(environ: WSGIEnvironment, size: int) -> None:
    """Wait for room for work like that of a body of `size` bytes, unless that is small."""
    if size > LARGE_BYTES:
        may_block()
        if RESERVATION in environ:
            environ[RESERVATION].reserve(size)


def stream_body(environ: WSGIEnvironment, settings: Settings, setting: str) -> Body:
    """The unpacked body, for a route that holds little of it at a time."""
    on_large = environ[RESERVATION].reserve_for_stream if RESERVATION in environ else None
    return _open(environ, settings, setting, on_large)


@contextmanager
def whole_body(environ: WSGIEnvironment, settings: Settings, setting: str) -> Iterator[IO[bytes]]:
    """The unpacked body, for a route that holds all of it, once there is memory for that.

    It is received first, so that a slow sender holds none of the budget.
    """
    on_large = environ[RESERVATION].mark_large if RESERVATION in environ else None
    body = _open(environ, settings, setting, on_large)
    blocks = iter(partial(body.read, LARGE_BYTES), b"")
    start = list(islice(blocks, _BLOCKS_IN_MEMORY))
    is_whole = len(start) < _BLOCKS_IN_MEMORY
    with io.BytesIO(b"".join(start)) if is_whole else spooled(chain(start, blocks)) as file:
        start.clear()
        reserve_memory(environ, body.size)
        yield file


def _open(
    environ: WSGIEnvironment, settings: Settings, setting: str, on_large: Callable[[], None] | None
) -> Body:
    raw = _RawBody(environ)
    body = Body(raw, settings, setting)
    encoding = environ.get("HTTP_CONTENT_ENCODING", "identity").lower()
    if encoding in ("gzip", "x-gzip"):
        packed: Any = body  # GzipFile only reads
        body = Body(gzip.GzipFile(fileobj=packed, mode="rb"), settings, setting)
    elif encoding != "identity":
        raise Unsupported(
            "unsupported_encoding",
            "The only Content-Encoding that the server reads is gzip.",
            choices=["gzip"],
        )
    body.on_large = on_large
    body.expect(raw.missing)
    return body


def read_all(stream: Any) -> bytes:
    gathered = io.BytesIO()
    while data := stream.read(MIB):
        gathered.write(data)
    return gathered.getvalue()


def read_json(environ: WSGIEnvironment, settings: Settings) -> Any:
    """The parsed body, whatever its Content-Type. It is read once, however often it is asked for.

    No string in it holds a lone surrogate, so every one can be written as UTF-8.
    """
    if PARSED not in environ:
        with whole_body(environ, settings, "max_json_bytes") as body:
            data = body.read()
        environ[PARSED], environ[_SKELETON] = parse_json(data, settings.max_json_values)
        if not data.isascii() or b"\\u" in data:
            environ[UNICODE_BYTES] = len(data)
    return environ[PARSED]


def parse_json(data: bytes, max_values: int = Settings.max_json_values) -> long_json.Parsed:
    try:
        return long_json.loads(data.removeprefix(_BOM), max_values)
    except orjson.JSONDecodeError as error:
        raise _refusal(data, error) from None


def check_depth(environ: WSGIEnvironment) -> None:
    """Refuse JSON so deep that recursive code would overflow the stack. Call `read_json` first."""
    try:
        orjson.dumps(environ.get(_SKELETON, environ[PARSED]))
    except orjson.JSONEncodeError:
        raise long_json.TooDeep() from None


def _refusal(data: bytes, error: orjson.JSONDecodeError) -> InvalidInput | Malformed:
    if not data:
        return Malformed("malformed_json", "The body is empty. Send a JSON object.")
    try:
        data.decode()
    except UnicodeDecodeError as bad:
        if b"\xed\xa0" <= data[bad.start : bad.start + 2] <= b"\xed\xbf":
            return _lone_surrogate(f"byte {bad.start}")
        return Malformed(
            "malformed_json", f"JSON must be UTF-8, and byte {bad.start} is not.", byte=bad.start
        )
    where = f"line {error.lineno}, column {error.colno}"
    # orjson has one exception class, so only its message tells these apart.
    if "surrogate" in error.msg:
        return _lone_surrogate(where)
    if "depth" in error.msg or "recursion" in error.msg:
        return long_json.TooDeep()
    return Malformed(
        "malformed_json",
        f"The body is not JSON: {error.msg}, at {where}.",
        line=error.lineno,
        column=error.colno,
    )


def _lone_surrogate(where: str) -> InvalidInput:
    return InvalidInput(
        "lone_surrogate",
        f"The body has a lone surrogate at {where}: half of a character, as when a UTF-16 string "
        "is cut inside an emoji. Remove it, or cut between characters.",
    )
