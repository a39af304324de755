"""The registry's own models: which entry covers a name, and the prices that it sets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Context, Decimal

from genai_prices import types as data

from tokenry.models.price_list import Listing

REGISTRY = "registry"
_EXACT = Context(prec=200)  # wide enough that no product of a rate and a discount is rounded


@dataclass(frozen=True, kw_only=True)
class OwnPrice:
    from_: date | None = None
    input_per_million: Decimal
    output_per_million: Decimal | None = None
    cached_per_million: Decimal | None = None
    cache_write_per_million: Decimal | None = None


@dataclass(frozen=True, kw_only=True)
class OwnModel:
    like: str | None = None
    vocabulary: str | None = None
    context_window: int | None = None
    max_input_tokens: int | None = None
    prices: list[OwnPrice] | None = None
    discount: Decimal | None = None


OwnModels = Mapping[str, OwnModel]  # by name, in lower case


def find_entry(own: OwnModels, spellings: Iterable[str]) -> OwnModel | None:
    """Return the entry with one of these names, or else the longest pattern that covers one."""
    names = list(spellings)
    starts = {name[:end] for name in names for end in range(len(name) + 1)}
    patterns = (f"{start}*" for start in sorted(starts, key=lambda start: (-len(start), start)))
    return next((own[name] for name in (*names, *patterns) if name in own), None)


def own_listing(name: str, entry: OwnModel, published: Listing | None) -> Listing | None:
    """Write an entry's prices as the price list writes its own, so that one code prices both."""
    if not (entry.prices or (published and entry.discount)):
        return published and published._replace(is_exact=published.is_exact or bool(entry.like))
    prices = [*_published_prices(published), *_stated_prices(entry.prices or [])]
    # Batch and priority rates go with the published prices, and say nothing of stated ones.
    variants = published.variants if published and not entry.prices else []
    share = 1 - (entry.discount or Decimal(0))
    model = data.ModelInfo(
        id=name,
        match=data.ClauseEquals(name),
        prices=[replace(each, prices=_scaled(each.prices, share)) for each in prices],
        price_variants=[replace(each, prices=_scaled(each.prices, share)) for each in variants],
    )
    seller = published.provider if published else data.Provider(REGISTRY, REGISTRY, "")
    return Listing(replace(seller, models=[model]), model, source=REGISTRY)


def _published_prices(published: Listing | None) -> list[data.ConditionalPrice]:
    """These hold until the first stated price does. With no listing, they are no price at all."""
    prices = published.model.prices if published else data.ModelPrice()
    return prices if isinstance(prices, list) else [data.ConditionalPrice(prices=prices)]


def _stated_prices(prices: list[OwnPrice]) -> list[data.ConditionalPrice]:
    return [
        data.ConditionalPrice(
            data.StartDateConstraint(price.from_) if price.from_ else None,
            prices=data.ModelPrice(
                input_mtok=price.input_per_million,
                output_mtok=price.output_per_million,
                cache_read_mtok=price.cached_per_million,
                cache_write_mtok=price.cache_write_per_million,
            ),
        )
        for price in sorted(prices, key=lambda price: price.from_ or date.min)
    ]


def _scaled(rates: data.ModelPrice, share: Decimal) -> data.ModelPrice:
    def scale(rate: Decimal | data.TieredPrices) -> Decimal | data.TieredPrices:
        if isinstance(rate, Decimal):
            return _EXACT.multiply(rate, share)
        tiers = [data.Tier(tier.start, _EXACT.multiply(tier.price, share)) for tier in rate.tiers]
        return data.TieredPrices(_EXACT.multiply(rate.base, share), tiers)

    stated = {unit: rate for unit, rate in vars(rates).items() if rate is not None}
    return data.ModelPrice(**{unit: scale(rate) for unit, rate in stated.items()})
