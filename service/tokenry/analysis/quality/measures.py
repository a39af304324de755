"""The figures by which vocabularies are compared, and the recommendation that follows from them."""

import builtins
import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from tokenry.analysis.batches import Batch
from tokenry.analysis.fidelity import Fidelity
from tokenry.analysis.quality.details import count_ids, usage_details, vocabulary_details
from tokenry.analysis.quality.words import between_words, count_words
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer

MIN_COVERAGE = 0.995
LONGEST_FRAGMENT = 200  # code points shown of an unknown fragment
_TRACKED_PER_LISTED = 200
_COMPARED_FRAGMENTS = 1000
_BLOCK_BYTES = 2**19

Figures = dict[str, Any]  # as JSON, since an evaluation's are stored with its job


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
    candidates: Sequence[Candidate],
    texts: Sequence[str],
    min_coverage: float = MIN_COVERAGE,
    check: Callable[[], None] = lambda: None,
    *,
    details: bool = False,
) -> Figures:
    """Measure each vocabulary on the texts. `check` is called between steps, and may raise."""
    tallies, further = [], []
    for candidate in candidates:
        check()
        with naming_vocabulary(candidate):
            batch = Batch(candidate.tokenizer, texts)
            tally = Tally.of(batch, _COMPARED_FRAGMENTS)
        tally.fragments = Counter(dict(_commonest(_drain(tally.fragments), _COMPARED_FRAGMENTS)))
        tallies.append(tally)
        further.append(_details(batch) if details else {})
        del batch  # frees its ids before the next vocabulary's are made
    data, size = b"\xff".join(text.encode() for text in texts), TextSize()
    slices = (data[at : at + _BLOCK_BYTES] for at in range(0, len(data), _BLOCK_BYTES))
    for block in between_words(slices, b"\xff"):
        check()
        size = size.plus(TextSize.of(block, b"\xff"))
    answer = side_by_side(candidates, size, tallies, min_coverage)
    for result, figures in zip(answer["results"], further, strict=True):
        result.update(figures)
    return answer


def side_by_side(
    candidates: Sequence[Candidate], size: TextSize, tallies: Sequence[Tally], min_coverage: float
) -> Figures:
    fewest = min(tally.tokens for tally in tallies)
    results = [
        {"vocabulary": candidate.reference, "digest": candidate.digest}
        | _figures(size, tally, fewest)
        for candidate, tally in zip(candidates, tallies, strict=True)
    ]
    best, reason = _recommend(results, min_coverage)
    return {
        "results": results,
        "recommended": best[0] if best else None,
        "tied": best if len(best) > 1 else [],
        "reason": reason,
    }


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
        raise InvalidInput(error.code, f"{candidate.reference}: {error.detail}") from error


def _details(batch: Batch) -> Figures:
    frequencies = np.zeros(batch.tokenizer.size, np.int64)
    count_ids(frequencies, batch.ids)
    return usage_details(batch.tokenizer, frequencies) | vocabulary_details(batch.tokenizer)


def _commonest(fragments: Iterable[tuple[str, int]], number: int) -> list[tuple[str, int]]:
    return heapq.nsmallest(number, fragments, key=lambda item: (-item[1], item[0]))


def _drain(fragments: Counter[str]) -> Iterator[tuple[str, int]]:
    """Remove and yield each entry. Freeing millions in one step would hold the GIL too long."""
    while fragments:
        yield fragments.popitem()


def _figures(size: TextSize, tally: Tally, fewest: int) -> Figures:
    return {
        "token_count": tally.tokens,
        "word_count": size.words,
        "unknown_count": tally.unknowns,
        "fertility": ratio(tally.tokens, size.words),
        "coverage": ratio(tally.tokens - tally.unknowns, tally.tokens),
        "unknown_fragments": [
            {"text": text[:LONGEST_FRAGMENT], "count": count}
            for text, count in _commonest(tally.fragments.items(), tally.listed_fragments)
        ],
        "chars_per_token": ratio(size.characters, tally.tokens),
        "bytes_per_token": ratio(size.bytes, tally.tokens),
        "attention_ratio": ratio(tally.tokens**2, fewest**2),
        "round_trip": tally.fidelity.round_trip,
        "changed_characters": tally.fidelity.changed_characters,
    }


def _recommend(results: Sequence[Figures], min_coverage: float) -> tuple[list[str], str]:
    """Return the best vocabularies, which are several in a tie, and the reason."""
    if not any(result["token_count"] for result in results):
        return [], "The text has no tokens, so there is nothing to compare."
    measured = [result for result in results if result["token_count"]]
    covering = [result for result in measured if result["coverage"] >= min_coverage]
    enough = f"a coverage of at least {min_coverage * 100:g}%"
    if not covering:
        nearest = max(measured, key=lambda result: result["coverage"])
        return [], f"No vocabulary has {enough}. The nearest is {_with_coverage(nearest)}."

    changed, tokens = min(map(_rank, covering))
    best = [result["vocabulary"] for result in covering if _rank(result) == (changed, tokens)]
    best = list(dict.fromkeys(best))
    winners = f"{best[0]} needs" if len(best) == 1 else f"{' and '.join(best)} tie for"
    rivals = "change the text least" if changed else "keep the text"
    reason = f"{winners} the fewest tokens ({tokens:,}) among those that {rivals}."
    if changed:
        reason += f" None with {enough} keeps it: decoding changes {_characters(changed)}."

    shorter = [result for result in measured if result["token_count"] < tokens]
    if unknowing := [_with_coverage(result) for result in shorter if result not in covering]:
        reason += f" Shorter, but without {enough}: {', '.join(unknowing)}."
    if lossy := [_with_changes(result) for result in shorter if result in covering]:
        reason += f" Shorter, but text is lost: {', '.join(lossy)}."
    return best, reason


def _rank(result: Figures) -> tuple[int, int]:
    """Dropping case, accents or indentation saves tokens, so what is lost counts first."""
    return result["changed_characters"], result["token_count"]


def _with_coverage(result: Figures) -> str:
    # Rounded down, so that a coverage just under the minimum is not shown as equal to it.
    known = result["token_count"] - result["unknown_count"]
    return f"{result['vocabulary']} ({known * 10_000 // result['token_count'] / 100:g}%)"


def _with_changes(result: Figures) -> str:
    return f"{result['vocabulary']} ({_characters(result['changed_characters'])})"


def _characters(count: int) -> str:
    return "1 character" if count == 1 else f"{count:,} characters"
