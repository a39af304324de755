"""Finds a model in the price list that ships in genai-prices. Nothing is fetched.

The library's own lookup is not used: it remembers every name that it is ever asked for, and does
not find some models by their own ids.
"""

import decimal
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from difflib import get_close_matches
from typing import NamedTuple, overload

from genai_prices import types as data
from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

from tokenry.errors import InvalidInput
from tokenry.models.names import identify_model

SOURCE = "genai-prices"
# Wide enough for any amount that a request can state. Should one not fit, it raises.
EXACT = decimal.Context(prec=1_000, traps=[decimal.Inexact, decimal.InvalidOperation])

# A gateway sells nothing itself: the model's name says which provider it calls.
GATEWAYS = ("litellm", "litellm_proxy", "gateway")
_NEUTRAL_PREFIX = re.compile(f"^(models|{'|'.join(GATEWAYS)})[/:]")
_PROVIDER_PREFIX = re.compile(r"([^/:]+)[/:](.+)")
_BEDROCK_NAME = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|openai|meta|mistral|qwen|deepseek)\.[a-z]")
_WORD = re.compile(r"[a-z]+|\d+")
# A path or an ARN, a Bedrock region, a Bedrock or Vertex revision, and a fine-tune's owner and id.
_NOT_THE_MODEL = re.compile(
    r"^.*/|\b[a-z-]+\.(?=[a-z]+\.[a-z])|-v\d+(?=[:@]|$)(:\d+)?|(?<=\d):.*:.*"
)
_RELEASE_WORD = re.compile(r"\d{2,}|latest|preview|thinking|instruct|default")

Context = Mapping[str, str]  # what selects special rates, such as {"processing": "batch"}
Constraint = data.StartDateConstraint | data.TimeOfDateConstraint


class Listing(NamedTuple):
    """A model as one provider sells it."""

    provider: data.Provider
    model: data.ModelInfo
    is_exact: bool = True  # false if the name only resembles the model's
    source: str = SOURCE  # or "registry"
    like_id: str | None = None  # the listed model whose prices an entry starts from
    stated_from: date | None = None  # the first day of an entry's own `prices`

    @property
    def listed_id(self) -> str:
        return self.like_id or self.model.id

    def has_stated_prices(self, moment: datetime) -> bool:
        return self.stated_from is not None and self.stated_from <= moment.date()

    @property
    def variants(self) -> list[data.PriceVariant]:
        """Batch and other special rates. A reseller that borrows the maker's prices has none."""
        is_own = any(model is self.model for model in self.provider.models)
        return list(self.model.price_variants or ()) if is_own else []

    def rates(self, moment: datetime, context: Context | None = None) -> data.ModelPrice:
        return self.model.get_prices(moment, context if context and self.variants else None)

    def constraints(self, context: Context | None = None) -> list[Constraint]:
        """Return the dates and hours at which the rates change."""
        prices = self.model.prices if isinstance(self.model.prices, list) else []
        variants = [each for each in self.variants if each.when.items() <= (context or {}).items()]
        found = [price.constraint for price in prices] + [each.constraint for each in variants]
        return [constraint for constraint in found if constraint]

    def moments_in(self, day: date, context: Context | None = None) -> list[datetime]:
        """Return the day's midnight, and each time at which its rates change."""
        hours = [time(tzinfo=UTC)]
        for constraint in self.constraints(context):
            if isinstance(constraint, data.TimeOfDateConstraint):
                hours += constraint.start_time, constraint.end_time
        return [datetime.combine(day, hour) for hour in hours]

    def dearest_rates(self, day: date, context: Context | None = None) -> data.ModelPrice:
        through_the_day = (self.rates(moment, context) for moment in self.moments_in(day, context))
        return max(through_the_day, key=lambda rates: rate_at(rates.input_mtok, 0) or 0)

    def has_token_price(self, day: date) -> bool:
        return self.is_price(self.dearest_rates(day).input_mtok)

    def is_price(self, rate: Decimal | data.TieredPrices | None) -> bool:
        """In the price list, 0 stands for a price that is not known. An entry's 0 is meant."""
        return bool(rate_at(rate, 0)) if self.source == SOURCE else rate is not None


class Lookup(NamedTuple):
    listing: Listing | None
    provider: data.Provider | None  # where it was looked for


def look_up(model: str, provider: str | None = None) -> Lookup:
    """`model` may name its provider as gateways do: `openai/gpt-4o` or `openai:gpt-4o`.

    With no provider in either argument, the provider is the model's maker.
    """
    model = _NEUTRAL_PREFIX.sub("", model.strip().lower())
    provider = (provider or "").strip().lower()
    # A name on Bedrock has a colon, but no provider before it.
    prefixed = None if _BEDROCK_NAME.match(model) else _PROVIDER_PREFIX.fullmatch(model)
    named = _provider_or_none(prefixed[1]) if prefixed else None
    bare = _NEUTRAL_PREFIX.sub("", prefixed[2]) if prefixed and named else model

    if provider and provider not in GATEWAYS:
        seller = find_provider(provider)
        names = [model, bare] if named is seller or named is maker_of(bare) else [model]
        listing = _listing(seller, names)
        if listing and provider != seller.id:
            listing = listing._replace(is_exact=False)
        return Lookup(listing, seller)
    found = named or maker_of(model)
    return Lookup(_listing(found, [bare, model]) if found else None, found)


def rate_at(rate: Decimal | data.TieredPrices | None, input_tokens: int) -> Decimal | None:
    """The rate that a request of this size pays."""
    if not isinstance(rate, data.TieredPrices):
        return rate
    return [rate.base, *(tier.price for tier in rate.tiers if input_tokens > tier.start)][-1]


def scaled_rates(
    rates: data.ModelPrice, factor: Decimal, keys: Collection[str] | None = None
) -> data.ModelPrice:
    """Multiply the rates that `keys` names, or all of them, by a factor."""

    def scale(rate: Decimal | data.TieredPrices) -> Decimal | data.TieredPrices:
        if isinstance(rate, Decimal):
            return EXACT.multiply(rate, factor)
        tiers = [data.Tier(tier.start, EXACT.multiply(tier.price, factor)) for tier in rate.tiers]
        return data.TieredPrices(EXACT.multiply(rate.base, factor), tiers)

    stated = {key: rate for key, rate in vars(rates).items() if rate is not None}
    scaled = {key: scale(rate) for key, rate in stated.items() if keys is None or key in keys}
    return data.ModelPrice(**stated | scaled)


@overload
def shortest(amount: Decimal) -> Decimal: ...
@overload
def shortest(amount: Decimal | None) -> Decimal | None: ...
def shortest(amount: Decimal | None) -> Decimal | None:
    """The same amount, with no trailing zeros."""
    return None if amount is None else amount.normalize(EXACT)


def all_listings() -> Iterator[Listing]:
    sellers = get_snapshot().providers
    return (Listing(seller, model) for seller in sellers for model in seller.models)


def name_of(listing: Listing) -> str:
    """The shortest name that finds this listing with no `provider`."""
    if listing.source != SOURCE:
        return listing.model.id
    found = look_up(listing.model.id).listing
    if found and found.provider is listing.provider and found.model is listing.model:
        return listing.model.id
    return f"{listing.provider.id}/{listing.model.id}"


def find_provider(name: str) -> data.Provider:
    if provider := _provider_or_none(name):
        return provider
    ids = [provider.id for provider in get_snapshot().providers]
    near = get_close_matches(name, ids)
    hint = f"Did you mean {' or '.join(near)}?" if near else f"It knows {', '.join(ids)}."
    raise InvalidInput(
        "unknown_provider", f"{SOURCE} has no provider {name!r}. {hint}", "/provider"
    )


def maker_of(model: str) -> data.Provider | None:
    if _BEDROCK_NAME.match(model):
        return _provider_or_none("aws")
    for provider in get_snapshot().providers:
        if provider.model_match and provider.model_match.is_match(model):
            return provider
    # The price list does not say who makes some models, such as OpenAI's embedding models.
    known = identify_model(model)
    if known is None or known.is_open or known.name != model:
        return None
    return _provider_or_none(known.provider)


def _provider_or_none(name: str) -> data.Provider | None:
    providers = get_snapshot().providers
    # LiteLLM writes azure_ai and fireworks_ai.
    return find_provider_by_id(providers, name) or find_provider_by_id(
        providers, name.removesuffix("_ai")
    )


def _listing(seller: data.Provider, names: list[str]) -> Listing | None:
    for name in names:
        for model in seller.models:
            if model.id.lower() == name:
                return Listing(seller, model)
    for name in names:
        if found := seller.find_model(name, all_providers=get_snapshot().providers):
            is_exact = not {found.id.lower(), *_exact_names(found.match)}.isdisjoint(names)
            if is_exact or _is_release_of(found, name):
                return Listing(seller, found, is_exact)
    return None


def _is_release_of(model: data.ModelInfo, name: str) -> bool:
    """Whether a name adds only a date, a region or the like to what the price list calls a model.

    The list matches many names by their start, which would take a later version, or a variant such
    as `-tts` or `:free`, for the model itself.
    """
    listed = _WORD.findall(f"{model.id} {model.match}".lower())
    words = set(_WORD.findall(_NOT_THE_MODEL.sub("", name))).difference(listed)
    return all(map(_RELEASE_WORD.fullmatch, words))


def _exact_names(clause: object) -> Iterator[str]:
    if isinstance(clause, data.ClauseEquals):
        yield clause.equals.lower()
    elif isinstance(clause, data.ClauseOr):
        for each in clause.or_:
            yield from _exact_names(each)
