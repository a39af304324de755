"""Uploaded files: unpacking them, reading them as text or JSON, and telling what each one is."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import orjson

from tokenry.contract import limits
from tokenry.folders import open_zip
from tokenry.formats.common.refusals import BadFile, bad_file, cut_short
from tokenry.json_values import count_json_values
from tokenry.settings import Settings

ACCEPTED = (
    "Upload a tokenizer.json, a vocab.json with its merges.txt, a .tiktoken file, a tekken.json, "
    "a SentencePiece .model, a vocab.txt, a GGUF, or an export of tokenry's."
)
MAX_ZIP_ENTRIES = 1_000
# A parsed value takes up to 100 bytes, however short it is. Gemma 3 has two million.
_BYTES_PER_JSON_VALUE = 10


class UnrecognizedFile(BadFile):
    """The file is of no known kind, as most files of a model's folder are."""


@dataclass(frozen=True)
class File:
    """One uploaded file. Asking for a view that it cannot give raises the reason."""

    name: str
    data: bytes

    @property
    def basename(self) -> str:
        """The name in lower case, without its folders."""
        return PurePosixPath(self.name).name.lower()

    @cached_property
    def start(self) -> str:
        """The first lines, without leading white space."""
        return self.data[:1024].decode("utf-8-sig", errors="replace").lstrip()

    @cached_property
    def text(self) -> str:
        """The content without a BOM, and with "\\n" for each line end."""
        try:
            return io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8-sig").read()
        except UnicodeDecodeError as error:
            if error.end == len(error.object) and 0xC2 <= error.object[error.start] <= 0xF4:
                raise cut_short(self.name, "it ends inside a character") from None
            reason = f"is not UTF-8 text, from byte {error.start}. {ACCEPTED}"
            raise bad_file("not_utf8", self.name, reason) from None

    @property
    def claims_to_be_json(self) -> bool:
        return self.start.startswith("{") or self.basename.endswith(".json")

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The file's JSON object. It is empty if the file does not claim to be JSON."""
        if not self.start and not self.text.strip():
            raise bad_file("empty_file", self.name, "is empty.")
        if not self.claims_to_be_json:
            return {}
        try:
            content = orjson.loads(self.data.removeprefix(codecs.BOM_UTF8))
        except orjson.JSONDecodeError as error:
            raise self._not_json(error) from None
        if not isinstance(content, dict):
            raise unrecognized(self)
        return content

    def _not_json(self, error: orjson.JSONDecodeError) -> BadFile:
        if not self.text.strip():
            return bad_file("empty_file", self.name, "is empty.")
        if "end of data" in error.msg or error.pos >= len(error.doc.rstrip()):
            return cut_short(self.name, "its JSON breaks off before the end")
        reason = f"is not valid JSON: {error.msg}, at line {error.lineno}, column {error.colno}."
        return bad_file("malformed_json", self.name, reason)


class Evidence(IntEnum):
    """What a clue rests on, strongest first. People rename files, so names come late."""

    BINARY_SIGNATURE = 1
    TEXT_MARK = 2  # a first line or an extension, of text that may begin as JSON does
    JSON_FIELD = 3
    NAME = 4
    SHAPE = 5


class Clue(NamedTuple):
    """A test by which a file is known to be of one kind."""

    kind: str  # as messages name it, such as "merges.txt"
    evidence: Evidence
    holds: Callable[[File], object]


class Recognized(NamedTuple):
    kind: str
    file: File


def only_file(files: Sequence[Recognized], kind: str) -> File:
    """Return the file of this kind. There may be copies of it, but no other."""
    first, *others = (each.file for each in files if each.kind == kind)
    for other in others:
        if not _are_copies(first, other):
            reason = f"and {other.name:.200} are each a {kind}. Import one at a time."
            raise bad_file("several_vocabularies", first.name, reason)
    return first


def _are_copies(first: File, other: File) -> bool:
    """Copies may differ in their line ends, or in the layout of their JSON."""
    try:
        return first.data == other.data or (first.fields or first.text) == (
            other.fields or other.text
        )
    except BadFile:  # they are binary
        return False


def unrecognized(file: File) -> UnrecognizedFile:
    detail = f"{file.name:.200} is not a vocabulary in a known format. {ACCEPTED}"
    return UnrecognizedFile("unrecognized_file", detail, "/files", file=file.name[:200])


def refuse_failed_download(file: File) -> None:
    if file.start.startswith("version https://git-lfs"):
        reason = "is a Git LFS pointer, not the file. Run `git lfs pull`, or download the file."
        raise bad_file("lfs_pointer", file.name, reason)
    if re.match(r"<(!doctype|html|head|body|\?xml|!--)", file.start, re.IGNORECASE):
        reason = "is an HTML page, not the file. Download the raw file, signed in if it is gated."
        raise bad_file("html_page", file.name, reason)


def unpack(uploads: Mapping[str, bytes], allowance: int) -> Iterator[File]:
    """Yield each upload, or each file of one that is a zip, up to `allowance` bytes in all."""
    bytes_left, values_left = allowance, max_json_values(allowance)
    for upload, packed in uploads.items():
        zipped = packed.startswith(b"PK\x03\x04")
        for name, data in _unzip(upload, packed, bytes_left) if zipped else [(upload, packed)]:
            if (bytes_left := bytes_left - len(data)) < 0:
                raise limits.IMPORT_BYTES.exceeded(allowance)
            file = File(name, data)
            if file.claims_to_be_json:
                values_left -= count_json_values(data, limit=values_left)
            if values_left < 0:
                raise limits.IMPORT_JSON_VALUES.exceeded(max_json_values(allowance))
            yield file


def max_json_values(max_bytes: int) -> int:
    return max(max_bytes, Settings.max_import_bytes) // _BYTES_PER_JSON_VALUE


def _unzip(name: str, data: bytes, allowance: int) -> Iterator[tuple[str, bytes]]:
    def bad_zip(cause: str) -> BadFile:
        return bad_file("bad_zip", name, cause)

    with open_zip(io.BytesIO(data), repr(name), bad_zip) as archive:
        if len(archive.infolist()) > MAX_ZIP_ENTRIES:
            raise bad_zip(f"holds more than {MAX_ZIP_ENTRIES:,} files.")
        for entry in archive.infolist():
            if entry.is_dir() or PurePosixPath(entry.filename).name.startswith("."):
                continue
            with archive.open(entry) as member:
                yield entry.filename, member.read(allowance + 1)
