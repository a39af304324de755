"""A file's bytes: held to the size limit, spooled to disk where needed, and decoded."""

import codecs
import errno
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any, Protocol

from tokenry.contract import limits
from tokenry.errors import InvalidInput, OutOfSpace, TokenryError, TooLarge

CHUNK_BYTES = 2**18
# The limit on what is read whole: a JSON record, a table's row, a parallel sentence.
MAX_RECORD_LENGTH = 16 * 2**20

# Python's codecs that are not character sets. Some are quadratic, and some make lone surrogates.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Allowance:
    """The unpacked bytes that a request's files may still take up."""

    def __init__(self, limit: int, workbook_bytes: int, setting: str = "max_corpus_bytes") -> None:
        self.left = limit
        self.is_limited = limit < sys.maxsize
        self.workbook_bytes = workbook_bytes  # the limit for each workbook
        self._limit, self._setting = limit, setting

    def exceeded(self) -> TokenryError:
        return replace(limits.CORPUS, setting=self._setting).exceeded(self._limit)

    def require(self, size: int) -> None:
        if size > self.left:
            raise self.exceeded()

    def spend(self, size: int) -> None:
        self.require(size)
        self.left -= size

    def prepay(self, stored: int) -> Callable[[int], None]:
        """Spend a table's stored size, and return a function to call with the size of each part.

        xlsx and Parquet store a repeated value once, so the parts may come to much more.
        """
        self.spend(stored)
        credit = stored

        def count(size: int) -> None:
            nonlocal credit
            self.spend(max(size - credit, 0))
            credit = max(credit - size, 0)

        return count

    @contextmanager
    def counting(self, chunks: Iterable[bytes]) -> Iterator[Iterator[bytes]]:
        """A file counts as its own size, or as all that is unpacked from it if that is more."""
        room, size = self.left, 0

        def counted() -> Iterator[bytes]:
            nonlocal size
            for chunk in chunks:
                if (size := size + len(chunk)) > room:
                    raise self.exceeded()
                yield chunk

        yield counted()
        self.left = min(self.left, room - size)


class RecordTooLarge(TooLarge):
    pass


def record_too_large(where: str) -> RecordTooLarge:
    return RecordTooLarge(
        "record_too_large",
        f"{where} is longer than {MAX_RECORD_LENGTH // 2**20} MiB. Check for a missing line break "
        "or closing quote. A document that long can be uploaded as a plain text file.",
        limit=MAX_RECORD_LENGTH,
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


def as_file(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_ChunkReader(chunks), CHUNK_BYTES)


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def size_of(file: IO[bytes]) -> int:
    position = file.tell()
    size = file.seek(0, io.SEEK_END)
    file.seek(position)
    return size


@contextmanager
def spooled(chunks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """The chunks in a temporary file, for a reader that must seek."""
    try:
        with TemporaryFile() as file:
            file.writelines(chunks)
            file.seek(0)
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
            value=charset[:60],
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
    line = None
    if isinstance(error, UnicodeDecodeError):
        line = lines + error.object[: error.start].decode(charset, "replace").count("\n") + 1
        offset = end - len(error.object) + error.start
        place = f"see byte 0x{error.object[error.start]:02x} at offset {offset}, on line {line}"
    return InvalidInput(
        "bad_charset",
        f"{source} is not valid {charset}: {place}. Save it as UTF-8, or name its encoding with "
        "`charset`, such as charset=windows-1252 or charset=utf-16.",
        value=charset,
        file=source,
        line=line,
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
