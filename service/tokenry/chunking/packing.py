"""Choosing the chunks of Markdown or code, by joining its segments."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from tokenry.chunking.blocks import skip_spaces
from tokenry.chunking.prose import find_break, least_tokens, open_chunk
from tokenry.chunking.ruler import SHARE_ERROR, Ruler
from tokenry.chunking.segments import Segments

_TINY_SHARE = 16  # a chunk under a sixteenth of the limit is worth avoiding


class Packer:
    """`starts_afresh` says whether a chunk whose new text begins at an offset takes no overlap."""

    def __init__(
        self,
        segments: Segments,
        ruler: Ruler,
        room: int,
        overlap: int,
        starts_afresh: Callable[[int], bool],
    ) -> None:
        self._cuts, self._ranks = segments.cuts, segments.ranks
        self._prose_starts = segments.prose_starts
        self._ruler, self._room, self._overlap = ruler, room, overlap
        self._starts_afresh = starts_afresh

    def chunks(self) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each chunk."""
        start = end = 0
        while end < self._cuts[-1]:
            self._ruler.forget_counts()
            segment = bisect_right(self._cuts, end) - 1
            start = self._choose_start(start, end, segment)
            end = self._choose_end(start, end, segment)
            yield start, end

    def _choose_start(self, last_start: int, last_end: int, segment: int) -> int:
        """Repeat as many whole segments as the overlap allows, and leave room for the next."""
        ruler, cuts = self._ruler, self._cuts
        if not self._overlap or not last_end:
            return last_end
        if cuts[segment] < last_end:  # the last chunk ended inside prose
            earliest = max(last_start, cuts[segment])
            return open_chunk(ruler, earliest, last_end, self._room, self._overlap)[0]
        next_cut = cuts[segment + 1]
        if skip_spaces(ruler.text, last_end, next_cut) == next_cut or self._starts_afresh(last_end):
            return last_end

        def can_start(start: int) -> bool:
            is_short = ruler.seems_to_fit(start, last_end, self._overlap)
            return is_short and ruler.seems_to_fit(start, next_cut, self._room)

        index = bisect_left(cuts, True, bisect_right(cuts, last_start), segment, key=can_start)
        start = cuts[index]
        is_sure = (
            ruler.count(start, last_end) <= self._overlap
            and ruler.count(start, next_cut) <= self._room
        )
        return start if is_sure else last_end

    def _choose_end(self, start: int, last_end: int, segment: int) -> int:
        """Return the latest cut of the best rank that fills the chunk enough, or else the last."""
        ruler, cuts, room = self._ruler, self._cuts, self._room
        last = self._last_cut_that_fits(start, segment)
        enough = ruler.guess(start, least_tokens(room, self._overlap))
        first = max(bisect_left(cuts, enough), segment + 1)
        if first <= last:
            best = min(range(last, first - 1, -1), key=self._ranks.__getitem__)
            is_usable = ruler.count(start, cuts[best]) <= room and not self._strands(best, last)
            return cuts[best if is_usable else last]
        if last > segment and last not in self._prose_starts:
            return cuts[last]

        # The next segment is too long for any chunk.
        after = max(self._prose_starts.get(last, 0), last_end)
        reach = ruler.reach(start, cuts[last + 1], room)
        if reach > after and (end := find_break(ruler, start, after, reach, room, self._overlap)):
            return end
        if last > segment:
            return cuts[last]
        if reach > last_end:
            return reach
        # This names the grapheme that is too large, unless a longer part happens to fit.
        return open_chunk(ruler, start, start, room, 0)[1]

    def _strands(self, best: int, last: int) -> bool:
        """Say whether the few tokens between two cuts would have to be a chunk by themselves."""
        ruler, cuts = self._ruler, self._cuts
        return (
            best < last
            and last not in self._prose_starts
            and ruler.seems_to_fit(cuts[best], cuts[last], self._room // _TINY_SHARE)
            and not ruler.seems_to_fit(cuts[best], cuts[last + 1], self._room)
        )

    def _last_cut_that_fits(self, start: int, segment: int) -> int:
        """Return the index of a cut that fits and whose next does not, or else `segment`."""
        ruler, cuts, room = self._ruler, self._cuts, self._room
        high = bisect_right(cuts, ruler.guess(start, room + SHARE_ERROR))
        low = bisect_right(cuts, ruler.guess(start, max(room - SHARE_ERROR, 0))) - 1
        if low <= segment or ruler.count(start, cuts[low]) > room:
            low = segment
        too_far = bisect_left(
            cuts, True, low + 1, max(high, low + 1), key=lambda end: ruler.count(start, end) > room
        )
        return too_far - 1
