"""What an image costs, by each provider's published rule. None where the size is needed."""

import math
import re
from bisect import bisect_left
from fractions import Fraction

from tokenry.chat.conversation import Image
from tokenry.models.names import Identity
from tokenry.models.tally import Tally

Size = tuple[int, int]

# By the start of the name: the tokens of each 32-pixel patch.
_OPENAI_PATCH_RATES = {
    "gpt-4.1-mini": "1.62",
    "gpt-4.1-nano": "2.46",
    "o4-mini": "1.72",
    "gpt-5-mini": "1.2",
    "gpt-5-nano": "1.5",
}
# By a pattern for the name: the tokens of any image, and of each 512-pixel tile.
_OPENAI_TILE_RATES = {
    "gpt-4o-mini": (2833, 5667),
    "gpt-5": (70, 140),
    r"o\d": (75, 150),
    "computer-use": (65, 129),
    "": (85, 170),
}
_GEMINI_TILE = 258
_GEMINI_2_LEVELS = {"low": 64, "medium": 256}
_GEMINI_3_LEVELS = {"low": 280, "medium": 560, "high": 1120, "ultra_high": 2240}


def add_image(tally: Tally, image: Image, tokens: int | None, error: float) -> None:
    """`error` is a fraction. A provider may also frame the image with a few tokens."""
    if tokens is None:
        tally.uncounted.append(image.pointer)
    else:
        tally.add("media", tokens, error=tokens * error)
        tally.widen(0, 6)


def openai_image(image: Image, model: Identity) -> int | None:
    name = model.name.removeprefix("ft:")
    rates = (rate for start, rate in _OPENAI_PATCH_RATES.items() if name.startswith(start))
    if rate := next(rates, "1.2" if model.version >= (5, 2) else ""):
        if image.size is None:
            return None
        patches = _openai_patches(image.size, *_openai_limits(model, image.detail))
        return math.ceil(patches * Fraction(rate))
    base, tile = next(rates for start, rates in _OPENAI_TILE_RATES.items() if re.match(start, name))
    if image.detail == "low":
        return base
    if image.size is None:
        return None
    size = _within(image.size, 2048)
    return base + tile * _squares(_scaled(size, min(Fraction(768, min(size)), Fraction(1))), 512)


def _openai_limits(model: Identity, detail: str) -> tuple[int, int | None]:
    """Return the longest side and the most patches that an image is shrunk to."""
    version = model.version
    if version < (5, 4):
        return 2048, 6144 if version >= (5, 2) or "gpt-4.1-mini" in model.name else 1536
    if detail == "low":
        return (2048, 6144) if version == (5, 4) else (512, None)
    if detail == "high" or (version == (5, 4) and detail != "original"):
        return 2048 if version < (6, 0) else 65_535, 2500
    return (6000, 10_000) if version < (5, 6) else (65_535, None)


def _openai_patches(size: Size, longest_side: int, budget: int | None) -> int:
    size = width, height = _within(size, longest_side)
    if budget is None or _squares(size, 32) <= budget:
        return _squares(size, 32)
    # Shrink to the budget's area, and then further until one side is a whole number of patches.
    across, down = math.isqrt(budget * width // height), math.isqrt(budget * height // width)
    scale = min(Fraction(32 * max(across, 1), width), Fraction(32 * max(down, 1), height))
    return min(_squares(_scaled(size, scale), 32), budget)


def claude_image(image: Image, model: Identity) -> int | None:
    """A token for each 28-pixel patch, at the largest size that is within the model's limits."""
    if image.size is None:
        return None
    longest_side, most_tokens = (2576, 4784) if model.version >= (4, 7) else (1568, 1568)
    long, short = max(image.size), min(image.size)

    def tokens_at(side: int) -> int:
        return _squares((side, max(round(side * short / long), 1)), 28)

    sides = range(1, min(long, longest_side) + 1)
    return tokens_at(bisect_left(sides, True, key=lambda side: tokens_at(side) > most_tokens))


def gemini_image(image: Image, model: Identity) -> int | None:
    if model.version >= (3, 0):
        return _GEMINI_3_LEVELS.get(image.detail, _GEMINI_3_LEVELS["high"])
    if model.version < (2, 0):
        return _GEMINI_TILE
    if image.detail in _GEMINI_2_LEVELS:
        return _GEMINI_2_LEVELS[image.detail]
    if image.size is None:
        return None
    if max(image.size) <= 384:
        return _GEMINI_TILE
    tile_side = min(max(int(min(image.size) / 1.5), 256), 768)
    return _GEMINI_TILE * _squares(image.size, tile_side)


def _within(size: Size, longest_side: int) -> Size:
    return _scaled(size, min(Fraction(longest_side, max(size)), Fraction(1)))


def _scaled(size: Size, scale: Fraction) -> Size:
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)


def _squares(size: Size, side: int) -> int:
    return math.ceil(size[0] / side) * math.ceil(size[1] / side)
