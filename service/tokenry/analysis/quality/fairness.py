"""The Gini coefficient of the tokens that each language of a parallel corpus needs."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from tokenry.analysis.batches import Batch
from tokenry.pricing.premiums import gini


class SentenceLengths:
    """The tokens in each sentence of a parallel corpus, gathered from its batches."""

    def __init__(self) -> None:
        self._ends: dict[str | None, list[NDArray[np.int64]]] = defaultdict(list)
        self._totals: dict[str | None, int] = defaultdict(int)

    def add(self, language: str | None, batch: Batch) -> None:
        self._ends[language].append(self._totals[language] + batch.document_ends())
        self._totals[language] += len(batch.ids)

    def comparable_totals(self) -> dict[str | None, int]:
        """Count only the sentences that every language has. A gap would make one look cheap."""
        lengths = {
            language: np.diff(np.concatenate(ends), prepend=0)
            for language, ends in self._ends.items()
        }
        is_complete = np.all([each > 0 for each in lengths.values()], axis=0)
        return {language: int(each[is_complete].sum()) for language, each in lengths.items()}


def gini_across_languages(corpora: Sequence[SentenceLengths | None]) -> float | None:
    """Over the corpora that are parallel. None unless they all have the same languages."""
    totals = [corpus.comparable_totals() for corpus in corpora if corpus]
    if not totals or any(each.keys() != totals[0].keys() for each in totals):
        return None
    tokens = [Fraction(sum(each[language] for each in totals)) for language in totals[0]]
    return gini(tokens) if any(tokens) else None
