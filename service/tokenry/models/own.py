"""The registry's own models: which entry covers a name, and the prices that it sets."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from genai_prices import types as data

from tokenry.contract.models import DatedRates, ModelEntry
from tokenry.models.price_list import EXACT, Listing, scaled_rates

REGISTRY = "registry"


OwnModels = Mapping[str, ModelEntry]  # by name, in lower case


def find_entry(own: OwnModels, spellings: Iterable[str]) -> ModelEntry | None:
    """Return the entry with one of these names, or else the longest pattern that covers one."""
    names = list(spellings)
    starts = {name[:end] for name in names for end in range(len(name) + 1)}
    patterns = (f"{start}*" for start in sorted(starts, key=lambda start: (-len(start), start)))
    return next((own[name] for name in (*names, *patterns) if name in own), None)


def own_listing(name: str, entry: ModelEntry, published: Listing | None) -> Listing | None:
    """Write an entry's prices as the price list writes its own, so that one code prices both."""
    if not (entry.prices or (published and entry.discount)):
        return published and published._replace(is_exact=published.is_exact or bool(entry.like))
    prices = _published_prices(published)
    # Stated prices are for tokens. Other fees, as for a web search, stay as published.
    fees = {unit: fee for unit, fee in vars(prices[-1].prices).items() if "_mtok" not in unit}
    prices = [*prices, *_stated_prices(entry.prices or [], fees)]
    # Batch and priority rates go with the published prices, and say nothing of stated ones.
    variants = published.variants if published and not entry.prices else []
    share = EXACT.subtract(1, entry.discount or 0)
    model = data.ModelInfo(
        id=name,
        match=data.ClauseEquals(name),
        prices=[replace(each, prices=scaled_rates(each.prices, share)) for each in prices],
        price_variants=[
            replace(each, prices=scaled_rates(each.prices, share)) for each in variants
        ],
    )
    seller = published.provider if published else data.Provider(REGISTRY, REGISTRY, api_pattern="")
    return Listing(
        replace(seller, models=[model]),
        model,
        source=REGISTRY,
        like_id=published.model.id if published else None,
        stated_from=min((price.from_ or date.min for price in entry.prices or []), default=None),
    )


def _published_prices(published: Listing | None) -> list[data.ConditionalPrice]:
    """These hold until the first stated price does. With no listing, they are no price at all."""
    prices = published.model.prices if published else data.ModelPrice()
    return prices if isinstance(prices, list) else [data.ConditionalPrice(prices=prices)]


def _stated_prices(prices: list[DatedRates], fees: dict[str, Any]) -> list[data.ConditionalPrice]:
    return [
        data.ConditionalPrice(
            data.StartDateConstraint(price.from_) if price.from_ else None,
            prices=data.ModelPrice(
                input_mtok=price.input_per_million,
                output_mtok=price.output_per_million,
                cache_read_mtok=price.cached_per_million,
                cache_write_mtok=price.cache_write_per_million,
                **fees,
            ),
        )
        for price in sorted(prices, key=lambda price: price.from_ or date.min)
    ]
