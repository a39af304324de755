"""Letting code that runs on an event loop step off it.

The loop tries a call with `without_blocking`. Where the call would wait, load something or run
long, it raises `WouldBlock`, and the loop has a thread make the same call from its start.
"""

from collections.abc import Callable
from contextvars import ContextVar
from math import inf
from time import monotonic
from typing import Any, TypeVar

Result = TypeVar("Result")

_SECONDS = 0.005

_deadline = ContextVar("deadline", default=inf)


class WouldBlock(Exception):
    """Call again where there is time to wait."""


def without_blocking(call: Callable[..., Result], *arguments: Any) -> Result:
    token = _deadline.set(monotonic() + _SECONDS)
    try:
        return call(*arguments)
    finally:
        _deadline.reset(token)


def is_nonblocking() -> bool:
    return _deadline.get() != inf


def may_block() -> None:
    """Call this before anything that waits, or that takes long once."""
    if _deadline.get() != inf:
        raise WouldBlock


def check_deadline() -> None:
    """Call this between the steps of work that is usually short."""
    if monotonic() > _deadline.get():
        raise WouldBlock
