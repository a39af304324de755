"""The figures by which vocabularies are compared, and the recommendation that follows from them."""

import builtins
import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from tokenry.analysis.batches import Batch
from tokenry.analysis.fidelity import Fidelity
from tokenry.analysis.quality.details import count_ids, odd_tokens, token_usage
from tokenry.analysis.quality.words import between_words, count_words
from tokenry.contract.declaring import fields_of
from tokenry.contract.evaluations import (
    LONGEST_FRAGMENT,
    CompareRequest,
    Comparison,
    Measures,
    OddTokens,
    Recommendation,
    TextMeasures,
    TokenUsage,
    UnknownFragment,
)
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer

_TRACKED_PER_LISTED = 200
_COMPARED_FRAGMENTS = 1000
_BLOCK_BYTES = 2**19
DETAILS = [field.name for field in (*fields_of(TokenUsage), *fields_of(OddTokens))]


class Candidate(Protocol):
    """A stored vocabulary, loaded."""

    @property
    def reference(self) -> str: ...
    @property
    def digest(self) -> str: ...
    @property
    def tokenizer(self) -> Tokenizer: ...


class TextSize(NamedTuple):
    bytes: int = 0
    characters: int = 0
    words: int = 0

    @classmethod
    def of(cls, data: builtins.bytes, separator: builtins.bytes) -> "TextSize":
        """`data` is UTF-8 documents with a `separator` byte between them, which is not counted."""
        size = len(data) - data.count(separator)
        continuations = np.count_nonzero(np.frombuffer(data, np.uint8) & 0xC0 == 0x80)
        return cls(size, size - int(continuations), count_words(data.replace(separator, b"\n")))

    def plus(self, other: "TextSize") -> "TextSize":
        return TextSize(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass
class Tally:
    """One vocabulary's counts for some text."""

    listed_fragments: int
    tokens: int = 0
    unknowns: int = 0
    fidelity: Fidelity = field(default_factory=Fidelity)
    fragments: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, batch: Batch, listed_fragments: int) -> "Tally":
        tally = cls(listed_fragments, tokens=len(batch.ids))
        tally.unknowns = count_unknowns(batch)
        if tally.unknowns:
            tally.fragments.update(batch.unknown_spellings())
        tally.fidelity = batch.fidelity()
        return tally

    def add(self, other: "Tally") -> None:
        self.tokens += other.tokens
        self.unknowns += other.unknowns
        self.fidelity.add(other.fidelity)
        for text, count in other.fragments.items():
            self.fragments[text[:LONGEST_FRAGMENT]] += count
        # A corpus can have any number of distinct unknown words, so the rarest are dropped.
        tracked = self.listed_fragments * _TRACKED_PER_LISTED
        if len(self.fragments) > tracked:
            self.fragments = Counter(dict(self.fragments.most_common(tracked // 2)))


def compare(
    candidates: Sequence[Candidate], request: CompareRequest, check: Callable[[], None]
) -> Comparison:
    """Measure each vocabulary on the texts. `check` is called between steps, and may raise."""
    texts = [request.text] if request.text is not None else request.texts or []
    tallies, details = [], []
    for candidate in candidates:
        check()
        with naming_vocabulary(candidate):
            batch = Batch(candidate.tokenizer, texts)
            tally = Tally.of(batch, _COMPARED_FRAGMENTS)
        tally.fragments = Counter(dict(_commonest(_drain(tally.fragments), _COMPARED_FRAGMENTS)))
        tallies.append(tally)
        details.append(_details(batch) if request.details else dict.fromkeys(DETAILS))
        del batch  # frees its ids before the next vocabulary's are made
    size = _size_of(texts, check)
    measures, recommendation = side_by_side(candidates, size, tallies, request.min_coverage)
    results = [
        Measures.of(measured, vocabulary=candidate.reference, digest=candidate.digest, **further)
        for candidate, measured, further in zip(candidates, measures, details, strict=True)
    ]
    return Comparison.of(recommendation, results=results)


def side_by_side(
    candidates: Sequence[Candidate], size: TextSize, tallies: Sequence[Tally], min_coverage: float
) -> tuple[list[TextMeasures], Recommendation]:
    """Return each vocabulary's measures on one text, and which of them to use."""
    fewest = min(tally.tokens for tally in tallies)
    measures = [_measures(size, tally, fewest) for tally in tallies]
    by_name = {each.reference: its for each, its in zip(candidates, measures, strict=True)}
    best, reason = _recommend(by_name, min_coverage)
    return measures, Recommendation(
        recommended=best[0] if best else None, tied=best if len(best) > 1 else [], reason=reason
    )


def count_unknowns(batch: Batch) -> int:
    unknown = batch.tokenizer.unknown_id
    return 0 if unknown is None else int(np.count_nonzero(batch.ids == unknown))


def ratio(numerator: float, denominator: int) -> float | None:
    return numerator / denominator if denominator else None


@contextmanager
def naming_vocabulary(candidate: Candidate) -> Iterator[None]:
    """Add the vocabulary's name to an error, to say which of several refused the text."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(
            error.code,
            f"{candidate.reference}: {error.detail}",
            vocabulary=candidate.reference,
            **error.parameters,
        ) from error


def _size_of(texts: Sequence[str], check: Callable[[], None]) -> TextSize:
    data, size = b"\xff".join(text.encode() for text in texts), TextSize()
    slices = (data[at : at + _BLOCK_BYTES] for at in range(0, len(data), _BLOCK_BYTES))
    for block in between_words(slices, b"\xff"):
        check()
        size = size.plus(TextSize.of(block, b"\xff"))
    return size


def _details(batch: Batch) -> Mapping[str, object]:
    frequencies = np.zeros(batch.tokenizer.size, np.int64)
    count_ids(frequencies, batch.ids)
    return vars(token_usage(batch.tokenizer, frequencies)) | vars(odd_tokens(batch.tokenizer))


def _commonest(fragments: Iterable[tuple[str, int]], number: int) -> list[tuple[str, int]]:
    return heapq.nsmallest(number, fragments, key=lambda item: (-item[1], item[0]))


def _drain(fragments: Counter[str]) -> Iterator[tuple[str, int]]:
    """Remove and yield each entry. Freeing millions in one step would hold the GIL too long."""
    while fragments:
        yield fragments.popitem()


def _measures(size: TextSize, tally: Tally, fewest: int) -> TextMeasures:
    return TextMeasures(
        token_count=tally.tokens,
        word_count=size.words,
        unknown_count=tally.unknowns,
        fertility=ratio(tally.tokens, size.words),
        coverage=ratio(tally.tokens - tally.unknowns, tally.tokens),
        unknown_fragments=[
            UnknownFragment(text=text[:LONGEST_FRAGMENT], count=count)
            for text, count in _commonest(tally.fragments.items(), tally.listed_fragments)
        ],
        chars_per_token=ratio(size.characters, tally.tokens),
        bytes_per_token=ratio(size.bytes, tally.tokens),
        attention_ratio=ratio(tally.tokens**2, fewest**2),
        round_trip=tally.fidelity.round_trip,
        changed_characters=tally.fidelity.changed_characters,
    )


def _recommend(measures: Mapping[str, TextMeasures], min_coverage: float) -> tuple[list[str], str]:
    """Return the best vocabularies, which are several in a tie, and the reason."""
    coverages = {name: its.coverage for name, its in measures.items() if its.coverage is not None}
    if not coverages:
        return [], "The text has no tokens, so there is nothing to compare."
    covering = [name for name, coverage in coverages.items() if coverage >= min_coverage]
    enough = f"a coverage of at least {min_coverage * 100:g}%"

    def rank(name: str) -> tuple[int, int]:
        """Dropping case, accents or indentation saves tokens, so what is lost counts first."""
        return measures[name].changed_characters, measures[name].token_count

    def with_coverage(name: str) -> str:
        # Rounded down, so that a coverage just under the minimum is not shown as equal to it.
        tokens, unknowns = measures[name].token_count, measures[name].unknown_count
        return f"{name} ({(tokens - unknowns) * 10_000 // tokens / 100:g}%)"

    def with_changes(name: str) -> str:
        return f"{name} ({_characters(measures[name].changed_characters)})"

    if not covering:
        nearest = max(coverages, key=coverages.__getitem__)
        return [], f"No vocabulary has {enough}. The nearest is {with_coverage(nearest)}."

    changed, tokens = min(map(rank, covering))
    best = [name for name in covering if rank(name) == (changed, tokens)]
    winners = f"{best[0]} needs" if len(best) == 1 else f"{' and '.join(best)} tie for"
    rivals = "change the text least" if changed else "keep the text"
    reason = f"{winners} the fewest tokens ({tokens:,}) among those that {rivals}."
    if changed:
        reason += f" None with {enough} keeps it: decoding changes {_characters(changed)}."

    shorter = [name for name in coverages if measures[name].token_count < tokens]
    if unknowing := [with_coverage(name) for name in shorter if name not in covering]:
        reason += f" Shorter, but without {enough}: {', '.join(unknowing)}."
    if lossy := [with_changes(name) for name in shorter if name in covering]:
        reason += f" Shorter, but text is lost: {', '.join(lossy)}."
    return best, reason


def _characters(count: int) -> str:
    return "1 character" if count == 1 else f"{count:,} characters"
