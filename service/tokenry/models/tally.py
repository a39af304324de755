"""A request's count, and the running account from which a provider's rule builds it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tokenry.errors import Notice

CountTexts = Callable[[Sequence[str]], list[int]]
# What tokens are booked under: a message's index, or another part of the request.
Account = int | Literal["system", "tools", "schema", "media", "overhead"]


@dataclass(frozen=True)
class Parts:
    system: int
    messages: list[int]
    tools: int
    schema: int
    media: int
    overhead: int


@dataclass(frozen=True)
class RequestCount:
    count: int
    low: int
    high: int  # of what was counted: anything in `uncounted` comes on top
    is_exact: bool
    parts: Parts
    uncounted: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


class Tally:
    """Texts are collected and then counted together, since a call to a counter may be slow."""

    def __init__(self, message_count: int) -> None:
        self.is_exact = False
        self.uncounted: list[str] = []
        self.warnings: list[Notice] = []
        self._message_count = message_count
        self._tokens = Counter[Account]()
        self._texts: list[tuple[Account, str, float]] = []
        self._below = self._above = 0.0

    def add(self, account: Account, tokens: int, error: float = 0) -> None:
        """Book a number of tokens, which may be off by `error` tokens either way."""
        self._tokens[account] += tokens
        self.widen(error, error)

    def add_text(self, account: Account, text: str, error: float = 0) -> None:
        """Book a text's tokens, which may be off by the fraction `error` either way."""
        if text:
            self._texts.append((account, text, error))

    def widen(self, below: float, above: float) -> None:
        self._below += below
        self._above += above

    def total(
        self, count_texts: CountTexts, text_error: Callable[[str], tuple[float, float]] | None
    ) -> RequestCount:
        """`text_error` gives the fractions by which a doubtful counter may be over and under."""
        counts = count_texts([text for _, text, _ in self._texts])
        for (account, text, error), tokens in zip(self._texts, counts, strict=True):
            self.add(account, tokens, tokens * error)
            if text_error:
                over, under = text_error(text)
                self.widen(tokens * over, tokens * under)
        booked, count = self._tokens, self._tokens.total()
        messages = [booked[index] for index in range(self._message_count)]
        parts = Parts(
            booked["system"],
            messages,
            booked["tools"],
            booked["schema"],
            booked["media"],
            booked["overhead"],
        )
        low, high = max(count - math.ceil(self._below), 0), count + math.ceil(self._above)
        is_exact = self.is_exact and low == high and not self.uncounted
        return RequestCount(count, low, high, is_exact, parts, self.uncounted, self.warnings)
