"""Comparing vocabularies on stored corpora, which are streamed once for each vocabulary."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tokenry.analysis.batches import Batch, encode_stream
from tokenry.analysis.bigrams import Bigrams, count_pairs
from tokenry.analysis.quality.details import (
    Frequencies,
    count_ids,
    show_tokens,
    usage_details,
    vocabulary_details,
)
from tokenry.analysis.quality.fairness import SentenceLengths, gini_across_languages
from tokenry.analysis.quality.measures import (
    Candidate,
    Figures,
    Tally,
    TextSize,
    naming_vocabulary,
    ratio,
    side_by_side,
)
from tokenry.analysis.quality.words import between_words
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.engines.interface import Tokenizer

# One pass over a corpus: runs of whole documents of one language, as `encode_stream` takes them.
Reading = Callable[[], Iterable[tuple[str | None, Iterable[bytes]]]]
Sizes = Mapping[str | None, TextSize]

_LISTED_FRAGMENTS = 500
_LISTED_FRAGMENTS_PER_PART = 10  # for one language or one corpus


class Sample(NamedTuple):
    """A corpus to evaluate on."""

    name: str
    is_parallel: bool
    read: Reading
    sizes: Sizes  # from `measure_text`


class _Usage(NamedTuple):
    """How one vocabulary encodes the samples."""

    whole: Tally
    by_language: Mapping[str | None, Tally]
    by_corpus: Mapping[str | None, Tally]
    details: Figures
    corpus_details: Sequence[Figures]


def measure_text(read: Reading) -> Sizes:
    sizes: dict[str | None, TextSize] = defaultdict(TextSize)
    for language, rows in read():
        for block in between_words(rows, DOCUMENT_END):
            sizes[language] = sizes[language].plus(TextSize.of(block, DOCUMENT_END))
    return dict(sizes)


def evaluate(
    candidates: Sequence[Candidate],
    samples: Sequence[Sample],
    *,
    min_coverage: float,
    max_glitch_candidates: int,
) -> Figures:
    """Return the figures of `compare` for all the text, for each language and for each corpus."""
    usages = [_measure_usage(each, samples, max_glitch_candidates) for each in candidates]
    language_sizes = _sizes_by_language(samples)
    wholes = [usage.whole for usage in usages]
    answer = side_by_side(candidates, _total(language_sizes), wholes, min_coverage)

    def break_down(
        key: str, label: str, sizes: Sizes, tallies: Sequence[Mapping[str | None, Tally]]
    ) -> None:
        answer[key] = []
        for result in answer["results"]:
            result[key] = []
        for name, size in sizes.items():
            part = side_by_side(candidates, size, [each[name] for each in tallies], min_coverage)
            for result, figures in zip(answer["results"], part.pop("results"), strict=True):
                del figures["vocabulary"], figures["digest"]
                result[key].append({label: name} | figures)
            answer[key].append({label: name} | part)

    break_down("languages", "language", language_sizes, [usage.by_language for usage in usages])
    corpus_sizes: Sizes = {sample.name: _total(sample.sizes) for sample in samples}
    break_down("corpora", "corpus", corpus_sizes, [usage.by_corpus for usage in usages])
    for result, usage in zip(answer["results"], usages, strict=True):
        result.update(usage.details)
        for figures, details in zip(result["corpora"], usage.corpus_details, strict=True):
            figures.update(details)
    return answer


def curve_point(tokenizer: Tokenizer, samples: Sequence[Sample]) -> Figures:
    """Count the samples' tokens for one size of a vocabulary."""
    by_language: Counter[str | None] = Counter()
    corpora, sentences = [], []
    for sample in samples:
        tokens, lengths = 0, SentenceLengths() if sample.is_parallel else None
        for language, batch in _batches(tokenizer, sample, lengths):
            tokens += len(batch.ids)
            by_language[language] += len(batch.ids)
        figures = _compression(_total(sample.sizes), tokens)
        corpora.append({"corpus": sample.name, **figures, "gini": gini_across_languages([lengths])})
        sentences.append(lengths)
    sizes = _sizes_by_language(samples)
    return {
        "size": tokenizer.size,
        **_compression(_total(sizes), by_language.total()),
        "gini": gini_across_languages(sentences),
        "corpora": corpora,
        "languages": [
            {"language": language, **_compression(size, by_language[language])}
            for language, size in sizes.items()
        ],
    }


def score(model: Bigrams, candidate: Candidate, samples: Sequence[Sample]) -> Figures:
    """Measure a bigram model in bits per byte, which can be compared across vocabularies."""
    bits: dict[str | None, float] = defaultdict(float)
    whole = Tally(_LISTED_FRAGMENTS_PER_PART)
    by_language: dict[str | None, Tally] = defaultdict(lambda: Tally(_LISTED_FRAGMENTS_PER_PART))
    with naming_vocabulary(candidate):
        for language, rows in (run for sample in samples for run in sample.read()):
            for batch, keys, counts in count_pairs(encode_stream(candidate.tokenizer, rows)):
                bits[language] += model.bits(keys, counts)
                counted = Tally.of(batch, 0)
                whole.add(counted)
                by_language[language].add(counted)

    sizes = _sizes_by_language(samples)
    return {
        **_bits_per_byte(sum(bits.values()), _total(sizes).bytes, whole),
        "round_trip": whole.fidelity.round_trip,
        "languages": [
            {"language": language}
            | _bits_per_byte(bits[language], size.bytes, by_language[language])
            for language, size in sizes.items()
        ],
    }


def _bits_per_byte(bits: float, size: int, tally: Tally) -> Figures:
    if tally.unknowns:
        lost = f"Unknown tokens ({tally.unknowns:,}) stand for text"
    elif changed := tally.fidelity.changed_characters:
        lost = f"Characters that the vocabulary changes ({changed:,}) are text"
    else:
        return {"bits_per_byte": ratio(bits, size), "reason": None if size else "There is no text."}
    reason = f"{lost} that the model never has to predict, so the figure would be too low."
    return {"bits_per_byte": None, "reason": reason}


def _total(sizes: Sizes) -> TextSize:
    return TextSize(*map(sum, zip(*sizes.values(), strict=True)))


def _sizes_by_language(samples: Sequence[Sample]) -> Sizes:
    sizes: dict[str | None, TextSize] = defaultdict(TextSize)
    for sample in samples:
        for language, size in sample.sizes.items():
            sizes[language] = sizes[language].plus(size)
    return sizes


def _compression(size: TextSize, tokens: int) -> Figures:
    return {"token_count": tokens, "bytes_per_token": ratio(size.bytes, tokens)}


def _batches(
    tokenizer: Tokenizer, sample: Sample, lengths: SentenceLengths | None
) -> Iterator[tuple[str | None, Batch]]:
    """Encode a sample, and record its sentences in `lengths` if that is given."""
    for language, rows in sample.read():
        for batch in encode_stream(tokenizer, rows):
            if lengths:
                lengths.add(language, batch)
            yield language, batch


def _measure_usage(
    candidate: Candidate, samples: Sequence[Sample], max_glitch_candidates: int
) -> _Usage:
    tokenizer, whole = candidate.tokenizer, Tally(_LISTED_FRAGMENTS)
    by_language: dict[str | None, Tally] = defaultdict(lambda: Tally(_LISTED_FRAGMENTS_PER_PART))
    by_corpus: dict[str | None, Tally] = defaultdict(lambda: Tally(_LISTED_FRAGMENTS_PER_PART))
    all_frequencies, corpus_details, sentences = np.zeros(tokenizer.size, np.int64), [], []
    for sample in samples:
        frequencies = np.zeros_like(all_frequencies)
        lengths = SentenceLengths() if sample.is_parallel else None
        with naming_vocabulary(candidate):
            for language, batch in _batches(tokenizer, sample, lengths):
                tallies = (whole, by_language[language], by_corpus[sample.name])
                counted = Tally.of(batch, 0)
                for tally in tallies:
                    tally.add(counted)
                count_ids(frequencies, batch.ids)
        corpus_details.append(
            {"gini": gini_across_languages([lengths]), **usage_details(tokenizer, frequencies)}
        )
        all_frequencies += frequencies
        sentences.append(lengths)
    details = {
        "gini": gini_across_languages(sentences),
        **usage_details(tokenizer, all_frequencies),
        **vocabulary_details(tokenizer),
        **_unused_tokens(tokenizer, all_frequencies, max_glitch_candidates),
    }
    return _Usage(whole, by_language, by_corpus, details, corpus_details)


def _unused_tokens(tokenizer: Tokenizer, frequencies: Frequencies, listed: int) -> Figures:
    unused_ids = np.flatnonzero(frequencies == 0).tolist()
    unused = {
        token: data for token in unused_ids if (data := tokenizer.token_bytes(token)) is not None
    }
    used = tokenizer.size - len(unused_ids)
    exempt = {*tokenizer.special_tokens.values(), tokenizer.unknown_id}
    suspects = [token for token, data in unused.items() if len(data) > 1 and token not in exempt]
    longest = heapq.nlargest(listed, suspects, key=lambda token: len(unused[token]))
    return {
        "used_share": ratio(used, used + len(unused)),
        "glitch_candidate_count": len(suspects),
        "glitch_candidates": show_tokens(tokenizer, longest),
    }
