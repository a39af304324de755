"""Prices, estimates and reports of what was spent."""

from dataclasses import dataclass, field
from decimal import Decimal

from tokenry.client.results.common import Notice


@dataclass(frozen=True, kw_only=True)
class TokenRates:
    input_per_million: Decimal
    output_per_million: Decimal | None
    cached_per_million: Decimal | None
    cache_write_per_million: Decimal | None = None


@dataclass(frozen=True, kw_only=True)
class PriceTier(TokenRates):
    above_input_tokens: int


@dataclass(frozen=True, kw_only=True)
class Price(TokenRates):
    currency: str
    per_request: Decimal | None = None
    tiers: list[PriceTier] = field(default_factory=list)
    model: str | None = None
    provider: str | None = None
    processing: str | None = None
    date: str | None = None
    source: str | None = None
    version: str | None = None


@dataclass(frozen=True, kw_only=True)
class LanguageCost:
    language: str
    name: str
    basis: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cache_write_tokens: int = 0
    premium: float
    premium_interval: list[float] | None
    sentences: int
    attention_ratio: float
    context_share: float | None
    fits: bool | None = None
    requests: float
    cost_per_request: Decimal | None
    cost: Decimal | None


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    vocabulary: str | None  # None where no stored vocabulary counted
    digest: str | None
    family: str | None = None
    counter: str | None = None
    corpus: str | None
    corpus_digest: str | None
    price: Price | None
    context_window: int | None
    max_input_tokens: int | None = None
    languages: list[LanguageCost]
    total_cost: Decimal | None
    gini: float
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class ComparedEstimate(CostEstimate):
    model: str
    token_ratio: float


@dataclass(frozen=True, kw_only=True)
class CostComparison:
    estimates: list[ComparedEstimate]
    cheapest: dict[str, str]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class CostGroup:
    keys: dict[str, str | None]
    requests: int
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost: Decimal


@dataclass(frozen=True, kw_only=True)
class UnpricedRecords:
    model: str | None
    code: str
    reason: str
    requests: int
    first_line: int
    file: str


@dataclass(frozen=True, kw_only=True)
class CostReport:
    groups: list[CostGroup]
    total_cost: Decimal
    currency: str
    requests: int
    unpriced: list[UnpricedRecords]
    source: str
    version: str
    warnings: list[Notice]
