"""Finding tokens by their bytes. One agrees with some bytes if either starts with the other."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence


class TokenIndex:
    def __init__(self, tokens: Iterable[tuple[bytes, int]]) -> None:
        # Sorting one first byte at a time never holds the GIL for long.
        groups: list[list[tuple[bytes, int]]] = [[] for _ in range(256)]
        for data, token in tokens:
            if data:
                groups[data[0]].append((data, token))
        ordered = [entry for group in groups for entry in sorted(group)]
        self._bytes = [data for data, _ in ordered]
        self._ids = [token for _, token in ordered]
        self._for_short_data: dict[bytes, list[int]] = {}
        self.longest = max(map(len, self._bytes), default=0)

    def starting_with(self, prefix: bytes) -> list[int]:
        first = bisect_left(self._bytes, prefix)
        last = bisect_left(self._bytes, True, first, key=lambda data: not data.startswith(prefix))
        return self._ids[first:last]

    def agreeing_with(self, data: bytes) -> Sequence[int]:
        """Return the ids in order. Those for one byte or none are kept, since they are many."""
        if len(data) > 1:
            return sorted(self._agreeing_with(data))
        if data not in self._for_short_data:
            self._for_short_data[data] = sorted(self._agreeing_with(data))
        return self._for_short_data[data]

    def _agreeing_with(self, data: bytes) -> Iterator[int]:
        yield from self.starting_with(data)
        for length in range(1, min(len(data), self.longest + 1)):
            at = bisect_left(self._bytes, data[:length])
            while at < len(self._bytes) and self._bytes[at] == data[:length]:
                yield self._ids[at]
                at += 1

    def may_span(self, data: bytes, offset: int) -> bool:
        """Say whether a token could hold the bytes on both sides of `offset`, if `data` went on."""
        for start in range(offset - 1, max(offset - self.longest, -1), -1):
            if offset == len(data):
                if self._first_from(data[start:] + b"\0").startswith(data[start:]):
                    return True
                continue
            for end in range(offset + 1, len(data) + 1):
                part = data[start:end]
                found = self._first_from(part)
                if not found.startswith(part):
                    break
                if found == part or end == len(data):
                    return True
        return False

    def _first_from(self, data: bytes) -> bytes:
        """Return the first token's bytes that do not sort before `data`, or else none."""
        at = bisect_left(self._bytes, data)
        return self._bytes[at] if at < len(self._bytes) else b""
