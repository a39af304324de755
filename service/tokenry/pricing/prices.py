"""The price that an estimate uses: a model's on one day, or one that the caller gives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, localcontext
from typing import NamedTuple

from genai_prices import types as data

from tokenry.contract.cost import GivenPrice
from tokenry.contract.declaring import fields_of
from tokenry.contract.models import Price, Processing, TokenRates
from tokenry.errors import InvalidInput, Notice
from tokenry.models.describing import describe_price
from tokenry.models.price_list import EXACT, SOURCE, Listing, name_of, rate_at, shortest
from tokenry.models.resolving import Model
from tokenry.pricing.rates import Rates, Terms, Unpriced, name_list, rates_of

# In dollars, published rates per million tokens are above this, and rates per token below it.
_LOWEST_LIKELY_RATE = Decimal("0.001")


class Usage(NamedTuple):
    """One request's tokens. Those read from or written to a cache are parts of the input."""

    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class Tariff:
    """A day's rates. Where they vary by the hour, an estimate takes the dearest hour's."""

    description: Price
    dearest: Rates
    cheapest: Rates
    notices: list[Notice]

    def cost(self, usage: Usage) -> Decimal:
        return self._cost(usage, self.dearest)

    def least_cost(self, usage: Usage) -> Decimal:
        return self._cost(usage, self.cheapest)

    def warnings(self, usages: Mapping[str, Usage]) -> Iterator[Notice]:
        """Say what a reader of these costs should know. `usages` are by their language's name."""
        yield from self.notices
        for start in self.dearest.tier_starts:
            if above := [name for name, usage in usages.items() if usage.input_tokens > start]:
                yield Notice(
                    "price_tier",
                    f"A request has more than {start:,} input tokens in {name_list(above)}, so "
                    "all of it is charged at that tier's rates.",
                )
        price, used = self.description, usages.values()
        if price.cached_per_million is None and any(usage.cached_tokens for usage in used):
            detail = "The price has no rate for cached tokens, so they are charged as input."
            yield Notice("no_cached_price", detail)
        if price.cache_write_per_million is None and any(each.cache_write_tokens for each in used):
            detail = "The price has no rate for cache writes, so they are charged as input."
            yield Notice("no_cache_write_price", detail)

    def _cost(self, usage: Usage, rates: Rates) -> Decimal:
        if usage.output_tokens and self.description.output_per_million is None:
            raise self._no_output_price()
        counts = {
            "input": usage.input_tokens,
            "cached": usage.cached_tokens,
            "cache_write": usage.cache_write_tokens,
            "output": usage.output_tokens,
            "requests": 1,
        }
        with localcontext(EXACT):
            return rates.cost({unit: n for unit, n in counts.items() if n}, usage.input_tokens)

    def _no_output_price(self) -> InvalidInput:
        if (model := self.description.model) is None:
            detail = "There are output tokens, but no `output_per_million`. Give it, even if 0."
            return InvalidInput("no_output_price", detail, "/price/output_per_million")
        return InvalidInput(
            "no_output_price",
            f"No price is known for the output of {model}. Leave `output_tokens` out, or ask for "
            "an estimate with your own `price`.",
            "/model",
            model=model,
        )


def given_tariff(price: GivenPrice) -> Tariff:
    prices = data.ModelPrice(
        input_mtok=price.input_per_million,
        output_mtok=price.output_per_million,
        cache_read_mtok=price.cached_per_million,
        cache_write_mtok=price.cache_write_per_million,
    )
    stated = {rate.name: shortest(getattr(price, rate.name)) for rate in fields_of(TokenRates)}
    notices = [
        Notice(
            "price_per_token",
            f"`{name}` is {rate:f}, which looks like the price of one token. If so, the price of "
            f"a million is {shortest(rate.scaleb(6, EXACT)):f}.",
        )
        for name, rate in stated.items()
        if rate and rate < _LOWEST_LIKELY_RATE
    ]
    rates = Rates(prices, "your `price`")
    return Tariff(Price.of(price, **stated, per_request=None, tiers=[]), rates, rates, notices)


def model_tariff(model: Model, day: date, processing: Processing = "standard") -> Tariff:
    listing, terms = model.require_listing(day), Terms(processing)
    try:
        by_hour = [rates_of(listing, at, terms) for at in listing.moments_in(day, terms.context)]
    except Unpriced as refusal:
        detail = f"{refusal.reason} If you know them, send them as `price`."
        raise InvalidInput("no_batch_price", detail, "/processing", model=model.name) from None
    by_hour.sort(key=lambda rates: rate_at(rates.prices.input_mtok, 0) or 0)
    cheapest, dearest = by_hour[0], by_hour[-1]
    notices = list(_listing_warnings(listing, day, cheapest.prices != dearest.prices))
    description = describe_price(listing, dearest.prices, day, processing)
    return Tariff(description, dearest, cheapest, notices)


def _listing_warnings(listing: Listing, day: date, varies_by_hour: bool) -> Iterator[Notice]:
    name = name_of(listing)
    if not listing.is_exact:
        detail = f"The nearest match in {SOURCE} is {name}. Check that you mean it."
        yield Notice("loose_model_match", detail)
    if listing.model.deprecated:
        yield Notice("deprecated_model", f"{name} is deprecated.")
    if varies_by_hour:
        detail = f"{name} is cheaper at some hours. These are its dearest hour's rates."
        yield Notice("price_varies_by_hour", detail)
    dated = (each for each in listing.constraints() if isinstance(each, data.StartDateConstraint))
    if change := min((each.start_date for each in dated if each.start_date > day), default=None):
        detail = f"The price of {name} changes on {change}. Send that `date` to see how."
        yield Notice("price_changes", detail)
