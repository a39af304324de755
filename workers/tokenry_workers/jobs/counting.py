"""Counts the pieces in spans of corpora, reading the next rows while the kernel counts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from copy import copy
from itertools import compress, groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from tokenry.errors import InvalidInput
from tokenry.registry import Registry
from tokenry.registry.corpora.rows import Run
from tokenry.registry.corpora.texts import gathered
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, UnbrokenText, regroup
from tokenry.training.counting import PieceCounter
from tokenry.training.mix import ALL, Part
from tokenry.training.trainer import Training
from tokenry_workers.jobs.sample import Sample, Windows
from tokenry_workers.jobs.shards import Span
from tokenry_workers.reading import read_ahead


class Counts:
    """A counter for each part of the text that gets its own weight or its own turn in parity."""

    def __init__(
        self,
        registry: Registry,
        training: Training,
        groups: Mapping[str, str],
        windows: Mapping[str, Windows],
        *,
        by_corpus: bool,
    ) -> None:
        """`groups` names each language's counter. With none, languages are counted together."""
        self.counters: dict[Part, PieceCounter] = {}
        self.sizes: Counter[Part] = Counter()  # by corpus and group: bytes times the weight
        self.sample = Sample()
        self._registry, self._training = registry, training
        self._groups, self._windows, self._by_corpus = groups, windows, by_corpus
        self._budget = registry.settings.training_memory_bytes
        self._bytes_read = 0

    def part(self, corpus: str, group: str | None) -> Part:
        """Return the key of the counter for this text."""
        return Part(corpus if self._by_corpus else ALL, group or ALL)

    def add(self, spans: Sequence[Span], progress: Callable[[int], None]) -> None:
        """`progress` is given the number of bytes read so far."""
        for span in spans:
            runs = self._runs(span, progress)
            if self._training.needs_only_sample:
                for _ in runs:
                    pass
                continue
            continues = span.continues and (span.counted is None or bool(span.counted[0]))
            with closing(read_ahead(self._blocks(runs))) as blocks:
                for group, block in blocks:
                    if block.lstrip(DOCUMENT_END):  # a language with no text gets no counter
                        counter = self._counter(self.part(span.name, group))
                        counter.add(block, span.weight, continues=continues)
                    continues = not block.endswith(DOCUMENT_END)

    def _counter(self, part: Part) -> PieceCounter:
        if part not in self.counters:
            threads = self._registry.settings.threads
            self.counters[part] = self._training.counter(memory_bytes=self._budget, threads=threads)
        return self.counters[part]

    def _blocks(self, runs: Iterable[Run]) -> Iterator[tuple[str | None, bytes]]:
        for group, in_group in groupby(runs, itemgetter(0)):
            for block in self._segments(run.data for run in in_group):
                yield group, block

    def _runs(self, span: Span, progress: Callable[[int], None]) -> Iterator[Run]:
        """Yield the text to be counted, labelled by group. Measure and sample it on the way."""
        texts, where = self._registry.texts, (span.corpus, span.start, span.end)
        rows = texts.runs(*where)
        if not self._groups and span.corpus.kind == "text":  # languages may alternate by the line
            rows = ([Run(None, row)] for row in texts.read(*where))
        chooser, offset = _Chooser(span.counted), span.start
        for row in rows:
            kept = []
            for run in row:
                group, data = self._groups.get(run.language or ""), run.data
                if self._windows:
                    self._sample(span, Run(group, data), offset, copy(chooser))
                offset += run.stream_bytes
                self._bytes_read += run.stream_bytes
                if counted := chooser.keep(data):
                    kept.append(Run(group, counted))
            progress(self._bytes_read)
            for group, data in gathered(kept):
                # NumPy counts ten times as fast as `bytes.count`.
                size = int(np.count_nonzero(np.frombuffer(data, np.uint8) != DOCUMENT_END[0]))
                self.sizes[Part(span.name, group or ALL)] += size * span.weight
                yield Run(group, data)

    def _sample(self, span: Span, run: Run, offset: int, chooser: "_Chooser") -> None:
        name, done = span.name, 0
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


class _Chooser:
    """Drops the documents that are not counted from consecutive bytes of a stream."""

    def __init__(self, counted: NDArray[np.bool_] | None) -> None:
        self._counted = counted
        self._document = 0

    def keep(self, data: bytes) -> bytes:
        if self._counted is None:
            return data
        *ended, rest = data.split(DOCUMENT_END)
        first, self._document = self._document, self._document + len(ended)
        kept = compress(ended, self._counted[first : self._document].tolist())
        return DOCUMENT_END.join([*kept, rest if rest and self._counted[self._document] else b""])
