"""A budget by language: one request is scaled by each premium, priced, then multiplied."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction
from math import floor
from operator import attrgetter
from typing import NamedTuple

from tokenry.contract.cost import CostEstimate, LanguageCost, Workload
from tokenry.errors import InvalidInput, Notice
from tokenry.models.price_list import EXACT, shortest
from tokenry.models.windows import Window
from tokenry.pricing.evidence import Evidence, Source, match_languages
from tokenry.pricing.languages import language_name, match_language
from tokenry.pricing.premiums import gini
from tokenry.pricing.prices import Tariff, Usage
from tokenry.pricing.rates import name_list

ONE = Fraction(1)


class Conversion(NamedTuple):
    """One vocabulary's tokens for each token of the vocabulary that a workload is stated in."""

    input: Fraction = ONE
    other: Fraction = ONE  # for the output and the fixed tokens
    # Where either vocabulary is not known, the true ratios lie within these multiples of them.
    spread: tuple[Fraction, Fraction] = (ONE, ONE)


class Range(NamedTuple):
    """One request's tokens in one language, with the fewest and the most that they could be."""

    likely: Usage
    low: Usage
    high: Usage


@dataclass(frozen=True, kw_only=True)
class Budget:
    """All that goes into one model's estimate."""

    workload: Workload
    input_tokens: int  # the workload's, however it gave them
    source: Source
    evidence: Evidence
    conversion: Conversion
    tariff: Tariff | None
    window: Window

    def estimate(self) -> CostEstimate:
        _check_cached_parts(self.workload, self.input_tokens)
        evidence, source, tariff = self.evidence, self.source, self.tariff
        requests = _requests_by_language(self.workload, evidence)
        ranges = {name: self.tokens(name) for name in requests if name in evidence.premiums}
        rows = [self._row(name, tokens, requests[name]) for name, tokens in ranges.items()]
        named = _by_name({name: tokens.likely for name, tokens in ranges.items()})
        intervals = [row.cost_interval for row in rows if row.cost_interval]
        return CostEstimate(
            vocabulary=source.vocabulary.reference if source.vocabulary else None,
            digest=source.vocabulary.digest if source.vocabulary else None,
            family=source.family.name if source.family else None,
            counter=source.library,
            corpus=evidence.corpus,
            corpus_digest=evidence.corpus_digest,
            price=tariff.description if tariff else None,
            context_window=self.window.context_window,
            max_input_tokens=self.window.max_input_tokens,
            languages=rows,
            total_cost=_total([row.cost for row in rows]) if tariff else None,
            total_cost_interval=[*map(_total, zip(*intervals, strict=True))] if tariff else None,
            gini=gini([evidence.premiums[name].ratio for name in ranges]),
            warnings=[
                *_evidence_warnings(evidence, list(requests)),
                *(tariff.warnings(named) if tariff else ()),
                *_window_warnings(named, self.window),
                *evidence.notices,
            ],
        )

    def tokens(self, language: str) -> Range:
        ratio, interval, _ = self.evidence.premiums[language]
        low, high = map(Fraction, interval or (ratio, ratio))
        least, most = self.conversion.spread
        return Range(
            likely=self._usage(ratio, ONE),
            low=self._usage(min(low, ratio), least),
            high=self._usage(max(high, ratio), most),
        )

    def _usage(self, premium: Fraction, spread: Fraction) -> Usage:
        workload, other = self.workload, self.conversion.other * spread
        whole, read, written = _scaled_input(
            (self.input_tokens, workload.cached_tokens, workload.cache_write_tokens),
            premium * self.conversion.input * spread,
        )
        fixed, fixed_read, fixed_written = _scaled_input(
            (
                workload.fixed_tokens,
                workload.fixed_cached_tokens,
                workload.fixed_cache_write_tokens,
            ),
            other,
        )
        output = _scaled(workload.output_tokens, premium * other)
        return Usage(whole + fixed, read + fixed_read, output, written + fixed_written)

    def _row(self, language: str, tokens: Range, requests: float) -> LanguageCost:
        evidence, window = self.evidence, self.window.context_window
        premium = evidence.premiums[language]
        basis = evidence.basis
        if self.conversion.spread != (ONE, ONE):
            basis = "assumed"
        elif basis == "assumed" and language == evidence.reference:
            basis = "projected"  # the workload is stated in it, so it needs no vocabulary
        fits = _fits(tokens.likely, self.window)
        if basis == "assumed" and _fits(tokens.low, self.window) != _fits(tokens.high, self.window):
            fits = None
        each = cost = interval = None
        if self.tariff:
            each = shortest(self.tariff.cost(tokens.likely))
            ends = self.tariff.least_cost(tokens.low), self.tariff.cost(tokens.high)
            cost = _times(each, requests)
            interval = [_times(min(each, *ends), requests), _times(max(each, *ends), requests)]
        return LanguageCost.of(
            tokens.likely,
            language=language,
            name=language_name(language),
            basis=basis,
            premium=float(premium.ratio),
            premium_interval=list(premium.interval) if premium.interval else None,
            sentences=premium.sentences,
            attention_ratio=float(premium.ratio**2),
            context_share=_context_tokens(tokens.likely) / window if window else None,
            fits=fits,
            requests=int(requests) if requests == int(requests) else requests,
            cost_per_request=each,
            cost=cost,
            cost_interval=interval,
        )


def _check_cached_parts(workload: Workload, input_tokens: int) -> None:
    for prefix, room, whole in (
        ("", input_tokens, "the input"),
        ("fixed_", workload.fixed_tokens, "`fixed_tokens`"),
    ):
        for name in (f"{prefix}cached_tokens", f"{prefix}cache_write_tokens"):
            if (part := getattr(workload, name)) > room:
                raise InvalidInput(
                    "too_many_cached_tokens",
                    f"`{name}` is a part of {whole}, so it is at most {room:,}, not {part:,}.",
                    f"/{name}",
                    limit=room,
                    value=part,
                )
            room, whole = room - part, f"{whole} that is not read from the cache"


def _scaled(tokens: int, factor: Fraction) -> int:
    return floor(tokens * factor + Fraction(1, 2)) if tokens else 0


def _scaled_input(counts: tuple[int, int, int], factor: Fraction) -> tuple[int, int, int]:
    """An input with its cache reads and writes. Rounding must not make them more than all of it."""
    whole, read, written = (_scaled(tokens, factor) for tokens in counts)
    return whole, read, min(written, whole - read)


def _times(amount: Decimal, requests: float) -> Decimal:
    return shortest(EXACT.multiply(amount, Decimal(repr(requests))))


def _total(amounts: Sequence[Decimal | None]) -> Decimal:
    with localcontext(EXACT):
        return shortest(sum(filter(None, amounts), Decimal(0)))


def _requests_by_language(workload: Workload, evidence: Evidence) -> dict[str, float]:
    """The answer's languages, in order. Those that a traffic mix leaves out have no requests."""
    wanted = workload.languages
    named = match_languages(wanted or (), evidence.languages)
    languages = [evidence.reference, *(evidence.languages if wanted is None else named)]
    if isinstance(workload.requests, Mapping):
        mix = _match_mix(workload.requests, evidence.languages, languages)
        requests = dict.fromkeys(languages, 0) | mix
        named += mix
    else:
        requests = dict.fromkeys(languages, workload.requests)
    if evidence.counts:
        for language in requests:
            evidence.counts.require(language)
    if evidence.reference not in evidence.premiums:
        raise InvalidInput(
            "no_shared_sentences",
            f"{evidence.reference} has no premium: it is the reference, and its text has no "
            "tokens. Add its sentences, or name another reference with `language`.",
            "/language",
            language=evidence.reference,
        )
    for language in named:
        if language not in evidence.premiums:
            raise InvalidInput(
                "no_shared_sentences",
                f"{language} has no premium: no sentence has text both in it and in the "
                f"reference, {evidence.reference}. Add translations, or leave it out.",
                language=language,
            )
    return requests


def _match_mix(
    given: Mapping[str, float], available: Sequence[str], chosen: Sequence[str]
) -> dict[str, float]:
    mix = {}
    for label, number in given.items():
        language = match_language(label, available, "/requests")
        if language in mix:
            detail = f"`requests` names {language} twice, the second time as {label!r}. Keep one."
            raise InvalidInput("duplicate_language", detail, "/requests", language=language)
        if language not in chosen:
            detail = f"`requests` has traffic in {language}. Add it to `languages`, or remove it."
            raise InvalidInput("unknown_language", detail, "/requests", language=language)
        mix[language] = number
    return mix


def _context_tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def _evidence_warnings(evidence: Evidence, languages: Sequence[str]) -> Iterator[Notice]:
    if evidence.counts is None:
        return
    total = len(evidence.counts.tokens[evidence.reference])
    used = {
        name: evidence.premiums[name].sentences for name in languages if name in evidence.premiums
    }
    if gaps := [f"{name} {count:,}" for name, count in used.items() if count < total]:
        yield Notice(
            "empty_sentences",
            f"Some sentences are empty, and are left out on both sides. Of {total:,}, these "
            f"languages' premiums rest on fewer: {', '.join(gaps)}.",
        )
    if absent := [name for name in languages if name not in used]:
        detail = f"Left out, for sharing no sentence with the reference: {', '.join(absent)}."
        yield Notice("no_shared_sentences", detail)
    if lossy := [name for name in used if name in evidence.counts.with_unknowns]:
        yield Notice(
            "unknown_tokens",
            f"The vocabulary cannot spell all of the text in {', '.join(lossy)}. Unknown tokens "
            "hide text, so these premiums may be too low.",
        )


def _fits(usage: Usage, window: Window) -> bool | None:
    if window.max_input_tokens and usage.input_tokens > window.max_input_tokens:
        return False
    return _context_tokens(usage) <= window.context_window if window.context_window else None


def _by_name(usages: Mapping[str, Usage]) -> dict[str, Usage]:
    """Keyed by the language's English name, with its label too where two would be alike."""
    names = Counter(map(language_name, usages))
    named = {}
    for label, usage in usages.items():
        name = language_name(label)
        named[name if names[name] == 1 else f"{name} ({label})"] = usage
    return named


def _window_warnings(usages: Mapping[str, Usage], window: Window) -> Iterator[Notice]:
    for limit, size, problem in (
        (window.context_window, _context_tokens, "input and output do not fit the context window"),
        (
            window.max_input_tokens,
            attrgetter("input_tokens"),
            "input is over the provider's cap on input",
        ),
    ):
        if limit and (over := [name for name, usage in usages.items() if size(usage) > limit]):
            over.sort(key=lambda name: -size(usages[name]))
            yield Notice(
                "context_window_exceeded",
                f"A request's {problem} of {limit:,} tokens in {name_list(over)}. Shorten it by "
                f"{size(usages[over[0]]) - limit:,} tokens in {over[0]} (see /truncate and "
                "/requests/fit), split it with /chunk, or use a model with a larger window.",
            )
