"""Cuts a stream of documents into rows, and computes its digest meanwhile.

The stream is each document's UTF-8 followed by DOCUMENT_END. The digest covers each language's own
stream and, unless the corpus is parallel, where the language changes. So it does not depend on the
size of rows or fragments, and a parallel corpus is the same from a table as from files.
"""

import hashlib
import json
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tokenry.contract.corpora import CorpusKind
from tokenry.intake import Fragment
from tokenry.tokenizer.corpus_stream import DOCUMENT_END

HASH_BYTES = 16


class Row(NamedTuple):
    start: int
    documents_before: int
    runs: bytes
    data: bytes
    hashes: bytes


def document_hasher() -> hashlib.blake2b:
    return hashlib.blake2b(digest_size=HASH_BYTES)


def unpack_runs(runs: bytes) -> Iterator[tuple[int, int]]:
    """Pairs of a language's position and a length."""
    return struct.iter_unpack("<II", runs)


class RowCutter:
    def __init__(self, row_bytes: int) -> None:
        self.document_count = 0
        self.stream_bytes = 0
        self._row_bytes = row_bytes
        self._positions: dict[str | None, int] = {}
        self._streams: list[hashlib._Hash] = []
        self._changes = hashlib.sha256()
        self._data = bytearray()
        self._runs: list[int] = []
        self._hashes = bytearray()

    @property
    def languages(self) -> list[str | None]:
        return list(self._positions)

    def full_rows(self, fragments: Iterable[Fragment]) -> Iterator[Row]:
        """Consumes the fragments. What is left over makes the `last_row`."""
        blank = document_hasher()
        document = blank.copy()
        previous = -1
        for data, language, ends_document in fragments:
            position = self._positions.get(language)
            if position is None:
                position = self._add_language(language)
            if position != previous:
                self._changes.update(b"%d %d\n" % (self.document_count, position))
                previous = position
            document.update(data)
            if ends_document:
                data += DOCUMENT_END
            taken = 0
            while len(data) - taken > (room := self._row_bytes - len(self._data)):
                if room:
                    self._append(position, data[taken : taken + room])
                    taken += room
                yield self.last_row()
            if len(data) > taken:
                self._append(position, data[taken:])
            if ends_document:
                self._hashes += document.digest()
                self.document_count += 1
                document = blank.copy()

    def last_row(self) -> Row:
        row = Row(
            self.stream_bytes,
            self.document_count - len(self._hashes) // HASH_BYTES,
            np.array(self._runs, "<u4").tobytes(),
            bytes(self._data),
            bytes(self._hashes),
        )
        view, offset = memoryview(row.data), 0
        for position, length in zip(self._runs[::2], self._runs[1::2], strict=True):
            self._streams[position].update(view[offset : offset + length])
            offset += length
        self.stream_bytes += len(row.data)
        self._data, self._runs, self._hashes = bytearray(), [], bytearray()
        return row

    def digest(self, kind: CorpusKind, *, parallel: bool) -> str:
        streams = [
            (language, stream.hexdigest())
            for language, stream in zip(self._positions, self._streams, strict=True)
        ]
        content = [sorted(streams), None] if parallel else [streams, self._changes.hexdigest()]
        canonical = json.dumps(
            content if kind == "text" else [kind, content], separators=(",", ":")
        )
        return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"

    def _append(self, position: int, data: bytes) -> None:
        self._data += data
        if self._runs and self._runs[-2] == position:
            self._runs[-1] += len(data)
        else:
            self._runs += (position, len(data))

    def _add_language(self, language: str | None) -> int:
        self._streams.append(hashlib.sha256())
        return self._positions.setdefault(language, len(self._positions))
