"""The rates that a request pays, and what it costs at them. Estimates and logs share this.

Money is decimal throughout, and only a rate by the hour is ever rounded.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, time
from decimal import Context, Decimal
from typing import Any, NamedTuple

from genai_prices import types as data

from tokenry.models.price_list import EXACT, Listing, name_of, rate_at, scaled_rates

_ROUNDED = Context()
_MOST_NAMED = 12

# The quantities of a request, by the names in UNITS. A whole includes its parts.
Counts = dict[str, Any]


class Unit(NamedTuple):
    rate: str  # its name in the price list
    wholes: tuple[str, ...] = ()  # what it is a part of
    per: int = 1_000_000
    needs_own_rate: bool = False  # if not, it is charged as its whole is, where it has no rate


# Parts come before their wholes, which are charged for what the parts leave over.
UNITS = {
    "cache_write_1h": Unit("cache_write_1h_mtok", ("cache_write", "input"), needs_own_rate=True),
    "cache_write_12h": Unit("cache_write_12h_mtok", ("cache_write", "input"), needs_own_rate=True),
    "cached_audio": Unit("cache_audio_read_mtok", ("cached", "input_audio", "input")),
    "cached_image": Unit("cache_image_read_mtok", ("cached", "input_image", "input")),
    "cached_video": Unit("cache_video_read_mtok", ("cached", "input_video", "input")),
    "cached": Unit("cache_read_mtok", ("input",)),
    "cache_write": Unit("cache_write_mtok", ("input",)),
    "input_audio": Unit("input_audio_mtok", ("input",), needs_own_rate=True),
    "input_image": Unit("input_image_mtok", ("input",)),
    "input_video": Unit("input_video_mtok", ("input",)),
    "input": Unit("input_mtok", needs_own_rate=True),
    "reasoning": Unit("output_reasoning_mtok", ("output",)),
    "citations": Unit("output_citation_mtok", ("output",)),
    "output_audio": Unit("output_audio_mtok", ("output",), needs_own_rate=True),
    "output_image": Unit("output_image_mtok", ("output",), needs_own_rate=True),
    "output_video": Unit("output_video_mtok", ("output",), needs_own_rate=True),
    "output": Unit("output_mtok", needs_own_rate=True),
    "web_searches": Unit("web_searches_kcount", per=1_000, needs_own_rate=True),
    "file_searches": Unit("storage_searches_kcount", per=1_000, needs_own_rate=True),
    "pages": Unit("input_document_kpages", per=1_000, needs_own_rate=True),
    "requests": Unit("requests_kcount", per=1_000),
}
_TOKEN_RATES = [unit.rate for unit in UNITS.values() if unit.rate.endswith("_mtok")]
_UNCACHED_RATES = [name for name in _TOKEN_RATES if not name.startswith("cache")]

# Each of these publishes that a batch costs half. Not all of them halve their cache's rates too.
_HALVED_IN_A_BATCH = {
    "anthropic": _TOKEN_RATES,
    "mistral": _TOKEN_RATES,
    "openai": _UNCACHED_RATES,
    "azure": _UNCACHED_RATES,
    "google": _UNCACHED_RATES,
    "aws": _UNCACHED_RATES,
}
_GEOGRAPHY_FACTORS = {"us": Decimal("1.1")}  # for Anthropic's `inference_geo`


class Unpriced(Exception):
    """Some part of a request has no right price, so the request has none."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(code, reason)
        self.code, self.reason = code, reason


class Terms(NamedTuple):
    """What a request was sold under, apart from its model and its time."""

    processing: str = "standard"  # or batch, or a service tier such as flex
    speed: str | None = None
    geography: str | None = None

    @property
    def context(self) -> dict[str, str]:
        """These terms, as the price list names its special rates."""
        context = {"speed": self.speed} if self.speed else {}
        if self.processing == "batch":
            context["processing"] = "batch"
        elif self.processing != "standard":
            context["service_tier"] = self.processing
        return context


class Rates:
    """One set of prices, ready to apply to many requests. Use it in the EXACT decimal context."""

    def __init__(self, prices: data.ModelPrice, name: str, covered: Collection[str] = ()) -> None:
        """`covered` names further units that are charged as their wholes are, if need be."""
        self.prices, self._name = prices, name
        rates = {unit: getattr(prices, UNITS[unit].rate, None) for unit in UNITS}
        stated = {unit: rate for unit, rate in rates.items() if rate is not None}
        self._without_rate = {
            unit for unit in UNITS.keys() - stated.keys() if UNITS[unit].needs_own_rate
        }.difference(covered)
        if prices.audio_hours is None:
            self._without_rate.add("seconds")
        tiered = (rate for rate in stated.values() if isinstance(rate, data.TieredPrices))
        self.tier_starts = sorted({tier.start for rate in tiered for tier in rate.tiers})
        self._tiers = [
            [
                (unit, _per_item(unit, rate, size), UNITS[unit].wholes)
                for unit, rate in stated.items()
            ]
            for size in (0, *(start + 1 for start in self.tier_starts))
        ]

    def cost(self, counts: Counts, request_size: float) -> Decimal:
        """Price counts, none of them zero, in the tier of a request with this many input tokens."""
        if not self._without_rate.isdisjoint(counts):
            raise self._missing_rate(counts)
        left, cost = counts.copy(), Decimal(0)
        for unit, rate, wholes in self._tiers[bisect_left(self.tier_starts, request_size)]:
            if count := left.get(unit):
                if count < 0:
                    raise invalid_usage(f"the parts of its {_in_words(unit)} exceed the whole")
                cost += count * rate
                for whole in wholes:
                    left[whole] = left.get(whole, 0) - count
        if "seconds" in counts:
            hourly = rate_at(self.prices.audio_hours, 0)
            cost += _ROUNDED.divide(counts["seconds"] * hourly, 3_600)
        return cost

    def _missing_rate(self, counts: Counts) -> Unpriced:
        missing = sorted(self._without_rate.intersection(counts))
        return Unpriced(
            "no_output_price" if missing == ["output"] else "no_token_price",
            f"No price is known for the {' or '.join(map(_in_words, missing))} of {self._name}.",
        )


def rates_of(listing: Listing, moment: datetime, terms: Terms) -> Rates:
    """Return what a model's requests paid at a time. Standard rates never stand in for others."""
    prices = _special_prices(listing, moment, terms.context)
    if terms.geography:
        if terms.geography not in _GEOGRAPHY_FACTORS:
            raise _no_rates(listing, f"inference in {terms.geography!r}", moment)
        prices = scaled_rates(prices, _GEOGRAPHY_FACTORS[terms.geography], _TOKEN_RATES)
    for key in ("input_mtok", "output_mtok"):
        if not listing.is_price(getattr(prices, key)):
            prices = data.ModelPrice(**vars(prices) | {key: None})
    covered: list[str] = []
    if listing.provider.id == "google":  # which states a rate for audio only where it differs
        covered += "input_audio", "output_audio"
    if listing.has_stated_prices(moment) and prices.cache_write_mtok is not None:
        covered += "cache_write_1h", "cache_write_12h"  # an entry has one rate for all writes
    return Rates(prices, name_of(listing), covered)


def invalid_usage(cause: str) -> Unpriced:
    return Unpriced("invalid_usage", f"The usage cannot be priced: {cause}.")


def name_list(names: Sequence[str]) -> str:
    """Return the first few names for a warning, and the number of the rest."""
    shown, more = ", ".join(names[:_MOST_NAMED]), len(names) - _MOST_NAMED
    return f"{shown} and {more:,} more" if more > 0 else shown


def _special_prices(
    listing: Listing, moment: datetime, context: Mapping[str, str]
) -> data.ModelPrice:
    standard = listing.rates(moment)
    if not context:
        return standard
    what = f"{' and '.join(context.values())} requests"
    if listing.has_stated_prices(moment):
        raise Unpriced(
            "no_special_price",
            f"The `prices` of {name_of(listing)} say nothing of {what}. An entry with `like` and "
            "a `discount` in their place keeps the published rates for those.",
        )
    variants = [each for each in listing.variants if each.when == context]
    constraints = [each.constraint for each in variants]
    if any(constraint is None or constraint.active(moment) for constraint in constraints):
        return listing.rates(moment, context)
    # The price list dates special rates from the day on which it first checked them.
    starts = [each.start_date for each in constraints if isinstance(each, data.StartDateConstraint)]
    if starts:
        first_checked = datetime.combine(min(starts), time(), UTC)
        if listing.rates(first_checked) == standard:
            return listing.rates(first_checked, context)
    if context == {"processing": "batch"} and listing.provider.id in _HALVED_IN_A_BATCH:
        return scaled_rates(standard, Decimal("0.5"), _HALVED_IN_A_BATCH[listing.provider.id])
    raise _no_rates(listing, what, moment)


def _no_rates(listing: Listing, what: str, moment: datetime) -> Unpriced:
    reason = f"No rates are known for {what} with {name_of(listing)} on {moment.date()}."
    return Unpriced("no_special_price", reason)


def _per_item(unit: str, rate: Decimal | data.TieredPrices, request_size: int) -> Decimal:
    return EXACT.divide(rate_at(rate, request_size) or 0, UNITS[unit].per)


def _in_words(unit: str) -> str:
    return unit.replace("_", " ")
