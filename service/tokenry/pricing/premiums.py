"""A premium is a language's tokens over the reference's, each summed over the same sentences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenry.errors import InvalidInput
from tokenry.models.providers.claude_counter import (
    CounterMissing,
    count_texts,
    counter_name,
)
from tokenry.pricing.scripts import SAMPLE_CHARACTERS, script_warning
from tokenry.tokenizer.engines.interface import Tokenizer

RESAMPLES = 1_000
_SEED = 0
_DRAWS_AT_ONCE = 2**20
_EMPTY = -1  # not 0: a vocabulary may discard all of a sentence

Check = Callable[[], None]  # called between steps of long work, which it may stop by raising
# Gives each text's tokens, and whether any of them is the unknown token.
Counter = Callable[[Sequence[str]], tuple[list[int], bool]]


@dataclass(frozen=True)
class SentenceCounts:
    """The tokens in each sentence of a parallel corpus, by language."""

    tokens: dict[str, NDArray[np.int32]] = field(default_factory=dict)
    with_unknowns: set[str] = field(default_factory=set)
    # Why a language has no right counts, as a code and a detail. It is raised only on request.
    refusals: dict[str, tuple[str, str]] = field(default_factory=dict)
    rows: list[int] | None = None  # the corpus's rows that were counted; None for all

    @property
    def memory_bytes(self) -> int:
        return sum(counts.nbytes + 512 for counts in self.tokens.values())

    def require(self, language: str) -> None:
        if language in self.refusals:
            code, detail = self.refusals[language]
            raise InvalidInput(code, f"In {language}: {detail}", language=language)


class Premium(NamedTuple):
    ratio: Fraction
    interval: tuple[float, float] | None  # 95%; None with fewer than two sentences
    sentences: int


def vocabulary_counter(tokenizer: Tokenizer) -> Counter:
    def count(texts: Sequence[str]) -> tuple[list[int], bool]:
        encoded, unknown = tokenizer.encode_arrays(texts), tokenizer.unknown_id
        has_unknown = unknown is not None and unknown in np.frombuffer(b"".join(encoded), np.uint32)
        return list(map(len, encoded)), has_unknown

    return count


def claude_counter(version: str, check: Check = lambda: None) -> Counter:
    """Leaves out the frame of a message, which is the same in every language."""
    if counter_name() is None:
        raise CounterMissing
    return lambda texts: (count_texts(texts, version, check), False)


def count_sentences(
    counter: Counter, batches: Iterable[tuple[str, Sequence[str]]]
) -> SentenceCounts:
    """`batches` hold each language's sentences in order, in any number of parts."""
    counts = SentenceCounts()
    parts: dict[str, list[NDArray[np.int32]]] = {}
    samples: dict[str, str] = {}
    for language, sentences in batches:
        if len(sample := samples.get(language, "")) < SAMPLE_CHARACTERS:
            more = (
                sentence[:SAMPLE_CHARACTERS] for sentence in islice(filter(None, sentences), 50)
            )
            samples[language] = " ".join([sample, *more])[:SAMPLE_CHARACTERS]
        try:
            lengths, has_unknown = counter(sentences)
        except InvalidInput as error:
            counts.refusals[language] = error.code, error.detail
            continue
        lengths = [n if text else _EMPTY for text, n in zip(sentences, lengths, strict=True)]
        parts.setdefault(language, []).append(np.array(lengths, np.int32))
        if has_unknown:
            counts.with_unknowns.add(language)
    for language, arrays in parts.items():
        if mislabelled := script_warning(language, samples[language]):
            counts.refusals[language] = mislabelled.code, mislabelled.detail
        elif language not in counts.refusals:
            counts.tokens[language] = np.concatenate(arrays)
    return counts


def sample_rows(row_bytes: NDArray[np.int64], max_bytes: int) -> list[int]:
    """A seeded sample of rows that together have at most `max_bytes`, in the corpus's order."""
    shuffled = np.random.RandomState(_SEED).permutation(len(row_bytes))
    usable = shuffled[(row_bytes[shuffled] > 0) & (row_bytes[shuffled] <= max_bytes)]
    return sorted(usable[np.cumsum(row_bytes[usable]) <= max_bytes].tolist())


def measure_premiums(
    counts: SentenceCounts, reference: str, check: Check = lambda: None
) -> dict[str, Premium]:
    """A language that shares no sentence with the reference gets no premium."""
    counts.require(reference)
    own = np.stack(list(counts.tokens.values()))
    shared = (own != _EMPTY) & (counts.tokens[reference] != _EMPTY)
    own, base = own * shared, counts.tokens[reference] * shared
    resampled = _resampled_ratios(own, base, check)
    premiums = {}
    for row, language in enumerate(counts.tokens):
        if reference_tokens := int(base[row].sum()):
            sentences = int(shared[row].sum())
            premiums[language] = Premium(
                Fraction(int(own[row].sum()), reference_tokens),
                _interval(resampled[row]) if sentences > 1 else None,
                sentences,
            )
    return premiums


def token_ratio(own: SentenceCounts, base: SentenceCounts, language: str) -> Fraction:
    """One vocabulary's tokens over another's in a language, on the rows that both counted."""
    ours, theirs = own.tokens[language], base.tokens[language]
    if own.rows is None and base.rows is not None:
        ours = ours[base.rows]
    elif base.rows is None and own.rows is not None:
        theirs = theirs[own.rows]
    return Fraction(int(ours[ours > 0].sum()), int(theirs[theirs > 0].sum()))


def gini(values: Sequence[Fraction]) -> float:
    """0 when all are equal, and nearer to 1 the more of the sum that one of them holds."""
    ordered = sorted(map(float, values))
    size = len(ordered)
    spread = sum(
        (size - 2 * rank - 1) * (ordered[-1 - rank] - ordered[rank]) for rank in range(size // 2)
    )
    return spread / (size * sum(ordered))


def _resampled_ratios(
    own: NDArray[np.int32], base: NDArray[np.int32], check: Check
) -> NDArray[np.float64]:
    """A row for each language, and a column for each resample. Languages share the resamples."""
    sentences = own.shape[1]
    random = np.random.RandomState(_SEED)  # unlike Generator's, its stream never changes
    at_once = max(1, _DRAWS_AT_ONCE // sentences)
    # Sums of whole numbers are exact as floats, so the order of adding does not matter.
    numerators, denominators = own.astype(np.float64), base.astype(np.float64)
    ratios = []
    for done in range(0, RESAMPLES, at_once):
        check()
        draws = random.randint(sentences, size=(min(at_once, RESAMPLES - done), sentences))
        times_drawn = np.array([np.bincount(row, minlength=sentences) for row in draws], float).T
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios.append((numerators @ times_drawn) / (denominators @ times_drawn))
    return np.hstack(ratios)


def _interval(ratios: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.percentile(ratios[np.isfinite(ratios)], [2.5, 97.5])
    return float(low), float(high)
