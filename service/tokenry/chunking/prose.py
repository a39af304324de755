"""Choosing the chunks of plain text: at paragraphs, else sentences, else words."""

from collections.abc import Iterator
from itertools import islice

from tokenry.chunking.boundaries import breaks_by_preference, first_word_start, usual_break
from tokenry.chunking.ruler import Ruler
from tokenry.errors import InvalidInput

_TRIES_PER_KIND = 3  # breaks of one kind to try, in case the latest is too long by itself
_GUESS_MARGIN = 4  # tokens by which the search for a break starts early, or ends late


def prose_chunks(ruler: Ruler, room: int, overlap: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each chunk. `room` is the most tokens that one may hold."""
    start = end = 0
    while end < len(ruler.text):
        ruler.forget_counts()
        usual = _usual_chunk(ruler, start, end, room, overlap)
        start, end = usual or _any_chunk(ruler, start, end, room, overlap)
        yield start, end


def _usual_chunk(
    ruler: Ruler, last_start: int, last_end: int, room: int, overlap: int
) -> tuple[int, int] | None:
    """Most chunks end at the best break near their limit, so that limit need not be found."""
    start, least = _overlap_start(ruler, last_start, last_end, overlap), least_tokens(room, overlap)
    beyond = ruler.guess(start, room + _GUESS_MARGIN)
    if beyond == len(ruler.text):
        return None
    end = usual_break(ruler.text, _search_start(ruler, start, last_end, least), beyond)
    if end and last_end < end < beyond and end in ruler.graphemes:
        return (start, end) if least <= ruler.count(start, end) <= room else None
    return None


def _any_chunk(
    ruler: Ruler, last_start: int, last_end: int, room: int, overlap: int
) -> tuple[int, int]:
    start, reach = open_chunk(ruler, last_start, last_end, room, overlap)
    if reach == len(ruler.text):
        return start, reach
    return start, find_break(ruler, start, last_end, reach, room, overlap) or reach


def open_chunk(
    ruler: Ruler, last_start: int, last_end: int, room: int, overlap: int
) -> tuple[int, int]:
    """Return where the next chunk starts, and the furthest place at which it may end.

    The overlap is halved until it leaves room for new text.
    """
    while True:
        start = _overlap_start(ruler, last_start, last_end, overlap)
        if (reach := ruler.reach(start, len(ruler.text), room)) > last_end:
            return start, reach
        if start == last_end:
            needed = ruler.count(start, ruler.graphemes.ceiling(start + 1))
            raise InvalidInput(
                "grapheme_too_large",
                f"The grapheme at position {start} takes {needed} tokens by itself, and a chunk "
                f"has room for {room}. Raise max_tokens.",
                "/max_tokens",
                position=start,
                value=needed,
                limit=room,
            )
        overlap //= 2


def least_tokens(room: int, overlap: int) -> int:
    """A chunk that could hold more should be half full, and longer than the overlap."""
    return max((room + 1) // 2, overlap + 1)


def find_break(
    ruler: Ruler, start: int, after: int, reach: int, room: int, overlap: int
) -> int | None:
    """Return the latest break of the best kind in (after, reach] that fills the chunk enough."""
    least = least_tokens(room, overlap)
    low = _search_start(ruler, start, after, least)
    for breaks in breaks_by_preference(ruler.text, min(low, reach - 1), reach):
        between_graphemes = filter(ruler.graphemes.__contains__, breaks)
        for end in islice(between_graphemes, _TRIES_PER_KIND):
            if least <= ruler.count(start, end) <= room:
                return end
    return None


def _search_start(ruler: Ruler, start: int, after: int, least: int) -> int:
    return max(after, ruler.guess(start, max(least - _GUESS_MARGIN, 0)) - 1)


def _overlap_start(ruler: Ruler, last_start: int, last_end: int, overlap: int) -> int:
    if not overlap or not last_end:
        return last_end
    start = ruler.reach(last_end, ruler.graphemes.ceiling(last_start + 1), overlap)
    word = first_word_start(ruler.text, start, last_end)
    return word if word in ruler.graphemes and ruler.count(word, last_end) <= overlap else start
