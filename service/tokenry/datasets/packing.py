"""Joins whole documents into rows that are nearly full, keeping close to their order."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

_RECONSIDERED = 8  # of the documents that first went into a row
_LOOKAHEAD = 120  # documents among which to find the rest of it


def pack_rows(lengths: Iterable[int], room: int) -> Iterator[list[int]]:
    """Yield the indexes of each row's documents. No length may be more than `room`.

    A row takes the documents that have waited longest, and ends with those among the next whose
    lengths add up most nearly to what is left. Sorting by length would waste more where the lengths
    are alike, and would put like documents together.
    """
    coming = enumerate(lengths)
    waiting: deque[tuple[int, int]] = deque(islice(coming, 1))
    while waiting:
        row, left = [], room
        while waiting and waiting[0][1] <= left:
            row.append(waiting.popleft())
            left -= row[-1][1]
            waiting.extend(islice(coming, max(_LOOKAHEAD - len(waiting), 0)))
        if left and waiting:
            kept = max(len(row) - _RECONSIDERED, 1)
            row, candidates = row[:kept], [*row[kept:], *waiting]
            left = room - sum(length for _, length in row)
            chosen = _fullest_subset([length for _, length in candidates], left)
            row += (each for at, each in enumerate(candidates) if at in chosen)
            waiting = deque(each for at, each in enumerate(candidates) if at not in chosen)
            waiting.extend(islice(coming, max(_LOOKAHEAD - len(waiting), 0)))
        yield [index for index, _ in row]


def _fullest_subset(lengths: Sequence[int], room: int) -> set[int]:
    """Return the positions of the lengths whose sum is nearest to `room` without passing it."""
    within_room = (2 << room) - 1
    sums = [1]  # bit n of sums[k] is set if some of the first k lengths add up to n
    for length in lengths:
        sums.append((sums[-1] | sums[-1] << length) & within_room)
        if sums[-1].bit_length() > room:
            break
    chosen, total = set(), sums[-1].bit_length() - 1
    for position in reversed(range(len(sums) - 1)):
        if not sums[position] >> total & 1:
            chosen.add(position)
            total -= lengths[position]
    return chosen
