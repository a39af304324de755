"""Searching the price list, and offering near names for one that it does not have."""

import re
from datetime import date
from difflib import get_close_matches
from functools import cache, lru_cache

import genai_prices

from tokenry.errors import InvalidInput
from tokenry.models.price_list import (
    GATEWAYS,
    SOURCE,
    Listing,
    all_listings,
    find_provider,
    look_up,
    maker_of,
    name_of,
)

_GIVE_A_PRICE = "For a model of your own, send a `price`, or store it with PUT /models/{name}."

_maker_of_listed = cache(maker_of)  # only for the price list's own ids, which are few


def search_listings(search: str, provider: str | None, day: date) -> list[Listing]:
    """The priced models that have every word in their id, name or provider; best match first."""
    words = set(search.lower().split())
    found = [each for each in _priced(day) if all(word in _searched_text(each) for word in words)]
    if provider:
        seller = find_provider(provider.strip().lower())
        found = [listing for listing in found if listing.provider is seller]
    return sorted(
        found,
        key=lambda listing: (
            _maker_of_listed(listing.model.id.lower()) is not listing.provider,
            listing.model.id.lower() not in words,
            bool(listing.model.deprecated),
        ),
    )


def missing_price(
    model: str, provider: str | None, listing: Listing | None, day: date
) -> InvalidInput:
    """Return the refusal for a model with no token price, which offers near names."""
    seller = look_up(model, provider).provider
    if listing:
        code, problem = "no_token_price", f"has no price for the tokens of {name_of(listing)}"
    else:
        where = f"at {seller.id}" if seller else "without its `provider`"
        code, problem = "unknown_model", f"knows no model {model!r} {where}"
    provider_was_sent = (provider or "").strip().lower() not in ("", *GATEWAYS)
    hint = _suggestion(model, seller.id if seller else None, provider_was_sent, day)
    detail = f"{SOURCE} {genai_prices.__version__} {problem}. {hint} {_GIVE_A_PRICE}"
    return InvalidInput(code, detail, "/model", model=model)


@lru_cache(maxsize=2)
def _priced(day: date) -> list[Listing]:
    return [listing for listing in all_listings() if listing.has_token_price(day)]


def _searched_text(listing: Listing) -> str:
    return f"{listing.provider.id} {listing.model.id} {listing.model.name or ''}".lower()


def _suggestion(model: str, seller: str | None, provider_was_sent: bool, day: date) -> str:
    """Near names that work as typed: from the same provider if it has any, else from all."""
    model = model.strip().lower()
    for provider in (seller, None) if seller else (None,):
        listings: dict[str, Listing] = {}
        for listing in search_listings("", provider, day):
            listings.setdefault(listing.model.id.lower(), listing)
        asked = re.sub(r"^[^/:]+[/:]", "", model) if provider else model
        if near := [listings[name] for name in get_close_matches(asked, listings)]:
            if provider and provider_was_sent:
                return f"Did you mean {' or '.join(listing.model.id for listing in near)}?"
            condition = ", with no `provider`" if provider_was_sent else ""
            return f"Did you mean {' or '.join(map(name_of, near))}{condition}?"
    return "GET /models lists those that have a price."
