"""Counts the pieces in corpora, apart for each part of the mix, and samples them on the way."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from copy import copy
from itertools import compress, groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenry.errors import InvalidInput
from tokenry.settings import Settings
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, Run, UnbrokenText, gathered, regroup
from tokenry.training.counting import PieceCounter
from tokenry.training.mix import ALL, Part
from tokenry.training.sample import Sample, Windows
from tokenry.training.trainer import Training

Blocks = Generator[tuple[str | None, bytes], None, None]
Flags = NDArray[np.bool_] | bytearray


class Text(NamedTuple):
    """A range of a corpus's stream, in rows that are cut where the language changes."""

    corpus: str
    rows: Iterable[list[Run]]
    weight: int = 1
    start: int = 0
    # When deduplicating: whether to count each document, from the one that `start` lies in.
    counted: Flags | None = None
    continues: bool = False  # whether `start` lies inside a document


class Counts:
    """A counter for each part of the text that gets its own weight or its own turn in parity."""

    def __init__(
        self,
        training: Training,
        group_of: Callable[[str | None], str | None],
        windows: Mapping[str, Windows],
        settings: Settings,
        *,
        by_corpus: bool,
    ) -> None:
        """`group_of` names a language's counter, or gives None for the one that all share."""
        self.counters: dict[Part, PieceCounter] = {}
        self.sizes: Counter[Part] = Counter()  # by corpus and group: bytes times the weight
        self.sample = Sample()
        self._training, self._threads = training, settings.threads
        self._group_of, self._windows, self._by_corpus = group_of, windows, by_corpus
        self._budget = settings.training_memory_bytes
        self._bytes_read = 0

    def part(self, corpus: str, group: str | None) -> Part:
        """Return the key of the counter for this text."""
        return Part(corpus if self._by_corpus else ALL, group or ALL)

    def add(
        self,
        text: Text,
        progress: Callable[[int], object],
        read_ahead: Callable[[Blocks], Blocks] = lambda blocks: blocks,
    ) -> None:
        """`progress` is given the number of bytes read so far."""
        runs = self._runs(text, progress)
        if self._training.needs_only_sample:
            for _ in runs:
                pass
            return
        continues = text.continues and (text.counted is None or bool(text.counted[0]))
        with closing(read_ahead(self._blocks(runs))) as blocks:
            for group, in_group in groupby(blocks, itemgetter(0)):
                part = self.part(text.corpus, group)
                for _, block in in_group:
                    if block.lstrip(DOCUMENT_END):  # a language with no text gets no counter
                        self._counter(part).add(block, text.weight, continues=continues)
                    continues = not block.endswith(DOCUMENT_END)
                if part in self.counters:  # or each language would keep tables for each thread
                    self.counters[part].flush()

    def _counter(self, part: Part) -> PieceCounter:
        if part not in self.counters:
            counter = self._training.counter(memory_bytes=self._budget, threads=self._threads)
            self.counters[part] = counter
        return self.counters[part]

    def _blocks(self, runs: Iterable[Run]) -> Blocks:
        for group, in_group in groupby(runs, itemgetter(0)):
            for block in self._segments(run.data for run in in_group):
                yield group, block

    def _runs(self, text: Text, progress: Callable[[int], object]) -> Iterator[Run]:
        """Yield the text to be counted, labelled by group. Measure and sample it on the way."""
        chooser, offset = _Chooser(text.counted), text.start
        for row in text.rows:
            kept = []
            for run in row:
                group, data = self._group_of(run.language), run.data
                if self._windows:
                    self._sample(text.corpus, Run(group, data), offset, copy(chooser))
                offset += run.stream_bytes
                self._bytes_read += run.stream_bytes
                if counted := chooser.keep(data):
                    kept.append(Run(group, counted))
            progress(self._bytes_read)
            for group, data in gathered(kept):
                self.sizes[Part(text.corpus, group or ALL)] += _text_bytes(data) * text.weight
                yield Run(group, data)

    def _sample(self, name: str, run: Run, offset: int, chooser: "_Chooser") -> None:
        done = 0
        for window, low, high in self._windows[name].overlapping(offset, offset + len(run.data)):
            chooser.keep(run.data[done : low - offset])
            done = high - offset
            kept = chooser.keep(run.data[low - offset : done])
            self.sample.add(Part(name, run.language or ALL), window, kept)

    def _segments(self, rows: Iterable[bytes]) -> Iterator[bytes]:
        """The splitter holds text until a safe cut, so an endless piece is stopped here."""
        most = self._budget // 4  # joining, counting and storing it takes several copies
        try:
            yield from regroup(rows, self._training.splitter.find_safe_cut, most)
        except UnbrokenText:
            raise InvalidInput(
                "memory_budget_exceeded",
                f"More than {most:,} bytes of text make a single piece, too much for "
                "TOKENRY_TRAINING_MEMORY_BYTES. Raise it, choose another `split`, or upload the "
                "corpus with document_per=line.",
                limit=most,
            ) from None


def _text_bytes(data: bytes) -> int:
    """NumPy counts ten times as fast as `bytes.count`, and `in` searches faster still."""
    if DOCUMENT_END not in data:
        return len(data)
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) != DOCUMENT_END[0]))


class _Chooser:
    """Drops the documents that are not counted from consecutive bytes of a stream."""

    def __init__(self, counted: Flags | None) -> None:
        self._counted = counted
        self._document = 0

    def keep(self, data: bytes) -> bytes:
        if self._counted is None:
            return data
        *ended, rest = data.split(DOCUMENT_END)
        first, self._document = self._document, self._document + len(ended)
        kept = compress(ended, bytes(self._counted[first : self._document]))
        return DOCUMENT_END.join([*kept, rest if rest and self._counted[self._document] else b""])
