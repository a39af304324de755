"""Finds an estimate's premiums: in translations, a stored corpus or the built-in measurements."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Protocol, TypeVar

import numpy as np

from tokenry.contract import limits
from tokenry.contract.cost import Basis
from tokenry.errors import InvalidInput, Notice
from tokenry.models.families import FAMILIES, Family
from tokenry.models.providers.claude_counter import counter_name
from tokenry.pricing import flores
from tokenry.pricing.languages import check_language, match_language
from tokenry.pricing.premiums import (
    Counter,
    Premium,
    SentenceCounts,
    claude_counter,
    count_sentences,
    measure_premiums,
    sample_rows,
    vocabulary_counter,
)
from tokenry.pricing.starter import STARTER, STARTER_NOTICE
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import Tokenizer

Value = TypeVar("Value")
# A run of one language's sentences, with the number of its first row.
Batch = tuple[str, int, list[bytes]]

CLAUDE_SAMPLE_BYTES = 500_000
_BYTES_PER_PREMIUM = 512


@dataclass(frozen=True)
class StoredVocabulary:
    reference: str
    digest: str
    tokenizer: Tokenizer
    family: Family | None  # that it is a copy of


@dataclass(frozen=True)
class ParallelCorpus:
    name: str
    digest: str
    languages: list[str]
    size: int  # in bytes
    sentences: int  # in all languages
    batches: Callable[[Collection[str]], Iterator[Batch]]  # of the given languages
    count_leaked: Callable[[StoredVocabulary], int]  # the sentences that it was trained on


class Store(Protocol):
    """What one request for an estimate needs of the registry."""

    settings: Settings

    def check(self) -> None:
        """Raise if nobody waits for the answer any longer."""

    def vocabulary(self, reference: str) -> StoredVocabulary: ...

    def copy_of(self, family: Family) -> StoredVocabulary: ...

    def corpus(self, name: str) -> ParallelCorpus: ...

    def cached(self, key: Hashable, load: Callable[[], tuple[Value, int]]) -> Value:
        """Return the value for a key. `load` gives it, with its size in bytes."""


@dataclass
class Source:
    """What counts a model's tokens. A family's counter is found only when text must be counted."""

    store: Store
    family: Family | None = None
    vocabulary: StoredVocabulary | None = None
    unknown_model: str | None = None  # the model's name, where its vocabulary is not known
    nearest: Family | None = None  # its maker's nearest family
    library: str | None = None  # what counted for Claude

    @property
    def identity(self) -> Hashable:
        """Equal for sources that are known to give the same counts."""
        return self.family or (self.vocabulary and self.vocabulary.digest) or self.unknown_model

    @property
    def is_claude(self) -> bool:
        return bool(self.family and self.family.claude_version)

    @cached_property
    def counter(self) -> Counter:
        if self.family and self.is_claude:
            self.library = counter_name()
            return claude_counter(self.family.claude_version, self.store.check)
        if self.vocabulary is None:
            if self.family is None:
                raise self._unknown_family()
            self.vocabulary = self.store.copy_of(self.family)
        return vocabulary_counter(self.vocabulary.tokenizer)

    def counter_for(self, texts: Collection[str], pointer: str) -> Counter:
        counter = self.counter
        if self.is_claude:
            size = sum(len(text.encode()) for text in texts)
            limits.CLAUDE_TEXT.check(size, self.store.settings, pointer)
        return counter

    def _unknown_family(self) -> InvalidInput:
        nearest = f" Its maker's nearest is {self.nearest.name}." if self.nearest else ""
        return InvalidInput(
            "unknown_family",
            f"It is not known which vocabulary {self.unknown_model!r} counts with, so no text can "
            "be counted for it. Send only `input_tokens` to get a range, import it and name that "
            f"`vocabulary`, or state a `family` to assume.{nearest}",
            "/model",
            model=self.unknown_model,
            choices=list(FAMILIES),
        )


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Premiums, and what they were measured on."""

    basis: Basis
    languages: Sequence[str]  # all that it has, with a premium or not
    reference: str
    premiums: Mapping[str, Premium]
    corpus: str | None = None
    corpus_digest: str | None = None
    counts: SentenceCounts | None = None  # of text that was counted here, or else
    size: flores.Size | None = None  # of the reference in the built-in measurements
    notices: list[Notice] = field(default_factory=list)


def built_in_evidence(source: Source, language: str) -> Evidence:
    table = flores.measurements()
    measured = table[source.family.name] if source.family else _assumed(source.nearest)
    reference = _reference(language, list(measured))
    own = measured[reference]
    exact_size = flores.Size(own.tokens, own.tokens, own.tokens)
    return Evidence(
        basis="projected" if source.family else "assumed",
        languages=list(measured),
        reference=reference,
        premiums=flores.premiums_over(reference, measured),
        corpus=flores.FLORES,
        size=exact_size if source.family else flores.assumed_size(table, own),
        notices=[] if source.family else [_assumption_notice(source)],
    )


def translation_evidence(
    source: Source, translations: Mapping[str, str], language: str
) -> Evidence:
    languages = [check_language(label, "/translations") for label in translations]
    reference = _reference(language, languages)
    counter = source.counter_for(translations.values(), "/translations")
    counts = count_sentences(counter, ((name, [text]) for name, text in translations.items()))
    return Evidence(
        basis="measured",
        languages=languages,
        reference=reference,
        premiums=measure_premiums(counts, reference),
        counts=counts,
    )


def corpus_evidence(
    source: Source, corpus: ParallelCorpus, language: str, wanted: Sequence[str] | None
) -> Evidence:
    """For Claude, only a sample of the rows is counted, in the `wanted` languages."""
    reference = _reference(language, corpus.languages)
    store, counter = source.store, source.counter
    languages: Collection[str] = corpus.languages
    if source.is_claude and wanted is not None:
        languages = {reference, *match_languages(wanted, corpus.languages)}

    def count() -> tuple[SentenceCounts, int]:
        rows = _claude_sample(corpus, languages) if source.is_claude else None
        counts = count_sentences(counter, _sentences(corpus, languages, rows))
        return replace(counts, rows=rows), counts.memory_bytes

    def measure() -> tuple[dict[str, Premium], int]:
        premiums = measure_premiums(counts, reference, store.check)
        return premiums, _BYTES_PER_PREMIUM * len(premiums)

    stored = source.vocabulary
    counted_by = stored.digest if stored else (source.family, *sorted(languages))
    counts = store.cached(("sentence counts", counted_by, corpus.digest), count)
    return Evidence(
        basis="projected",
        languages=corpus.languages,
        reference=reference,
        premiums=store.cached(("premiums", counted_by, corpus.digest, reference), measure),
        corpus=corpus.name,
        corpus_digest=corpus.digest,
        counts=counts,
        notices=list(_corpus_notices(corpus, stored, counts)),
    )


def match_languages(wanted: Sequence[str], available: Sequence[str]) -> list[str]:
    """Return the request's `languages`, as the corpus labels them."""
    labels: dict[str, str] = {}
    for index, label in enumerate(wanted):
        if label not in labels:
            labels[label] = match_language(label, available, f"/languages/{index}")
    return list(labels.values())


@cache
def _assumed(nearest: Family | None) -> flores.Measurements:
    return flores.assumed_measurements(flores.measurements(), nearest.name if nearest else None)


def _assumption_notice(source: Source) -> Notice:
    like = f"its maker's nearest, {source.nearest.name}" if source.nearest else "a typical one"
    return Notice(
        "assumed_family",
        f"The vocabulary of {source.unknown_model} is not known, so the figures marked `assumed` "
        f"are those of {like}. Their intervals span what they could be.",
    )


def _reference(wanted: str, languages: list[str]) -> str:
    try:
        return match_language(wanted, languages)
    except InvalidInput as error:
        detail = f"{error.detail} `language` names the reference, and is en by default."
        raise InvalidInput(error.code, detail, "/language", **error.parameters) from None


def _claude_sample(corpus: ParallelCorpus, languages: Collection[str]) -> list[int] | None:
    """Return the rows to count, or None if all of them are few enough."""
    row_bytes = np.zeros(corpus.sentences // len(corpus.languages), np.int64)
    for _, start, sentences in corpus.batches(languages):
        row_bytes[start : start + len(sentences)] += np.array(list(map(len, sentences)), np.int64)
    if row_bytes.sum() <= CLAUDE_SAMPLE_BYTES:
        return None
    if rows := sample_rows(row_bytes, CLAUDE_SAMPLE_BYTES):
        return rows
    raise InvalidInput(
        "corpus_too_large",
        f"Every row of '{corpus.name}' has more than the {CLAUDE_SAMPLE_BYTES:,} bytes that are "
        "counted for Claude. Name fewer `languages`, or upload shorter texts.",
        "/corpus",
        limit=CLAUDE_SAMPLE_BYTES,
    )


def _sentences(
    corpus: ParallelCorpus, languages: Collection[str], rows: list[int] | None
) -> Iterator[tuple[str, list[str]]]:
    kept = None if rows is None else set(rows)
    for language, start, sentences in corpus.batches(languages):
        numbered = enumerate(sentences, start)
        yield language, [data.decode() for row, data in numbered if kept is None or row in kept]


def _corpus_notices(
    corpus: ParallelCorpus, vocabulary: StoredVocabulary | None, counts: SentenceCounts
) -> Iterator[Notice]:
    if counts.rows is not None:
        yield Notice(
            "sampled_corpus",
            f"Claude's counter is slow, so it read a sample of {len(counts.rows):,} rows of "
            f"'{corpus.name}': at most {CLAUDE_SAMPLE_BYTES:,} bytes. "
            "Name fewer `languages` to have more rows read.",
        )
    if vocabulary and (leaked := corpus.count_leaked(vocabulary)):
        yield Notice(
            "leakage",
            f"{vocabulary.reference} was trained on {leaked:,} of the {corpus.sentences:,} "
            f"sentences in '{corpus.name}', so new text may have other premiums. "
            "Use a corpus that it has not seen.",
        )
    if corpus.name == STARTER:
        yield STARTER_NOTICE
