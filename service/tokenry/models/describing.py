"""Models and their prices, as the API's answers give them."""

from datetime import date
from decimal import Decimal

import genai_prices
from genai_prices import types as data

from tokenry.contract.models import Price, PricedModel, PriceTier, Processing, TokenRates
from tokenry.errors import InvalidInput
from tokenry.models.own import REGISTRY, OwnModels
from tokenry.models.price_list import SOURCE, Listing, rate_at, shortest
from tokenry.models.resolving import Model, listed_model, resolve_model
from tokenry.models.searching import search_listings


def search_models(
    search: str, provider: str | None, own: OwnModels, day: date, page: slice
) -> list[PricedModel]:
    """Return a page of the registry's matching models, followed by the published ones."""
    words, seller = search.lower().split(), (provider or "").strip().lower()
    entries = [
        name
        for name in sorted(own)
        if all(word in f"{REGISTRY} {name}" for word in words)
        and (seller in ("", REGISTRY) or name.startswith(f"{seller}/"))
    ]
    try:
        listings = search_listings(search, provider, day) if seller != REGISTRY else []
    except InvalidInput:
        if not entries:
            raise
        listings = []
    found: list[str | Listing] = [*entries, *listings]
    return [
        _describe_entry(each, own, day) if isinstance(each, str) else _describe_listed(each, day)
        for each in found[page]
    ]


def describe_price(
    listing: Listing, rates: data.ModelPrice, day: date, processing: Processing = "standard"
) -> Price:
    """Describe `rates`, which are the listing's for that day and kind of processing."""
    tiered = (rate for rate in _token_rates(rates) if isinstance(rate, data.TieredPrices))
    tier_starts = sorted({tier.start for rate in tiered for tier in rate.tiers})
    fee = rate_at(rates.requests_kcount, 0)
    return Price.of(
        _rates_at(rates, 0),
        currency="USD",
        per_request=shortest(fee and fee / 1_000),
        tiers=[
            PriceTier.of(_rates_at(rates, start + 1), above_input_tokens=start)
            for start in tier_starts
        ],
        model=listing.model.id,
        provider=listing.provider.id,
        processing=processing,
        date=day.isoformat(),
        source=listing.source,
        version=genai_prices.__version__ if listing.source == SOURCE else None,
    )


def _describe_listed(listing: Listing, day: date) -> PricedModel:
    price = describe_price(listing, listing.dearest_rates(day), day)
    return _describe(listed_model(listing), price, name=listing.model.name or listing.model.id)


def _describe_entry(name: str, own: OwnModels, day: date) -> PricedModel:
    model = resolve_model(name, own=own)
    rates = model.listing.dearest_rates(day) if model.listing else data.ModelPrice()
    unsold = Listing(
        data.Provider(REGISTRY, REGISTRY, api_pattern=""),
        data.ModelInfo(name, data.ClauseEquals(name)),
        source=REGISTRY,
    )
    return _describe(model, describe_price(unsold, rates, day), name=name)


def _describe(model: Model, price: Price, name: str) -> PricedModel:
    family = model.family.name if model.family else None
    return PricedModel.of(price, name=name, family=family, **model.window._asdict())


def _token_rates(rates: data.ModelPrice) -> list[Decimal | data.TieredPrices | None]:
    return [rates.input_mtok, rates.output_mtok, rates.cache_read_mtok, rates.cache_write_mtok]


def _rates_at(rates: data.ModelPrice, input_tokens: int) -> TokenRates:
    fresh, output, cached, written = (rate_at(rate, input_tokens) for rate in _token_rates(rates))
    return TokenRates(
        input_per_million=shortest(fresh),
        output_per_million=shortest(output),
        cached_per_million=shortest(cached),
        cache_write_per_million=shortest(written),
    )
