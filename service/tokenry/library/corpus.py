"""The caller's files and texts as one corpus, which is read where it lies and never stored."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from tokenry.contract.corpora import UploadQuery, check_document
from tokenry.errors import InvalidInput, Notice
from tokenry.folders import data_files_in
from tokenry.intake import Fragment, Intake, Upload, read_inline_parallel, read_uploads
from tokenry.intake.chats import ChatText
from tokenry.intake.documents import Chat, encoded
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, Run
from tokenry.training.from_corpora import Measures

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Texts = Iterable[str | Mapping[str, Any]]
Sentences = Mapping[str, Sequence[str]]


class LocalCorpus:
    def __init__(self, open_intake: Callable[[], Intake], *, is_rereadable: bool) -> None:
        self._open, self._is_rereadable = open_intake, is_rereadable
        self.warnings: Sequence[Notice] = ()

    @classmethod
    def of_files(cls, files: Paths, reading: UploadQuery, settings: Settings) -> "LocalCorpus":
        given = [Path(files)] if isinstance(files, str | os.PathLike) else [*map(Path, files)]
        paths = [file for path in given for file in _files_at(path)]
        unlimited = replace(settings, max_corpus_bytes=sys.maxsize)  # as for a linked corpus
        return cls(
            lambda: read_uploads(_uploads(paths), reading, unlimited),
            is_rereadable=all(path.is_file() for path in paths),
        )

    @classmethod
    def of_texts(cls, texts: Texts, language: str | None) -> "LocalCorpus":
        if isinstance(texts, str | bytes | Mapping):
            raise TypeError("`texts` is an iterable of texts. Put a single one in a list.")
        return cls(
            lambda: Intake(_fragments(texts, language)),
            is_rereadable=not isinstance(texts, Iterator),
        )

    @classmethod
    def of_parallel(cls, given: Paths | Sentences, settings: Settings) -> "LocalCorpus":
        if isinstance(given, Mapping):
            return cls(lambda: read_inline_parallel(given), is_rereadable=True)
        return cls.of_files(given, UploadQuery(parallel=True), settings)

    def fragments(self) -> Iterator[Fragment]:
        intake = self._open()
        yield from intake.fragments
        self.warnings = intake.warnings

    @cached_property
    def measures(self) -> tuple[Measures, list[str | None]]:
        """Its size, and its documents' languages in order. Finding these takes a pass."""
        if not self._is_rereadable:
            raise InvalidInput(
                "conflicting_fields",
                "Superwords and parity read the text twice, and a generator or a pipe can be read "
                "only once. Pass files, a list, or an object whose `__iter__` starts afresh.",
                "/texts",
            )
        size = ends = 0
        labels: dict[str | None, None] = {}
        for data, language, ends_document in self.fragments():
            size, ends, labels[language] = size + len(data), ends + ends_document, None
        return Measures(size, size + ends, [label for label in labels if label]), [*labels]

    def sentences(self) -> dict[str, list[str]]:
        """Return a parallel corpus's sentences by language."""
        sentences: dict[str, list[str]] = {}
        for data, language, _ in whole_documents(self.fragments()):
            sentences.setdefault(language or "", []).append(data.decode())
        return sentences


def whole_documents(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    held = bytearray()
    for fragment in fragments:
        if held or not fragment.ends_document:
            held += fragment.data
        if fragment.ends_document:
            yield fragment._replace(data=bytes(held)) if held else fragment
            held.clear()


def noting_firsts(fragments: Iterable[Fragment], is_first: bytearray) -> Iterator[Fragment]:
    """Pass on each document, after appending to `is_first` whether no equal one came before."""
    seen = set()
    for document in whole_documents(fragments):
        digest = hashlib.blake2b(document.data, digest_size=16).digest()
        is_first.append(digest not in seen)
        seen.add(digest)
        yield document


def rows_of(fragments: Iterable[Fragment], row_bytes: int) -> Iterator[list[Run]]:
    """Gather fragments into rows of about `row_bytes`, as the registry would give them back."""
    runs: list[tuple[str | None, bytes]] = []
    chats: list[Run] = []
    size = 0
    for fragment in fragments:
        data, language, ends_document = fragment
        if type(fragment) is Chat:
            chats.append(ChatText.of(language, data))
        else:
            while len(data) > row_bytes:
                yield _joined([*runs, (language, bytes(data[:row_bytes]))])
                runs, size, data = [], 0, memoryview(data)[row_bytes:]  # type: ignore[assignment]
            runs.append((language, bytes(data) + DOCUMENT_END * ends_document))
        size += len(data) + 64  # a short document takes more memory than its text
        if size >= row_bytes:
            yield _joined(runs) + chats
            runs, chats, size = [], [], 0
    yield _joined(runs) + chats


def _joined(runs: Iterable[tuple[str | None, bytes]]) -> list[Run]:
    by_language = groupby(runs, itemgetter(0))
    return [Run(language, b"".join(data for _, data in each)) for language, each in by_language]


def _files_at(path: Path) -> list[Path]:
    path.stat()  # so that a missing file is found out before any is read
    return data_files_in(path) if path.is_dir() else [path]


def _uploads(paths: Iterable[Path]) -> Iterator[Upload]:
    for path in paths:
        with ExitStack() as opened:
            stream = opened.enter_context(path.open("rb"))
            original = opened.enter_context(path.open("rb")) if path.is_file() else None
            yield Upload(stream, path.name, "application/octet-stream", original)


def _fragments(texts: Texts, language: str | None) -> Iterator[Fragment]:
    for position, document in enumerate(texts):
        label = language
        if not isinstance(document, str):
            check_document(document, f"texts/{position}")
            document, label = document["text"], document.get("language") or language
        yield Fragment(encoded(document, f"/texts/{position}"), label, True)
