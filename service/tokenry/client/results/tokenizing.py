"""The answers of encoding, decoding, counting and cutting."""

from dataclasses import dataclass, field

from tokenry.client.results.common import Notice, PlacedToken, Provenance


@dataclass(frozen=True, kw_only=True)
class Encoding:
    ids: list[int]
    count: int
    tokens: list[PlacedToken] | None = None


@dataclass(frozen=True, kw_only=True)
class Encoded(Encoding, Provenance):
    pass


@dataclass(frozen=True, kw_only=True)
class EncodedBatch(Provenance):
    results: list[Encoding]
    count: int


@dataclass(frozen=True, kw_only=True)
class Decoding:
    text: str
    valid_utf8: bool
    hex: str | None = None


@dataclass(frozen=True, kw_only=True)
class Decoded(Decoding, Provenance):
    pass


@dataclass(frozen=True, kw_only=True)
class DecodedBatch(Provenance):
    results: list[Decoding]


@dataclass(frozen=True, kw_only=True)
class Count(Provenance):
    count: int
    counts: list[int] | None = None
    warnings: list[Notice] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Truncation(Provenance):
    text: str
    count: int
    truncated: bool


@dataclass(frozen=True, kw_only=True)
class Chunk:
    text: str
    start: int
    end: int
    count: int


@dataclass(frozen=True, kw_only=True)
class Chunks(Provenance):
    chunks: list[Chunk]
