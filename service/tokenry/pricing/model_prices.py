"""A model's published rates and limits. genai-prices does the arithmetic."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

import genai_prices
from genai_prices import types as data

from tokenry.errors import InvalidInput, Notice
from tokenry.pricing.price_list import (
    GATEWAYS,
    SOURCE,
    Listing,
    all_listings,
    find_provider,
    look_up,
    maker_of,
    name_of,
)
from tokenry.pricing.prices import Usage, cache_warnings, describe_rates, money, name_list

_GIVE_A_PRICE = "Or ask for an estimate with your own `price`."
# By context window. OpenAI keeps 128,000 tokens of it for output, and the price list does not say.
_GPT_5_INPUT_CAPS = {400_000: 272_000, 1_050_000: 922_000}


@dataclass(frozen=True)
class ModelPrice:
    """A model's rates on one day. Where they vary by the hour, these are the dearest hour's."""

    listing: Listing
    day: date
    processing: str = "standard"

    @property
    def provider(self) -> data.Provider:
        return self.listing.provider

    @property
    def model(self) -> data.ModelInfo:
        return self.listing.model

    @property
    def context_window(self) -> int | None:
        return self.model.context_window

    @property
    def max_input_tokens(self) -> int | None:
        """The provider's cap on the input alone, where that is below the context window."""
        return _GPT_5_INPUT_CAPS.get(self.context_window or 0) if "gpt-5" in self.model.id else None

    @property
    def has_token_price(self) -> bool:
        return bool(rate_at(self._rates.input_mtok, 0))

    def cost(self, usage: Usage) -> Decimal:
        if usage.output_tokens and not rate_at(self._rates.output_mtok, 0):
            raise InvalidInput(
                "no_output_price",
                f"{SOURCE} has no price for the output of {self._name}. Leave `output_tokens` out. "
                + _GIVE_A_PRICE,
                "/model",
            )
        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return self._rates.calc_price(tokens)["total_price"]

    def describe(self) -> dict[str, Any]:
        fee = rate_at(self._rates.requests_kcount, 0)
        return {
            **self._rates_at(0),
            "currency": "USD",
            "per_request": money(fee and fee / 1_000),
            "tiers": [
                {"above_input_tokens": start, **self._rates_at(start + 1)}
                for start in self._tier_starts
            ],
            "model": self.model.id,
            "provider": self.provider.id,
            "processing": "batch" if self._has_batch_rates else "standard",
            "date": self.day.isoformat(),
            "source": SOURCE,
            "version": genai_prices.__version__,
        }

    def warnings(self, usages: Mapping[str, Usage]) -> list[Notice]:
        """`usages` are keyed by the name of their language."""
        rates = self._rates
        return [
            *self._listing_warnings(),
            *self._time_warnings(),
            *self._tier_warnings(usages),
            *cache_warnings(rates.cache_read_mtok, rates.cache_write_mtok, usages.values()),
        ]

    @property
    def _name(self) -> str:
        return name_of(self.listing)

    @cached_property
    def _constraints(self) -> list[object]:
        prices = self.model.prices
        return [price.constraint for price in prices] if isinstance(prices, list) else []

    def _rates_through_the_day(self, processing: str) -> list[data.ModelPrice]:
        moments = [time(tzinfo=UTC)]
        for constraint in self._constraints:
            if isinstance(constraint, data.TimeOfDateConstraint):
                moments += constraint.start_time, constraint.end_time
        context = {"processing": processing} if processing != "standard" else {}
        return [rates_of(self.listing, datetime.combine(self.day, at), context) for at in moments]

    @cached_property
    def _rates(self) -> data.ModelPrice:
        return max(
            self._rates_through_the_day(self.processing),
            key=lambda rates: rate_at(rates.input_mtok, 0) or 0,
        )

    @property
    def _has_batch_rates(self) -> bool:
        return self.processing == "batch" and (
            self._rates_through_the_day("batch") != self._rates_through_the_day("standard")
        )

    @property
    def _token_rates(self) -> list[Decimal | data.TieredPrices | None]:
        rates = self._rates
        return [rates.input_mtok, rates.output_mtok, rates.cache_read_mtok, rates.cache_write_mtok]

    @property
    def _tier_starts(self) -> list[int]:
        tiered = (rate for rate in self._token_rates if isinstance(rate, data.TieredPrices))
        return sorted({tier.start for rate in tiered for tier in rate.tiers})

    def _rates_at(self, input_tokens: int) -> dict[str, Any]:
        return describe_rates(*(rate_at(rate, input_tokens) for rate in self._token_rates))

    def _listing_warnings(self) -> Iterator[Notice]:
        if not self.listing.is_exact:
            detail = f"The nearest match in {SOURCE} is {self._name}. Check that you mean it."
            yield Notice("loose_model_match", detail)
        if self.model.deprecated:
            yield Notice("deprecated_model", f"{self._name} is deprecated.")
        if self.processing == "batch" and not self._has_batch_rates:
            yield Notice(
                "no_batch_price",
                f"{SOURCE} has no batch rates for {self._name} on {self.day}, so these are its "
                "standard rates. If you know the batch rates, send them as `price`.",
            )

    def _time_warnings(self) -> Iterator[Notice]:
        if any(rates != self._rates for rates in self._rates_through_the_day(self.processing)):
            detail = f"{self._name} is cheaper at some hours. These are its dearest hour's rates."
            yield Notice("price_varies_by_hour", detail)
        starts = (
            c.start_date for c in self._constraints if isinstance(c, data.StartDateConstraint)
        )
        if change := min((start for start in starts if start > self.day), default=None):
            detail = f"The price of {self._name} changes on {change}. Send that `date` to see how."
            yield Notice("price_changes", detail)

    def _tier_warnings(self, usages: Mapping[str, Usage]) -> Iterator[Notice]:
        for start in self._tier_starts:
            if above := [name for name, usage in usages.items() if usage.input_tokens > start]:
                yield Notice(
                    "price_tier",
                    f"A request has more than {start:,} input tokens in {name_list(above)}, so "
                    "all of it is charged at that tier's rates.",
                )


def price_if_known(model: str, provider: str | None, day: date) -> ModelPrice | None:
    """As `find_price`, but None for a model that has no published token price."""
    listing = look_up(model, provider).listing
    return price if listing and (price := ModelPrice(listing, day)).has_token_price else None


def find_price(
    model: str,
    provider: str | None,
    day: date,
    processing: str = "standard",
    may_suggest: Callable[[str], object] = lambda name: True,
) -> ModelPrice:
    """The refusal of an unknown model offers near names, of those that pass `may_suggest`."""
    listing, seller = look_up(model, provider)
    if listing and (price := ModelPrice(listing, day, processing)).has_token_price:
        return price
    if listing:
        code, problem = "no_token_price", f"has no price for the tokens of {name_of(listing)}"
    else:
        where = f"at {seller.id}" if seller else "without its `provider`"
        code, problem = "unknown_model", f"knows no model {model!r} {where}"
    provider_was_sent = (provider or "").strip().lower() not in ("", *GATEWAYS)
    hint = _suggestion(model, seller.id if seller else None, provider_was_sent, day, may_suggest)
    detail = f"{SOURCE} {genai_prices.__version__} {problem}. {hint} {_GIVE_A_PRICE}"
    raise InvalidInput(code, detail, "/model")


def search_prices(search: str, provider: str | None, day: date) -> list[ModelPrice]:
    """The priced models that have every word in their id, name or provider; best match first."""
    words = set(search.lower().split())
    found = [
        price for price in _all_prices(day) if all(word in _searched_text(price) for word in words)
    ]
    if provider:
        seller = find_provider(provider.strip().lower())
        found = [price for price in found if price.provider is seller]
    return sorted(
        found,
        key=lambda price: (
            maker_of(price.model.id.lower()) is not price.provider,
            price.model.id.lower() not in words,
            bool(price.model.deprecated),
        ),
    )


def rates_of(listing: Listing, moment: datetime, context: Mapping[str, str]) -> data.ModelPrice:
    """As in genai-prices, a reseller that borrows the maker's rates does not get its discounts."""
    is_own = bool(context) and any(model is listing.model for model in listing.provider.models)
    return listing.model.get_prices(moment, context if is_own else None)


def rate_at(rate: Decimal | data.TieredPrices | None, input_tokens: int) -> Decimal | None:
    """The rate that a request of this size pays."""
    if not isinstance(rate, data.TieredPrices):
        return rate
    return [rate.base, *(tier.price for tier in rate.tiers if input_tokens > tier.start)][-1]


@lru_cache(maxsize=2)
def _all_prices(day: date) -> list[ModelPrice]:
    prices = (ModelPrice(listing, day) for listing in all_listings())
    return [price for price in prices if price.has_token_price]


def _searched_text(price: ModelPrice) -> str:
    return f"{price.provider.id} {price.model.id} {price.model.name or ''}".lower()


def _suggestion(
    model: str,
    seller: str | None,
    provider_was_sent: bool,
    day: date,
    may_suggest: Callable[[str], object],
) -> str:
    """Near names that work as typed: from the same provider if it has any, else from all."""
    model = model.strip().lower()
    for provider in (seller, None) if seller else (None,):
        listings: dict[str, Listing] = {}
        for price in search_prices("", provider, day):
            listings.setdefault(price.model.id.lower(), price.listing)
        asked = re.sub(r"^[^/:]+[/:]", "", model) if provider else model
        names = filter(may_suggest, get_close_matches(asked, listings, n=20))
        if near := [listings[name] for name in names][:3]:
            if provider and provider_was_sent:
                return f"Did you mean {' or '.join(listing.model.id for listing in near)}?"
            condition = ", with no `provider`" if provider_was_sent else ""
            return f"Did you mean {' or '.join(map(name_of, near))}{condition}?"
    return "GET /models lists those that have a price."
