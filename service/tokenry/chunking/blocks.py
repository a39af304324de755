"""A document as a tree of blocks, which is what both parsers give. Offsets are code points."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from tokenry.chunking.limits import ParseBudget

MAX_DEPTH = 100  # what is nested deeper is read as lines
_MAX_TITLE = 200  # characters; every chunk below a title repeats it

_NOT_SPACE = re.compile(r"\S")
_REST_OF_LINE = re.compile(r"\S(?:.*\S)?")


@dataclass(slots=True, eq=False)
class Block:
    """A stretch of the text, without the white space that follows it."""

    start: int
    end: int
    is_unit: bool = False  # never cut if it fits: a fence, table, list item or definition
    is_prose: bool = False  # its text is cut at sentences and words, not at line ends
    leads: bool = False  # stays with what follows: a heading, comment or decorator
    introduces: bool = False  # stays with what follows if both fit whole: a table's header
    title: str | None = None  # its entry in a chunk's path
    parts: Sequence["Block"] = ()

    def children(self) -> Sequence["Block"]:
        """Return the blocks inside, in order. A subclass may read them only when asked."""
        return self.parts


def lines_of(text: str, start: int, end: int, budget: ParseBudget) -> list[Block]:
    """Return a block for each line that is not blank."""
    lines = []
    for line in _REST_OF_LINE.finditer(text, start, end):
        budget.add_blocks(1)
        lines.append(Block(*line.span()))
    return lines


def skip_spaces(text: str, start: int, end: int) -> int:
    """Return the first offset from `start` that is not white space, or else `end`."""
    found = _NOT_SPACE.search(text, start, end)
    return found.start() if found else end


def trim_end(text: str, start: int, end: int) -> int:
    """Return the end of the stretch without its trailing white space."""
    while end > start and text[end - 1].isspace():
        end -= 1
    return end


def as_title(text: str) -> str:
    return " ".join(text[:_MAX_TITLE].split())


def titles_around(root: Block, start: int, end: int) -> list[str]:
    """Return the titles of the blocks that hold a stretch, outermost first.

    A definition is taken to hold the comments and decorators before it.
    """
    titles, block = [], root
    while children := block.children():
        first = bisect_right(children, start, key=attrgetter("end"))
        last = bisect_left(children, end, key=attrgetter("start")) - 1
        while first < last and children[first].leads:
            first += 1
        if first != last:
            break
        block = children[first]
        if block.title is not None:
            titles.append(block.title)
    return titles
