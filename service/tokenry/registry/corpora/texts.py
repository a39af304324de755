"""Reads a stored or linked corpus a row at a time, holding no transaction between rows.

A corpus's stream is each document's UTF-8, or each chat's JSON, followed by DOCUMENT_END.
"""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

from sqlalchemy import ColumnElement, select

from tokenry.contract.common import DEFAULT_PAGE_SIZE, Page
from tokenry.contract.corpora import Document
from tokenry.errors import InvalidInput
from tokenry.intake.chats import ChatText
from tokenry.object_store import Storage
from tokenry.pricing.languages import match_language
from tokenry.registry.corpora.linked_texts import EntryPoint, LinkedTexts, deleted_meanwhile
from tokenry.registry.corpora.rows import unpack_runs
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Corpus, CorpusRow
from tokenry.registry.database.paging import read_cursor, write_cursor
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, Run, gathered

_BYTES_PER_FRAGMENT = 256  # passing over a short document takes as long as reading this much


class Texts:
    def __init__(
        self, database: Database, settings: Settings, storage: Storage | None = None
    ) -> None:
        self._database = database
        self._linked = LinkedTexts(database, storage or Storage(settings), settings)
        self._page_bytes = settings.max_json_bytes

    def stream(self, corpus: Corpus, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Yield a range of the stream."""
        end = corpus.stream_bytes if end is None else min(end, corpus.stream_bytes)
        if corpus.source:
            return map(_joined, self._linked.runs(corpus, start, end))
        rows = self._rows(corpus, start, end)
        return (row.data[max(start - row.start, 0) : end - row.start] for row in rows)

    def read(self, corpus: Corpus, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """As `stream`, with each chat's text in place of its JSON. A range holds whole chats."""
        if corpus.kind == "chats":
            return map(_joined, self.runs(corpus, start, end))
        return self.stream(corpus, start, end)

    def runs(self, corpus: Corpus, start: int = 0, end: int | None = None) -> Iterator[list[Run]]:
        """What `read` gives, with each row cut where the language changes."""
        rows = self._stream_runs(corpus, start, end)
        return _texts_of_chats(rows) if corpus.kind == "chats" else rows

    def next_entry_point(self, corpus: Corpus, offset: int) -> EntryPoint:
        """The first place, at or after `offset`, from which reading costs nothing extra.

        Stored text can be read from anywhere. A chat or a linked compressed file cannot.
        """
        if corpus.source:
            return self._linked.next_entry_point(corpus, offset)
        if corpus.kind == "text" or not offset:
            return EntryPoint(offset, False)
        offset -= 1
        for row in self.stream(corpus, offset):
            before, end, _ = row.partition(DOCUMENT_END)
            offset += len(before) + len(end)
            if end:
                break
        return EntryPoint(offset, True)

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
        limit: int = DEFAULT_PAGE_SIZE,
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
                    cut = Document(
                        index=index, language=label, text=whole_characters, truncated=True
                    )
                    items.append(cut)
                break
            if is_end:
                whole = Document(index=index, language=label, text=text.decode(), truncated=False)
                items.append(whole)
                index, room, text = index + 1, room - len(text), bytearray()
                if len(items) == limit:
                    break
        else:
            return Page(items, None)
        last = items[-1].index
        return Page(items, write_cursor(last) if last + 1 < corpus.document_count else None)

    def document_at(self, corpus: Corpus, offset: int) -> int:
        """The index of the document that holds this byte of the stream."""
        if corpus.source:
            return self._linked.document_at(corpus, offset)
        row = self._last_row(corpus, CorpusRow.start <= offset)
        return row.documents_before + row.data.count(DOCUMENT_END, 0, offset - row.start)

    def describe_document(self, corpus: Corpus, index: int) -> str:
        """Say where a document is, for a message."""
        noun = "chat" if corpus.kind == "chats" else "document"
        place = f"{noun} {index} of '{corpus.name}', counting from 0"
        if not corpus.source:
            return place
        url, within = self._linked.file_holding(corpus, index)
        return f"{place}, which is {noun} {within} of {url}"

    def _stream_runs(self, corpus: Corpus, start: int, end: int | None) -> Iterator[list[Run]]:
        end = corpus.stream_bytes if end is None else min(end, corpus.stream_bytes)
        if corpus.source:
            return self._linked.runs(corpus, start, end)
        return (list(_runs(corpus, row, start, end)) for row in self._rows(corpus, start, end))

    def _fragments(self, corpus: Corpus, first: int) -> Iterator[tuple[str | None, bytes, bool]]:
        start = 0
        if first:
            row = self._last_row(corpus, CorpusRow.documents_before < first)
            rest = row.data.split(DOCUMENT_END, first - row.documents_before)[-1]
            start = row.start + len(row.data) - len(rest)
        for language, data in chain.from_iterable(self._stream_runs(corpus, start, None)):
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
            value=corpus.name,
        )


def require_stored(corpus: Corpus, feature: str, pointer: str | None = None) -> None:
    if corpus.source:
        raise InvalidInput(
            "corpus_is_linked",
            f"'{corpus.name}' is linked, so the database has neither its text nor its documents' "
            f"hashes, and {feature} needs them. Upload the files to use it.",
            pointer,
            value=corpus.name,
        )


def _joined(runs: Iterable[Run]) -> bytes:
    return b"".join(run.data for run in runs)


def _texts_of_chats(rows: Iterable[list[Run]]) -> Iterator[list[Run]]:
    unfinished = b""
    for row in rows:
        texts: list[Run] = []
        for language, data in row:
            *chats, unfinished = (unfinished + data).split(DOCUMENT_END)
            texts += (ChatText.of(language, chat) for chat in chats)
        if texts:
            yield texts


def _runs(corpus: Corpus, row: CorpusRow, start: int, end: int) -> Iterator[Run]:
    low, high = max(start - row.start, 0), end - row.start
    data, languages, offset = row.data, corpus.run_languages, 0
    for position, length in unpack_runs(row.runs):
        if within := data[max(offset, low) : min(offset + length, high)]:
            yield Run(languages[position], within)
        offset += length
