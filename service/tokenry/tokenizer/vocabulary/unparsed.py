"""A saved vocabulary's long lists, which the kernel reads as JSON and Python only if it must."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import orjson

from tokenry import _kernel
from tokenry.garbage import collection_paused

Item = TypeVar("Item")

_PART_BYTES = 2**18


class LazyList(Sequence[Item]):
    """The list that `parse` makes of `source`, on first use."""

    def __init__(self, source: Any, parse: Callable[[Any], list[Item]]) -> None:
        self.source, self._parse = source, parse
        self._parsed: list[Item] | None = None

    def _items(self) -> list[Item]:
        if self._parsed is None:
            with collection_paused():
                self._parsed = self._parse(self.source)
        return self._parsed

    def __getitem__(self, index: Any) -> Any:
        return self._items()[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._items() == list(other)


def source_of(items: Sequence[object]) -> Any:
    """Return what a list is still saved as, or None for one that was made or edited in memory."""
    return items.source if isinstance(items, LazyList) else None


def without_lists(
    document: bytes, path: Sequence[str], names: Sequence[str]
) -> tuple[bytes, dict[str, memoryview]]:
    """Return the document with the named lists emptied, and those lists. Name them in order."""
    lists, kept, done = {}, [], 0
    for name in names:
        span = _kernel.find_json_value(document, [*path, name])
        if span and span[0] > done:
            start, end = span
            # The empty list or object still tells which kind of model this is.
            kept += [document[done : start + 1], document[end - 1 : end]]
            lists[name], done = memoryview(document)[start:end], end
    return b"".join([*kept, document[done:]]), lists


@collection_paused()
def parse_in_parts(json: bytes, part_bytes: int = _PART_BYTES) -> Any:
    """Parse a long array or object with many calls of orjson, since each call holds the GIL."""
    opening, closing = json[:1], json[-1:]
    whole = orjson.loads(opening + closing)
    add = whole.extend if isinstance(whole, list) else whole.update
    start, further = 1, 0
    while (end := json.find(b",", start + part_bytes + further)) > 0:
        try:
            add(orjson.loads(opening + json[start:end] + closing))
        except orjson.JSONDecodeError:  # that comma is inside a string or an item
            further = 2 * further + 1
        else:
            start, further = end + 1, 0
    add(orjson.loads(opening + json[start:]))
    return whole
