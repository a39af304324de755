"""A pool of long-lived child processes, each of which answers one message at a time.

A child has a GIL of its own, can be limited in time and memory, and is replaced when it dies. A
message is its length in eight bytes, and then its bytes.
"""

import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from selectors import EVENT_READ, PollSelector
from subprocess import Popen
from threading import Semaphore, Thread
from typing import IO

from tokenry.isolation.confinement import start_child

_LENGTH_BYTES = 8
_PIPE_BYTES = 2**20  # so that a long chat crosses in one write

_HURRIED_SECONDS, _HURRIED_BYTES = 0.002, 2**17

_is_hurried = ContextVar("is_hurried", default=False)


class TooSlow(Exception):
    """In `hurry`, no short answer came at once. Ask again where there is time to wait."""


@contextmanager
def hurry() -> Iterator[None]:
    """For an event loop: in this block, `ChildPool.ask` waits 2 ms at most, and starts no child."""
    token = _is_hurried.set(True)
    try:
        yield
    finally:
        _is_hurried.reset(token)


class ChildPool:
    """Up to `size` children that run `module`. Another starts only when all are busy."""

    def __init__(self, module: str, size: int) -> None:
        self._module = module
        self._size = size
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def ask(self, message: bytes) -> bytes | None:
        """Return a child's answer, or None if the child died first."""
        if _is_hurried.get():
            return self._ask_in_a_hurry(message)
        with self.conversation() as ask:
            return ask(message)

    @contextmanager
    def conversation(
        self, check: Callable[[], None] | None = None
    ) -> Iterator[Callable[[bytes], bytes | None]]:
        """Keep one child for several questions. An exception in the block ends the child.

        `check` is called while an answer is awaited, and may raise.
        """
        answer: bytes | None = b""

        def ask(message: bytes) -> bytes | None:
            nonlocal answer
            assert child.stdin is not None
            assert child.stdout is not None
            answer = None
            with suppress(BrokenPipeError):
                _write(child.stdin, message)
                while check and not _becomes_readable(child.stdout, seconds=0.2):
                    check()
                answer = _read(child.stdout)
            return answer

        with self._vacancies:
            child, is_reusable = self._idle_child() or self._start_child(), False
            try:
                yield ask
                is_reusable = answer is not None
            finally:
                self._put_back(child, is_reusable)

    def _ask_in_a_hurry(self, message: bytes) -> bytes:
        if len(message) > _HURRIED_BYTES or not self._vacancies.acquire(blocking=False):
            raise TooSlow
        if (child := self._idle_child()) is None:
            self._vacancies.release()
            raise TooSlow
        assert child.stdin is not None
        assert child.stdout is not None
        with suppress(BrokenPipeError):
            _write(child.stdin, message)
        if not _becomes_readable(child.stdout, _HURRIED_SECONDS):
            Thread(target=self._collect, args=[child], daemon=True).start()
            raise TooSlow
        if (answer := self._collect(child)) is None or len(answer) > _HURRIED_BYTES:
            raise TooSlow
        return answer

    def _collect(self, child: "Popen[bytes]") -> bytes | None:
        assert child.stdout is not None
        answer = _read(child.stdout)
        self._put_back(child, is_reusable=answer is not None)
        self._vacancies.release()
        return answer

    def _put_back(self, child: "Popen[bytes]", is_reusable: bool) -> None:
        if is_reusable:
            self._idle.append(child)
        else:
            child.kill()
            child.communicate()

    def _idle_child(self) -> "Popen[bytes] | None":
        with suppress(IndexError):
            if (child := self._idle.pop()).poll() is None:
                return child
        return None

    def _start_child(self) -> "Popen[bytes]":
        child = start_child(self._module)
        if sys.platform == "linux":
            for pipe in filter(None, (child.stdin, child.stdout)):
                with suppress(OSError):  # the system may allow less
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        return child

    def _reset(self) -> None:
        self._vacancies = Semaphore(self._size)
        self._idle: list[Popen[bytes]] = []


def serve(answer: Callable[[bytes], bytes]) -> None:
    """Run in a child: answer the parent's messages until it closes the pipe."""
    while (message := receive()) is not None:
        send(answer(message))


def receive() -> bytes | None:
    """Run in a child: return the parent's next message, or None once it has closed the pipe."""
    return _read(sys.stdin.buffer)


def send(message: bytes) -> None:
    """Run in a child: answer the parent's last message."""
    _write(sys.stdout.buffer, message)


def _becomes_readable(pipe: IO[bytes], seconds: float) -> bool:
    with PollSelector() as selector:
        selector.register(pipe, EVENT_READ)
        return bool(selector.select(seconds))


def _write(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes | None:
    head = pipe.read(_LENGTH_BYTES)
    message = pipe.read(length := int.from_bytes(head))
    return message if len(head) == _LENGTH_BYTES and len(message) == length else None
