"""The parts that many answers share."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Notice:
    code: str
    detail: str


@dataclass(frozen=True, kw_only=True)
class Provenance:
    vocabulary: str
    digest: str


@dataclass(frozen=True, kw_only=True)
class Authorship:
    created_at: datetime
    created_by: str | None


@dataclass(frozen=True, kw_only=True)
class Token:
    id: int
    text: str
    hex: str


@dataclass(frozen=True, kw_only=True)
class PlacedToken(Token):
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class CountedToken(Token):
    frequency: int | None
