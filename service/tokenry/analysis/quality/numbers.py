"""Finding how a vocabulary cuts numbers, by encoding a fixed sample of them."""

import random
import re
import string
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tokenry.contract.evaluations import NumberCuts
from tokenry.tokenizer.engines.interface import NoToken, Tokenizer

EXAMPLE = "1234567"
_LONGEST = 12  # digits
_LARGEST_GROUP = 6
_SAMPLES_PER_LENGTH = 100


class _Number(NamedTuple):
    digits: int
    cuts: set[int]  # where a token begins, apart from the first


def describe_numbers(tokenizer: Tokenizer) -> NumberCuts | None:
    """Return the grouping that every number's tokens keep to, or None if digits have no tokens.

    With groups of 3 from the left, 1234567 is always cut after the 3 and the 6. A small vocabulary
    may cut it in more places, and `whole_share` is the share of groups that are one token.
    """
    try:
        numbers = _encode_sample(tokenizer)
    except NoToken:
        return None
    if not numbers:
        return None
    bounds = [0, *sorted(numbers[0].cuts), len(EXAMPLE)]
    example = [EXAMPLE[start:end] for start, end in pairwise(bounds)]
    for size in range(1, _LARGEST_GROUP + 1):
        for side in ("left", "right"):
            if (share := _whole_share(numbers, size, side)) is not None:
                groups: dict[str, int | str] = {"size": size, "from": side}
                return NumberCuts(example=example, digit_groups=groups, whole_share=share)
    return NumberCuts(example=example, digit_groups=None, whole_share=None)


def _encode_sample(tokenizer: Tokenizer) -> list[_Number]:
    """`EXAMPLE` comes first. The list is empty if any digit is an unknown token."""
    chance = random.Random(0)
    lengths = [*range(2, _LONGEST + 1)] * _SAMPLES_PER_LENGTH
    text = " ".join([EXAMPLE, *("".join(chance.choices(string.digits, k=n)) for n in lengths)])
    ids, starts, ends = tokenizer.encode_spans(text)
    spans = zip(ids, starts, ends, strict=True)
    if any(token == tokenizer.unknown_id and text[at:end].strip() for token, at, end in spans):
        return []
    cuts = set(starts)
    return [
        _Number(end - start, {at - start for at in range(start + 1, end) if at in cuts})
        for start, end in (match.span() for match in re.finditer(r"\d+", text))
    ]


def _whole_share(numbers: Sequence[_Number], size: int, side: str) -> float | None:
    """Return None if any token spans two groups."""
    whole = groups = 0
    for digits, cuts in numbers:
        first = size if side == "left" else digits % size or size
        required = range(first, digits, size)
        if not cuts.issuperset(required):
            return None
        for start, end in pairwise([0, *required, digits]):
            groups += 1
            whole += cuts.isdisjoint(range(start + 1, end))
    return whole / groups
