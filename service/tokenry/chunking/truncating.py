"""Keeping the start or the end of a text, at a cost that follows what is kept."""

import re

from tokenry.chunking.ruler import Ruler, template_tokens
from tokenry.contract.chunking import Truncation, TruncationOptions
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES

# The tokens at a window's edge may differ from the whole text's, so the edge stays this far from
# the cut. The most tokens differ where the edge falls inside a long added token.
_SPARE_TOKENS = MAX_ADDED_TOKEN_BYTES
_CHARACTERS_PER_TOKEN = 5  # for the first window only
_WORD_END = re.compile(r"[^\W_](?=[^\w'])")
_SEARCH_BLOCK = 1024  # characters; a search holds the GIL
_BLOCKS_FOR_A_WORD_END = 16
# A letter, ASCII or an emoji. What precedes one cannot move a distant grapheme boundary.
_BEFORE_BASE = re.compile(r"(?=[\w\0-\x7f\U0001f300-\U0001f3fa\U0001f400-\U0001faff])")


def truncate(tokenizer: Tokenizer, text: str, options: TruncationOptions) -> Truncation:
    """Return the text's start or end, cut where one more grapheme would not fit."""
    options.check()
    added = template_tokens(tokenizer, options)
    room = options.max_tokens - added
    ruler = _measure_window(tokenizer, text, room + _SPARE_TOKENS, options)
    if ruler.total <= room:
        return Truncation(text=text, count=ruler.total + added, truncated=False)
    start, end = 0, len(ruler.text)
    if options.keep == "start":
        end = ruler.reach(start, end, room)
    else:
        start = ruler.reach(end, start, room)
    count = ruler.count(start, end) + added
    return Truncation(text=ruler.text[start:end], count=count, truncated=True)


def _measure_window(
    tokenizer: Tokenizer, text: str, tokens: int, options: TruncationOptions
) -> Ruler:
    """Measure enough of the text's start or end to hold more than `tokens`, or else all of it."""
    length = _CHARACTERS_PER_TOKEN * tokens
    while True:
        window = _window(text, length, options.keep)
        ruler = Ruler(tokenizer, window, options.parse_special)
        if ruler.total > tokens or len(window) == len(text):
            return ruler
        length = 2 * len(window)


def _window(text: str, length: int, keep: str) -> str:
    """Return at least `length` characters, with the inner edge at the end of a word if one is near.

    An edge inside a run, such as a long number, can shift every token of that run. The cut is then
    still valid, but may not be the one that the whole text would suggest.
    """
    if keep == "start":
        blocks = range(length, len(text), _SEARCH_BLOCK)
    else:
        blocks = range(len(text) - length - _SEARCH_BLOCK, 0, -_SEARCH_BLOCK)
    for number, at in enumerate(blocks):
        edge = _WORD_END if number < _BLOCKS_FOR_A_WORD_END else _BEFORE_BASE
        if found := edge.search(text, at, at + _SEARCH_BLOCK):
            return text[: found.end()] if keep == "start" else text[found.end() :]
    return text
