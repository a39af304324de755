"""Divides a file that can be read in any order into sections that can each be read alone.

A job on a linked corpus can then start in the middle of a large file. What is compressed or
archived can only be read from its start, and is one section.
"""

import codecs
import re
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import IO, Any, Literal, NamedTuple

from tokenry.contract.corpora import ReadingOptions
from tokenry.contract.declaring import fields_of
from tokenry.contract.json_form import from_json
from tokenry.errors import Notice
from tokenry.intake import readers
from tokenry.intake.documents import REVISION, Fragment
from tokenry.intake.files import File, Upload, open_upload
from tokenry.intake.readers import parquet
from tokenry.intake.streams import CHUNK_BYTES, Allowance, size_of
from tokenry.intake.uploads import plain_files

# A reader drops a BOM that starts its input, so no section starts at one.
_LINE_START = re.compile(rb"\n(?=...)(?!\xef\xbb\xbf)", re.DOTALL)


class Section(NamedTuple):
    # "verbatim" is a range of bytes that is one document as it stands.
    kind: Literal["whole", "verbatim", "lines", "row_groups"]
    first: int = 0  # in bytes, or in row groups
    end: int = 0


class LinkedReading(NamedTuple):
    """How a linked corpus's files are read. It is stored with the corpus."""

    options: ReadingOptions
    revision: int = REVISION

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "LinkedReading":
        return cls(from_json(ReadingOptions, stored), stored.get("revision", 1))

    def to_json(self) -> dict[str, Any]:
        names = (option.name for option in fields_of(ReadingOptions))
        options = {name: getattr(self.options, name) or None for name in names}
        return options | {"revision": self.revision}


class SectionedFile:
    def __init__(
        self, content: IO[bytes], name: str, reading: LinkedReading, max_workbook_bytes: int
    ) -> None:
        self.warnings: list[Notice] = []
        self.formats: set[str] = set()  # of the plain files that have been read
        self._content, self._name = content, name
        self._options, self._revision = reading
        self._max_workbook_bytes = max_workbook_bytes

    def divide(self, section_bytes: int) -> Iterator[Section]:
        file = self._open()
        per = self._options.document_per or "file"
        is_plain = file.is_plain and codecs.lookup(file.charset).name == "utf-8"
        kind = self._stated_format if is_plain else None
        if kind is readers.PARQUET:
            yield from self._divide_row_groups(file.source, section_bytes)
        elif kind is readers.JSON_LINES or (kind is readers.TEXT and per == "line"):
            yield from self._divide_lines(section_bytes)
        elif kind is readers.TEXT and per == "file":
            first = len(codecs.BOM_UTF8) if file.peek().startswith(codecs.BOM_UTF8) else 0
            yield Section("verbatim", first, size_of(self._content))
        else:
            yield Section("whole")

    def read(self, section: Section) -> Iterator[Fragment]:
        file, options = self._open(), self._options
        if section.kind == "row_groups":
            self.formats.add(readers.PARQUET.name)
            yield from parquet.read_documents(file, options, range(section.first, section.end))
        elif section.kind == "lines":
            kind = self._stated_format
            self.formats.add(kind.name)
            file.chunks = self._chunks(section.first, section.end)
            if section.first:
                file.source += f", counting from byte {section.first:,}"
                file.is_continued = True
            yield from readers.read_documents(file, kind, options)
        else:
            for plain in plain_files(file, options.format):
                kind = readers.corpus_format(plain, options)
                self.formats.add(kind.name)
                yield from readers.read_documents(plain, kind, options)

    @cached_property
    def _stated_format(self) -> readers.Format:
        file = self._open()
        stated = readers.stated_format(file, self._options.format)
        return readers.corpus_format(file, self._options) if stated is readers.TEXT else stated

    def _open(self) -> File:
        allowance = Allowance(sys.maxsize, self._max_workbook_bytes)
        upload = Upload(self._content, self._name)
        file = open_upload(upload, self._options.charset, allowance, self.warnings)
        file.source, file.original = repr(self._name), self._content
        file.revision = self._revision
        file.chunks = self._chunks(0, size_of(self._content))
        return file

    def _chunks(self, start: int, end: int) -> Iterator[bytes]:
        for offset in range(start, end, CHUNK_BYTES):
            self._content.seek(offset)
            yield self._content.read(min(CHUNK_BYTES, end - offset))

    def _divide_row_groups(self, source: str, section_bytes: int) -> Iterator[Section]:
        sizes = parquet.row_group_sizes(self._content, source)
        first = held = 0
        for end, size in enumerate(sizes[:-1], 1):
            if (held := held + size) >= section_bytes:
                yield Section("row_groups", first, end)
                first, held = end, 0
        yield Section("row_groups", first, len(sizes))

    def _divide_lines(self, section_bytes: int) -> Iterator[Section]:
        first, size = 0, size_of(self._content)
        while first < size:
            end = self._next_line_start(first + section_bytes, size)
            yield Section("lines", first, end)
            first = end

    def _next_line_start(self, offset: int, size: int) -> int:
        for chunk in self._chunks(offset, size):
            if found := _LINE_START.search(chunk):
                return offset + found.end()
            offset += len(chunk)
        return size
