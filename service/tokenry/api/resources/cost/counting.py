"""Finds an estimate's premiums: in translations, a stored corpus or the built-in measurements."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tokenry.api.http.context import client_check, provenance, registry, settings
from tokenry.api.http.problems import ClientGone
from tokenry.errors import InvalidInput
from tokenry.models.families import Family
from tokenry.models.providers.claude_counter import counter_name
from tokenry.pricing import flores
from tokenry.pricing.budget import Evidence, match_languages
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
from tokenry.registry.corpora.texts import require_parallel
from tokenry.registry.database.models import Corpus
from tokenry.registry.families import find_family
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.tokenizer.corpus_stream import DOCUMENT_END

Value = TypeVar("Value")

CLAUDE_SAMPLE_BYTES = 500_000
_BYTES_PER_PREMIUM = 512


@dataclass
class Source:
    """What counts: a stored vocabulary, or a family, whose counter is found on first use."""

    family: Family | None = None
    resolved: Resolved | None = None
    library: str | None = None  # what counted for Claude

    @property
    def is_claude(self) -> bool:
        return bool(self.family and self.family.claude_version)

    @cached_property
    def counter(self) -> Counter:
        if self.family and self.is_claude:
            self.library = counter_name()
            return claude_counter(self.family.claude_version, client_check())
        if self.resolved is None:
            assert self.family is not None
            self.resolved = find_family(registry(), self.family)
        return vocabulary_counter(self.resolved.tokenizer)

    def provenance(self) -> dict[str, Any]:
        return {
            **(
                provenance(self.resolved) if self.resolved else {"vocabulary": None, "digest": None}
            ),
            "family": self.family and self.family.name,
            "counter": self.library,
        }


def count_text(source: Source, text: str) -> int:
    counter = source.counter
    _require_countable(source, [text], "/text")
    return counter([text])[0][0]


def built_in_evidence(family: Family, language: str) -> Evidence:
    languages = list(flores.measurements()[family.name])
    reference = _reference(language, languages)
    premiums = flores.built_in_premiums(family.name, reference)
    return Evidence("projected", languages, reference, premiums)


def translation_evidence(
    source: Source, translations: Mapping[str, str], language: str
) -> Evidence:
    languages = [check_language(label, "/translations") for label in translations]
    reference = _reference(language, languages)
    counter = source.counter
    _require_countable(source, translations.values(), "/translations")
    counts = count_sentences(counter, ((n, [text]) for n, text in translations.items()))
    return Evidence("measured", languages, reference, measure_premiums(counts, reference), counts)


def corpus_evidence(
    source: Source, corpus: Corpus, language: str, wanted: Sequence[str] | None
) -> Evidence:
    """For Claude, only a sample of the rows is counted, in the `wanted` languages."""
    reference = _reference(language, corpus.languages)
    counter = source.counter
    languages: Collection[str] = corpus.languages
    if source.is_claude and wanted is not None:
        languages = {reference, *match_languages(wanted, corpus.languages)}

    def count() -> tuple[SentenceCounts, int]:
        rows = _claude_sample(corpus, languages) if source.is_claude else None
        counts = count_sentences(counter, _sentences(corpus, languages, rows))
        return replace(counts, rows=rows), counts.memory_bytes

    def measure() -> tuple[dict[str, Premium], int]:
        premiums = measure_premiums(counts, reference, client_check())
        return premiums, _BYTES_PER_PREMIUM * len(premiums)

    counted_by = source.resolved.digest if source.resolved else (source.family, *sorted(languages))
    counts = _cached(("sentence counts", counted_by, corpus.digest), count)
    premiums = _cached(("premiums", counted_by, corpus.digest, reference), measure)
    return Evidence("projected", corpus.languages, reference, premiums, counts)


def require_usable(corpus: Corpus, vocabularies: int) -> None:
    """The corpus is counted while the caller waits, once for each of the `vocabularies`."""
    require_parallel(corpus, "/corpus")
    shared = f" for each of {vocabularies} vocabularies" if vocabularies > 1 else ""
    for size, unit in ((corpus.bytes, "bytes"), (corpus.document_count, "documents")):
        if size > (limit := getattr(settings(), f"max_estimate_{unit}") // vocabularies):
            raise InvalidInput(
                "corpus_too_large",
                f"'{corpus.name}' has {size:,} {unit}, and an estimate takes at most {limit:,}"
                f"{shared} (TOKENRY_MAX_ESTIMATE_{unit.upper()}). "
                "A sample of 1,000 sentences is enough.",
                "/corpus",
            )


def _require_countable(source: Source, texts: Collection[str], pointer: str) -> None:
    limit = settings().max_claude_bytes
    if source.is_claude and (size := sum(len(text.encode()) for text in texts)) > limit:
        raise InvalidInput(
            "text_too_large",
            f"The text has {size:,} bytes, and at most {limit:,} are counted for Claude "
            "(TOKENRY_MAX_CLAUDE_BYTES). Send less.",
            pointer,
        )


def _reference(wanted: str, languages: list[str]) -> str:
    try:
        return match_language(wanted, languages)
    except InvalidInput as error:
        detail = f"{error.detail} `language` names the reference, and is en by default."
        raise InvalidInput(error.code, detail, "/language") from None


def _claude_sample(corpus: Corpus, languages: Collection[str]) -> list[int] | None:
    """The rows to count, or None if all of them are few enough."""
    row_bytes = np.zeros(corpus.document_count // len(corpus.languages), np.int64)
    for _, start, sentences in _batches(corpus, languages):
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
    )


def _sentences(
    corpus: Corpus, languages: Collection[str], rows: list[int] | None
) -> Iterator[tuple[str, list[str]]]:
    kept = None if rows is None else set(rows)
    for language, start, sentences in _batches(corpus, languages):
        numbered = enumerate(sentences, start)
        yield language, [data.decode() for row, data in numbered if kept is None or row in kept]


def _batches(corpus: Corpus, languages: Collection[str]) -> Iterator[tuple[str, int, list[bytes]]]:
    """Runs of one language's sentences, each with the number of its first row."""
    next_row = dict.fromkeys(languages, 0)
    check = client_check()
    for language, blocks in registry().texts.by_language(corpus):
        if language not in next_row:
            continue
        unfinished = b""
        for block in blocks:
            check()
            *sentences, unfinished = (unfinished + block).split(DOCUMENT_END)
            yield language, next_row[language], sentences
            next_row[language] += len(sentences)


def _cached(key: Hashable, load: Callable[[], tuple[Value, int]]) -> Value:
    """Requests share a load. If the client of the one that runs it leaves, another takes over."""
    is_ours = False

    def own_load() -> tuple[Value, int]:
        nonlocal is_ours
        is_ours = True
        return load()

    while True:
        try:
            return registry().cache.get(key, own_load)
        except ClientGone:
            if is_ours:
                raise
