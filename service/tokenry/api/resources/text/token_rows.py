"""Writing JSON for each token of a text, with no Python for each."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from tokenry import _kernel
from tokenry.api.http.streaming import array_parts
from tokenry.blocking import check_deadline
from tokenry.cache import once_for_each
from tokenry.settings import MIB
from tokenry.tokenizer.engines.interface import Tokenizer

Describe = Callable[[Tokenizer, int], bytes]
LookUp = Callable[[memoryview], list[bytes]]

ROWS_PER_BLOCK = 1_024

_MOST_KEPT_BYTES = 4 * MIB  # in each table of each vocabulary
_OBJECT_BYTES = 48  # what Python holds for a `bytes` beside its content


class _Table:
    """What one function has said of a vocabulary's tokens. It starts anew once it is full."""

    def __init__(self, size: int) -> None:
        self.known: list[bytes | None] = [None] * size
        self._bytes = 0

    def add(self, describe: Describe, tokenizer: Tokenizer, token: int) -> bytes:
        check_deadline()
        if self._bytes > _MOST_KEPT_BYTES:
            self.known[:], self._bytes = [None] * len(self.known), 0
        description = self.known[token] = describe(tokenizer, token)
        self._bytes += len(description) + _OBJECT_BYTES
        return description


def remembered(describe: Describe, tokenizer: Tokenizer) -> LookUp:
    """Return a function that describes each of some ids. `describe` is asked once for a token."""
    tables = _tables_of(tokenizer)
    table = tables.get(describe) or tables.setdefault(describe, _Table(tokenizer.size))
    add = partial(table.add, describe, tokenizer)
    return lambda ids: _kernel.look_up(table.known, ids, add)


def row_blocks(rows: range, write: Callable[[slice], bytes]) -> Iterator[bytes]:
    """Write rows in blocks for `array_parts`. `write` joins a stretch of them with commas."""
    for at in rows[::ROWS_PER_BLOCK]:
        yield write(slice(at, min(at + ROWS_PER_BLOCK, rows.stop)))


def row_array(count: int, write: Callable[[slice], bytes]) -> Iterable[bytes]:
    if count <= ROWS_PER_BLOCK:
        return [b"[", write(slice(count)), b"]"]
    return array_parts(row_blocks(range(count), write))


@once_for_each
def _tables_of(tokenizer: Tokenizer) -> dict[Describe, _Table]:
    return {}
