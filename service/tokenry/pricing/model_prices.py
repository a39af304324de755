"""A model's published rates and limits. genai-prices does the arithmetic."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

import genai_prices
from genai_prices import types as data

from tokenry.errors import InvalidInput, Notice
from tokenry.models.price_list import (
    SOURCE,
    Listing,
    name_of,
    rate_at,
)
from tokenry.models.resolving import Model
from tokenry.pricing.prices import Usage, cache_warnings, describe_rates, money, name_list

_GIVE_A_PRICE = "Or ask for an estimate with your own `price`."


@dataclass(frozen=True)
class ModelPrice:
    """A model's rates on one day. Where they vary by the hour, these are the dearest hour's."""

    listing: Listing
    day: date
    processing: str = "standard"
    context_window: int | None = None
    max_input_tokens: int | None = None

    @property
    def provider(self) -> data.Provider:
        return self.listing.provider

    @property
    def model(self) -> data.ModelInfo:
        return self.listing.model

    def cost(self, usage: Usage) -> Decimal:
        if usage.output_tokens and not self.listing.is_price(self._rates.output_mtok):
            raise InvalidInput(
                "no_output_price",
                f"No price is known for the output of {self._name}. Leave `output_tokens` out. "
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
            "source": self.listing.source,
            "version": genai_prices.__version__ if self.listing.source == SOURCE else None,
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
    def _rates(self) -> data.ModelPrice:
        return self.listing.dearest_rates(self.day, self._context)

    @property
    def _context(self) -> dict[str, str]:
        return {"processing": self.processing} if self.processing != "standard" else {}

    @property
    def _has_batch_rates(self) -> bool:
        return self.processing == "batch" and (self._rates != self.listing.dearest_rates(self.day))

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
        if any(
            rates != self._rates for rates in self.listing.rates_through(self.day, self._context)
        ):
            detail = f"{self._name} is cheaper at some hours. These are its dearest hour's rates."
            yield Notice("price_varies_by_hour", detail)
        starts = (
            c.start_date
            for c in self.listing.constraints()
            if isinstance(c, data.StartDateConstraint)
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


def find_price(model: Model, day: date, processing: str = "standard") -> ModelPrice:
    return ModelPrice(model.require_listing(day), day, processing, *model.window)
