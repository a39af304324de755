"""The sample that superwords are learned from: evenly spaced windows of each corpus.

A window is a range of a corpus's stream, so the sample is the same however that is sharded.
"""

import codecs
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson

from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.training.mix import Part

WINDOW_BYTES = 2**14
_CONTINUATIONS = bytes(range(0x80, 0xC0))


class Windows(NamedTuple):
    stream_bytes: int
    number: int
    length: int

    def overlapping(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Yield each window's index, and its part of this range."""
        for index in range(start * self.number // self.stream_bytes, self.number):
            low = -(-index * self.stream_bytes // self.number)
            if low >= end:
                return
            if low + self.length > start:
                yield index, max(low, start), min(low + self.length, end)


def plan_windows(
    stream_bytes: Mapping[str, int], amounts: Mapping[str, int], sample_bytes: int
) -> dict[str, Windows]:
    """Divide the sample among corpora in proportion to `amounts`, their weighted sizes."""
    is_whole, total = sum(stream_bytes.values()) <= sample_bytes, sum(amounts.values()) or 1
    planned = {}
    for name, size in stream_bytes.items():
        allowed = max(sample_bytes * amounts[name] // total, WINDOW_BYTES)
        if is_whole or size <= allowed:
            planned[name] = Windows(size, 1, size)
        else:
            planned[name] = Windows(size, allowed // WINDOW_BYTES, WINDOW_BYTES)
    return planned


class Sample:
    """Each window's text, by corpus and language. Add a corpus's bytes in their order."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, str, int], bytearray] = {}

    def add(self, part: Part, window: int, data: bytes) -> None:
        self._texts.setdefault((*part, window), bytearray()).extend(data)

    def sizes(self) -> Counter[Part]:
        sizes: Counter[Part] = Counter()
        for (corpus, language, _), text in self._texts.items():
            sizes[Part(corpus, language)] += len(text) - text.count(DOCUMENT_END)
        return sizes

    def dump(self) -> bytes:
        index = [(*key, len(text)) for key, text in self._texts.items()]
        return b"".join([orjson.dumps(index), b"\n", *self._texts.values()])

    def absorb(self, dumped: bytes) -> None:
        at = dumped.index(b"\n") + 1
        index: Sequence[tuple[str, str, int, int]] = orjson.loads(dumped[:at])
        for corpus, language, window, length in index:
            self.add(Part(corpus, language), window, dumped[at : at + length])
            at += length

    def drain(self) -> Iterator[tuple[Part, bytes]]:
        """Remove and yield each window, without a character that its edges cut."""
        while self._texts:
            (corpus, language, _), text = self._texts.popitem()
            ended, end, rest = bytes(text).lstrip(_CONTINUATIONS).rpartition(DOCUMENT_END)
            whole = codecs.utf_8_decode(rest, "strict", False)[1]
            yield Part(corpus, language), ended + end + rest[:whole]
