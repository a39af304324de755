"""A baseline language model: counts of adjacent pairs of tokens, with add-one smoothing.

A pair is one 64-bit key: the previous id in the high half, and the next in the low half. Only pairs
that occurred are kept, sorted, so a binary search finds all the pairs that start with one token.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tokenry.analysis.batches import Batch, encode_stream
from tokenry.contract.bigrams import BigramCounts
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer

MARKER = 2**32 - 1  # a document's start as the previous token, and its end as the next

# Stored: this header, then zlib of little-endian 64-bit integers: the number of targets, each
# key's distance from the one before, and each key's count.
_HEADER = b"tokenry-bigrams 1\n"
_PEAK_BYTES_PER_PAIR = 64

Numbers = NDArray[np.uint64]


class Prediction(NamedTuple):
    token: int | None  # None for the end marker
    occurrences: int
    probability: float


class Ranking(NamedTuple):
    context: int | None  # None for the start marker
    observations: int
    predictions: list[Prediction]
    remaining_probability: float


class Bigrams:
    def __init__(self, keys: Numbers, counts: Numbers, targets: int) -> None:
        self.targets = targets  # every id in use, and the end marker
        self._keys = keys
        self._running_total = np.concatenate([np.zeros(1, np.uint64), np.cumsum(counts)])

    @classmethod
    def fit(cls, tokenizer: Tokenizer, rows: Iterable[bytes], *, memory_bytes: int) -> Self:
        """`rows` are as for `encode_stream`."""
        tables = [(np.zeros(0, np.uint64), np.zeros(0, np.uint64))]
        for _, keys, counts in count_pairs(encode_stream(tokenizer, rows)):
            tables.append((keys, counts))
            # Merging only once the new tables are larger than the merged one keeps time linear.
            if sum(len(keys) for keys, _ in tables) > 2 * len(tables[0][0]):
                tables = [_merge(tables)]
                _check_memory(len(tables[0][0]), memory_bytes)
        return cls(*_merge(tables), targets=sum(1 for _ in _ids_in_use(tokenizer)) + 1)

    @classmethod
    def load(cls, data: bytes) -> Self:
        numbers = np.frombuffer(zlib.decompress(data.removeprefix(_HEADER)), "<u8")
        distances, counts = np.split(numbers[1:], 2)
        return cls(np.cumsum(distances), counts, targets=int(numbers[0]))

    def dump(self) -> bytes:
        distances = np.diff(self._keys, prepend=np.uint64(0))
        parts = [np.array([self.targets], np.uint64), distances, np.diff(self._running_total)]
        return _HEADER + zlib.compress(np.concatenate(parts, dtype="<u8").data, level=1)

    @property
    def pairs(self) -> int:
        return len(self._keys)

    @property
    def summary(self) -> BigramCounts:
        observations = int(self._running_total[-1])
        return BigramCounts(targets=self.targets, pairs=self.pairs, observations=observations)

    @property
    def memory_bytes(self) -> int:
        return self._keys.nbytes + self._running_total.nbytes

    def predict(self, tokenizer: Tokenizer, prefix: str, top: int) -> Ranking:
        """The likeliest tokens after `prefix`. Ties go by id, with the end marker last."""
        ids = tokenizer.encode_array(prefix)
        context = ids[-1] if len(ids) else MARKER
        first = np.searchsorted(self._keys, np.uint64(context << 32))
        last = np.searchsorted(self._keys, np.uint64(context << 32 | MARKER), "right")
        tokens = (self._keys[first:last] & np.uint64(MARKER)).tolist()
        seen = dict(
            zip(tokens, np.diff(self._running_total[first : last + 1]).tolist(), strict=True)
        )
        unseen = (token for token in chain(_ids_in_use(tokenizer), [MARKER]) if token not in seen)
        ranked = chain(sorted(seen, key=seen.__getitem__, reverse=True), unseen)
        chosen = {token: seen.get(token, 0) for token in islice(ranked, min(top, self.targets))}

        observations = sum(seen.values())
        total = observations + self.targets
        predictions = [
            Prediction(_unless_marker(token), count, (count + 1) / total)
            for token, count in chosen.items()
        ]
        remaining = (total - sum(chosen.values()) - len(chosen)) / total
        return Ranking(_unless_marker(context), observations, predictions, remaining)

    def bits(self, keys: Numbers, counts: Numbers) -> float:
        """Return the bits that this model needs to encode these pairs, each `counts` times."""
        seen = self._total_between(keys, keys)
        contexts = keys & ~np.uint64(MARKER)
        observations = self._total_between(contexts, contexts | np.uint64(MARKER))
        return float((counts * np.log2((observations + self.targets) / (seen + 1))).sum())

    def _total_between(self, lowest: Numbers, highest: Numbers) -> Numbers:
        first = np.searchsorted(self._keys, lowest)
        last = np.searchsorted(self._keys, highest, "right")
        totals: Numbers = self._running_total[last] - self._running_total[first]
        return totals


def count_pairs(batches: Iterable[Batch]) -> Iterator[tuple[Batch, Numbers, Numbers]]:
    """Yield each batch with its keys and their counts, including the pair across its start."""
    last = np.array([MARKER], np.uint64)
    for batch in batches:
        ids = np.concatenate([last, batch.marked_ids(MARKER)])
        keys, counts = np.unique(ids[:-1] << np.uint64(32) | ids[1:], return_counts=True)
        last = ids[-1:]
        yield batch, keys, counts.astype(np.uint64)


def _merge(tables: list[tuple[Numbers, Numbers]]) -> tuple[Numbers, Numbers]:
    keys, counts = (np.concatenate(column) for column in zip(*tables, strict=True))
    tables.clear()  # frees them before the sort needs the room
    if not len(keys):
        return keys, counts
    order = np.argsort(keys, kind="stable")
    keys, counts = keys[order], counts[order]
    del order
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return keys[firsts], np.add.reduceat(counts, firsts)


def _check_memory(pairs: int, memory_bytes: int) -> None:
    if pairs * _PEAK_BYTES_PER_PAIR > memory_bytes:
        raise InvalidInput(
            "memory_budget_exceeded",
            f"The corpus has over {pairs:,} distinct pairs of tokens, which need more memory than "
            "TOKENRY_TRAINING_MEMORY_BYTES allows. Raise it, or use a smaller corpus.",
            limit=memory_bytes,
            setting="TOKENRY_TRAINING_MEMORY_BYTES",
        )


def _ids_in_use(tokenizer: Tokenizer) -> Iterator[int]:
    return (token for token in range(tokenizer.size) if tokenizer.token_bytes(token) is not None)


def _unless_marker(token: int) -> int | None:
    return None if token == MARKER else token
