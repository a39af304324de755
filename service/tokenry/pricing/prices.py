"""What one request costs. Money is decimal throughout, and is never rounded."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact, InvalidOperation, localcontext
from typing import Any, NamedTuple, Protocol

from tokenry.errors import InvalidInput, Notice

# Wide enough for any amount that a request can state; should one not fit, it raises.
EXACT = Context(prec=1_000, traps=[Inexact, InvalidOperation])
# In dollars, published rates per million tokens are above this, and rates per token below it.
_LOWEST_LIKELY_RATE = Decimal("0.001")
_MOST_NAMED = 12
_RATE_NAMES = (
    "input_per_million",
    "output_per_million",
    "cached_per_million",
    "cache_write_per_million",
)


class Usage(NamedTuple):
    """One request's tokens. Those read from or written to a cache are parts of the input."""

    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cache_write_tokens: int = 0


class Price(Protocol):
    @property
    def context_window(self) -> int | None: ...

    @property
    def max_input_tokens(self) -> int | None: ...

    def cost(self, usage: Usage) -> Decimal: ...

    def describe(self) -> dict[str, Any]:
        """The `price` of an answer."""

    def warnings(self, usages: Mapping[str, Usage]) -> list[Notice]:
        """What a reader of these languages' costs should know."""


@dataclass(frozen=True)
class GivenPrice:
    """Rates that the caller states."""

    input_per_million: Decimal
    output_per_million: Decimal | None = None
    cached_per_million: Decimal | None = None
    cache_write_per_million: Decimal | None = None
    currency: str = "USD"

    context_window = None
    max_input_tokens = None

    def cost(self, usage: Usage) -> Decimal:
        if usage.output_tokens and self.output_per_million is None:
            raise InvalidInput(
                "no_output_price",
                "There are output tokens, but no `output_per_million`. Give it, even if it is 0.",
                "/price/output_per_million",
            )
        read_rate, write_rate = (
            self.input_per_million if rate is None else rate
            for rate in (self.cached_per_million, self.cache_write_per_million)
        )
        uncached = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        with localcontext(EXACT):
            return (
                uncached * self.input_per_million
                + usage.cached_tokens * read_rate
                + usage.cache_write_tokens * write_rate
                + usage.output_tokens * (self.output_per_million or 0)
            ) / 1_000_000

    def describe(self) -> dict[str, Any]:
        return {**describe_rates(*self._rates), "currency": self.currency}

    def warnings(self, usages: Mapping[str, Usage]) -> list[Notice]:
        cache_rates = self.cached_per_million, self.cache_write_per_million
        return [*self._unit_warnings(), *cache_warnings(*cache_rates, usages.values())]

    @property
    def _rates(self) -> tuple[Decimal | None, ...]:
        return (
            self.input_per_million,
            self.output_per_million,
            self.cached_per_million,
            self.cache_write_per_million,
        )

    def _unit_warnings(self) -> Iterator[Notice]:
        for name, rate in zip(_RATE_NAMES, self._rates, strict=True):
            if rate and rate < _LOWEST_LIKELY_RATE:
                yield Notice(
                    "price_per_token",
                    f"`{name}` is {money(rate)}, which looks like the price of one token. If so, "
                    f"the price of a million is {money(rate.scaleb(6, EXACT))}.",
                )


def cache_warnings(
    read_rate: object | None, write_rate: object | None, usages: Collection[Usage]
) -> Iterator[Notice]:
    if read_rate is None and any(usage.cached_tokens for usage in usages):
        detail = "The price has no rate for cached tokens, so they are charged as ordinary input."
        yield Notice("no_cached_price", detail)
    if write_rate is None and any(usage.cache_write_tokens for usage in usages):
        detail = "The price has no rate for cache writes, so they are charged as ordinary input."
        yield Notice("no_cache_write_price", detail)


def describe_rates(*rates: Decimal | None) -> dict[str, Any]:
    """The rates of input, output, cache reads and cache writes, as an answer gives them."""
    return {name: money(rate) for name, rate in zip(_RATE_NAMES, rates, strict=True)}


def money(amount: Decimal | None) -> str | None:
    """The amount in full, with no exponent and no trailing zeros."""
    return None if amount is None else f"{amount.normalize(EXACT):f}"


def name_list(names: Sequence[str]) -> str:
    """The first few names for a warning, and the number of the rest."""
    shown, more = ", ".join(names[:_MOST_NAMED]), len(names) - _MOST_NAMED
    return f"{shown} and {more:,} more" if more > 0 else shown
