"""Refusing an export whose ids are in doubt, with an example where one can be found.

Whether an export keeps every text's ids is argued from the vocabulary's steps and tokens. Each
premise that fails is a `Doubt`. Texts are tried only to show the user a difference.
"""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from tokenry.formats.checks.probe import Difference, first_difference
from tokenry.formats.common.interface import Reference
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import CannotCarry

_DOUBTS_TRIED = 50
_TEXTS_TRIED = 2_000


class Doubt(NamedTuple):
    reason: str  # a clause
    texts: Iterable[str] = ()  # those likeliest to show it


class Differs(CannotCarry):
    """The other program loads the export, and gives other ids for `example`."""

    def __init__(self, difference: Difference, reason: str = "") -> None:
        super().__init__(f"{reason}, so {difference}" if reason else str(difference))
        self.example = difference.text


def refuse_if_any(
    doubts: Iterable[Doubt], tokenizer: Tokenizer, load: Callable[[], Reference]
) -> None:
    """Raise `Differs` or `CannotCarry` if there is a doubt. `load` opens the doubtful export."""
    if not (tried := list(islice(doubts, _DOUBTS_TRIED))):
        return
    reference = load()
    for reason, texts in tried:
        if difference := first_difference(tokenizer, reference, islice(texts, _TEXTS_TRIED)):
            raise Differs(difference, reason)
    if difference := first_difference(tokenizer, reference):
        raise Differs(difference, tried[0].reason)
    raise CannotCarry(tried[0].reason)
