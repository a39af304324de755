"""Suggestions for a name with a typo."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from difflib import get_close_matches

from tokenry.contract.names import MAX_NAME_LENGTH

NEIGHBOURS = 12  # how many names on each side of an unknown one are compared with it


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """Return " Did you mean ...?", or "" if no name is similar. It is slow for many names."""
    near = get_close_matches(as_name(wanted), list(names))
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def as_name(text: str) -> str:
    """A caller's text in the case and length that names have."""
    return text[:MAX_NAME_LENGTH].lower()


class NameIndex:
    """Finds the few names that are worth comparing with a misspelt one, among any number.

    A typing mistake leaves the start or the end of a name intact. So the name that was meant
    sorts near the misspelt one, either as written or with both spelled backwards.
    """

    def __init__(self) -> None:
        self._forwards: list[str] = []
        self._backwards: list[str] = []

    def add(self, name: str) -> None:
        insort(self._forwards, name)
        insort(self._backwards, name[::-1])

    def remove(self, name: str) -> None:
        del self._forwards[bisect_left(self._forwards, name)]
        del self._backwards[bisect_left(self._backwards, name[::-1])]

    def near(self, wanted: str) -> set[str]:
        name = as_name(wanted)
        same_end = (each[::-1] for each in _around(self._backwards, name[::-1]))
        return {*_around(self._forwards, name), *same_end}


def _around(ordered: list[str], name: str) -> list[str]:
    place = bisect_left(ordered, name)
    return ordered[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]
