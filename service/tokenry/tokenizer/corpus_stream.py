"""A corpus as one stream of bytes, and regrouping it at places where a cut changes no piece."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tokenry.errors import InvalidInput

DOCUMENT_END = b"\xff"  # follows each document; it never occurs in UTF-8


class Run(NamedTuple):
    """Consecutive bytes of a corpus's stream, all in one language."""

    language: str | None
    data: bytes

    @property
    def stream_bytes(self) -> int:
        return len(self.data)


class UnbrokenText(InvalidInput):
    """A text runs on for too long with no safe cut."""

    def __init__(self, limit: int) -> None:
        super().__init__(
            "unbroken_text",
            f"A document runs on for more than {limit:,} bytes with no place at which this "
            "vocabulary can start afresh. Make shorter documents, as with document_per=line.",
            limit=limit,
        )


def gathered(runs: Iterable[Run]) -> Iterator[Run]:
    """Joins the runs of each language, so that alternating languages do not come a line at a time.

    A document that began earlier still comes first, and one that is unfinished still comes last.
    """
    finished: dict[str | None, list[bytes]] = {}
    unfinished = []
    for run in runs:
        if run.data.endswith(DOCUMENT_END):
            finished.setdefault(run.language, []).append(run.data)
        else:
            unfinished.append(run)
    yield from (Run(language, b"".join(parts)) for language, parts in finished.items())
    yield from unfinished


def regroup(
    rows: Iterable[bytes],
    find_safe_cut: Callable[[bytes], int | None],
    max_unbroken_bytes: int = sys.maxsize,
) -> Iterator[bytes]:
    """Turn rows, which may end anywhere, into blocks that each end at a safe cut."""
    held: list[bytes | memoryview] = []
    held_bytes = 0
    for row in rows:
        if cut := find_safe_cut(row):
            yield b"".join([*held, memoryview(row)[:cut]])
            held, held_bytes = [], 0
        held.append(memoryview(row)[cut:])
        held_bytes += len(held[-1])
        if held_bytes > max_unbroken_bytes:
            raise UnbrokenText(max_unbroken_bytes)
    if held_bytes:
        yield b"".join(held)
