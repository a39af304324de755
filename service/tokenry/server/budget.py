"""The budget that one process's large requests share, so that together they fit in memory.

A request's memory is some multiple of its body's size, so the budget counts bytes of bodies.
"""

from collections import deque
from collections.abc import Callable
from threading import Condition, Semaphore
from time import monotonic

from tokenry.errors import Unavailable

MAX_LARGE_REQUESTS = 128  # that are being received, waiting or running
_MOST_RUNNING = 16
_MOST_STREAMS = 16
_CHECK_SECONDS = 0.1


class _Supply:
    """An amount that is given out in the order asked."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._queue: deque[object] = deque()
        self._changed = Condition()

    def take(self, share: int, check: Callable[[], None]) -> None:
        """Wait until `share` is free. `check` is called meanwhile, and may raise."""
        turn = object()
        with self._changed:
            self._queue.append(turn)
        try:
            while not self._take_in_turn(share, turn):
                check()
        finally:
            with self._changed:
                self._queue.remove(turn)
                self._changed.notify_all()

    def give_back(self, share: int) -> None:
        with self._changed:
            self._free += share
            self._changed.notify_all()

    def _take_in_turn(self, share: int, turn: object) -> bool:
        def can_take() -> bool:
            return self._queue[0] is turn and share <= self._free

        with self._changed:
            if is_taken := self._changed.wait_for(can_take, _CHECK_SECONDS):
                self._free -= share
        return is_taken


class Budget:
    """Gives out `size` bytes. A request waits `wait_seconds` at most.

    No request takes over half, and neither do all the streamed uploads together, which may last
    for hours. So they cannot keep the largest request out.
    """

    def __init__(self, size: int, wait_seconds: float) -> None:
        self.memory, self.streams = _Supply(size), _Supply(_MOST_STREAMS)
        self.stream_share = size // 2 // _MOST_STREAMS
        self._size, self._wait_seconds = size, wait_seconds
        self._places = Semaphore(MAX_LARGE_REQUESTS)

    def share_for(self, size: int) -> int:
        return min(max(size, self._size // _MOST_RUNNING), self._size // 2)

    def enter(self) -> None:
        if not self._places.acquire(blocking=False):
            raise self._busy()

    def leave(self) -> None:
        self._places.release()

    def with_deadline(self, check: Callable[[], None]) -> Callable[[], None]:
        """Return a check that also raises once a request has waited for as long as it may."""
        deadline = monotonic() + self._wait_seconds

        def check_both() -> None:
            check()
            if monotonic() > deadline:
                raise self._busy()

        return check_both

    def _busy(self) -> Unavailable:
        return Unavailable(
            "server_busy",
            "This process has as many large requests as its memory allows. Try again, send fewer "
            "at once, or raise TOKENRY_LARGE_REQUEST_BUDGET_BYTES.",
            limit=self._size,
            setting="TOKENRY_LARGE_REQUEST_BUDGET_BYTES",
        )


class Reservation:
    """One request's part of the budget. It has none unless the request turns out to be large."""

    def __init__(
        self, budget: Budget, *, on_large: Callable[[], None], check: Callable[[], None]
    ) -> None:
        self._budget, self._on_large, self._check = budget, on_large, check
        self._is_large = self._is_stream = False
        self._share = 0

    def mark_large(self) -> None:
        if not self._is_large:
            self._budget.enter()
            self._is_large = True
            self._on_large()

    def reserve(self, size: int) -> None:
        self.mark_large()
        self._hold(self._budget.share_for(size), self._budget.with_deadline(self._check))

    def reserve_for_stream(self) -> None:
        self.mark_large()
        check = self._budget.with_deadline(self._check)
        self._budget.streams.take(1, check)
        self._is_stream = True
        self._hold(self._budget.stream_share, check)

    def release(self) -> None:
        if self._is_large:
            self._give_back()
            self._budget.streams.give_back(self._is_stream)
            self._budget.leave()

    def _hold(self, share: int, check: Callable[[], None]) -> None:
        if share > self._share:
            self._give_back()  # two requests that each held a part while waiting could deadlock
            self._budget.memory.take(share, check)
            self._share = share

    def _give_back(self) -> None:
        self._budget.memory.give_back(self._share)
        self._share = 0
