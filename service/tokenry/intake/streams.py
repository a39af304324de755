"""An upload's bytes: unpacked, held to the size limit, and decoded."""

import codecs
import errno
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Protocol

from tokenry.errors import InvalidInput, OutOfSpace, TooLarge

CHUNK_BYTES = 2**18
# What must be held whole to be understood: a JSON line, a table's row, a parallel sentence.
MAX_RECORD_LENGTH = 16 * 2**20

_GZIP_SIGNATURE = b"\x1f\x8b"
_DEFLATE_BEST_RATIO = 1032
# Python's codecs that are not character sets. Some are quadratic, and some make lone surrogates.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Allowance:
    """The bytes that a corpus may still take up."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.left = limit

    def require(self, size: int) -> None:
        if size > self.left:
            raise TooLarge(
                "corpus_too_large",
                f"The corpus is larger than {self._limit:,} bytes once unpacked. "
                "Upload it as several corpora, or raise TOKENRY_MAX_CORPUS_BYTES.",
            )

    def spend(self, size: int) -> None:
        self.require(size)
        self.left -= size


def record_too_large(where: str) -> TooLarge:
    return TooLarge(
        "record_too_large",
        f"{where} is longer than {MAX_RECORD_LENGTH // 2**20} MiB. Check for a missing line break "
        "or closing quote. A document that long can be uploaded as a plain text file.",
    )


def read_chunks(stream: Readable) -> Iterator[bytes]:
    """Every chunk but the last is full, so that nothing depends on how the network cut them."""
    chunk = b""
    while more := stream.read(CHUNK_BYTES - len(chunk)):
        chunk += more
        if len(chunk) >= CHUNK_BYTES:
            yield chunk
            chunk = b""
    if chunk:
        yield chunk


def unpacked(stream: Readable, source: str, allowance: Allowance) -> Iterator[bytes]:
    chunks = read_chunks(stream)
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if first.startswith(_GZIP_SIGNATURE):
        chunks = _gunzipped(chunks, source, allowance)
    for chunk in chunks:
        allowance.spend(len(chunk))
        yield chunk


def _gunzipped(chunks: Iterable[bytes], source: str, allowance: Allowance) -> Iterator[bytes]:
    try:
        with spooled(chunks, allowance) as file, gzip.GzipFile(fileobj=file, mode="rb") as content:
            # Measuring first refuses a bomb in seconds, before any of it reaches the database.
            if size_of(file) * _DEFLATE_BEST_RATIO > allowance.left:
                while content.read(CHUNK_BYTES):
                    allowance.require(content.tell())
                content.rewind()
            yield from read_chunks(content)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InvalidInput(
            "bad_gzip", f"{source} is a gzip file that is damaged or cut short. Compress it again."
        ) from None


@contextmanager
def spooled(chunks: Iterable[bytes], allowance: Allowance | None = None) -> Iterator[IO[bytes]]:
    with scratch_file() as file:
        for chunk in chunks:
            if allowance:
                allowance.require(file.tell() + len(chunk))
            file.write(chunk)
        file.seek(0)
        yield file


def size_of(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    try:
        with TemporaryFile() as file:
            yield file
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise OutOfSpace(
            "out_of_space",
            "The server's temporary folder is full. Free space in it, or point TMPDIR elsewhere.",
        ) from None


def check_charset(charset: str) -> None:
    try:
        "a".encode(charset)
        known = codecs.lookup(charset).name not in _NOT_CHARSETS
    except (LookupError, ValueError):
        known = False
    if not known:
        raise InvalidInput(
            "unknown_charset",
            f"{charset!r:.60} is not a known `charset`. Examples: utf-8, utf-16, windows-1252.",
        )


def decoded(chunks: Iterable[bytes], source: str, charset: str) -> Iterator[str]:
    """The text, in parts that are never empty, without a leading BOM."""
    decoder = codecs.getincrementaldecoder(charset)()
    offset = lines = 0
    at_start = True
    for chunk in chain(filter(None, chunks), [b""]):
        offset += len(chunk)
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            raise _not_charset(error, source, charset, offset, lines) from None
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
        if text:
            lines += text.count("\n")
            yield text


def _not_charset(
    error: UnicodeError, source: str, charset: str, end: int, lines: int
) -> InvalidInput:
    place = "it has no byte order mark"  # the one failure that comes without a position
    if isinstance(error, UnicodeDecodeError):
        line = lines + error.object[: error.start].decode(charset, "replace").count("\n") + 1
        offset = end - len(error.object) + error.start
        place = f"see byte 0x{error.object[error.start]:02x} at offset {offset}, on line {line}"
    return InvalidInput(
        "bad_charset",
        f"{source} is not valid {charset}: {place}. Save it as UTF-8, or name its encoding with "
        "`charset`, such as charset=windows-1252 or charset=utf-16.",
    )


def whole_lines(texts: Iterable[str], source: str) -> Iterator[str]:
    """Each line with its ending: LF, CRLF or CR."""
    number = 0
    unfinished = ""
    for text in with_whole_crlf(texts):
        lines = io.StringIO(text, newline="").readlines()
        lines[0] = unfinished + lines[0]
        if len(lines[0]) > MAX_RECORD_LENGTH:
            raise record_too_large(f"{source}: line {number + 1}")
        unfinished = "" if text.endswith(("\n", "\r")) else lines.pop()
        number += len(lines)
        yield from lines
    if unfinished:
        yield unfinished


def with_whole_crlf(texts: Iterable[str], *, translate: bool = False) -> Iterator[str]:
    """No part ends between a CR and its LF. With `translate`, every line ends in LF."""
    newlines = io.IncrementalNewlineDecoder(None, translate)
    for text in chain(texts, [""]):
        if whole := newlines.decode(text, final=not text):
            yield whole
