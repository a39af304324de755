"""A budget by language: one request is scaled by each premium, priced, then multiplied."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from fractions import Fraction
from math import floor
from operator import attrgetter
from typing import Any, NamedTuple

from tokenry.errors import InvalidInput, Notice
from tokenry.pricing.languages import language_name, match_language
from tokenry.pricing.premiums import Premium, SentenceCounts, gini
from tokenry.pricing.prices import EXACT, Price, Usage, money, name_list


class Conversion(NamedTuple):
    """One vocabulary's tokens for each token of the vocabulary that a workload is stated in."""

    input: Fraction = Fraction(1)
    other: Fraction = Fraction(1)  # for the output and the fixed tokens


@dataclass(frozen=True)
class Workload:
    """One request in the reference language, and how many there are of it."""

    input_tokens: int
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    fixed_tokens: int = 0
    fixed_cached_tokens: int = 0
    fixed_cache_write_tokens: int = 0
    requests: float | Mapping[str, float] = 1
    conversion: Conversion = field(default_factory=Conversion)

    def __post_init__(self) -> None:
        for prefix, room, whole in (
            ("", self.input_tokens, "the input"),
            ("fixed_", self.fixed_tokens, "`fixed_tokens`"),
        ):
            for name in (f"{prefix}cached_tokens", f"{prefix}cache_write_tokens"):
                if (part := getattr(self, name)) > room:
                    raise InvalidInput(
                        "too_many_cached_tokens",
                        f"`{name}` is a part of {whole}, so it is at most {room:,}, not {part:,}.",
                        f"/{name}",
                    )
                room, whole = room - part, f"{whole} that is not read from the cache"

    def usage(self, premium: Fraction) -> Usage:
        whole, read, written = _scaled_input(
            (self.input_tokens, self.cached_tokens, self.cache_write_tokens),
            premium * self.conversion.input,
        )
        fixed, fixed_read, fixed_written = _scaled_input(
            (self.fixed_tokens, self.fixed_cached_tokens, self.fixed_cache_write_tokens),
            self.conversion.other,
        )
        output = _scaled(self.output_tokens, premium * self.conversion.other)
        return Usage(whole + fixed, read + fixed_read, output, written + fixed_written)


def _scaled(tokens: int, factor: Fraction) -> int:
    return floor(tokens * factor + Fraction(1, 2))


def _scaled_input(counts: tuple[int, int, int], factor: Fraction) -> tuple[int, int, int]:
    """An input with its cache reads and writes. Rounding must not make them more than all of it."""
    whole, read, written = (_scaled(tokens, factor) for tokens in counts)
    return whole, read, min(written, whole - read)


@dataclass(frozen=True)
class Evidence:
    """Premiums, and what they were measured on."""

    basis: str  # "measured" or "projected"
    languages: Sequence[str]  # all that it has, with a premium or not
    reference: str
    premiums: Mapping[str, Premium]
    counts: SentenceCounts | None = None  # None for the built-in measurements


def estimate(
    workload: Workload,
    evidence: Evidence,
    wanted: Sequence[str] | None,
    price: Price | None,
    context_window: int | None,
) -> dict[str, Any]:
    """The answer of /cost-estimate, without its provenance. `wanted` is None for all languages."""
    requests = _requests_by_language(workload, evidence, wanted)
    languages = [language for language in requests if language in evidence.premiums]
    usages = {name: workload.usage(evidence.premiums[name].ratio) for name in languages}
    window = context_window or (price.context_window if price else None)
    cap = price.max_input_tokens if price else None

    rows = []
    total = Decimal(0)
    for language, usage in usages.items():
        premium = evidence.premiums[language]
        each = cost = None
        if price:
            each = price.cost(usage)
            with localcontext(EXACT):
                cost = each * Decimal(repr(requests[language]))
                total += cost
        rows.append(
            {
                "language": language,
                "name": language_name(language),
                "basis": evidence.basis,
                **usage._asdict(),
                "premium": float(premium.ratio),
                "premium_interval": premium.interval,
                "sentences": premium.sentences,
                "attention_ratio": float(premium.ratio**2),
                "context_share": _context_tokens(usage) / window if window else None,
                "fits": _fits(usage, window, cap) if window else None,
                "requests": requests[language],
                "cost_per_request": money(each),
                "cost": money(cost),
            }
        )
    named = _by_name(usages)
    return {
        "price": price.describe() if price else None,
        "context_window": window,
        "max_input_tokens": cap,
        "languages": rows,
        "total_cost": money(total) if price else None,
        "gini": gini([evidence.premiums[language].ratio for language in languages]),
        "warnings": [
            *_evidence_warnings(evidence, list(requests)),
            *(price.warnings(named) if price else ()),
            *_window_warnings(named, window, cap),
        ],
    }


def cheapest_models(estimates: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """By language. A model that the request does not fit loses to any that it does."""
    offers: dict[str, list[tuple[bool, Decimal, int, str]]] = {}
    for position, each in enumerate(estimates):
        for row in each["languages"]:
            offer = row["fits"] is False, Decimal(row["cost_per_request"]), position, each["model"]
            offers.setdefault(row["language"], []).append(offer)
    return {language: min(found)[-1] for language, found in offers.items()}


def match_languages(wanted: Sequence[str], available: Sequence[str]) -> list[str]:
    """The request's `languages`, as the corpus labels them."""
    labels: dict[str, str] = {}
    for index, label in enumerate(wanted):
        if label not in labels:
            labels[label] = match_language(label, available, f"/languages/{index}")
    return list(labels.values())


def _requests_by_language(
    workload: Workload, evidence: Evidence, wanted: Sequence[str] | None
) -> dict[str, float]:
    """The answer's languages, in order. Those that a traffic mix leaves out have no requests."""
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
        )
    for language in named:
        if language not in evidence.premiums:
            raise InvalidInput(
                "no_shared_sentences",
                f"{language} has no premium: no sentence has text both in it and in the "
                f"reference, {evidence.reference}. Add translations, or leave it out.",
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
            raise InvalidInput("duplicate_language", detail, "/requests")
        if language not in chosen:
            detail = f"`requests` has traffic in {language}. Add it to `languages`, or remove it."
            raise InvalidInput("unknown_language", detail, "/requests")
        mix[language] = number
    return mix


def _context_tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def _evidence_warnings(evidence: Evidence, languages: Sequence[str]) -> Iterator[Notice]:
    if evidence.counts is None:
        return
    yield from filter(None, map(evidence.counts.wrong_scripts.get, languages))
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


def _fits(usage: Usage, window: int, cap: int | None) -> bool:
    return _context_tokens(usage) <= window and usage.input_tokens <= (cap or window)


def _by_name(usages: Mapping[str, Usage]) -> dict[str, Usage]:
    """Keyed by the language's English name, with its label too where two would be alike."""
    names = Counter(map(language_name, usages))
    named = {}
    for label, usage in usages.items():
        name = language_name(label)
        named[name if names[name] == 1 else f"{name} ({label})"] = usage
    return named


def _window_warnings(
    usages: Mapping[str, Usage], window: int | None, cap: int | None
) -> Iterator[Notice]:
    for limit, size, problem in (
        (window, _context_tokens, "input and output do not fit the context window"),
        (cap, attrgetter("input_tokens"), "input is over the provider's cap on input"),
    ):
        if limit and (over := [name for name, usage in usages.items() if size(usage) > limit]):
            over.sort(key=lambda name: -size(usages[name]))
            yield Notice(
                "context_window_exceeded",
                f"A request's {problem} of {limit:,} tokens in {name_list(over)}. Shorten it by "
                f"{size(usages[over[0]]) - limit:,} tokens in {over[0]} (see /truncate and "
                "/requests/fit), split it with /chunk, or use a model with a larger window.",
            )
