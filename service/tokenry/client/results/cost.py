"""Prices and estimates."""

from dataclasses import dataclass, field
from decimal import Decimal

from tokenry.client.results.common import Notice, Provenance


@dataclass(frozen=True, kw_only=True)
class TokenRates:
    input_per_million: Decimal
    output_per_million: Decimal | None
    cached_per_million: Decimal | None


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
    date: str | None = None
    source: str | None = None
    version: str | None = None


@dataclass(frozen=True, kw_only=True)
class PricedModel(Price):
    name: str
    context_window: int | None


@dataclass(frozen=True, kw_only=True)
class LanguageCost:
    language: str
    name: str
    basis: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    premium: float
    premium_interval: list[float] | None
    sentences: int
    attention_ratio: float
    context_share: float | None
    requests: float
    cost_per_request: Decimal | None
    cost: Decimal | None


@dataclass(frozen=True, kw_only=True)
class CostEstimate(Provenance):
    corpus: str | None
    corpus_digest: str | None
    price: Price | None
    context_window: int | None
    languages: list[LanguageCost]
    total_cost: Decimal | None
    gini: float
    warnings: list[Notice]
