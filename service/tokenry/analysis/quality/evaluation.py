"""Comparing vocabularies on stored corpora, which are streamed once for each vocabulary."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tokenry.analysis.batches import Batch, encode_stream
from tokenry.analysis.bigrams import Bigrams, count_pairs
from tokenry.analysis.describing import describe_token
from tokenry.analysis.quality.details import (
    Frequencies,
    count_ids,
    odd_tokens,
    token_usage,
)
from tokenry.analysis.quality.fairness import SentenceLengths, gini_across_languages
from tokenry.analysis.quality.measures import (
    Candidate,
    Tally,
    TextSize,
    naming_vocabulary,
    ratio,
    side_by_side,
)
from tokenry.analysis.quality.words import between_words
from tokenry.contract.common import Token
from tokenry.contract.evaluations import (
    BigramScore,
    BitsPerByte,
    Compression,
    CorpusCompression,
    CorpusMeasures,
    CorpusRecommendation,
    CurvePoint,
    EvaluatedVocabulary,
    Evaluation,
    EvaluationRequest,
    LanguageBits,
    LanguageCompression,
    LanguageMeasures,
    LanguageRecommendation,
    Leakage,
    TokenUsage,
)
from tokenry.errors import Notice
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
    digest: str
    documents: int
    is_parallel: bool
    read: Reading
    sizes: Sizes  # from `measure_text`


class Entrant(NamedTuple):
    """A vocabulary to evaluate, with what only its history can tell."""

    candidate: Candidate
    leaked: Mapping[str, int]  # the documents that it was trained on, of each corpus where known
    curve: list[CurvePoint]


class _Unused(NamedTuple):
    used_share: float | None
    glitch_candidate_count: int
    glitch_candidates: list[Token]


class _Usage(NamedTuple):
    """How one vocabulary encodes the samples. The key None stands for all the corpora."""

    whole: Tally
    by_language: Mapping[str | None, Tally]
    by_corpus: Mapping[str, Tally]
    ginis: Mapping[str | None, float | None]
    token_usages: Mapping[str | None, TokenUsage]
    unused: _Unused


def measure_text(read: Reading) -> Sizes:
    sizes: dict[str | None, TextSize] = defaultdict(TextSize)
    for language, rows in read():
        for block in between_words(rows, DOCUMENT_END):
            sizes[language] = sizes[language].plus(TextSize.of(block, DOCUMENT_END))
    return dict(sizes)


def evaluate(
    entrants: Sequence[Entrant],
    samples: Sequence[Sample],
    request: EvaluationRequest,
    bigram_scores: list[BigramScore],
    warnings: list[Notice],
) -> Evaluation:
    """Compare the vocabularies on all the text, on each language and on each corpus."""
    candidates = [entrant.candidate for entrant in entrants]
    usages = [_measure_usage(each, samples, request.max_glitch_candidates) for each in candidates]
    sizes = _sizes_by_language(samples)
    compare = partial(side_by_side, candidates, min_coverage=request.min_coverage)

    wholes, recommendation = compare(_total(sizes), [usage.whole for usage in usages])
    languages = {
        language: compare(size, [usage.by_language[language] for usage in usages])
        for language, size in sizes.items()
    }
    corpora = [
        (sample, *compare(_total(sample.sizes), [usage.by_corpus[sample.name] for usage in usages]))
        for sample in samples
    ]
    results = [
        EvaluatedVocabulary.of(
            wholes[position],
            vocabulary=candidate.reference,
            digest=candidate.digest,
            **vars(usage.token_usages[None]),
            **vars(odd_tokens(candidate.tokenizer)),
            **usage.unused._asdict(),
            gini=usage.ginis[None],
            leakage=_leakage(leaked, samples),
            curve=curve,
            languages=[
                LanguageMeasures.of(measures[position], language=language)
                for language, (measures, _) in languages.items()
            ],
            corpora=[
                CorpusMeasures.of(
                    measures[position],
                    corpus=sample.name,
                    **vars(usage.token_usages[sample.name]),
                    gini=usage.ginis[sample.name],
                    leakage=_leakage(leaked, [sample]),
                )
                for sample, measures, _ in corpora
            ],
        )
        for position, ((candidate, leaked, curve), usage) in enumerate(
            zip(entrants, usages, strict=True)
        )
    ]
    return Evaluation.of(
        recommendation,
        results=results,
        languages=[
            LanguageRecommendation.of(best, language=language)
            for language, (_, best) in languages.items()
        ],
        corpora=[
            CorpusRecommendation.of(best, corpus=sample.name, corpus_digest=sample.digest)
            for sample, _, best in corpora
        ],
        bigram_models=bigram_scores,
        corpus=samples[0].name if len(samples) == 1 else None,
        corpus_digest=samples[0].digest if len(samples) == 1 else None,
        warnings=warnings,
    )


def curve_point(tokenizer: Tokenizer, samples: Sequence[Sample]) -> CurvePoint:
    """Count the samples' tokens for one size of a vocabulary."""
    by_language: Counter[str | None] = Counter()
    corpora, sentences = [], []
    for sample in samples:
        tokens, lengths = 0, SentenceLengths() if sample.is_parallel else None
        for language, batch in _batches(tokenizer, sample, lengths):
            tokens += len(batch.ids)
            by_language[language] += len(batch.ids)
        compression = _compression(_total(sample.sizes), tokens)
        gini = gini_across_languages([lengths])
        corpora.append(CorpusCompression.of(compression, corpus=sample.name, gini=gini))
        sentences.append(lengths)
    sizes = _sizes_by_language(samples)
    return CurvePoint.of(
        _compression(_total(sizes), by_language.total()),
        size=tokenizer.size,
        gini=gini_across_languages(sentences),
        corpora=corpora,
        languages=[
            LanguageCompression.of(_compression(size, by_language[language]), language=language)
            for language, size in sizes.items()
        ],
    )


def score(
    name: str, model: Bigrams, candidate: Candidate, samples: Sequence[Sample]
) -> BigramScore:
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
    return BigramScore.of(
        _bits_per_byte(sum(bits.values()), _total(sizes).bytes, whole),
        name=name,
        vocabulary=candidate.reference,
        digest=candidate.digest,
        round_trip=whole.fidelity.round_trip,
        languages=[
            LanguageBits.of(
                _bits_per_byte(bits[language], size.bytes, by_language[language]), language=language
            )
            for language, size in sizes.items()
        ],
    )


def _bits_per_byte(bits: float, size: int, tally: Tally) -> BitsPerByte:
    if tally.unknowns:
        lost = f"Unknown tokens ({tally.unknowns:,}) stand for text"
    elif changed := tally.fidelity.changed_characters:
        lost = f"Characters that the vocabulary changes ({changed:,}) are text"
    elif not size:
        return BitsPerByte(bits_per_byte=None, reason="There is no text.")
    else:
        return BitsPerByte(bits_per_byte=bits / size, reason=None)
    reason = f"{lost} that the model never has to predict, so the figure would be too low."
    return BitsPerByte(bits_per_byte=None, reason=reason)


def _leakage(leaked: Mapping[str, int], samples: Sequence[Sample]) -> Leakage:
    if any(sample.name not in leaked for sample in samples):
        return Leakage(documents=None, share=None)
    documents = sum(leaked[sample.name] for sample in samples)
    return Leakage(documents=documents, share=documents / sum(each.documents for each in samples))


def _total(sizes: Sizes) -> TextSize:
    return TextSize(*map(sum, zip(*sizes.values(), strict=True)))


def _sizes_by_language(samples: Sequence[Sample]) -> Sizes:
    sizes: dict[str | None, TextSize] = defaultdict(TextSize)
    for sample in samples:
        for language, size in sample.sizes.items():
            sizes[language] = sizes[language].plus(size)
    return sizes


def _compression(size: TextSize, tokens: int) -> Compression:
    return Compression(token_count=tokens, bytes_per_token=ratio(size.bytes, tokens))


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
    by_corpus: dict[str, Tally] = defaultdict(lambda: Tally(_LISTED_FRAGMENTS_PER_PART))
    ginis: dict[str | None, float | None] = {}
    token_usages: dict[str | None, TokenUsage] = {}
    all_frequencies, sentences = np.zeros(tokenizer.size, np.int64), []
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
        ginis[sample.name] = gini_across_languages([lengths])
        token_usages[sample.name] = token_usage(tokenizer, frequencies)
        all_frequencies += frequencies
        sentences.append(lengths)
    ginis[None] = gini_across_languages(sentences)
    token_usages[None] = token_usage(tokenizer, all_frequencies)
    unused = _unused_tokens(tokenizer, all_frequencies, max_glitch_candidates)
    return _Usage(whole, by_language, by_corpus, ginis, token_usages, unused)


def _unused_tokens(tokenizer: Tokenizer, frequencies: Frequencies, listed: int) -> _Unused:
    unused_ids = np.flatnonzero(frequencies == 0).tolist()
    unused = {
        token: data for token in unused_ids if (data := tokenizer.token_bytes(token)) is not None
    }
    used = tokenizer.size - len(unused_ids)
    exempt = {*tokenizer.special_tokens.values(), tokenizer.unknown_id}
    suspects = [token for token, data in unused.items() if len(data) > 1 and token not in exempt]
    longest = heapq.nlargest(listed, suspects, key=lambda token: len(unused[token]))
    return _Unused(
        used_share=ratio(used, used + len(unused)),
        glitch_candidate_count=len(suspects),
        glitch_candidates=[describe_token(tokenizer, token) for token in longest],
    )
