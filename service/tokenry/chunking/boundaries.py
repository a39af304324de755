"""A text's graphemes, and its paragraph, sentence and word breaks. Offsets are code points."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from icu4py.breakers import CharacterBreaker, SentenceBreaker, WordBreaker

# There is always a grapheme boundary between two of these characters. ICU is slow, so it is given
# only the text around other characters.
_SIMPLE = (
    r"\x00-\x0c\x0e-\u02ff\u0370-\u0482\u2010-\u2027"
    r"\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
)
# A search holds the GIL, so runs of simple characters are matched too, which keeps each one short.
_STRETCH = re.compile(
    rf"[{_SIMPLE}]{{1,65536}}+|(?P<may_join>(?:[^{_SIMPLE}]++[{_SIMPLE}]{{0,16}}+)++)"
)

_PARAGRAPH_END = re.compile(r"\n(?:[^\S\n]*+\n)++|\u2029")
_LINE_END = re.compile(r"\n")
_FULL_STOP = re.compile(r"[.!?]\s++")
_SPACE = r"[^\S\xa0\u2007\u202f]"  # white space, except the no-break spaces
_SPACES = re.compile(rf"{_SPACE}++")
_EDGE_OF_SPACES = re.compile(rf"(?={_SPACE})|{_SPACE}++")
# ICU ends a sentence with every line, which is wrong for prose that has been wrapped.
_UNWRAP = str.maketrans("\r\n", "  ")
_CONTEXT = 32  # code points that a break's neighbours may need on either side


class Graphemes:
    """The boundaries between a text's extended grapheme clusters, both of its ends included."""

    def __init__(self, text: str) -> None:
        self._marks = bytearray(b"\x01") * (len(text) + 1)
        for run in _STRETCH.finditer(text):
            if not run.lastgroup:
                continue
            position = max(run.start() - 1, 0)
            for size in map(len, CharacterBreaker(text[position : run.end()], "")):
                if size > 1:
                    self._marks[position + 1 : position + size] = bytes(size - 1)
                position += size

    def __contains__(self, position: int) -> bool:
        return bool(self._marks[position])

    def floor(self, position: int) -> int:
        return self._marks.rindex(1, 0, position + 1)

    def ceiling(self, position: int) -> int:
        return self._marks.index(1, position)


def breaks_by_preference(text: str, low: int, high: int) -> Iterator[list[int]]:
    """Yield the breaks in (low, high] of each kind, best kind first, and latest first in a kind.

    A break follows its white space; if that runs past `high`, it is offered at `high`. Between
    words, either side of the space will do, since many vocabularies join it to the next word.
    """
    offset = max(low - _CONTEXT, 0)
    window = text[offset : high + _CONTEXT]
    low, high = low - offset, high - offset
    for find_ends in _KINDS:
        ends = list(find_ends(window))
        found = [end for end in reversed(ends) if low < end <= high]
        following = next((end for end in ends if end > high), high)
        if window[high:following].isspace():
            found.append(high)
        yield [offset + end for end in found]


def first_word_start(text: str, low: int, high: int) -> int:
    """Return the first offset in [low, high) that touches white space, or else `low`."""
    spaces = _SPACES.search(text, max(low - 1, 0), high - 1)
    return max(spaces.start(), low) if spaces else low


def _ends_of(pattern: re.Pattern[str]) -> Callable[[str], Iterable[int]]:
    return lambda window: (match.end() for match in pattern.finditer(window))


def _sentence_ends(window: str) -> Iterable[int]:
    # ICU also reports the window's end, which need not end a sentence.
    return list(accumulate(map(len, SentenceBreaker(window.translate(_UNWRAP), ""))))[:-1]


def _word_ends(window: str) -> Iterable[int]:
    return accumulate(map(len, WordBreaker(window, "")))


_KINDS = (
    _ends_of(_PARAGRAPH_END),
    _sentence_ends,
    _ends_of(_FULL_STOP),  # ICU skips a full stop before a lowercase letter
    _ends_of(_LINE_END),
    _ends_of(_EDGE_OF_SPACES),
    _word_ends,  # for scripts that are written without spaces
)
