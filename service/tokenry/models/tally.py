"""A request's count, and the running account from which a provider's rule builds it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tokenry.contract.requests import Certainty, RequestParts
from tokenry.errors import Notice
from tokenry.models.pdfs import PdfContents

CountTexts = Callable[[Sequence[str]], list[int]]
# From a text and its tokens: how many fewer, and how many more, the model's vocabulary may take.
TextError = Callable[[str, int], tuple[float, float]]
# What tokens are booked under: a message's index, or another part of the request.
Account = int | Literal["system", "tools", "schema", "media", "overhead"]


@dataclass(frozen=True, kw_only=True)
class Count:
    count: int
    low: int
    high: int  # of what was counted: anything in `uncounted` comes on top
    is_exact: bool
    parts: RequestParts
    uncounted: list[str]
    warnings: list[Notice]

    def certainty(self) -> Certainty:
        warnings = list(self.warnings)
        if self.uncounted:
            detail = (
                "Only the provider can count some of this request, so the true count may be far "
                f"higher. It is listed under `uncounted`, starting with {self.uncounted[0]:.200}."
            )
            warnings.append(Notice("parts_uncounted", detail))
        return Certainty(
            basis="exact" if self.is_exact else "estimated",
            low=self.low,
            high=None if self.uncounted else self.high,
            uncounted=self.uncounted,
            warnings=warnings,
        )


class Estimate(NamedTuple):
    tokens: int
    low: float
    high: float

    @classmethod
    def around(cls, tokens: float, *, relative_error: float = 0, error: float = 0) -> "Estimate":
        margin = tokens * relative_error + error
        return cls(round(tokens), max(tokens - margin, 0), tokens + margin)


class _Text(NamedTuple):
    account: Account
    text: str
    relative_error: float
    sign: int = 1


class Tally:
    """Texts are collected and then counted together, since a call to a counter may be slow."""

    def __init__(self, message_count: int, pdfs: Mapping[str, PdfContents | None]) -> None:
        self.pdfs = pdfs  # by their base64
        self.is_exact = False
        self.uncounted: list[str] = []
        self.warnings: list[Notice] = []
        self._message_count = message_count
        self._tokens = Counter[Account]()
        self._texts: list[_Text] = []
        self._below = self._above = 0.0

    def add(self, account: Account, tokens: int, *, error: float = 0) -> None:
        """Book a number of tokens, which may be off by `error` tokens either way."""
        self._tokens[account] += tokens
        self.widen(below=error, above=error)

    def add_estimate(self, account: Account, estimate: Estimate) -> None:
        tokens, low, high = estimate
        self._tokens[account] += tokens
        self.widen(below=max(tokens - low, 0), above=max(high - tokens, 0))

    def add_text(self, account: Account, text: str, *, relative_error: float = 0) -> None:
        if text:
            self._texts.append(_Text(account, text, relative_error))

    def add_enclosed(self, account: Account, text: str, *, before: str, after: str) -> None:
        """Book a text whose ends may merge with the markup around it, but not that markup."""
        self._texts.append(_Text(account, before + text + after, relative_error=0.003))
        self._texts.append(_Text(account, f"{before}a{after}", relative_error=0, sign=-1))
        self._tokens[account] += 1  # for the "a"

    def widen(self, *, below: float = 0, above: float = 0) -> None:
        self._below += below
        self._above += above

    def total(self, count_texts: CountTexts, text_error: TextError | None) -> Count:
        counts = count_texts([each.text for each in self._texts])
        for (account, text, relative_error, sign), tokens in zip(self._texts, counts, strict=True):
            self.add(account, sign * tokens, error=tokens * relative_error)
            if text_error and sign > 0:
                fewer, more = text_error(text, tokens)
                self.widen(below=fewer, above=more)
        booked, count = self._tokens, self._tokens.total()
        low, high = max(count - math.ceil(self._below), 0), count + math.ceil(self._above)
        return Count(
            count=count,
            low=low,
            high=high,
            is_exact=self.is_exact and low == high and not self.uncounted,
            parts=RequestParts(
                system=booked["system"],
                messages=[booked[index] for index in range(self._message_count)],
                tools=booked["tools"],
                schema=booked["schema"],
                media=booked["media"],
                overhead=booked["overhead"],
            ),
            uncounted=self.uncounted,
            warnings=self.warnings,
        )
