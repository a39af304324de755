"""A bounded pool of confined children for one kind of work."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Semaphore, Thread
from time import monotonic
from typing import TypeVar

import msgspec

from tokenry.blocking import WouldBlock, check_deadline, is_nonblocking
from tokenry.errors import Unavailable
from tokenry.isolation.frames import Allowance, Frame, Kind, load_error
from tokenry.isolation.process import Child

Result = TypeVar("Result")
Check = Callable[[], None]

UNLIMITED = Allowance()

_CHECK_SECONDS = 0.1
_SHORT_CALL_SECONDS = 0.01  # too short for a child to grow by much
_NONBLOCKING_SECONDS, _NONBLOCKING_BYTES = 0.002, 2**17


class ChildFailed(Unavailable):
    """The child crashed, or passed its allowance."""

    def __init__(self, work: str) -> None:
        super().__init__("child_stopped", f"The process that runs {work} stopped. Try again.")


class Pool:
    """Up to `size` children. One starts only when all are busy, and further calls wait."""

    def __init__(
        self,
        work: str,
        *,
        size: int,
        max_idle_bytes: int = 0,
        max_long_jobs: int = 0,
        niceness: int = 0,
    ) -> None:
        """`work` names the calls in messages, as "cost reports" does.

        A child is kept for another call unless it holds over `max_idle_bytes`. With 0, each call
        has a new child, as one that parses an untrusted file needs.
        """
        self._work = work
        self._size = size
        self._max_idle_bytes = max_idle_bytes
        self._max_long_jobs = max_long_jobs
        self._niceness = niceness
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def call(
        self,
        function: Callable[..., Result],
        returns: type[Result],
        allowance: Allowance = UNLIMITED,
        *,
        check: Check | None = None,
        feed: Iterable[object] | None = None,
    ) -> Result:
        """Return what `function` returns in a child, or raise the `TokenryError` that it raises.

        The function must pickle, and `returns` must be a type that msgspec can check. With `feed`,
        the function gets an iterator over it, whose items cross one at a time. `check` is called
        ten times a second while the call waits or runs, and stops it by raising.
        """
        request = _pickled((function, *allowance, feed is not None, not self._max_idle_bytes))
        answer: Frame | None
        if is_nonblocking():
            answer = self._exchange_at_once(request, allowance)
        else:
            while not self._places.acquire(timeout=_CHECK_SECONDS if check else None):
                if check:
                    check()
            answer = self._exchange(request, allowance, check, iter(feed or ()))
        match answer:
            case (Kind.RESULT, payload):
                return msgspec.msgpack.decode(payload, type=returns)
            case (Kind.ERROR, payload):
                raise load_error(payload)
            case (Kind.FAULT, payload):
                raise RuntimeError(payload.decode(errors="replace"))
        raise ChildFailed(self._work)

    @contextmanager
    def long_job(self) -> Iterator[None]:
        """Admit a job that holds its thread for seconds, or refuse one past `max_long_jobs`."""
        if not self._long_jobs.acquire(blocking=False):
            raise Unavailable(
                "server_busy",
                f"This process is running {self._max_long_jobs} {self._work}. Try again.",
                limit=self._max_long_jobs,
            )
        try:
            yield
        finally:
            self._long_jobs.release()

    def _exchange(
        self, request: bytes, allowance: Allowance, check: Check | None, feed: Iterator[object]
    ) -> Frame | None:
        """Make a call in a place that is already taken, and free the place."""
        child, answer, started = None, None, monotonic()
        try:
            child = self._idle_child() or Child(self._work, self._niceness)
            child.send(Kind.CALL, request)
            answer = _await_answer(child, allowance, check, feed)
            return answer
        finally:
            self._release(child, answer, started)

    def _exchange_at_once(self, request: bytes, allowance: Allowance) -> Frame:
        """For an event loop: start no child, and wait only briefly for a short answer."""
        check_deadline()
        if len(request) > _NONBLOCKING_BYTES or not self._places.acquire(blocking=False):
            raise WouldBlock
        if (child := self._idle_child()) is None:
            self._places.release()
            raise WouldBlock
        started = monotonic()

        def collect() -> Frame | None:
            answer = child.receive(allowance.memory_bytes)
            self._release(child, answer, started)
            return answer

        child.send(Kind.CALL, request)
        if not child.answers_within(_NONBLOCKING_SECONDS):
            Thread(target=collect, daemon=True).start()
            raise WouldBlock
        if (answer := collect()) is None or len(answer.payload) > _NONBLOCKING_BYTES:
            raise WouldBlock
        return answer

    def _release(self, child: Child | None, answer: Frame | None, started: float) -> None:
        try:
            if child and answer and self._may_keep(child, seconds=monotonic() - started):
                self._idle.append(child)
            elif child:
                child.end()
        finally:
            self._places.release()

    def _may_keep(self, child: Child, seconds: float) -> bool:
        if not self._max_idle_bytes:
            return False
        return seconds < _SHORT_CALL_SECONDS or child.resident_bytes() <= self._max_idle_bytes

    def _idle_child(self) -> Child | None:
        with suppress(IndexError):
            while not (child := self._idle.pop()).is_running():
                child.end()
            return child
        return None

    def _reset(self) -> None:
        self._places = Semaphore(self._size)
        self._long_jobs = Semaphore(self._max_long_jobs)
        self._idle: list[Child] = []


def _await_answer(
    child: Child, allowance: Allowance, check: Check | None, feed: Iterator[object]
) -> Frame | None:
    while True:
        while check and not child.answers_within(_CHECK_SECONDS):
            check()
        frame = child.receive(allowance.memory_bytes)
        if frame is None or frame.kind != Kind.NEXT_ITEM:
            return frame
        try:
            child.send(Kind.ITEM, _pickled(next(feed)))
        except StopIteration:
            child.send(Kind.FEED_ENDED)


def _pickled(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
