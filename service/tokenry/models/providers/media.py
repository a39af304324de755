"""What images and PDFs cost, by each provider's published rule and its recorded bills."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction

from tokenry.chat.conversation import Image, Pdf
from tokenry.models.names import Identity
from tokenry.models.tally import Estimate, Tally

Size = tuple[int, int]

_TYPICAL_SIZE = (1024, 768)  # stands for an image that is not inline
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
_OPENAI_MOST_TILES = 8
_GEMINI_TILE = 258
_GEMINI_MOST_TILES = 25  # with the one for the whole image
_GEMINI_2_LEVELS = {"low": 64, "medium": 256}
_GEMINI_3_LEVELS = {"low": 280, "medium": 560, "high": 1120, "ultra_high": 2240}
_CLAUDE_PAGE = 1_584  # a picture of it at the largest size, with its framing


def add_image(tally: Tally, image: Image, estimate: Estimate | None, *, framing: int = 0) -> None:
    if estimate is None:
        tally.uncounted.append(image.pointer)
    else:
        tally.add_estimate("media", estimate)
        tally.add_estimate("media", Estimate(framing, low=0, high=framing + 6))


def add_pdf(
    tally: Tally, pdf: Pdf, page: Callable[[float, float], Estimate], *, bills_text: bool
) -> None:
    """`page` gives the tokens of a page of some width and height, without its text."""
    if (contents := tally.pdfs[pdf.data]) is None:
        tally.uncounted.append(pdf.pointer)
        return
    for width, height in contents.page_sizes:
        tally.add_estimate("media", page(width, height))
    if bills_text:
        # Each provider extracts text in its own way.
        tally.add_text("media", contents.text, relative_error=0.1)


def openai_image(image: Image, model: Identity) -> Estimate | None:
    """Return None for an image of unknown size, if the model shrinks none."""
    name = model.name.removeprefix("ft:")
    if rate := openai_patch_rate(model):
        longest_side, budget = _openai_limits(model, image.detail)
        if image.size is None and budget is None:
            return None
        patches = _openai_patches(image.size or _TYPICAL_SIZE, longest_side, budget)
        return _by_size(image, math.ceil(patches * rate), least=1, most=float(rate * (budget or 0)))
    base, tile = next(rates for start, rates in _OPENAI_TILE_RATES.items() if re.match(start, name))
    if image.detail == "low":
        return Estimate.around(base)
    size = _within(image.size or _TYPICAL_SIZE, 2048)
    tiles = _squares(_scaled(size, min(Fraction(768, min(size)), Fraction(1))), 512)
    return _by_size(image, base + tile * tiles, least=base, most=base + tile * _OPENAI_MOST_TILES)


def openai_patch_rate(model: Identity) -> Fraction:
    """Return the tokens of a patch, or 0 for a model that bills by tiles."""
    name = model.name.removeprefix("ft:")
    rates = (rate for start, rate in _OPENAI_PATCH_RATES.items() if name.startswith(start))
    return Fraction(next(rates, "1.2" if model.version >= (5, 2) else "0"))


def openai_page(pdf: Pdf, model: Identity, *, is_responses: bool) -> Estimate:
    """Only PDFs of one page were recorded, so the range allows a picture of each page, or none."""
    if not is_responses:
        tokens = 996 if model.version >= (5, 2) else 216
    elif pdf.detail == "high" or (model.version >= (5, 6) and pdf.detail != "low"):
        tokens = 996
    else:
        tokens = 25
    picture = openai_image(Image(pdf.pointer, (768, 1086), "high"), model)
    return Estimate(tokens, low=0, high=max(tokens, picture.high if picture else 0) + 50)


def claude_image(image: Image, model: Identity) -> Estimate:
    """A token for each 28-pixel patch, at the largest size that is within the model's limits."""
    longest_side, most_tokens = (2576, 4784) if model.version >= (4, 7) else (1568, 1568)
    short, long = sorted(image.size or _TYPICAL_SIZE)

    def tokens_at(side: int) -> int:
        return _squares((side, max(round(side * short / long), 1)), 28)

    sides = range(1, min(long, longest_side) + 1)
    tokens = tokens_at(bisect_left(sides, True, key=lambda side: tokens_at(side) > most_tokens))
    return _by_size(image, tokens, least=1, most=most_tokens)


def claude_page(model: Identity) -> Estimate:
    """Models from 4.7 on take larger pictures, and no recording shows whether pages get them."""
    most = 3_000 if model.version >= (4, 7) else 1.05 * _CLAUDE_PAGE
    return Estimate(_CLAUDE_PAGE, low=0.9 * _CLAUDE_PAGE, high=most)


def gemini_image(image: Image, model: Identity) -> Estimate:
    if model.version >= (3, 0):
        budget = _GEMINI_3_LEVELS.get(image.detail, _GEMINI_3_LEVELS["high"])
        return _gemini_grid(*image.size or _TYPICAL_SIZE, budget)
    if model.version >= (2, 0) and image.detail in _GEMINI_2_LEVELS:
        return Estimate.around(_GEMINI_2_LEVELS[image.detail], error=2)
    size = _within(image.size or _TYPICAL_SIZE, 3072)
    if model.version < (2, 0) or max(size) <= 384:
        return Estimate.around(_GEMINI_TILE)
    # The whole image is one tile, and each crop another. 2.5 has billed crops only on Vertex AI.
    tiles = 1 + _squares(size, min(max(int(min(size) / 1.5), 256), 768))
    return Estimate(
        _GEMINI_TILE * (1 if model.version >= (2, 5) else tiles),
        low=_GEMINI_TILE,
        high=_GEMINI_TILE * (tiles if image.size else _GEMINI_MOST_TILES),
    )


def gemini_page(pdf: Pdf, model: Identity, width: float, height: float) -> Estimate:
    if model.version >= (3, 0):
        budget = _GEMINI_3_LEVELS.get(pdf.detail, _GEMINI_3_LEVELS["medium"])
        return _gemini_grid(width, height, budget)
    return Estimate.around(_GEMINI_2_LEVELS.get(pdf.detail, _GEMINI_TILE), error=2)


def _gemini_grid(width: float, height: float, budget: int) -> Estimate:
    """From 3 on, a picture becomes the largest grid of its shape that is within the budget."""
    shape = max(width, 1) / max(height, 1)
    across, down = (max(math.isqrt(int(budget * side)), 1) for side in (shape, 1 / shape))
    tokens = min(across * down, budget)
    return Estimate(tokens, low=min(tokens, 0.9 * budget), high=budget)


def _by_size(image: Image, tokens: int, *, least: float, most: float) -> Estimate:
    if image.size is None:
        return Estimate(tokens, least, most)
    return Estimate.around(tokens, relative_error=0.02)


def _openai_limits(model: Identity, detail: str) -> tuple[int, int | None]:
    """Return the longest side and the most patches that an image is shrunk to."""
    version = model.version
    if version < (5, 4):
        return 2048, 4096 if version >= (5, 2) or "gpt-4.1-mini" in model.name else 1536
    if detail == "low":
        return (2048, 4096) if version == (5, 4) else (512, 256)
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


def _within(size: Size, longest_side: int) -> Size:
    return _scaled(size, min(Fraction(longest_side, max(size)), Fraction(1)))


def _scaled(size: Size, scale: Fraction) -> Size:
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)


def _squares(size: Size, side: int) -> int:
    return math.ceil(size[0] / side) * math.ceil(size[1] / side)
