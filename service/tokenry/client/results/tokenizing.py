"""The answers of encoding, decoding, counting and cutting."""

from dataclasses import dataclass

from tokenry.client.results.common import Provenance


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
    path: list[str] | None = None  # for Markdown and code


@dataclass(frozen=True, kw_only=True)
class Chunks(Provenance):
    chunks: list[Chunk]


@dataclass(frozen=True, kw_only=True)
class ChunkedText:
    chunks: list[Chunk]


@dataclass(frozen=True, kw_only=True)
class ChunkedBatch(Provenance):
    results: list[ChunkedText]
