"""From a model's name to all that is known of it. Counting and pricing both start here."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache
from types import MappingProxyType

from genai_prices import Usage
from genai_prices.types import TieredPrices

from tokenry.blocking import may_block
from tokenry.contract.models import MAX_MODEL_NAME, ModelEntry
from tokenry.errors import InvalidInput
from tokenry.models.families import Family
from tokenry.models.names import Identity, identify_model, makers_name
from tokenry.models.own import REGISTRY, OwnModels, find_entry, own_listing
from tokenry.models.price_list import EXACT, Listing, look_up, maker_of, rate_at, shortest
from tokenry.models.searching import missing_price
from tokenry.models.windows import UNKNOWN_WINDOW, Window, window_of

NO_OWN_MODELS: OwnModels = MappingProxyType({})

InputPrice = tuple[Decimal | TieredPrices | None, Decimal]  # per million, and per request


@dataclass(frozen=True)
class Model:
    """Any name resolves to one of these. What is not known of it is None."""

    name: str  # as the caller wrote it
    provider: str | None = None  # likewise
    identity: Identity | None = None  # its maker, version and vocabulary family
    listing: Listing | None = None  # its prices
    window: Window = UNKNOWN_WINDOW
    entry: ModelEntry | None = None  # the registry's entry that covers it

    @property
    def family(self) -> Family | None:
        """Its vocabulary family, where something published says which that is."""
        is_known = self.identity and not self.identity.is_assumed and not self.vocabulary
        return self.identity.family if self.identity and is_known else None

    @property
    def vocabulary(self) -> str | None:
        """The stored vocabulary that the registry's entry says it counts with."""
        return self.entry.vocabulary if self.entry else None

    def require_listing(self, day: date) -> Listing:
        """Return its prices, or refuse with the near names that have a token price that day."""
        if self.listing and self.listing.has_token_price(day):
            return self.listing
        raise self.missing_price(day)

    def missing_price(self, day: date) -> InvalidInput:
        if self.entry:
            detail = f"The registry's entry for {self.name} has no price on {day}. Add `prices`."
            return InvalidInput("no_token_price", detail, "/model", model=self.name)
        return missing_price(self.name, self.provider, self.listing, day)

    def input_cost(self, tokens: int, day: date) -> Decimal | None:
        """Return the US dollars that this much uncached input costs, if that is known."""
        if day not in self._input_prices:
            self._input_prices[day] = self._input_price(day)
        if (price := self._input_prices[day]) is None:
            return None
        per_million, fee = price
        return shortest(EXACT.fma(rate_at(per_million, tokens) or 0, Decimal(tokens) / 10**6, fee))

    @cached_property
    def _input_prices(self) -> dict[date, InputPrice | None]:
        """Working a price out takes longer than counting a request does."""
        return {}

    def _input_price(self, day: date) -> InputPrice | None:
        if not (self.listing and self.listing.has_token_price(day)):
            return None
        rates = self.listing.dearest_rates(day)
        return rates.input_mtok, rates.calc_price(Usage(input_tokens=0))["total_price"]


def resolve_model(name: str, provider: str | None = None, own: OwnModels = NO_OWN_MODELS) -> Model:
    """Look a name up among the registry's own models, and then among the published ones.

    >>> resolve_model("us.anthropic.claude-sonnet-4-5-20250929-v1:0").window.context_window
    200000
    """
    if len(name) > MAX_MODEL_NAME:
        return Model(name, provider)
    name = name.removeprefix(f"{REGISTRY}/")  # as a list of models writes an entry's seller
    entry = find_entry(own, _spellings(name, provider)) if own else None
    if entry is None:
        return _published(name, provider)
    like = _published_anywhere(entry.like or name, provider)
    context_window = entry.context_window or like.window.context_window
    return replace(
        like,
        name=name,
        provider=None,
        listing=own_listing(name.strip().lower(), entry, like.listing),
        window=Window(context_window, entry.max_input_tokens or like.window.max_input_tokens),
        entry=entry,
    )


def listed_model(listing: Listing) -> Model:
    """Return the model that a row of the price list sells."""
    name = listing.model.id
    return Model(name, listing.provider.id, identify_model(name), listing, _window(name, listing))


@lru_cache(maxsize=1_024)
def _published(name: str, provider: str | None) -> Model:
    may_block()  # the first search loads the price list
    listing = look_up(name, provider).listing
    return Model(name, provider, identify_model(name), listing, _window(name, listing))


def _published_anywhere(name: str, provider: str | None) -> Model:
    """An entry also serves under a provider that the price list lacks, such as one's own server."""
    with suppress(InvalidInput):
        if (model := _published(name, provider)).listing:
            return model
    return _published(name, None)


def _window(name: str, listing: Listing | None) -> Window:
    """A reseller that states no window is taken to offer the maker's."""
    bare = makers_name(name)
    listed = listing.model.context_window if listing else None
    if listed is None and (makers := look_up(bare).listing):
        listed = makers.model.context_window
    return window_of(bare, listed)


def _spellings(name: str, provider: str | None) -> Iterator[str]:
    """Yield the names under which an entry covers a model, the most specific first.

    So `anthropic/*` covers claude-opus-5, and `gpt-4o` covers gpt-4o-2024-08-06.
    """
    name = name.strip().lower()
    if provider:
        yield f"{provider.strip().lower()}/{name}"
    yield name
    with suppress(InvalidInput):
        if listing := _published(name, provider).listing:
            seller, listed = listing.provider, listing.model.id.lower()
            yield f"{seller.id}/{name.removeprefix(f'{seller.id}/')}"
            yield f"{seller.id}/{listed}"
            if maker_of(listed) is seller:
                yield listed
