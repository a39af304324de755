"""How much of a text is lost by encoding and decoding it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self
from unicodedata import normalize

import numpy as np

_AT_ONCE = 2**16  # characters, so that no one call holds the GIL for long


@dataclass
class Fidelity:
    """Characters are compared decomposed, so `é` and `e` with a combining accent are the same."""

    round_trip: bool = True
    is_equivalent: bool = True  # the same text came back, perhaps composed another way
    # How many more of each character were sent than came back. It is negative for those added.
    missing: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, texts: Sequence[str], decoded: Sequence[str]) -> Self:
        differing = [
            (sent, back) for sent, back in zip(texts, decoded, strict=True) if sent != back
        ]
        missing = _count_characters(sent for sent, _ in differing)
        missing.subtract(_count_characters(back for _, back in differing))
        is_equivalent = not any(missing.values()) and all(
            normalize("NFD", sent) == normalize("NFD", back) for sent, back in differing
        )
        return cls(not differing, is_equivalent, missing)

    def add(self, other: Self) -> None:
        self.round_trip &= other.round_trip
        self.is_equivalent &= other.is_equivalent
        self.missing.update(other.missing)

    @property
    def changed_characters(self) -> int:
        """Those dropped, or those added if they are more. A space that has only moved counts 1."""
        if self.is_equivalent:
            return 0
        return max((+self.missing).total(), (-self.missing).total(), 1)


def _count_characters(texts: Iterable[str]) -> Counter[str]:
    text, counts = "".join(texts), Counter[str]()
    for at in range(0, len(text), _AT_ONCE):
        decomposed = normalize("NFD", text[at : at + _AT_ONCE]).encode("utf-32-le")
        points, numbers = np.unique(np.frombuffer(decomposed, np.uint32), return_counts=True)
        counts.update(dict(zip(map(chr, points.tolist()), numbers.tolist(), strict=True)))
    return counts
