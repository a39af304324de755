"""Counting a corpus's distinct pieces, within a memory budget."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tokenry import _kernel
from tokenry.contract import limits
from tokenry.tokenizer.corpus_stream import regroup
from tokenry.tokenizer.engines.interface import usable_threads
from tokenry.tokenizer.engines.native.models import load_model
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.training.starting import unsuitable_base


class CorpusSplitter:
    """Cuts a corpus for `PieceCounter.add`, which must be told if a block continues a document."""

    def __init__(self, splitter: _kernel.Splitter) -> None:
        self.kernel = splitter

    def find_safe_cut(self, data: bytes) -> int | None:
        return _kernel.find_counting_cut(self.kernel, data)

    def segments(self, rows: Iterable[bytes]) -> Iterator[bytes]:
        """Turn rows, which may end anywhere, into blocks that each end at a safe cut."""
        return regroup(rows, self.find_safe_cut)


class PieceCounter:
    unit = 1  # the count of one occurrence; it is higher where weights are fractions

    def __init__(self, splitter: CorpusSplitter, memory_bytes: int, threads: int) -> None:
        self.memory_bytes = memory_bytes
        try:
            self.kernel = _kernel.Counter(splitter.kernel, memory_bytes, usable_threads(threads))
        except _kernel.Unsupported as cause:
            raise unsuitable_base(f"it has {cause}") from None

    def add(self, block: bytes, weight: int = 1, *, continues: bool = False) -> None:
        """`block` starts and ends at safe cuts. If it `continues` a document, it gets no prefix."""
        with self.within_budget():
            self.kernel.add(block, weight, continues)

    def flush(self) -> None:
        """Add up what the threads still hold, and free their tables. It may pass the budget."""
        with self.within_budget():
            self.kernel.flush()

    def dump(self) -> bytes:
        self.flush()
        return self.kernel.dump()

    def absorb(self, dumped: bytes, weight: int = 1) -> None:
        with self.within_budget():
            self.kernel.absorb(dumped, weight)

    def pieces(self, threads: int) -> _kernel.PieceList:
        """Copy the pieces for work that encodes them, and that may follow the merges."""
        with self.within_budget():
            return _kernel.PieceList(self.kernel, usable_threads(threads))

    @contextmanager
    def within_budget(self, limit: limits.Limit = limits.TRAINING_MEMORY) -> Iterator[None]:
        """Refuse work on these counts that would pass the counter's memory budget."""
        try:
            yield
        except _kernel.OverBudget:
            raise limit.exceeded(self.memory_bytes) from None


def token_frequencies(
    vocabulary: Vocabulary, pieces: Sequence[_kernel.PieceList], unit: int
) -> list[int]:
    """Return how often each id occurs when the pieces are encoded."""
    model, totals = load_model(vocabulary).model, [0] * vocabulary.size
    for each in pieces:
        for token, frequency in enumerate(each.frequencies(model)):
            totals[token] += frequency
    return in_whole_counts(totals, unit)


def in_whole_counts(counts: list[int], unit: int) -> list[int]:
    return counts if unit == 1 else [(count + unit // 2) // unit for count in counts]
