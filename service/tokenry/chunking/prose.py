"""Choosing the chunks of plain text: at paragraphs, else sentences, else words."""

from collections.abc import Iterator

from tokenry.chunking.boundaries import breaks_by_preference, first_word_start
from tokenry.chunking.ruler import Ruler
from tokenry.errors import InvalidInput

_TRIES_PER_KIND = 3  # breaks of one kind to try, in case the latest is too long by itself
_GUESS_MARGIN = 4  # tokens by which the search for a break starts early


def prose_chunks(ruler: Ruler, room: int, overlap: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each chunk. `room` is the most tokens that one may hold."""
    start = end = 0
    while end < len(ruler.text):
        ruler.forget_counts()
        start, reach = open_chunk(ruler, start, end, room, overlap)
        if reach == len(ruler.text):
            end = reach
        else:
            end = find_break(ruler, start, end, reach, room, overlap) or reach
        yield start, end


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
    low = max(after, ruler.guess(start, max(least - _GUESS_MARGIN, 0)) - 1)
    for breaks in breaks_by_preference(ruler.text, min(low, reach - 1), reach):
        between_graphemes = [end for end in breaks if end in ruler.graphemes]
        for end in between_graphemes[:_TRIES_PER_KIND]:
            if least <= ruler.count(start, end) <= room:
                return end
    return None


def _overlap_start(ruler: Ruler, last_start: int, last_end: int, overlap: int) -> int:
    if not overlap or not last_end:
        return last_end
    start = ruler.reach(last_end, ruler.graphemes.ceiling(last_start + 1), overlap)
    word = first_word_start(ruler.text, start, last_end)
    return word if word in ruler.graphemes and ruler.count(word, last_end) <= overlap else start
