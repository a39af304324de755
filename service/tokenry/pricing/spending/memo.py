"""A cache for keys that come from a log, which may be of any number and size."""

from collections.abc import Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_MAX_ENTRIES = 5_000
_MAX_KEY_LENGTH = 4_096


def remember(cache: dict[Key, Value], key: Key, value: Value) -> Value:
    if len(cache) >= _MAX_ENTRIES:
        cache.clear()
    if len(repr(key)) <= _MAX_KEY_LENGTH:
        cache[key] = value
    return value
