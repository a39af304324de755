"""Reads a linked corpus's stream from its files, where they lie."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import func, select

from tokenry.errors import Conflict, NotFound
from tokenry.intake import Fragment
from tokenry.intake.sections import LinkedReading, Section, SectionedFile
from tokenry.object_store import Storage
from tokenry.object_store.checked_file import CheckedFile
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Corpus, LinkedFile
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, Run

_FILES_PER_QUERY = 100


class EntryPoint(NamedTuple):
    """A place in a corpus's stream at which reading can start without passing over any text."""

    offset: int
    is_known_document_start: bool


class LinkedTexts:
    def __init__(self, database: Database, storage: Storage, settings: Settings) -> None:
        self._database, self._storage, self._settings = database, storage, settings

    def runs(self, corpus: Corpus, start: int, end: int) -> Iterator[list[Run]]:
        reading = LinkedReading.from_json(corpus.reading or {})
        for file in self._files(corpus, start, end):
            location = self._storage.locate_recorded(file.url)
            content: Any = CheckedFile(self._storage, location, file.size, file.checksums)
            reader = SectionedFile(content, file.url, reading, self._settings.max_workbook_bytes)
            for section, offset, length in _sections(file):
                low, high = max(start - offset, 0), min(end - offset, length)
                if low >= high:
                    continue
                if section.kind == "verbatim":
                    for data in self._verbatim(content, section, low, high):
                        yield [Run(reading.options.language, data)]
                else:
                    rows = _rows(reader.read(section), self._settings.corpus_row_bytes)
                    yield from _within(rows, low, high, length, file)

    def next_entry_point(self, corpus: Corpus, offset: int) -> EntryPoint:
        file = next(self._files(corpus, offset, offset + 1))
        section, start, length = next(each for each in _sections(file) if sum(each[1:]) > offset)
        if section.kind == "verbatim" or start == offset:
            return EntryPoint(offset, start == offset)
        return EntryPoint(start + length, True)

    def document_at(self, corpus: Corpus, offset: int) -> int:
        """Return the index of the document at this offset. This reads its file up to there."""
        file = next(self._files(corpus, offset, offset + 1))
        earlier = select(func.sum(LinkedFile.document_count)).filter_by(corpus_id=corpus.id)
        with self._database.read() as session:
            before = session.scalar(earlier.where(LinkedFile.position < file.position)) or 0
        rows = self.runs(corpus, file.start, offset) if offset > file.start else ()
        return int(before) + sum(run.data.count(DOCUMENT_END) for row in rows for run in row)

    def file_holding(self, corpus: Corpus, index: int) -> tuple[str, int]:
        """Return the URL of the file that has this document, and its index in that file."""
        for file in self._files(corpus, 0, corpus.stream_bytes):
            if index < file.document_count:
                return file.url, index
            index -= file.document_count
        raise deleted_meanwhile(corpus)

    def _verbatim(
        self, content: CheckedFile, section: Section, low: int, high: int
    ) -> Iterator[bytes]:
        """The text was validated when it was linked, and its checksums show it is unchanged."""
        start, end = section.first + low, section.first + high
        yield from content.slices(start, end, self._settings.corpus_row_bytes)
        if end > section.end:
            yield DOCUMENT_END

    def _files(self, corpus: Corpus, start: int, end: int) -> Iterator[LinkedFile]:
        """The files that hold any of this range of the stream."""
        files = select(LinkedFile).filter_by(corpus_id=corpus.id).where(LinkedFile.stream_bytes > 0)
        holding = files.where(LinkedFile.start <= start).order_by(LinkedFile.start.desc()).limit(1)
        query = holding
        while start < end:
            with self._database.read() as session:
                batch = session.scalars(query).all()
            if not batch or batch[0].start + batch[0].stream_bytes <= start:
                raise deleted_meanwhile(corpus)
            yield from batch
            start = batch[-1].start + batch[-1].stream_bytes
            following = files.where(LinkedFile.start >= start, LinkedFile.start < end)
            query = following.order_by(LinkedFile.start).limit(_FILES_PER_QUERY)


def deleted_meanwhile(corpus: Corpus) -> NotFound:
    return NotFound("unknown_corpus", f"The corpus '{corpus.name}' has just been deleted.")


def _sections(file: LinkedFile) -> Iterator[tuple[Section, int, int]]:
    """Each section, with its offset and length in the corpus's stream."""
    offset = file.start
    for kind, first, end, length in file.sections:
        yield Section(kind, first, end), offset, length
        offset += length


def _rows(fragments: Iterable[Fragment], row_bytes: int) -> Iterator[list[Run]]:
    runs: list[tuple[str | None, list[bytes]]] = []
    parts: list[bytes] = []
    size = 0
    for data, language, ends_document in fragments:
        if not runs or runs[-1][0] != language:
            parts = []
            runs.append((language, parts))
        parts += (data, DOCUMENT_END) if ends_document else (data,)
        if (size := size + len(data) + ends_document) >= row_bytes:
            yield [Run(label, b"".join(held)) for label, held in runs]
            runs, size = [], 0
    if size:
        yield [Run(label, b"".join(held)) for label, held in runs]


def _within(
    rows: Iterable[list[Run]], low: int, high: int, length: int, file: LinkedFile
) -> Iterator[list[Run]]:
    """The bytes from `low` to `high` of a section that had `length` when it was linked."""
    offset = 0
    for row in rows:
        kept = []
        for language, data in row:
            if offset < high and (within := data[max(low - offset, 0) : high - offset]):
                kept.append(Run(language, within))
            offset += len(data)
        if offset > length:
            break
        if kept:
            yield kept
        if high < length and offset >= high:
            return
    if offset != length:
        raise Conflict(
            "file_changed",
            f"This release reads other text from {file.url} than the one that linked it. "
            "Link the files as a new corpus.",
        )
