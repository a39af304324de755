"""Keeping what is slow to make, where `functools.lru_cache` will not do."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import wraps
from threading import Lock
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary

from tokenry.blocking import may_block

Owner = TypeVar("Owner")
Value = TypeVar("Value")


def once_for_each(make: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """Keep a function's result for as long as its argument lives. It must not refer to that."""
    results: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(make)
    def remembering(owner: Owner) -> Value:
        try:
            return results[owner]
        except KeyError:
            may_block()
        return results.setdefault(owner, make(owner))

    return remembering


class CacheStatistics(NamedTuple):
    hits: int
    misses: int
    evictions: int
    entries: int
    size: int


class Cache:
    """A least-recently-used cache whose concurrent callers share one load.

    It bounds the sum of its values' sizes, in any unit: bytes, or 1 for each.
    """

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._lock = Lock()
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._loading: dict[Hashable, Future[Any]] = {}
        self._hits = self._misses = self._evictions = self._size = 0

    def peek(self, key: Hashable) -> Any:
        """The value, or None. It never waits for a load."""
        with self._lock:
            return self._use(key)

    def get(self, key: Hashable, load: Callable[[], tuple[Value, int]]) -> Value:
        """`load` returns the value, never None, and its size. A failed load is not cached."""
        with self._lock:
            cached: Value | None = self._use(key)
            if cached is not None:
                return cached
            may_block()
            underway = self._loading.get(key)
            if underway is None:
                self._misses += 1
                outcome = self._loading[key] = Future()
        if underway is not None:
            return cast(Value, underway.result())
        try:
            value, size = load()
        except BaseException as error:
            with self._lock:
                del self._loading[key]
            outcome.set_exception(error)
            raise
        with self._lock:
            del self._loading[key]
            self._admit(key, value, size)
        outcome.set_result(value)
        return value

    def put(self, key: Hashable, value: Any, size: int = 1) -> None:
        """Keep a value that was made elsewhere, as one of a batch."""
        with self._lock:
            self._admit(key, value, size)

    def statistics(self) -> CacheStatistics:
        with self._lock:
            return CacheStatistics(
                self._hits, self._misses, self._evictions, len(self._entries), self._size
            )

    def _use(self, key: Hashable) -> Any:
        if (entry := self._entries.get(key)) is None:
            return None
        self._entries.move_to_end(key)
        self._hits += 1
        return entry[0]

    def _admit(self, key: Hashable, value: Any, size: int) -> None:
        _, replaced = self._entries.pop(key, (None, 0))
        self._entries[key] = (value, size)
        self._size += size - replaced
        # A value larger than the whole cache is kept, or each request would load its own copy.
        while self._size > self._max_size and len(self._entries) > 1:
            _, (_, freed) = self._entries.popitem(last=False)
            self._size -= freed
            self._evictions += 1
