"""A text's graphemes, and its paragraph, sentence and word breaks. Offsets are code points."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate

from icu4py.breakers import CharacterBreaker, SentenceBreaker, WordBreaker

from tokenry.blocking import check_deadline, may_block

# There is always a grapheme boundary between two of these characters. ICU is slow, so it is given
# only the text around other characters.
_SIMPLE = (
    r"\x00-\x0c\x0e-\u02ff\u0370-\u0482\u2010-\u2027"
    r"\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
)
_TWO_SIMPLE = re.compile(f"[{_SIMPLE}]{{2}}")
# A search holds the GIL, so runs of simple characters are matched too, which keeps each one short.
_STRETCH = re.compile(
    rf"[{_SIMPLE}]{{1,65536}}+|(?P<may_join>(?:[^{_SIMPLE}]++[{_SIMPLE}]{{0,16}}+)++)"
)

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")
_PARAGRAPH_END = re.compile(rf"{_BLANK_LINES.pattern}|\u2029")
_LINE_END = re.compile(r"\n")
_FULL_STOP = re.compile(r"[.!?]\s++")
_SPACE = r"[^\S\xa0\u2007\u202f]"  # white space, except the no-break spaces
_SPACES = re.compile(rf"{_SPACE}++")
_EDGE_OF_SPACES = re.compile(rf"(?={_SPACE})|{_SPACE}++")
_CONTEXT = 32  # code points that a break's neighbours may need on either side
_USUAL_SENTENCE = 256  # code points
_MOST_FOR_ICU_ON_LOOP = 8_192

FindEnds = Callable[[str], list[int]]  # in a window of text, in order


class Graphemes:
    """The boundaries between a text's extended grapheme clusters, both of its ends included."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, position: int) -> bool:
        if position in (0, len(self._text)) or _TWO_SIMPLE.match(self._text, position - 1):
            return True
        return bool(self._marks[position])

    def floor(self, position: int) -> int:
        return position if position in self else self._marks.rindex(1, 0, position)

    def ceiling(self, position: int) -> int:
        return position if position in self else self._marks.index(1, position)

    @cached_property
    def _marks(self) -> bytearray:
        text, marks = self._text, bytearray(b"\x01") * (len(self._text) + 1)
        for run in _STRETCH.finditer(text):
            if not run.lastgroup:
                continue
            position = max(run.start() - 1, 0)
            for size in map(len, CharacterBreaker(_for_icu(text[position : run.end()]), "")):
                if size > 1:
                    marks[position + 1 : position + size] = bytes(size - 1)
                position += size
        return marks


def usual_break(text: str, low: int, high: int) -> int | None:
    """Return the first of `breaks_by_preference`, if it is a paragraph's or a late sentence's."""
    if paragraphs := _breaks(_paragraph_ends, text, low, high):
        return paragraphs[0]
    sentences = _breaks(_sentence_ends, text, max(low, high - _USUAL_SENTENCE), high)
    return sentences[0] if sentences else None


def breaks_by_preference(text: str, low: int, high: int) -> Iterator[list[int]]:
    """Yield the breaks in (low, high] of each kind, best kind first, and latest first in a kind.

    A break follows its white space; if that runs past `high`, it is offered at `high`. Between
    words, either side of the space will do, since many vocabularies join it to the next word.
    """
    return (_breaks(find_ends, text, low, high) for find_ends in _KINDS)


def first_word_start(text: str, low: int, high: int) -> int:
    """Return the first offset in [low, high) that touches white space, or else `low`."""
    spaces = _SPACES.search(text, max(low - 1, 0), high - 1)
    return max(spaces.start(), low) if spaces else low


def _breaks(find_ends: FindEnds, text: str, low: int, high: int) -> list[int]:
    offset = max(low - _CONTEXT, 0)
    window = text[offset : high + _CONTEXT]
    low, high = low - offset, high - offset
    ends = find_ends(window)
    after = bisect_right(ends, high)
    found = [offset + end for end in reversed(ends[bisect_right(ends, low) : after])]
    if after < len(ends) and window[high : ends[after]].isspace():
        found.append(offset + high)
    return found


def _for_icu(text: str) -> str:
    if len(text) > _MOST_FOR_ICU_ON_LOOP:
        may_block()
    check_deadline()
    return text


def _ends_of(pattern: re.Pattern[str]) -> FindEnds:
    return lambda window: [match.end() for match in pattern.finditer(window)]


def _paragraph_ends(window: str) -> list[int]:
    # A pattern that starts with one character is searched for far faster.
    pattern = _PARAGRAPH_END if "\u2029" in window else _BLANK_LINES
    return [match.end() for match in pattern.finditer(window)]


def _sentence_ends(window: str) -> list[int]:
    # ICU ends a sentence with every line, which is wrong for prose that has been wrapped.
    unwrapped = _for_icu(window).replace("\r", " ").replace("\n", " ")
    # It also reports the window's end, which need not end a sentence.
    return list(accumulate(map(len, SentenceBreaker(unwrapped, ""))))[:-1]


def _word_ends(window: str) -> list[int]:
    return list(accumulate(map(len, WordBreaker(_for_icu(window), ""))))


_KINDS = (
    _paragraph_ends,
    _sentence_ends,
    _ends_of(_FULL_STOP),  # ICU skips a full stop before a lowercase letter
    _ends_of(_LINE_END),
    _ends_of(_EDGE_OF_SPACES),
    _word_ends,  # for scripts that are written without spaces
)
