"""Shortening a request until it fits: its tool results if asked, and then its oldest messages."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from tokenry.chat.conversation import Conversation, Json
from tokenry.errors import InvalidInput
from tokenry.models.dropping import droppable_groups
from tokenry.models.readers import FORMATS
from tokenry.models.tally import Count
from tokenry.models.trimming import SHORTEST_RESULT, longest_result, trim_results


class Fitted(NamedTuple):
    request: dict[str, Any]
    dropped: list[int]
    trimmed: list[int]
    counted: Count


def fit_request(
    request: Json,
    conversation: Conversation,
    read: Callable[[Json], Conversation],
    count: Callable[[Conversation], Count],
    *,
    max_tokens: int,
    uncounted_tokens: int | None = None,
    may_trim: bool = False,
) -> Fitted:
    """Return the request with the least left out whose upper bound is at most `max_tokens`."""
    groups = droppable_groups(conversation)
    longest = longest_result(conversation) if may_trim else 0

    @cache
    def shortened(oldest: int, result_length: int) -> Fitted:
        dropped = sorted(index for group in groups[:oldest] for index in group)
        body, trimmed = dict(request), list[int]()
        if result_length < longest:
            body, trimmed = trim_results(body, conversation, result_length)
        if dropped:
            body = FORMATS[conversation.format].drop(body, set(dropped))
        counted = count(read(body) if dropped or trimmed else conversation)
        return Fitted(body, dropped, sorted(set(trimmed).difference(dropped)), counted)

    def size(oldest: int, result_length: int) -> int:
        counted = shortened(oldest, result_length).counted
        return counted.high + ((uncounted_tokens or 0) if counted.uncounted else 0)

    oldest, length = 0, longest
    if size(oldest, length) > max_tokens:
        length = min(SHORTEST_RESULT, longest)
        if (least := size(len(groups), length)) > max_tokens:
            raise _cannot_fit(least, shortened(len(groups), length).counted, max_tokens, may_trim)
        tokens = shortened(0, length).counted.parts.messages
        sizes = [sum(tokens[index] + 1 for index in group) for group in groups]
        oldest = _fewest_to_drop(lambda oldest: size(oldest, length), max_tokens, sizes)
        length = _longest_that_fits(lambda each: size(oldest, each) <= max_tokens, length, longest)
    fitted = shortened(oldest, length)
    if fitted.counted.uncounted and uncounted_tokens is None:
        raise _unbounded(fitted.counted.uncounted)
    return fitted


def _fewest_to_drop(size: Callable[[int], int], max_tokens: int, group_sizes: list[int]) -> int:
    """Guess from the groups' sizes, and search outward from there in doubling steps."""
    if size(0) <= max_tokens:
        return 0
    too_few, enough, step = 0, len(group_sizes), 1
    saved = list(accumulate(group_sizes))
    share = (size(0) - max_tokens) / (size(0) - size(enough))
    guess = bisect_left(saved, share * saved[-1]) + 1
    guess = min(guess, enough - 1)
    while enough - too_few > 1:
        if not too_few < guess < enough:
            guess = (too_few + enough) // 2
        if size(guess) <= max_tokens:
            enough, guess = guess, guess - step
        else:
            too_few, guess = guess, guess + step
        step *= 2
    return enough


def _longest_that_fits(fits: Callable[[int], bool], shortest: int, longest: int) -> int:
    """Find the length for results, to within 1%. The shortest is known to fit."""
    if fits(longest):
        return longest
    while longest > 1.01 * shortest:
        middle = math.isqrt(shortest * longest)
        shortest, longest = (middle, longest) if fits(middle) else (shortest, middle)
    return shortest


def _cannot_fit(least: int, counted: Count, max_tokens: int, may_trim: bool) -> InvalidInput:
    size = str(least) if counted.is_exact else f"up to {least} (about {counted.count})"
    way_out = "Shorten one" if may_trim else "Send `trim_results` if a result is long, shorten one"
    return InvalidInput(
        "cannot_fit",
        f"What must stay takes {size} tokens, and the limit is {max_tokens}. That is the system "
        "text, the tools, any summary, the last user message and the latest step. "
        f"{way_out} of them, or raise `max_tokens`.",
        "/max_tokens",
        limit=max_tokens,
        value=least,
    )


def _unbounded(uncounted: list[str]) -> InvalidInput:
    return InvalidInput(
        "uncounted_tokens_required",
        f"Only the provider can count {uncounted[0]:.200}, so nothing shows that this request "
        "fits. Send `uncounted_tokens`, the room to leave for all such parts. It may be 0.",
        "/uncounted_tokens",
        uncounted=uncounted[:20],
    )
