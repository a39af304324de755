"""Dividing a document into segments, the stretches that chunks are made of.

A stretch that fits in a chunk is one segment. One that does not is divided in the least harmful way
that it allows, and so are its parts. `_Divider._divide` lists those ways in order.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tokenry.chunking.blocks import Block, lines_of, skip_spaces, trim_end
from tokenry.chunking.limits import ParseBudget
from tokenry.chunking.ruler import Ruler

# A cut's rank is lower the better it is. It grows with depth, and then by these.
_BEFORE_TITLE, _AFTER_BLANK_LINE, _AT_LINE_START, _RANKS_PER_DEPTH = range(4)
_AFTER_INTRODUCTION, _INSIDE_LINE = 1 << 16, 1 << 17
_OPENERS = ":{(["


@dataclass
class Segments:
    """Segment `i` runs from `cuts[i]` to `cuts[i + 1]`, and `ranks[i]` is the rank of `cuts[i]`."""

    cuts: list[int] = field(default_factory=list)
    ranks: list[int] = field(default_factory=list)
    # For each segment that is too long and has no structure left: prose breaks may follow this.
    prose_starts: dict[int, int] = field(default_factory=dict)


def divide(text: str, root: Block, ruler: Ruler, room: int, budget: ParseBudget) -> Segments:
    return _Divider(text, ruler, room, budget).run(root)


class _Stretch(NamedTuple):
    start: int
    end: int
    blocks: Sequence[Block]  # all that lie in it
    rank: int  # of the cut at its start
    depth: int


_Cut = tuple[int, int, int]  # its position, the number of blocks before it, and its rank


class _Divider:
    def __init__(self, text: str, ruler: Ruler, room: int, budget: ParseBudget) -> None:
        self._text, self._ruler, self._room, self._budget = text, ruler, room, budget
        self._segments = Segments()

    def run(self, root: Block) -> Segments:
        pending = [_Stretch(0, len(self._text), [root], 0, 0)]
        while pending:
            self._budget.check()
            stretch = pending.pop()
            if self._fits(stretch.start, stretch.end):
                self._add(stretch)
            elif parts := self._divide(stretch):
                pending += reversed(parts)
            else:
                self._add_prose(stretch)
        self._segments.cuts.append(len(self._text))
        self._segments.ranks.append(-1)
        return self._segments

    def _divide(self, stretch: _Stretch) -> list[_Stretch]:
        """Return its parts, or itself with finer blocks, or nothing if it must be cut as prose."""
        parts = (
            self._cut_between_lines(stretch)
            or self._open_long_blocks(stretch)
            or self._cut_off_margins(stretch)
            or self._open_blocks_that_are_not_units(stretch)
        )
        if parts or self._ends_in_prose(stretch):
            return parts
        return (
            self._open_comments(stretch)
            or self._cut_after_lead(stretch)
            or self._cut_inside_line(stretch)
            or self._open(stretch, [not self._is_short(block) for block in stretch.blocks])
            or self._cut_around_last_block(stretch)
        )

    def _cut_between_lines(self, stretch: _Stretch) -> list[_Stretch]:
        text, blocks, cuts = self._text, stretch.blocks, []
        for index, gap_start in self._free_gaps(stretch):
            position = text.rfind("\n", gap_start, blocks[index].start) + 1
            last = trim_end(text, stretch.start, position) if position else stretch.start
            if last == stretch.start:
                continue
            rank = _RANKS_PER_DEPTH * stretch.depth
            if text[last - 1] in _OPENERS or (index and blocks[index - 1].introduces):
                rank += _AFTER_INTRODUCTION
            elif blocks[index].title is None:
                is_after_blank = text.count("\n", last, position) > 1
                rank += _AFTER_BLANK_LINE if is_after_blank else _AT_LINE_START
            cuts.append((position, index, rank))
        return self._cut(stretch, cuts)

    def _open_long_blocks(self, stretch: _Stretch) -> list[_Stretch]:
        chosen = [self._has_lines(block) and not self._is_short(block) for block in stretch.blocks]
        return self._open(stretch, chosen)

    def _cut_off_margins(self, stretch: _Stretch) -> list[_Stretch]:
        """Cut off the lines that hold no block, such as closing brackets and blank lines."""
        text, (start, end, blocks, _, depth) = self._text, stretch
        if not blocks:
            lines = lines_of(text, start, end, self._budget)
            return [stretch._replace(blocks=lines)] if lines else []
        rank = _RANKS_PER_DEPTH * depth + _AFTER_INTRODUCTION
        if 0 < (position := text.find("\n", blocks[-1].end, end) + 1) < end:
            return self._cut(stretch, [(position, len(blocks), rank)])
        if position := text.rfind("\n", start, blocks[0].start) + 1:
            return self._cut(stretch, [(position, 0, rank)])
        return []

    def _open_blocks_that_are_not_units(self, stretch: _Stretch) -> list[_Stretch]:
        chosen = [
            not block.is_unit
            and self._has_lines(block)
            and (not block.leads or bool(block.children()))
            for block in stretch.blocks
        ]
        return self._open(stretch, chosen)

    def _ends_in_prose(self, stretch: _Stretch) -> bool:
        """Say whether it is one block that must be cut as prose, after any blocks that lead."""
        if not stretch.blocks:
            return True
        *others, last = stretch.blocks
        if last.children() or not all(block.leads for block in others):
            return False
        return (last.is_prose and not last.is_unit) or not self._is_short(last)

    def _open_comments(self, stretch: _Stretch) -> list[_Stretch]:
        """A comment's last lines may fit with the start of a definition that is cut anyway."""
        if any(block.is_unit and not block.leads for block in stretch.blocks):
            return []
        chosen = [not block.is_unit and self._has_lines(block) for block in stretch.blocks]
        return self._open(stretch, chosen)

    def _cut_after_lead(self, stretch: _Stretch) -> list[_Stretch]:
        """Keep as many leading blocks as fit with what follows, and cut off the others."""
        blocks = stretch.blocks
        for index in range(1, len(blocks)):
            position = self._text.rfind("\n", blocks[index - 1].end, blocks[index].start) + 1
            if position and self._fits(position, stretch.end):
                # With equal ranks the later cut wins, so the others join the chunk before.
                return self._cut(stretch, [(position, index, stretch.rank)])
        return []

    def _cut_inside_line(self, stretch: _Stretch) -> list[_Stretch]:
        rank = _RANKS_PER_DEPTH * stretch.depth + _INSIDE_LINE
        cuts = []
        for index, _ in self._free_gaps(stretch):
            position = stretch.blocks[index].start
            if skip_spaces(self._text, stretch.start, position) < position:
                cuts.append((position, index, rank))
        return self._cut(stretch, cuts)

    def _cut_around_last_block(self, stretch: _Stretch) -> list[_Stretch]:
        """The block fits only without the punctuation or the white space beside it."""
        rank = _RANKS_PER_DEPTH * stretch.depth + _INSIDE_LINE
        last, count = stretch.blocks[-1], len(stretch.blocks)
        return self._cut(stretch, [(last.end, count, rank)]) or self._cut(
            stretch, [(last.start, count - 1, rank)]
        )

    def _free_gaps(self, stretch: _Stretch) -> Iterable[tuple[int, int]]:
        """Yield each block's index and the start of the gap before it, unless a lead precedes."""
        blocks = stretch.blocks
        # Leading blocks at the end have nothing to stay with.
        last_led = next((i for i in reversed(range(len(blocks))) if not blocks[i].leads), 0)
        for index in range(len(blocks)):
            if not index:
                yield index, stretch.start
            elif index > last_led or not blocks[index - 1].leads:
                yield index, blocks[index - 1].end

    def _cut(self, stretch: _Stretch, cuts: Sequence[_Cut]) -> list[_Stretch]:
        start, end, blocks, rank, depth = stretch
        parts, first = [], 0
        for position, blocks_before, next_rank in (*cuts, (end, len(blocks), 0)):
            if position > start and self._is_between_graphemes(position):
                inside = blocks[first : len(blocks) if position == end else blocks_before]
                parts.append(_Stretch(start, position, inside, rank, depth + 1))
                start, first, rank = position, blocks_before, next_rank
        return parts if len(parts) > 1 else []

    def _open(self, stretch: _Stretch, chosen: Sequence[bool]) -> list[_Stretch]:
        """Put each chosen block's children or lines in its place, if any of them has some."""
        blocks: list[Block] = []
        has_changed = False
        for block, is_chosen in zip(stretch.blocks, chosen, strict=True):
            inner = self._inside(block) if is_chosen else ()
            if inner:
                inner[-1].leads |= block.leads
                has_changed = True
            blocks += inner or [block]
        return [stretch._replace(blocks=blocks)] if has_changed else []

    def _inside(self, block: Block) -> Sequence[Block]:
        if (children := block.children()) or block.is_prose or not self._has_lines(block):
            return children
        return lines_of(self._text, block.start, block.end, self._budget)

    def _has_lines(self, block: Block) -> bool:
        """Say whether opening it can give anything but the parts of one line of code."""
        return block.is_prose or self._text.find("\n", block.start, block.end) >= 0

    def _is_between_graphemes(self, position: int) -> bool:
        is_line_start = self._ruler.text[position - 1] == "\n"
        return is_line_start or position == len(self._text) or position in self._ruler.graphemes

    def _is_short(self, block: Block) -> bool:
        return self._fits(block.start, block.end)

    def _fits(self, start: int, end: int) -> bool:
        return self._ruler.seems_to_fit(start, end, self._room)

    def _add(self, stretch: _Stretch) -> None:
        """Add a segment, or join it to the introduction before it if both fit together."""
        segments = self._segments
        is_introduced = _AFTER_INTRODUCTION <= stretch.rank < _INSIDE_LINE
        if not (is_introduced and self._fits(segments.cuts[-1], stretch.end)):
            segments.cuts.append(stretch.start)
            segments.ranks.append(stretch.rank)

    def _add_prose(self, stretch: _Stretch) -> None:
        segments = self._segments
        start = stretch.blocks[-1].start if stretch.blocks else stretch.start
        segments.prose_starts[len(segments.cuts)] = start
        segments.cuts.append(stretch.start)
        segments.ranks.append(stretch.rank)
