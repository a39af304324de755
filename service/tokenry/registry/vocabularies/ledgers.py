"""Paging and searching a version's merges and tokens, from arrays held in the process's cache."""

import sys
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from tokenry.cache import Cache
from tokenry.contract.common import DEFAULT_PAGE_SIZE, Page
from tokenry.errors import InvalidInput
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Version
from tokenry.registry.database.paging import read_cursor, write_cursor
from tokenry.registry.vocabularies.catalog import Resolved, deleted_meanwhile
from tokenry.registry.vocabularies.ledger_columns import LedgerColumns
from tokenry.training.ledger import LedgerRow, Trained

_STREAMED_ROWS = 2048

Numbers = NDArray[np.intp]
Ranked = tuple[int, LedgerRow]


class Ledgers:
    def __init__(self, database: Database, cache: Cache) -> None:
        self._database = database
        self._cache = cache

    def merges(
        self,
        resolved: Resolved,
        contains: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Page[Ranked]:
        ledger = self._columns(resolved)
        numbers, next_cursor = _page(self._matching_merges(resolved, contains), limit, cursor)
        return Page(_ranked(ledger, numbers), next_cursor)

    def all_merges(self, resolved: Resolved, contains: str | None = None) -> Iterator[Ranked]:
        """Iterate over the merges. Errors are raised now, before an answer starts to stream."""
        ledger = self._columns(resolved)
        numbers = self._matching_merges(resolved, contains)
        return (
            row
            for start in range(0, len(numbers), _STREAMED_ROWS)
            for row in _ranked(ledger, numbers[start : start + _STREAMED_ROWS])
        )

    def curve(self, resolved: Resolved, points: int = 200) -> list[Ranked]:
        """Evenly spaced rows, from the first that has counts to the last."""
        ledger = self._columns(resolved)
        first = ledger.first_counted()
        spaced = np.linspace(first, len(ledger) - 1, min(points, len(ledger) - first))
        return _ranked(ledger, spaced.round().astype(np.intp))

    def tokens(
        self,
        resolved: Resolved,
        contains: str | None = None,
        max_frequency: int | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
        only: Sequence[int] | None = None,
    ) -> Page[tuple[int, int | None]]:
        """Each id in use, with its frequency."""
        frequencies = self._columns(resolved).frequencies
        ids = np.flatnonzero(self._matching_tokens(resolved, contains))
        if only is not None:
            ids = np.intersect1d(ids, np.array(only, np.intp))
        if max_frequency is not None:
            if frequencies is None:
                raise InvalidInput(
                    "no_frequencies",
                    f"{resolved.reference} was imported, or is a WordPiece that was cut down, so "
                    "it has no frequencies. Leave out max_frequency, or evaluate it on a corpus.",
                )
            ids = ids[frequencies[ids] <= max_frequency]
        ids, next_cursor = _page(ids, limit, cursor)
        counts = [None] * len(ids) if frequencies is None else frequencies[ids].tolist()
        return Page(list(zip(ids.tolist(), counts, strict=True)), next_cursor)

    def trained(self, resolved: Resolved) -> Trained:
        """The version as training left it."""
        ledger = self._columns(resolved)
        return Trained(
            resolved.tokenizer.vocabulary,
            ledger.rows(np.arange(len(ledger))),
            None if ledger.frequencies is None else ledger.frequencies.tolist(),
            self._version(resolved).stop_reason,
        )

    def _version(self, resolved: Resolved) -> Version:
        with self._database.read() as session:
            version = session.scalar(select(Version).where(Version.id == resolved.entry.id))
        if version is None:
            raise deleted_meanwhile(resolved.entry)
        return version

    def _columns(self, resolved: Resolved) -> LedgerColumns:
        def load() -> tuple[LedgerColumns, int]:
            data = blobs.read(self._database, self._version(resolved).ledger_id)
            ledger = LedgerColumns.unpack(data)
            return ledger, ledger.memory_bytes

        return self._cache.get(("ledger", resolved.entry), load)

    def _matching_merges(self, resolved: Resolved, contains: str | None) -> Numbers:
        ledger = self._columns(resolved)
        if not contains:
            return np.arange(len(ledger))
        return np.flatnonzero(self._matching_tokens(resolved, contains)[ledger.columns["token"]])

    def _matching_tokens(self, resolved: Resolved, contains: str | None) -> NDArray[np.bool_]:
        """A mask by id. It searches each token's bytes, so `e` does not find one shown as `\\xe4`.
        A search that holds `\\x` or `</w>` is matched against the text as shown instead."""
        tokenizer = resolved.tokenizer

        def load() -> tuple[list[bytes | None], int]:
            spellings = list(map(tokenizer.token_bytes, range(tokenizer.size)))
            return spellings, sys.getsizeof(spellings) + sum(map(sys.getsizeof, spellings))

        spellings = self._cache.get(("spellings", resolved.digest), load)
        if contains and ("\\x" in contains or "</w>" in contains):
            found = [
                data is not None and contains in tokenizer.token_text(token)
                for token, data in enumerate(spellings)
            ]
        else:
            sought = (contains or "").encode(errors="surrogatepass")
            found = [data is not None and data.find(sought) >= 0 for data in spellings]
        return np.array(found, bool)


def _page(numbers: Numbers, limit: int, cursor: str | None) -> tuple[Numbers, str | None]:
    if cursor:
        numbers = numbers[numbers > read_cursor(cursor, int)]
    if len(numbers) <= limit:
        return numbers, None
    return numbers[:limit], write_cursor(int(numbers[limit - 1]))


def _ranked(ledger: LedgerColumns, numbers: Numbers) -> list[Ranked]:
    return list(zip((numbers + 1).tolist(), ledger.rows(numbers), strict=True))
