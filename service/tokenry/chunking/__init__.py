"""Truncating and chunking a text by tokens."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Truncation:
    """The part of a text that was kept. `count` is what it encodes to by itself."""

    text: str
    count: int
    truncated: bool


@dataclass(frozen=True, slots=True)
class Chunk:
    """The code points from `start` up to `end`. `count` is what they encode to by themselves.

    For Markdown and code, `path` has its headings or definitions, outermost first.
    """

    text: str
    start: int
    end: int
    count: int
    path: list[str] | None = None
