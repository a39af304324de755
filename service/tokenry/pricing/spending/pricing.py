"""Prices one entry of a log, wholly or not at all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from tokenry.errors import InvalidInput
from tokenry.models.own import OwnModels
from tokenry.models.price_list import SOURCE, Listing
from tokenry.models.resolving import Model, resolve_model
from tokenry.pricing.rates import Counts, Rates, Terms, Unpriced, invalid_usage, rates_of
from tokenry.pricing.spending.cells import read_flag, read_text
from tokenry.pricing.spending.layouts import ANTHROPIC, PROVIDER_NAMES
from tokenry.pricing.spending.memo import Memo
from tokenry.pricing.spending.records import Entry, JsonObject
from tokenry.pricing.spending.usage import layouts_by_keys, read_counts

LONGEST_REQUEST = 2**21  # no model with tiers takes more input, so a larger count is a sum
_MOST_NOTED = 1_000
_ORDINARY = (None, "standard", "default", "auto", "on_demand", "global", "not_available")
_PROCESSING = ("standard", "batch", "flex", "priority")
_AGENT_SPANS = ("invoke_agent", "create_agent", "invoke_workflow")
_STATED_TIER = re.compile(r"(?P<up_to>0-|≤|<=)\s*(?P<end>\d{1,4})k|>?\s*(?P<start>\d{1,4})k\b.*")
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


class Defaults(NamedTuple):
    """For the records that do not state their own."""

    model: str | None
    provider: str | None
    processing: str | None
    time: datetime | None


@dataclass(slots=True)
class Charge:
    """What one model was paid."""

    model: str | None
    provider: str | None
    processing: str | None
    counts: Counts
    cost: Decimal


class _Stated(NamedTuple):
    """The facts that decide an entry's rates, as the log wrote them."""

    model: Any
    provider: Any
    processing: Any
    service_tier: Any
    speed: Any
    geography: Any
    is_batch: Any
    operation: Any
    is_batch_result: bool
    reseller: str | None


@dataclass(slots=True)
class _Offer:
    """A model as one provider sells it, under one set of terms."""

    name: str
    listing: Listing
    terms: Terms
    thinks_unseen: bool
    constraints: list[Any]
    _rates: dict[tuple[bool, ...], Rates] = field(default_factory=dict)

    def rates(self, moment: datetime) -> Rates:
        # The rates are the same whenever the same constraints hold.
        period = tuple([each.active(moment) for each in self.constraints])
        if period not in self._rates:
            self._rates[period] = rates_of(self.listing, moment, self.terms)
        return self._rates[period]


class Pricer:
    """Use it in the EXACT decimal context."""

    def __init__(self, defaults: Defaults, own_models: OwnModels) -> None:
        self.undated: set[str] = set()  # models whose price changes, in records with no time
        self._defaults, self._own_models = defaults, own_models
        self._now = datetime.now(UTC)
        self._offers = Memo(self._offer_or_refusal)

    def price(self, entry: Entry, moment: datetime | None) -> list[Charge]:
        """Return the charge of the entry's model, and of any that it called. Raises `Unpriced`."""
        facts, usage = entry.facts, entry.usage
        offer = self._find_offer(facts, facts.get("model"), has_usage=usage is not None)
        assert usage is not None
        if "is_replayed" in facts and read_flag(facts["is_replayed"]):
            provider, processing = offer.listing.provider.id, offer.terms.processing
            return [Charge(offer.name, provider, processing, {"requests": 1}, Decimal(0))]
        iterations = usage.get("iterations")
        if iterations is not None:
            usage = {key: value for key, value in usage.items() if key != "iterations"}
        layout = entry.usage_layout or layouts_by_keys[tuple(usage), offer.listing.provider.id]
        counts = read_counts(usage, layout, offer.thinks_unseen)
        charges = [self._charge(offer, counts, moment, facts.get("tier"), layout.is_sum)]
        if iterations:
            charges += self._further_charges(facts, iterations, charges[0], moment)
        return charges

    def _charge(
        self,
        offer: _Offer,
        stated: Counts,
        moment: datetime | None,
        tier: object = None,
        is_sum: bool = False,
    ) -> Charge:
        rates = offer.rates(moment or self._assumed_time(offer))
        if "output" not in stated and "input" in stated and rates.prices.output_mtok:
            raise invalid_usage("it has no count of output tokens")
        counts = {unit: count for unit, count in stated.items() if count}
        size = _request_size(counts, rates.tier_starts, tier, is_sum) if rates.tier_starts else 0
        counts.setdefault("requests", 1)
        cost = rates.cost(counts, size)
        return Charge(offer.name, offer.listing.provider.id, offer.terms.processing, counts, cost)

    def _further_charges(
        self, facts: JsonObject, iterations: object, main: Charge, moment: datetime | None
    ) -> Iterator[Charge]:
        """Price Anthropic's compactions and advisors, which its top-level counts leave out."""
        if type(iterations) is not list or not all(type(each) is dict for each in iterations):
            raise invalid_usage("`iterations` is not a list of objects")
        messages = 0
        for iteration in iterations:
            counts = read_counts(iteration, ANTHROPIC, thinks_unseen=False)
            kind = iteration.get("type")
            if kind == "message":
                messages += _tokens(counts)
            elif kind in ("compaction", "advisor_message"):
                model = read_text(iteration.get("model")) or main.model
                # An advisor answers at its ordinary speed.
                own_facts = facts if model == main.model else {**facts, "speed": None}
                charge = self._charge(self._find_offer(own_facts, model), counts, moment)
                del charge.counts["requests"]
                yield charge
            else:
                reason = f"It is not known how an iteration of the type {kind!r:.40} is billed."
                raise Unpriced("unknown_usage", reason)
        if messages > _tokens(main.counts):
            raise Unpriced("unknown_usage", "Its `iterations` have more tokens than it has.")

    def _assumed_time(self, offer: _Offer) -> datetime:
        if self._defaults.time:
            return self._defaults.time
        if offer.constraints:
            if len(self.undated) < _MOST_NOTED:
                self.undated.add(offer.name)
            # A preview is withdrawn when its model is released, so it never had the later prices.
            is_withdrawn = "-preview" in offer.name and "-preview" not in offer.listing.listed_id
            if is_withdrawn and not offer.listing.has_stated_prices(self._now):
                return _LONG_AGO
        return self._now

    def _find_offer(self, facts: JsonObject, model: object, has_usage: bool = True) -> _Offer:
        get = facts.get
        if model is None and self._defaults.model is None:
            raise Unpriced("no_model", "The record names no model. Add it, or send `model`.")
        if not has_usage:
            raise Unpriced("no_usage", "The record has no usage object and no token columns.")
        # A plain tuple is several times as quick to make as a `_Stated`.
        offer = self._offers[
            model,
            get("provider"),
            get("processing"),
            get("service_tier"),
            get("speed"),
            get("geography"),
            get("is_batch"),
            get("operation"),
            "is_batch_result" in facts,
            "openrouter" if "openrouter" in facts else "groq" if "groq" in facts else None,
        ]
        if isinstance(offer, Unpriced):
            raise Unpriced(offer.code, offer.reason)  # a new one, so that no traceback grows
        return offer

    def _offer_or_refusal(self, facts: tuple[Any, ...]) -> _Offer | Unpriced:
        try:
            return self._offer(_Stated(*facts))
        except InvalidInput as error:
            return Unpriced(error.code, error.detail)
        except Unpriced as refusal:
            return refusal.with_traceback(None)

    def _offer(self, stated: _Stated) -> _Offer:
        if stated.operation in _AGENT_SPANS:
            reason = (
                "An agent's span repeats the usage of its calls, which have spans of their own."
            )
            raise Unpriced("agent_total", reason)
        name = read_text(stated.model) or self._defaults.model or ""
        model = self._resolve(name, stated)
        if (listing := model.listing) is None:
            seller = f"at {model.provider}" if model.provider else "without its `provider`"
            raise Unpriced(
                "unknown_model",
                f"{SOURCE} does not know this model {seller}. If it is your own, or a deployment's "
                "name, say what it costs with PUT /models/{name}.",
            )
        terms = _terms(stated, self._defaults.processing)
        return _Offer(
            name,
            listing,
            terms,
            thinks_unseen="gemini" in listing.listed_id,
            constraints=listing.constraints(terms.context),
        )

    def _resolve(self, name: str, stated: _Stated) -> Model:
        """A record's own provider is binding. Any other applies only if it sells the model."""
        provider = read_text(stated.provider)
        if stated.reseller == "openrouter":  # whose `provider` is the host that it called
            provider = stated.reseller
        if provider:
            provider = PROVIDER_NAMES.get(provider.lower(), provider)
            return resolve_model(name, provider, self._own_models)
        for seller in filter(None, (stated.reseller, self._defaults.provider)):
            if (model := resolve_model(name, seller, self._own_models)).listing:
                return model
        return resolve_model(name, None, self._own_models)


def _terms(stated: _Stated, default_processing: str | None) -> Terms:
    processing, tier, speed, geography = (
        None if (text := read_text(value)) is None else text.lower()
        for value in (stated.processing, stated.service_tier, stated.speed, stated.geography)
    )
    if processing not in (*_ORDINARY, *_PROCESSING):
        reason = f"`processing` must be standard, batch, flex or priority, not {processing!r}."
        raise Unpriced("unknown_processing", reason)
    is_batch = (
        stated.is_batch_result or read_flag(stated.is_batch) or "batch" in str(stated.operation)
    )
    if processing is None and is_batch:
        processing = "batch"
    elif processing is None and tier == "standard":  # not "default", which OpenAI's batches say too
        processing = tier
    elif processing is None and stated.is_batch is None and tier in _ORDINARY:
        processing = default_processing
    if processing in _ORDINARY and tier not in _ORDINARY:
        processing = str(tier).removeprefix("on_demand_")  # as Vertex AI writes flex and priority
    return Terms(
        "standard" if processing in _ORDINARY else str(processing),
        speed if speed == "fast" else None,
        None if geography in _ORDINARY else geography,
    )


def _request_size(counts: Counts, tier_starts: list[int], tier: object, is_sum: bool) -> float:
    """Return the input that decides the tier. A tier applies to one request, never to a sum."""
    tokens: int = counts.get("input", 0)
    if tokens <= tier_starts[0]:
        return tokens
    if tier is not None and (found := _STATED_TIER.fullmatch(str(tier).strip().lower())):
        if found["up_to"] and int(found["end"]) * 1_000 <= tier_starts[0]:
            return 0
        if found["start"] and int(found["start"]) * 1_000 >= tier_starts[-1]:
            return tier_starts[-1] + 1
    if "requests" in counts:
        return tokens / int(counts["requests"])
    if is_sum or tokens > LONGEST_REQUEST:
        raise Unpriced(
            "unknown_tier",
            f"It is a sum, and a request of over {tier_starts[0]:,} input tokens pays other rates. "
            "Add its number of `requests`, or export it by `context_window`.",
        )
    return tokens


def _tokens(counts: Counts) -> int:
    return int(counts.get("input", 0) + counts.get("output", 0))
