"""The answers of counting and fitting a provider's request."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from tokenry.client.results.common import Notice


@dataclass(frozen=True, kw_only=True)
class RequestParts:
    system: int
    messages: list[int]
    tools: int
    schema: int
    media: int
    overhead: int


@dataclass(frozen=True, kw_only=True)
class RequestCount:
    count: int
    basis: Literal["exact", "estimated"]
    low: int
    high: int | None
    parts: RequestParts
    uncounted: list[str]
    model: str
    vocabulary: str | None
    digest: str | None
    counter: str | None
    context_window: int | None
    cost: Decimal | None
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class FittedRequest(RequestCount):
    request: dict[str, Any]
    dropped: list[int]
