"""Encoding a corpus of any size in batches, with the same ids as encoding each document whole."""

import codecs
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tokenry.analysis.fidelity import Fidelity
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, UnbrokenText, regroup
from tokenry.tokenizer.engines.interface import Tokenizer, ids_as_list

WINDOW = 2**17  # code points; `tokenizers` needs hundreds of bytes for each
TAIL = 2**13  # code points that one window repeats of the last
AGREEMENT = 512  # tokens at the end of a tail that must equal its window's
LONGEST_UNBROKEN = 2**24  # bytes, or a window's code points

_IDS_AT_ONCE = 2**16  # so that no one call holds the GIL for long
_EVERYTHING = slice(None)
_DOCUMENT_END = DOCUMENT_END.decode(errors="surrogateescape")


class Batch:
    """Texts encoded one by one. Each but the last ends a document.

    A single text may be a window on a long document. Windows overlap, so `own` selects the tokens
    that this batch counts. If the first text continues a document, `preceding` is the id before it.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        texts: Sequence[str],
        own: slice = _EVERYTHING,
        preceding: bytes = b"",
    ):
        self._preceding = preceding
        self.tokenizer = tokenizer
        self.texts = texts
        self.own = own
        self._arrays = tokenizer.encode_arrays(texts)
        self._all_ids = np.frombuffer(b"".join(self._arrays), np.uint32)

    @property
    def ids(self) -> NDArray[np.uint32]:
        return self._all_ids[self.own]

    def document_ends(self) -> NDArray[np.int64]:
        """The position in `ids` at which each document that ends in this batch does so."""
        return np.cumsum([len(array[self.own]) for array in self._arrays[:-1]], dtype=np.int64)

    def marked_ids(self, marker: int) -> NDArray[np.uint32]:
        """The ids, with `marker` at the end of each document."""
        return np.insert(self.ids, self.document_ends(), marker)

    def unknown_spellings(self) -> Iterator[str]:
        """Yield the text that each unknown token stands for."""
        unknown = self.tokenizer.unknown_id
        for text, array in zip(self.texts, self._arrays, strict=True):
            is_unknown = np.frombuffer(array, np.uint32)[self.own] == unknown
            if is_unknown.any():
                _, starts, ends = (part[self.own] for part in self.tokenizer.encode_spans(text))
                yield from (text[starts[at] : ends[at]] for at in np.flatnonzero(is_unknown).data)

    def fidelity(self) -> Fidelity:
        """Compare the texts with what their ids decode to."""
        decoded = [self._decode(ids) for ids in self._arrays]
        if self._preceding:  # a decoder may drop the space before a document's first word
            whole = self._decode(memoryview(self._preceding + self._arrays[0]).cast("I"))
            decoded[0] = whole.removeprefix(self._decode(memoryview(self._preceding).cast("I")))
        return Fidelity.of(self.texts, decoded)

    def last_id(self) -> bytes:
        """The `preceding` of the next batch. It is empty if a document has just ended."""
        earlier = self._preceding if len(self.texts) == 1 else b""
        return self._arrays[-1][-1:].tobytes() or earlier

    def _decode(self, ids: memoryview) -> str:
        blocks = [ids]
        if self.tokenizer.decodes_without_context:
            blocks = [ids[at : at + _IDS_AT_ONCE] for at in range(0, len(ids), _IDS_AT_ONCE)]
        data = b"".join([self.tokenizer.decode(ids_as_list(block)) for block in blocks])
        return data.decode(errors="replace")


def encode_stream(tokenizer: Tokenizer, rows: Iterable[bytes]) -> Iterator[Batch]:
    """`rows` are UTF-8 documents, each followed by DOCUMENT_END, and cut anywhere."""
    if tokenizer.has_safe_cuts:
        return _encode_between_safe_cuts(tokenizer, rows)
    return _encode_in_windows(tokenizer, rows)


def _encode_between_safe_cuts(tokenizer: Tokenizer, rows: Iterable[bytes]) -> Iterator[Batch]:
    preceding = b""
    for block in regroup(rows, tokenizer.find_safe_cut, LONGEST_UNBROKEN):
        texts = [part.decode() for part in block.split(DOCUMENT_END)]
        batch = Batch(tokenizer, texts, preceding=preceding)
        preceding = batch.last_id()
        yield batch


def _encode_in_windows(tokenizer: Tokenizer, rows: Iterable[bytes]) -> Iterator[Batch]:
    """For a vocabulary that has no safe cuts inside a document.

    A long document is encoded in overlapping windows. Two windows are joined in the middle of a
    long run of tokens that both give, where neither's edge can have changed a token. If there is
    no such run, the window grows.
    """
    text, counted, limit = "", 0, WINDOW
    slices = (row[at : at + WINDOW] for row in rows for at in range(0, len(row), WINDOW))
    for more in codecs.iterdecode(slices, "utf-8", "surrogateescape"):
        *documents, text = (text + more).split(_DOCUMENT_END)
        if documents:
            yield Batch(tokenizer, [documents[0], ""], slice(counted, None))
            yield Batch(tokenizer, [*documents[1:], ""])
            counted, limit = 0, WINDOW
        if len(text) >= limit:
            window, tail = Batch(tokenizer, [text]), Batch(tokenizer, [text[-TAIL:].lstrip()])
            agreed = _common_suffix(window.ids[counted:], tail.ids)
            if agreed >= AGREEMENT:
                window.own = slice(counted, -(agreed // 2))
                yield window
                text, counted, limit = tail.texts[0], len(tail.ids) - agreed // 2, WINDOW
            else:
                limit = 2 * len(text)
                if limit > LONGEST_UNBROKEN:
                    raise UnbrokenText(LONGEST_UNBROKEN)


def _common_suffix(first: NDArray[np.uint32], second: NDArray[np.uint32]) -> int:
    shorter = min(len(first), len(second))
    differing = np.flatnonzero(first[::-1][:shorter] != second[::-1][:shorter])
    return int(differing[0]) if len(differing) else shorter
