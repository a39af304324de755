"""The threads that answer requests."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Lock, local
from typing import Any


class RequestThreads:
    """Runs requests in the order that they came, `size` at a time.

    A large request gives up its place and keeps its thread, so it never makes a small one wait.
    There are `spare` threads for those.
    """

    def __init__(self, size: int, spare: int) -> None:
        self._pool = ThreadPoolExecutor(size + spare)
        self._lock = Lock()
        self._free_places = size
        self._queue: deque[Callable[[], None]] = deque()
        self._thread = local()
        self.shutdown = self._pool.shutdown

    def submit(self, work: Callable[..., bool], *arguments: Any) -> Future[bool]:
        result: Future[bool] = Future()
        task = partial(self._run, partial(work, *arguments), result)
        with self._lock:
            if not self._free_places:
                self._queue.append(task)
                return result
            self._free_places -= 1
        self._pool.submit(task)
        return result

    def give_up_place(self) -> None:
        """Let the next request start. Call it on a thread that is running one."""
        if not getattr(self._thread, "has_place", False):
            return
        self._thread.has_place = False
        with self._lock:
            if not self._queue:
                self._free_places += 1
                return
            task = self._queue.popleft()
        self._pool.submit(task)

    def _run(self, work: Callable[[], bool], result: Future[bool]) -> None:
        self._thread.has_place = True
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)
        finally:
            self.give_up_place()
