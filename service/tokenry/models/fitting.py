"""Dropping a request's oldest turns until it fits."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from tokenry.chat.conversation import SYSTEM_ROLES, Conversation, Json, texts_of
from tokenry.errors import InvalidInput
from tokenry.models.readers import FORMATS
from tokenry.models.tally import RequestCount


class Fitted(NamedTuple):
    request: dict[str, Any]
    dropped: list[int]
    counted: RequestCount


def fit_request(
    request: Json,
    conversation: Conversation,
    max_tokens: int,
    read: Callable[[Json], Conversation],
    count: Callable[[Conversation], RequestCount],
) -> Fitted:
    """Return the request with the fewest groups dropped whose `high` is at most `max_tokens`."""
    whole = count(conversation)
    groups = droppable_groups(conversation)

    @cache
    def without(oldest: int) -> Fitted:
        if oldest == 0:
            return Fitted(dict(request), [], whole)
        dropped = [index for group in groups[:oldest] for index in group]
        shortened = FORMATS[conversation.format].drop(request, set(dropped))
        return Fitted(shortened, dropped, count(read(shortened)))

    def fits(oldest: int) -> bool:
        return without(oldest).counted.high <= max_tokens

    if fits(0):
        return without(0)
    if not fits(len(groups)):
        raise _cannot_fit(without(len(groups)).counted, max_tokens)
    # Share what dropping everything saves among the groups, by their sizes, to guess how many.
    saved = list(accumulate(sum(whole.parts.messages[i] + 1 for i in group) for group in groups))
    share = (whole.high - max_tokens) / (whole.high - without(len(groups)).counted.high)
    guess = bisect_left(saved, share * saved[-1]) + 1
    return without(_first_that_fits(fits, guess, len(groups)))


def droppable_groups(conversation: Conversation) -> list[list[int]]:
    """Return the indexes of messages that can only be dropped together, oldest first.

    A group is a user's message with all that answers it. After the last such message, as in an
    agent's loop, a group is one step: the assistant's calls with their results. The latest step
    stays, and so do system messages.
    """
    messages, last_turn = conversation.messages, conversation.last_turn_start
    answered_at = _results_of_calls(conversation)
    groups: list[list[int]] = [[]]
    open_until, follows_results = -1, False
    for index, message in enumerate(messages):
        if message.role in SYSTEM_ROLES:
            continue
        starts_step = index > last_turn and message.role == "assistant"
        is_boundary = message.starts_turn or (
            starts_step and (follows_results or groups[-1][-1:] == [last_turn])
        )
        if is_boundary and index > open_until and groups[-1]:
            groups.append([])
        groups[-1].append(index)
        open_until = max(open_until, answered_at.get(index, -1))
        follows_results = message.role != "assistant"
    # Anthropic and Gemini let a user's words share a message with results.
    spoken = (i for i, each in enumerate(messages) if each.role == "user" and texts_of(each.parts))
    kept = {last_turn, max(spoken, default=last_turn)}
    return [group for group in groups[:-1] if kept.isdisjoint(group)]


def _results_of_calls(conversation: Conversation) -> dict[int, int]:
    """Return, for each message that makes calls, the last message that holds one's result."""
    called_at: dict[str, int] = {}
    answered_at = {}
    for index, message in enumerate(conversation.messages):
        for result in message.results:
            if result.call_id in called_at:
                answered_at[called_at[result.call_id]] = index
        called_at |= {call.id: index for call in message.calls}
    return answered_at


def _first_that_fits(fits: Callable[[int], bool], guess: int, most: int) -> int:
    """Search outward from the guess in doubling steps. 0 does not fit, and `most` does."""
    too_few, enough, step = 0, most, 1
    while enough - too_few > 1:
        if not too_few < guess < enough:
            guess = (
                min(max(guess, too_few + 1), enough - 1) if step == 1 else (too_few + enough) // 2
            )
        if fits(guess):
            enough, guess = guess, guess - step
        else:
            too_few, guess = guess, guess + step
        step *= 2
    return enough


def _cannot_fit(least: RequestCount, max_tokens: int) -> InvalidInput:
    size = str(least.high) if least.is_exact else f"up to {least.high} (about {least.count})"
    return InvalidInput(
        "cannot_fit",
        f"What must stay takes {size} tokens, and the limit is {max_tokens}. That is the system "
        "text, the tools and the last user turn. Shorten one of them, or raise `max_tokens`.",
        "/max_tokens",
    )
