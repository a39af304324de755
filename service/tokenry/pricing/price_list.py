"""Finds a model in the price list that ships in genai-prices. Nothing is fetched.

The library's own lookup is not used: it remembers every name that it is ever asked for, and does
not find some models by their own ids.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from genai_prices import types as data
from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

from tokenry.errors import InvalidInput
from tokenry.models.providers.models import identify_model

SOURCE = "genai-prices"

# A gateway sells nothing itself: the model's name says which provider it calls.
GATEWAYS = ("litellm", "litellm_proxy", "gateway")
_NEUTRAL_PREFIX = re.compile(f"^(models|{'|'.join(GATEWAYS)})[/:]")
_PROVIDER_PREFIX = re.compile(r"([^/:]+)[/:](.+)")


class Listing(NamedTuple):
    """A model as one provider sells it."""

    provider: data.Provider
    model: data.ModelInfo
    is_exact: bool = True  # false if the name only resembles the model's


class Lookup(NamedTuple):
    listing: Listing | None
    provider: data.Provider | None  # where it was looked for


def look_up(model: str, provider: str | None = None) -> Lookup:
    """`model` may name its provider as gateways do: `openai/gpt-4o` or `openai:gpt-4o`.

    With no provider in either argument, the provider is the model's maker.
    """
    model = _NEUTRAL_PREFIX.sub("", model.strip().lower())
    provider = (provider or "").strip().lower()
    prefixed = _PROVIDER_PREFIX.fullmatch(model)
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


def all_listings() -> Iterator[Listing]:
    sellers = get_snapshot().providers
    return (Listing(seller, model) for seller in sellers for model in seller.models)


def name_of(listing: Listing) -> str:
    """The shortest name that finds this listing with no `provider`."""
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
            known = {found.id.lower(), *_exact_names(found.match)}
            return Listing(seller, found, not known.isdisjoint(names))
    return None


def _exact_names(clause: object) -> Iterator[str]:
    if isinstance(clause, data.ClauseEquals):
        yield clause.equals.lower()
    elif isinstance(clause, data.ClauseOr):
        for each in clause.or_:
            yield from _exact_names(each)
