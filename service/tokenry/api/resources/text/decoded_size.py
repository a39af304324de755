"""Refusing ids whose text would be too long, before any of it is made.

An id takes a few bytes of JSON and its token may take hundreds, so the body's size is no bound.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokenry.api.http.context import reserve_memory, settings
from tokenry.cache import once_for_each
from tokenry.contract import limits
from tokenry.tokenizer.engines.interface import Tokenizer

_IDS_AT_ONCE = 2**16
_UNMEASURED_BYTES = 2**20  # ids that cannot stand for more than this are not added up


class _TokenLengths(NamedTuple):
    by_id: list[int]
    longest: int


def check_decoded_size(tokenizer: Tokenizer, batch: Sequence[Sequence[Any]]) -> None:
    """Check lists of ids against TOKENRY_MAX_DECODED_BYTES. Decoding reports invalid ids."""
    lengths, limit = _lengths_of(tokenizer), settings().max_decoded_bytes
    if lengths.longest * sum(map(len, batch)) <= min(limit, _UNMEASURED_BYTES):
        return
    total = 0
    for size in _block_sizes(lengths.by_id, batch):
        total += size
        if total > limit:
            raise limits.DECODED_TEXT.exceeded(limit)
    reserve_memory(total)


@once_for_each
def _lengths_of(tokenizer: Tokenizer) -> _TokenLengths:
    by_id = [len(tokenizer.token_bytes(token) or b"") for token in range(tokenizer.size)]
    return _TokenLengths(by_id, max(by_id, default=0))


def _block_sizes(lengths: list[int], batch: Sequence[Sequence[Any]]) -> Iterator[int]:
    for ids in batch:
        for at in range(0, len(ids), _IDS_AT_ONCE):
            block = ids[at : at + _IDS_AT_ONCE]
            try:
                yield sum(map(lengths.__getitem__, block))
            except (TypeError, IndexError):
                yield sum(lengths[i] for i in block if type(i) is int and 0 <= i < len(lengths))
