"""A ledger and its token frequencies as arrays, stored together as one NumPy archive.

A row for each merge would take seconds to write. This takes milliseconds to write and to read.
"""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tokenry.training.ledger import LedgerRow

_IDS = ("left", "right", "token")
_COUNTS = ("pair_count", "replacements", "corpus_tokens", "vocab_size")
_NULL = -1  # no count or ratio is negative
_TYPES = (
    dict.fromkeys(_IDS, "<i4")
    | dict.fromkeys(_COUNTS, "<i8")
    | {"bytes_per_token": "<f8", "language": "<i4", "superword": "?"}
)


@dataclass(frozen=True)
class LedgerColumns:
    """Rows are numbered from 0 here. A column that is null or false throughout is left out."""

    columns: dict[str, NDArray[Any]]
    languages: list[str]  # what the `language` column refers to by position
    frequencies: NDArray[np.int64] | None  # by id

    @classmethod
    def of(cls, rows: Sequence[LedgerRow], frequencies: Sequence[int] | None) -> Self:
        values: dict[str, Sequence[Any]] = dict.fromkeys(LedgerRow._fields, ())
        values.update(zip(LedgerRow._fields, zip(*rows, strict=True), strict=False))
        languages = sorted(set(values["language"]) - {None})
        positions = {language: position for position, language in enumerate(languages)}
        values["language"] = [positions.get(language) for language in values["language"]]
        if not any(values.get("superword", ())):
            values["superword"] = [None] * len(rows)
        columns = {
            name: np.array([_NULL if each is None else each for each in values[name]], kind)
            for name, kind in _TYPES.items()
            if name in _IDS or values[name].count(None) < len(rows)
        }
        return cls(
            columns, languages, None if frequencies is None else np.array(frequencies, "<i8")
        )

    @classmethod
    def of_merges(cls, ids: Sequence[int]) -> Self:
        """An import's ledger, with no counts. `ids` has each merge's left, right and result."""
        columns = np.asarray(ids, "<i4").reshape(-1, len(_IDS)).T
        return cls(dict(zip(_IDS, columns, strict=True)), [], None)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as archive:
            return cls(
                {name: archive[name] for name in _TYPES if name in archive},
                json.loads(archive["languages"].tobytes()),
                archive.get("frequencies"),
            )

    def first_counted(self) -> int:
        """Return the first row that has counts, which a base's merges lack, or 0 if none has."""
        counts = self.columns.get("bytes_per_token")
        return 0 if counts is None else int(np.argmax(counts != _NULL))

    def pack(self) -> bytes:
        arrays: dict[str, Any] = dict(self.columns)
        arrays["languages"] = np.frombuffer(json.dumps(self.languages).encode(), np.uint8)
        if self.frequencies is not None:
            arrays["frequencies"] = self.frequencies
        archive = io.BytesIO()
        np.savez(archive, **arrays)
        return archive.getvalue()

    def __len__(self) -> int:
        return len(self.columns["token"])

    @property
    def memory_bytes(self) -> int:
        arrays = [*self.columns.values(), self.frequencies]
        return sum(array.nbytes for array in arrays if array is not None)

    def rows(self, numbers: NDArray[np.intp]) -> list[LedgerRow]:
        values: dict[str, list[Any]] = {name: [None] * len(numbers) for name in _TYPES}
        for name, column in self.columns.items():
            values[name] = [None if each == _NULL else each for each in column[numbers].tolist()]
        values["language"] = [
            None if position is None else self.languages[position]
            for position in values["language"]
        ]
        values["superword"] = list(map(bool, values["superword"]))
        return list(map(LedgerRow, *(values[name] for name in LedgerRow._fields)))
