"""Figures to check before a vocabulary is frozen: how evenly it is used, and its odd tokens."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenry.analysis.describing import describe_token
from tokenry.analysis.quality.numbers import describe_numbers
from tokenry.cache import once_for_each
from tokenry.contract.evaluations import LISTED_TOKENS, RENYI_ORDER, OddTokens, TokenUsage
from tokenry.tokenizer.engines.interface import Tokenizer

_IDS_AT_ONCE = 2**20
_CHARACTER_START = re.compile(rb"[^\x80-\xbf]")

Frequencies = NDArray[np.int64]  # how often each id occurs


class _Traits(NamedTuple):
    """What depends on the vocabulary alone."""

    ids_in_use: int
    crossing_ids: list[int]
    odd_tokens: OddTokens


def count_ids(frequencies: Frequencies, ids: NDArray[np.uint32]) -> None:
    for at in range(0, len(ids), _IDS_AT_ONCE):
        np.add.at(frequencies, ids[at : at + _IDS_AT_ONCE], 1)


def token_usage(tokenizer: Tokenizer, frequencies: Frequencies) -> TokenUsage:
    traits, total = _traits(tokenizer), int(frequencies.sum())
    crossing = int(frequencies[traits.crossing_ids].sum())
    return TokenUsage(
        renyi_efficiency=renyi_efficiency(frequencies, traits.ids_in_use),
        crossing_share=crossing / total if total else None,
    )


def odd_tokens(tokenizer: Tokenizer) -> OddTokens:
    return _traits(tokenizer).odd_tokens


def renyi_efficiency(frequencies: Frequencies, ids_in_use: int) -> float | None:
    """The Rényi entropy of the tokens, over what it would be if every id were equally common."""
    if not frequencies.any() or ids_in_use < 2:
        return None
    shares = frequencies / frequencies.sum()
    entropy = np.log((shares**RENYI_ORDER).sum()) / (1 - RENYI_ORDER)
    return abs(float(entropy / np.log(ids_in_use)))  # a single token would give -0.0


def crosses_a_character(token: bytes) -> bool:
    """Whether it holds part of one character together with all or part of another."""
    try:
        token.decode()
    except UnicodeDecodeError:
        return _CHARACTER_START.search(token, 1) is not None
    return False


@once_for_each
def _traits(tokenizer: Tokenizer) -> _Traits:
    tokens = [tokenizer.token_bytes(token) for token in range(tokenizer.size)]
    crossing = [n for n, data in enumerate(tokens) if data and crosses_a_character(data)]
    unreachable = sorted(tokenizer.unreachable_ids())
    odd = OddTokens(
        crossing_token_count=len(crossing),
        crossing_tokens=[describe_token(tokenizer, n) for n in crossing[:LISTED_TOKENS]],
        unreachable_token_count=len(unreachable),
        unreachable_tokens=[describe_token(tokenizer, n) for n in unreachable[:LISTED_TOKENS]],
        numbers=describe_numbers(tokenizer),
    )
    return _Traits(len(tokens) - tokens.count(None), crossing, odd)
