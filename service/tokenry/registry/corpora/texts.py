"""Reads a stored or linked corpus a row at a time, holding no transaction between rows."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from tokenry.errors import InvalidInput
from tokenry.object_store import Storage
from tokenry.pricing.languages import match_language
from tokenry.registry.corpora.linked_texts import EntryPoint, LinkedTexts, deleted_meanwhile
from tokenry.registry.corpora.rows import Run, unpack_runs
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Corpus, CorpusRow
from tokenry.registry.database.paging import DEFAULT_LIMIT, Page, read_cursor, write_cursor
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END

_BYTES_PER_FRAGMENT = 256  # passing over a short document takes as long as reading this much


class Document(NamedTuple):
    index: int  # type: ignore[assignment]
    language: str | None
    text: str
    truncated: bool


class Texts:
    def __init__(
        self, database: Database, settings: Settings, storage: Storage | None = None
    ) -> None:
        self._database = database
        self._linked = LinkedTexts(database, storage or Storage(settings), settings)
        self._page_bytes = settings.max_json_bytes

    def read(self, corpus: Corpus, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """The stream, or a range of it: each document's UTF-8, then DOCUMENT_END."""
        end = corpus.stream_bytes if end is None else min(end, corpus.stream_bytes)
        if corpus.source:
            for runs in self._linked.runs(corpus, start, end):
                yield b"".join(run.data for run in runs)
            return
        for row in self._rows(corpus, start, end):
            yield row.data[max(start - row.start, 0) : end - row.start]

    def runs(self, corpus: Corpus, start: int = 0, end: int | None = None) -> Iterator[list[Run]]:
        """What `read` gives, with each row cut where the language changes."""
        end = corpus.stream_bytes if end is None else min(end, corpus.stream_bytes)
        if corpus.source:
            return self._linked.runs(corpus, start, end)
        return (list(_runs(corpus, row, start, end)) for row in self._rows(corpus, start, end))

    def next_entry_point(self, corpus: Corpus, offset: int) -> EntryPoint:
        """The first place, at or after `offset`, from which reading costs nothing extra.

        A stored corpus can be read from anywhere. A linked one's compressed file cannot.
        """
        if corpus.source:
            return self._linked.next_entry_point(corpus, offset)
        return EntryPoint(offset, False)

    def by_language(self, corpus: Corpus) -> Iterator[tuple[str | None, Iterator[bytes]]]:
        """Whole documents in groups of one language. A language may have many groups."""
        runs = chain.from_iterable(map(gathered, self.runs(corpus)))
        for language, group in groupby(runs, itemgetter(0)):
            yield language, (run.data for run in group)

    def parallel(
        self, corpus: Corpus, languages: Iterable[str] | None = None
    ) -> dict[str, list[str]]:
        """Each language's sentences. `languages` are spelled as stored."""
        require_parallel(corpus)
        wanted = corpus.languages if languages is None else languages
        streams = {language: bytearray() for language in wanted}
        for language, data in chain.from_iterable(self.runs(corpus)):
            if language in streams:
                streams[language] += data
        return {
            language: [sentence.decode() for sentence in stream.split(DOCUMENT_END)[:-1]]
            for language, stream in streams.items()
        }

    def documents(
        self,
        corpus: Corpus,
        limit: int = DEFAULT_LIMIT,
        cursor: str | None = None,
        language: str | None = None,
    ) -> Page[Document]:
        """A page ends early at the size of a JSON body. A document larger than that is cut.

        With `language`, it also ends once it has passed over a few times that much other text.
        """
        require_stored(corpus, "listing documents")
        wanted = None if language is None else match_language(language, corpus.languages)
        index = read_cursor(cursor, int) + 1 if cursor else 0
        if index >= corpus.document_count:
            return Page([], None)
        items: list[Document] = []
        room, text, passed_over = self._page_bytes, bytearray(), 0
        for label, data, is_end in self._fragments(corpus, index):
            if wanted not in (None, label):
                index += is_end
                passed_over += len(data) + _BYTES_PER_FRAGMENT
                if is_end and passed_over > 4 * self._page_bytes and index < corpus.document_count:
                    return Page(items, write_cursor(index - 1))
                continue
            text += data
            if len(text) > room:
                if not items:
                    whole_characters = codecs.utf_8_decode(text[:room], "strict", False)[0]
                    items.append(Document(index, label, whole_characters, True))
                break
            if is_end:
                items.append(Document(index, label, text.decode(), False))
                index, room, text = index + 1, room - len(text), bytearray()
                if len(items) == limit:
                    break
        else:
            return Page(items, None)
        last = items[-1].index
        return Page(items, write_cursor(last) if last + 1 < corpus.document_count else None)

    def document_at(self, corpus: Corpus, offset: int) -> int:
        """The index of the document that holds this byte of a stored corpus's stream."""
        row = self._last_row(corpus, CorpusRow.start <= offset)
        return row.documents_before + row.data.count(DOCUMENT_END, 0, offset - row.start)

    def _fragments(self, corpus: Corpus, first: int) -> Iterator[tuple[str | None, bytes, bool]]:
        start = 0
        if first:
            row = self._last_row(corpus, CorpusRow.documents_before < first)
            rest = row.data.split(DOCUMENT_END, first - row.documents_before)[-1]
            start = row.start + len(row.data) - len(rest)
        for language, data in chain.from_iterable(self.runs(corpus, start)):
            *ended, rest = data.split(DOCUMENT_END)
            yield from ((language, each, True) for each in ended)
            yield language, rest, False

    def _rows(self, corpus: Corpus, start: int, end: int) -> Iterator[CorpusRow]:
        while start < end:
            row = self._last_row(corpus, CorpusRow.start <= start)
            if row.start + len(row.data) <= start:
                raise deleted_meanwhile(corpus)
            yield row
            start = row.start + len(row.data)

    def _last_row(self, corpus: Corpus, condition: ColumnElement[bool]) -> CorpusRow:
        rows = select(CorpusRow).where(CorpusRow.corpus_id == corpus.id, condition)
        with self._database.read() as session:
            row = session.scalar(rows.order_by(CorpusRow.start.desc()).limit(1))
        if row is None:
            raise deleted_meanwhile(corpus)
        return row


def require_parallel(corpus: Corpus, pointer: str | None = None) -> None:
    if not corpus.parallel:
        raise InvalidInput(
            "not_parallel",
            f"'{corpus.name}' is not a parallel corpus. Upload the same sentences in each "
            "language with parallel=true, or use 'starter'.",
            pointer,
        )


def require_stored(corpus: Corpus, feature: str, pointer: str | None = None) -> None:
    if corpus.source:
        raise InvalidInput(
            "corpus_is_linked",
            f"'{corpus.name}' is linked, so the database has neither its text nor its documents' "
            f"hashes, and {feature} needs them. Upload the files to use it.",
            pointer,
        )


def gathered(runs: Iterable[Run]) -> Iterator[Run]:
    """Joins the runs of each language, so that alternating languages do not come a line at a time.

    A document that began earlier still comes first, and one that is unfinished still comes last.
    """
    finished: dict[str | None, list[bytes]] = {}
    unfinished = []
    for run in runs:
        if run.data.endswith(DOCUMENT_END):
            finished.setdefault(run.language, []).append(run.data)
        else:
            unfinished.append(run)
    yield from (Run(language, b"".join(parts)) for language, parts in finished.items())
    yield from unfinished


def _runs(corpus: Corpus, row: CorpusRow, start: int, end: int) -> Iterator[Run]:
    low, high = max(start - row.start, 0), end - row.start
    data, languages, offset = row.data, corpus.run_languages, 0
    for position, length in unpack_runs(row.runs):
        if within := data[max(offset, low) : min(offset + length, high)]:
            yield Run(languages[position], within)
        offset += length
