"""What a dataset's manifest says of its documents, counted by each task and then added up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tokenry.contract.datasets import LeftOut, Lengths

TOO_LONG = "too_long"
# A longer length keeps only its leading bits, so that a task has few to report.
_EXACT_BELOW, _BITS_KEPT = 2**13, 9


@dataclass
class Tally:
    documents: int = 0  # with those that were left out
    rows: int = 0
    trained_tokens: int = 0
    longest: int = 0
    lengths: dict[str, int] = field(
        default_factory=dict
    )  # how many have each; JSON's keys are text
    left_out: dict[str, LeftOut] = field(default_factory=dict)  # by reason

    @classmethod
    def total(cls, tallies: Iterable[Self]) -> Self:
        """Add up the tallies of consecutive stretches of documents."""
        total, lengths = cls(), Counter[str]()
        for tally in tallies:
            for each in tally.left_out.values():
                total.leave_out(each.reason, total.documents + each.first_document, each.count)
            total.documents += tally.documents
            total.rows += tally.rows
            total.trained_tokens += tally.trained_tokens
            total.longest = max(total.longest, tally.longest)
            lengths.update(tally.lengths)
        total.lengths = lengths
        return total

    def leave_out(self, reason: str, document: int, count: int = 1) -> None:
        earlier = self.left_out.get(reason) or LeftOut(
            reason=reason, count=0, first_document=document
        )
        self.left_out[reason] = replace(earlier, count=earlier.count + count)

    def add_lengths(self, lengths: NDArray[np.int64]) -> None:
        self.longest = max(self.longest, int(lengths.max()))
        distinct, counts = np.unique(lengths, return_counts=True)
        for length, count in zip(distinct.tolist(), counts.tolist(), strict=True):
            dropped_bits = length.bit_length() - _BITS_KEPT if length >= _EXACT_BELOW else 0
            key = str(length >> dropped_bits << dropped_bits)
            self.lengths[key] = self.lengths.get(key, 0) + count

    def percentiles(self) -> Lengths:
        lengths = sorted(map(int, self.lengths))
        ranks = np.cumsum([self.lengths[str(length)] for length in lengths])

        def at(percent: int) -> int:
            length = lengths[np.searchsorted(ranks * 100, percent * ranks[-1])]
            return self.longest if length == lengths[-1] else length

        return Lengths(median=at(50), p90=at(90), p99=at(99), max=self.longest)
