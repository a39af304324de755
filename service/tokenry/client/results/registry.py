"""What the registry holds."""

from dataclasses import dataclass, field
from typing import Any

from tokenry.client.results.common import Authorship, Notice, Provenance


@dataclass(frozen=True, kw_only=True)
class TrainingCorpus:
    name: str
    digest: str
    weight: int
    share: float | None = None


@dataclass(frozen=True, kw_only=True)
class Version(Authorship, Provenance):
    name: str
    version: int
    mode: str
    size: int
    merge_count: int
    special_tokens: dict[str, int]
    aliases: list[str]
    options: dict[str, Any] | None
    corpora: list[TrainingCorpus]
    base: str | None
    job: str | None
    stop_reason: str | None
    engine: str
    engine_reason: str | None = None
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class AliasMove(Authorship):
    version: int | None
    previous: int | None


@dataclass(frozen=True, kw_only=True)
class Alias(Provenance):
    name: str
    alias: str
    version: int
    moves: list[AliasMove]


@dataclass(frozen=True, kw_only=True)
class Export(Provenance):
    filename: str
    data: bytes = field(repr=False)
    split_pattern: str | None
