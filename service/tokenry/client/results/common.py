"""The parts that many answers share."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Notice:
    """A warning or an error: `code` is for programs, and `detail` is for people."""

    code: str
    detail: str


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The exact version that gave an answer, as `name@3`, and its digest."""

    vocabulary: str
    digest: str


@dataclass(frozen=True, kw_only=True)
class Authorship:
    """When something was created, and the name of the key that created it."""

    created_at: datetime
    created_by: str | None
