"""A cache for keys that come from a log, which may be of any number and size."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_MAX_ENTRIES = 5_000
_MAX_KEY_LENGTH = 4_096


class Memo(dict[Key, Value]):
    """A function's results by its argument. Unlike `lru_cache`, it keeps no long argument."""

    def __init__(self, function: Callable[[Key], Value]) -> None:
        self._function = function

    def __missing__(self, key: Key) -> Value:
        value = self._function(key)
        if len(self) >= _MAX_ENTRIES:
            self.clear()
        if len(repr(key)) <= _MAX_KEY_LENGTH:
            self[key] = value
        return value
