"""Writes a shard's encoded documents into files, in order.

A long document is encoded a block at a time, before its split or its length is known. Its ids go
after those of the current training file, and are moved if it turns out to belong elsewhere.
"""

import hashlib
import shutil
import sys
from array import array
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from tokenry.contract.datasets import MAX_TOKENS_PER_FILE
from tokenry.datasets.encoding import Batch, Ids
from tokenry.datasets.formats import FORMATS, Draft
from tokenry.datasets.layout import Layout
from tokenry.datasets.tally import TOO_LONG, Tally
from tokenry.errors import InvalidInput

TRAIN, VALIDATION = "train", "validation"

NewFile = Callable[[], AbstractContextManager[IO[bytes]]]


class TokenFile(NamedTuple):
    """A finished file. `content` is open only until the next file is asked for."""

    split: str
    number: int  # within its shard and split
    extension: str
    content: IO[bytes]
    documents: int  # with `tokens`, 0 in an index file
    tokens: int


class DocumentFailed(Exception):
    def __init__(self, index: int, error: InvalidInput) -> None:
        self.index, self.error = index, error  # the index is among the tally's documents


def write_files(
    batches: Iterable[Batch], layout: Layout, new_file: NewFile, tally: Tally
) -> Generator[TokenFile, None, None]:
    with closing(_Writer(layout, new_file, tally)) as writer:
        for batch in batches:
            yield from writer.add(batch)
        yield from writer.finish()


class _OpenFile:
    def __init__(self, layout: Layout, new_file: NewFile) -> None:
        self.tokens = 0  # in its finished documents
        self.ends = array("q")
        self.waiting: list[memoryview | bytes] = []  # 32-bit ids that are not yet written
        self._layout, self._format = layout, FORMATS[layout.format]
        self._dtype = np.dtype(layout.dtype).newbyteorder("<")
        self._files = ExitStack()
        self._open_draft = new_file
        self._file = self._new_file()
        self._file.seek(self._file.truncate(self._format.header_bytes))

    def add_document(self, length: int, *unwritten: memoryview | bytes) -> None:
        self.waiting += unwritten
        self.tokens += length
        self.ends.append(self.tokens)

    def write(self) -> None:
        if self.waiting:
            joined = self.waiting[0] if len(self.waiting) == 1 else b"".join(self.waiting)
            ids = np.frombuffer(joined, np.uint32)
            width = self._dtype.itemsize  # an id has the same bytes as an int32 and as a uint32
            self._file.write(ids.astype(f"<u{width}", copy=False).data)
            self.waiting.clear()

    def move_unfinished_document(self, to: "_OpenFile") -> None:
        to.write()
        self._seek_unfinished_document()
        shutil.copyfileobj(self._file, to._file, 2**20)
        self.drop_unfinished_document()

    def drop_unfinished_document(self) -> None:
        self._seek_unfinished_document()
        self._file.truncate()

    def finish(self, split: str, number: int, tally: Tally) -> Iterator[TokenFile]:
        with self._files:
            self.write()
            ends = np.frombuffer(self.ends, np.int64)
            tally.add_lengths(np.diff(ends, prepend=0))
            has_labels, pack_to = self._layout.kind == "chats", self._layout.pack_to
            draft = Draft(self._file, self._dtype, ends, self._new_file, tally, has_labels, pack_to)
            counts = len(ends), self.tokens
            for extension, content in self._format.finish(draft).items():
                yield TokenFile(split, number, extension, content, *counts)
                counts = 0, 0

    def close(self) -> None:
        self._files.close()

    def _seek_unfinished_document(self) -> None:
        self.write()
        self._file.seek(self._format.header_bytes + self.tokens * self._dtype.itemsize)

    def _new_file(self) -> IO[bytes]:
        return self._files.enter_context(self._open_draft())


@dataclass
class _Unfinished:
    """A document that an earlier batch began."""

    tokens: int
    hasher: hashlib.blake2b
    is_left_out: bool = False


class _Writer:
    def __init__(self, layout: Layout, new_file: NewFile, tally: Tally) -> None:
        self._layout, self._new_file, self._tally = layout, new_file, tally
        self._max_tokens = min(layout.max_tokens or sys.maxsize, layout.pack_to or sys.maxsize)
        self._before = array("I", layout.before).tobytes()
        self._after = array("I", layout.after).tobytes()
        self._added_tokens = len(layout.before) + len(layout.after)
        self._validation_below = int(layout.validation_share * 2**64)
        self._open: dict[str, _OpenFile] = {}
        self._full: _OpenFile | None = None  # kept so that it is closed after a failure
        self._finished = {TRAIN: 0, VALIDATION: 0}
        self._unfinished: _Unfinished | None = None

    def add(self, batch: Batch) -> Iterator[TokenFile]:
        *ended, (rest, rest_ids) = zip(*batch, strict=True)
        for text, ids in ended:
            if self._unfinished or isinstance(ids, InvalidInput):
                self._continue_document(text, ids)
                yield from self._end_document()
            elif (length := len(ids) + self._added_tokens) > self._max_tokens:
                self._tally.leave_out(TOO_LONG, self._tally.documents)
            else:
                split = self._split_of(text)
                full = self._make_room(split, length)
                self._open[split].add_document(length, self._before, ids, self._after)
                if full:
                    yield from self._finish(full, split)
            self._tally.documents += 1
        if rest or isinstance(rest_ids, InvalidInput):
            self._continue_document(rest, rest_ids)
        for file in self._open.values():
            file.write()

    def finish(self) -> Iterator[TokenFile]:
        for split, file in sorted(self._open.items()):
            if file.ends:
                yield from self._finish(file, split)

    def close(self) -> None:
        with ExitStack() as files:
            for file in filter(None, [self._full, *self._open.values()]):
                files.callback(file.close)

    def _continue_document(self, text: bytes, ids: Ids) -> None:
        holder = self._file(TRAIN)
        if (document := self._unfinished) is None:
            document = self._unfinished = _Unfinished(self._added_tokens, _document_hasher())
            holder.waiting.append(self._before)
        if document.is_left_out:
            return
        if isinstance(ids, InvalidInput):
            self._fail(document, ids)
            return
        holder.waiting.append(ids)
        document.tokens += len(ids)
        if self._validation_below:
            document.hasher.update(text)
        if document.tokens > self._max_tokens:
            self._leave_out(document, TOO_LONG)
        elif document.tokens > MAX_TOKENS_PER_FILE:
            detail = (
                f"It has more than {MAX_TOKENS_PER_FILE:,} tokens, which no file can hold. "
                "Divide it, as with document_per=line."
            )
            self._fail(
                document, InvalidInput("document_too_long", detail, limit=MAX_TOKENS_PER_FILE)
            )

    def _end_document(self) -> Iterator[TokenFile]:
        document, self._unfinished = self._unfinished, None
        if document is None or document.is_left_out:
            return
        holder, split = self._open[TRAIN], self._split_by(document.hasher)
        full = self._make_room(split, document.tokens)
        file = self._open[split]
        if file is not holder:
            holder.move_unfinished_document(file)
        file.add_document(document.tokens, self._after)
        if full:
            yield from self._finish(full, split)

    def _fail(self, document: _Unfinished, error: InvalidInput) -> None:
        if self._layout.on_error == "fail":
            raise DocumentFailed(self._tally.documents, error)
        self._leave_out(document, error.code)

    def _leave_out(self, document: _Unfinished, reason: str) -> None:
        document.is_left_out = True
        self._tally.leave_out(reason, self._tally.documents)
        self._open[TRAIN].drop_unfinished_document()

    def _make_room(self, split: str, length: int) -> _OpenFile | None:
        """If a document does not fit in the split's file, open another and return the full one."""
        file = self._file(split)
        if not file.ends or file.tokens + length <= self._layout.tokens_per_file:
            return None
        self._full, self._open[split] = file, _OpenFile(self._layout, self._new_file)
        return file

    def _split_of(self, text: bytes) -> str:
        return self._split_by(_document_hasher(text)) if self._validation_below else TRAIN

    def _split_by(self, hasher: hashlib.blake2b) -> str:
        return VALIDATION if int.from_bytes(hasher.digest()) < self._validation_below else TRAIN

    def _file(self, split: str) -> _OpenFile:
        if split not in self._open:
            self._open[split] = _OpenFile(self._layout, self._new_file)
        return self._open[split]

    def _finish(self, file: _OpenFile, split: str) -> Iterator[TokenFile]:
        yield from file.finish(split, self._finished[split], self._tally)
        self._finished[split] += 1


def _document_hasher(text: bytes = b"") -> hashlib.blake2b:
    return hashlib.blake2b(text, digest_size=8)
