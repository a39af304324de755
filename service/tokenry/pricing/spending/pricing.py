"""Prices a request to the same digit as genai-prices, in a small part of its time.

A formula is derived once for each model and shape of usage object, and is used only if it gives
the library's own price for the first such record. The library prices whatever it does not cover.
"""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from genai_prices import types as data

from tokenry.errors import InvalidInput
from tokenry.models.price_list import SOURCE, Listing, look_up, name_of
from tokenry.pricing.spending.formula import Formula, derive_formula
from tokenry.pricing.spending.memo import remember
from tokenry.pricing.spending.records import Entry
from tokenry.pricing.spending.usage import (
    READING_ERRORS,
    TOTALS,
    Reading,
    choose_reading,
    flatten,
)

# Fields that only one provider puts in its usage objects. It resells models that others make.
_RESELLERS_FIELDS = {"is_byok": "openrouter", "cost_details": "openrouter", "queue_time": "groq"}
_ORDINARY_TIERS = ("standard", "default", "auto", "on_demand")
_PROCESSING_AS_TIER = ("flex", "priority")
_MAX_COST = 10**15


class Unpriced(NamedTuple):
    code: str
    reason: str


@dataclass(slots=True)
class Priced:
    provider: str
    processing: str
    tokens: list[int]  # in the order of TOTALS
    cost: Decimal


class Pricer:
    """Use it inside the EXACT decimal context."""

    def __init__(self, now: datetime) -> None:
        self.doubts: dict[str, dict[str, None]] = {}  # by a warning's code, the names in it
        self._now = now
        self._listings: dict[tuple[str, str | None], Listing | Unpriced] = {}
        self._plans: dict[tuple[object, ...], _Plan | Unpriced] = {}

    def price(self, entry: Entry) -> Priced | Unpriced:
        if entry.model is None:
            return Unpriced("no_model", "The record names no model. Add it, or send `model`.")
        if entry.usage is None:
            return Unpriced("no_usage", "The record has no usage object and no token columns.")
        shape: list[object]
        shape = [entry.model, entry.provider, entry.processing, entry.service_tier, entry.root]
        counts: list[int] = []
        flatten(entry.usage, shape, counts)
        key = tuple(shape)
        plan = self._plans.get(key) or remember(self._plans, key, self._plan(entry))
        if isinstance(plan, Unpriced):
            return plan
        if entry.time is None and plan.constraints:
            self.doubt("undated_records", entry.model)
        return plan.price(entry.usage, counts, entry.time or self._now)

    def doubt(self, code: str, name: str) -> None:
        if len(names := self.doubts.setdefault(code, {})) < 1_000:
            names[name] = None

    def _plan(self, entry: Entry) -> "_Plan | Unpriced":
        assert entry.model is not None
        assert entry.usage is not None
        marks = (seller for field, seller in _RESELLERS_FIELDS.items() if field in entry.usage)
        key = entry.model, entry.provider or next(marks, None)
        listing = self._listings.get(key) or remember(self._listings, key, _find_listing(*key))
        if isinstance(listing, Unpriced):
            return listing
        if isinstance(context := _context(entry), Unpriced):
            return context
        try:
            reading = choose_reading(listing.provider, entry.root, entry.usage)
        except READING_ERRORS as error:
            return _invalid(error)
        if not listing.is_exact and not entry.model.lower().startswith(_dated(listing)):
            self.doubt("loose_model_match", f"{entry.model} as {name_of(listing)}")
        for field in reading.unread_cache_fields:
            self.doubt("unread_cache_fields", field)
        return _Plan(self, listing, context, reading)


class _Plan:
    """Prices the records that differ only in their counts and their time."""

    def __init__(
        self, pricer: Pricer, listing: Listing, context: dict[str, str], reading: Reading
    ) -> None:
        self._pricer, self._listing, self._context = pricer, listing, context
        self._reading = reading
        self._processing = context.get("processing", "standard")
        self._formulas: dict[tuple[bool, ...], Formula | None] = {}
        self._without_price: dict[tuple[bool, ...], Unpriced] = {}
        model = listing.model
        variants = [v for v in model.price_variants or () if v.when.items() <= context.items()]
        conditional = [*(model.prices if isinstance(model.prices, list) else ()), *variants]
        self.constraints = [each.constraint for each in conditional if each.constraint]

    def price(
        self, usage: dict[str, Any], counts: list[int], moment: datetime
    ) -> Priced | Unpriced:
        # The rates are the same whenever the same constraints hold.
        period = tuple([c.active(moment) for c in self.constraints]) if self.constraints else ()
        formula = self._formulas.get(period)
        if formula and (result := formula.apply(counts)):
            return Priced(self._listing.provider.id, self._processing, result[0], result[1])
        if period in self._without_price:
            return self._without_price[period]
        rates = self._listing.rates(moment, self._context)
        priced = self._ask_library(usage, moment)
        if isinstance(priced, Priced) and not priced.cost and counts and rates.input_mtok is None:
            reason = f"{SOURCE} has no price for what {name_of(self._listing)} was used for."
            priced = self._without_price[period] = Unpriced("no_token_price", reason)
        if period not in self._formulas and isinstance(priced, Priced):
            formula = derive_formula(rates, self._reading.weights, len(counts))
            agrees = formula and formula.apply(counts) == (priced.tokens, priced.cost)
            self._formulas[period] = formula if agrees else None
            self._note_doubts(moment, rates)
        return priced

    def _ask_library(self, usage: dict[str, Any], moment: datetime) -> Priced | Unpriced:
        provider, model = self._listing.provider, self._listing.model
        try:
            counted = self._reading.extract(usage)
            cost = model.calc_price(
                counted, provider, genai_request_timestamp=moment, price_context=self._context
            ).total_price
            tokens = [int(counted.reported_value(unit)) for unit in TOTALS]
        except READING_ERRORS as error:
            return _invalid(error)
        if cost > _MAX_COST:
            return _invalid(ValueError("its counts are too large"))
        return Priced(provider.id, self._processing, tokens, cost)

    def _note_doubts(self, moment: datetime, rates: data.ModelPrice) -> None:
        name = name_of(self._listing)
        special = [value for value in self._context.values() if value not in _ORDINARY_TIERS]
        if special and rates == self._listing.rates(moment, {}):
            self._pricer.doubt("standard_rates_used", f"{name} ({', '.join(special)})")
        weights = self._reading.weights or {}
        leaves_out_zeros = self._reading.root == "usageMetadata"
        if rates.output_mtok and weights and not ("output_tokens" in weights or leaves_out_zeros):
            self._pricer.doubt("no_output_tokens", name)
        if any(weights.get("output_tokens", ())) and rates.output_mtok is None:
            self._pricer.doubt("no_output_price", name)


def _find_listing(model: str, provider: str | None) -> Listing | Unpriced:
    try:
        listing, seller = look_up(model, provider)
    except InvalidInput as error:
        return Unpriced(error.code, error.detail)
    advice = f" at {seller.id}." if seller else ". Add its `provider`, to the record or the query."
    return listing or Unpriced("unknown_model", f"{SOURCE} does not know this model{advice}")


def _dated(listing: Listing) -> str:
    """How the name of a dated release begins, as in claude-sonnet-4-5-20250929."""
    return f"{listing.model.id.lower().removesuffix('-latest').removesuffix('-0')}-20"


def _context(entry: Entry) -> dict[str, str] | Unpriced:
    """What selects a model's batch, flex, priority or fast rates."""
    usage = entry.usage or {}
    processing = (entry.processing or "standard").lower()
    stated = (usage.get(name) for name in ("service_tier", "serviceTier", "trafficType"))
    tier = str(next(filter(None, stated), entry.service_tier or ""))[:40].lower()
    tier = tier.removeprefix("on_demand_")  # as Vertex AI writes flex and priority
    if "batch" in (processing, tier):
        return {"processing": "batch"}
    if processing in _PROCESSING_AS_TIER:
        tier = processing
    elif processing not in _ORDINARY_TIERS:
        reason = f"`processing` must be standard, batch, flex or priority, not {processing!r}."
        return Unpriced("unknown_processing", reason)
    context = {"service_tier": tier, "speed": str(usage.get("speed") or "")[:40]}
    return {name: value for name, value in context.items() if value}


def _invalid(error: Exception) -> Unpriced:
    cause = str(error)[:300].encode(errors="replace").decode()
    return Unpriced("invalid_usage", f"The usage cannot be priced: {cause}.")
