"""Measuring parts of a text in tokens.

A part seldom encodes to the tokens that it had within the whole text. So the whole text's tokens
only suggest where to cut, and every count comes from encoding the part by itself. The suggestion is
nearly always right, so each part is encoded only a few times.
"""

from bisect import bisect_left, bisect_right

from tokenry.blocking import check_deadline
from tokenry.chunking.boundaries import Graphemes
from tokenry.contract.chunking import CuttingOptions
from tokenry.contract.declaring import invalid
from tokenry.tokenizer.engines.interface import Tokenizer

# A part's own count is taken to be within this many tokens of its share of the whole text's.
SHARE_ERROR = 16


def template_tokens(tokenizer: Tokenizer, options: CuttingOptions) -> int:
    """Return how many tokens the vocabulary adds to a part. They must leave room for text."""
    added = tokenizer.count("", add_special=True) if options.add_special else 0
    if options.max_tokens <= added:
        why = f", since BOS and EOS take {added} unless add_special is false" if added else ""
        detail = f"max_tokens must be at least {added + 1}{why}."
        raise invalid("max_tokens", detail, minimum=added + 1, value=options.max_tokens)
    return added


class Ruler:
    """Counts the tokens in parts of one text. Offsets are code points."""

    def __init__(self, tokenizer: Tokenizer, text: str, parse_special: bool) -> None:
        self.text = text
        self.graphemes = Graphemes(text)
        self._tokenizer = tokenizer
        self._parse_special = parse_special
        self._whole = tokenizer.encode_spans(text, parse_special=parse_special)
        self.total = len(self._whole.ids)
        self._most_per_character = 1 if text.isascii() else 4  # a token for each byte
        self._counts = {(0, len(text)): self.total}

    def count(self, start: int, end: int) -> int:
        """Return what the part encodes to by itself."""
        if (start, end) not in self._counts:
            check_deadline()
            part = self.text[start:end]
            self._counts[start, end] = self._tokenizer.count(
                part, parse_special=self._parse_special
            )
        return self._counts[start, end]

    def forget_counts(self) -> None:
        self._counts.clear()

    def seems_to_fit(self, start: int, end: int, tokens: int) -> bool:
        """Say whether the part fits. It is encoded only if its share of the whole is close."""
        if (end - start) * self._most_per_character + SHARE_ERROR < tokens:
            return True
        share = bisect_left(self._whole.starts, end) - bisect_right(self._whole.ends, start)
        if abs(share - tokens) > SHARE_ERROR:
            return share < tokens
        return self.count(start, end) <= tokens

    def guess(self, anchor: int, tokens: int, *, forward: bool = True) -> int:
        """Return the offset that lies this many of the whole text's tokens from `anchor`."""
        starts, ends = self._whole.starts, self._whole.ends
        if forward:
            index = bisect_right(ends, anchor) + tokens
            return starts[index] if index < self.total else len(self.text)
        index = bisect_left(starts, anchor) - tokens - 1
        return ends[index] if index >= 0 else 0

    def reach(self, anchor: int, limit: int, tokens: int) -> int:
        """Return the grapheme boundary that `tokens` reach, from `anchor` toward `limit`.

        The part up to it fits, and one more grapheme would not. A longer part can have fewer
        tokens, so the search only narrows the gap between a boundary that fits and one that does
        not, until they are neighbours.
        """
        forward = limit > anchor
        sign = 1 if forward else -1
        near, far = self.graphemes.floor, self.graphemes.ceiling
        if not forward:
            near, far = far, near

        # Lengths from the anchor. One past the limit stands for a length that does not fit.
        fitting, too_long = 0, abs(limit - anchor) + 1
        length, stride = sign * (self.guess(anchor, tokens, forward=forward) - anchor), 1
        while fitting + 1 < too_long:
            length = min(max(length, fitting + 1), too_long - 1)
            cut = near(anchor + sign * length)
            if abs(cut - anchor) <= fitting:
                cut = far(anchor + sign * length)
            if (length := abs(cut - anchor)) >= too_long:
                break
            if self.count(min(anchor, cut), max(anchor, cut)) <= tokens:
                fitting, length = length, length + min(stride, (too_long - length) // 2)
            else:
                too_long, length = length, length - min(stride, (length - fitting) // 2)
            stride *= 2
        return anchor + sign * fitting
