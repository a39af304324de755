"""The budget that one process's large requests share, so that together they fit in memory.

A request's memory is some multiple of its body's size, so the budget counts bytes of bodies.
"""

from collections import deque
from collections.abc import Callable
from threading import Condition
from time import monotonic

from tokenry.errors import Unavailable

MAX_LARGE_REQUESTS = 128  # that are being received, waiting or running
_MOST_RUNNING = 16
_CHECK_SECONDS = 0.1


class Budget:
    """Gives out `size` bytes in the order asked. A request waits `wait_seconds` at most."""

    def __init__(self, size: int, wait_seconds: float) -> None:
        self._size = self._free = size
        self._wait_seconds = wait_seconds
        self._requests = 0
        self._queue: deque[object] = deque()
        self._changed = Condition()

    def share_for(self, size: int) -> int:
        """No request takes over half, so that one long upload cannot keep the largest out."""
        return min(max(size, self._size // _MOST_RUNNING), self._size // 2)

    def enter(self) -> None:
        with self._changed:
            if self._requests == MAX_LARGE_REQUESTS:
                raise self._busy()
            self._requests += 1

    def leave(self) -> None:
        with self._changed:
            self._requests -= 1

    def take(self, share: int, check: Callable[[], None]) -> None:
        """Wait until `share` is free. `check` is called meanwhile, and may raise."""
        deadline, turn = monotonic() + self._wait_seconds, object()
        with self._changed:
            self._queue.append(turn)
        try:
            while not self._take_in_turn(share, turn):
                check()
                if monotonic() > deadline:
                    raise self._busy()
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
        self._is_large = False
        self._share = 0

    def mark_large(self) -> None:
        if not self._is_large:
            self._budget.enter()
            self._is_large = True
            self._on_large()

    def reserve(self, size: int) -> None:
        self.mark_large()
        if (share := self._budget.share_for(size)) > self._share:
            self._give_back()  # two requests that each held a part while waiting could deadlock
            self._budget.take(share, self._check)
            self._share = share

    def release(self) -> None:
        if self._is_large:
            self._give_back()
            self._budget.leave()

    def _give_back(self) -> None:
        self._budget.give_back(self._share)
        self._share = 0
