"""Unpacks an upload into the plain files that it holds, and gives each as bytes, text or lines."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from email.message import Message
from itertools import chain
from pathlib import PureWindowsPath
from typing import IO, NamedTuple

from tokenry.errors import InvalidInput, Notice
from tokenry.folders import is_bookkeeping, names_in
from tokenry.intake import archives, compression, streams
from tokenry.intake.documents import REVISION

_MAX_LAYERS = 6  # of compression and archives, one inside another
_MAX_WARNINGS = 100
# Read as text, these would get advice about `charset` that could not help.
_BINARY_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old Office file, such as xls",
    b"%PDF-": "a PDF",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\x00\x00": "an Arrow file",
    b"7z\xbc\xaf\x27\x1c": "a 7z archive",
    b"Rar!\x1a\x07": "a RAR archive",
    b"\x04\x22\x4d\x18": "an LZ4 file",
}


class Upload(NamedTuple):
    stream: streams.Readable
    filename: str | None = None
    media_type: str | None = None
    original: IO[bytes] | None = None  # the same bytes in a file, which spares a temporary copy


@dataclass
class File:
    """Its content can be read once, in one of the forms below."""

    name: str  # without its folder and its compression's extension; "" for a bare body
    source: str  # what messages call it
    media_subtype: str
    charset: str
    allowance: streams.Allowance
    warnings: list[Notice]
    chunks: Iterator[bytes]
    original: IO[bytes] | None = None  # the same bytes, if they can be read in any order
    is_continued: bool = False  # whether `chunks` start in the middle of the file
    revision: int = REVISION  # of the rules to read it by

    @property
    def extension(self) -> str:
        return PureWindowsPath(self.name).suffix.lower()

    @property
    def is_plain(self) -> bool:
        """Whether it is neither compressed nor an archive."""
        head = self.peek()
        return not (archives.is_tar(head) or archives.is_zip(head) or compression.codec_of(head))

    def peek(self, size: int = 1) -> bytes:
        """Return at least `size` bytes from the start, if there are so many. None is consumed."""
        head: list[bytes] = []
        while sum(map(len, head)) < size and (chunk := next(self.chunks, b"")):
            head.append(chunk)
        self.chunks = chain(iter(head), self.chunks)
        return b"".join(head)

    def seekable(self) -> AbstractContextManager[IO[bytes]]:
        return nullcontext(self.original) if self.original else streams.spooled(self.chunks)

    def texts(self) -> Iterator[str]:
        head = b"" if self.is_continued else self.peek()
        for signature, description in _BINARY_SIGNATURES.items():
            if head.startswith(signature):
                raise InvalidInput(
                    "unsupported_file",
                    f"{self.source} is {description}, which cannot be read as text. Send plain "
                    "text, JSON Lines, JSON, CSV, TSV, xlsx or Parquet, and no other `format`.",
                )
        return streams.decoded(self.chunks, self.source, self.charset)

    def lines(self) -> Iterator[str]:
        return streams.whole_lines(self.texts(), self.source)

    def warn(self, code: str, detail: str) -> None:
        self.warnings.append(Notice(code, f"{self.source}{detail}"))


def open_upload(
    upload: Upload, charset: str | None, allowance: streams.Allowance, warnings: list[Notice]
) -> File:
    content_type = Message()
    content_type["Content-Type"] = upload.media_type or "text/plain"
    charset = charset or content_type.get_content_charset() or "utf-8"
    streams.check_charset(charset)
    name = _base_name(upload.filename or "")
    subtype = content_type.get_content_subtype().removeprefix("x-")
    chunks = streams.read_chunks(upload.stream)
    source = repr(name) if name else "The file"
    return File(name, source, subtype, charset, allowance, warnings, chunks, upload.original)


def unpack(file: File, is_workbook: Callable[[File], bool], depth: int = 0) -> Iterator[File]:
    """Yield the file itself, or the files packed in it. Read each before asking for the next."""
    if depth > _MAX_LAYERS:
        raise InvalidInput(
            "bad_archive",
            f"{file.source} is packed more than {_MAX_LAYERS} times. Unpack it.",
            limit=_MAX_LAYERS,
        )
    with file.allowance.counting(file.chunks) as file.chunks:
        head = file.peek()
        if archives.is_tar(head):
            members = archives.tar_members(file.chunks, file.source)
            yield from _unpack_members(file, members, is_workbook, depth)
        elif codec := compression.codec_of(head):
            chunks = compression.decompress(codec, file.chunks, file.source, file.allowance)
            yield from unpack(replace(file, chunks=chunks, original=None), is_workbook, depth + 1)
        elif archives.is_zip(head) and not is_workbook(file):
            with file.seekable() as content:
                members = archives.zip_members(content, file.source, file.allowance)
                yield from _unpack_members(file, members, is_workbook, depth)
        else:
            yield file
    del file.warnings[_MAX_WARNINGS:]


def _unpack_members(
    archive: File,
    members: Iterator[archives.Member],
    is_workbook: Callable[[File], bool],
    depth: int,
) -> Iterator[File]:
    for name, chunks in members:
        if archive.revision > 1 and is_bookkeeping(names_in(name)):
            continue
        source = f"{name[-255:]!r} in {archive.source if archive.name else 'the archive'}"
        if chunks is not None:
            member = replace(archive, name=_base_name(name), source=source, media_subtype="plain")
            yield from unpack(replace(member, chunks=chunks, original=None), is_workbook, depth + 1)
        elif len(archive.warnings) < _MAX_WARNINGS:
            detail = f"{source} is a link or a special file, and was skipped."
            archive.warnings.append(Notice("ignored_file", detail))


def _base_name(filename: str) -> str:
    path = PureWindowsPath(filename[-255:])  # it takes either kind of slash
    return path.stem if path.suffix.lower() in compression.EXTENSIONS else path.name
