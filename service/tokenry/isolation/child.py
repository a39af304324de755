"""The child's side of a pool: it makes its parent's calls, one at a time, within their limits."""

import gc
import os
import pickle
import resource
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import IO, Any

import msgspec

from tokenry.errors import TokenryError
from tokenry.isolation.frames import Kind, dump_error, read_frame, write_frame

# This is less than a server's threads have, so what would overflow theirs overflows here first.
_STACK_BYTES = 2**19


@contextmanager
def time_limit(cpu_seconds: float) -> Iterator[None]:
    """Give one step of a call a shorter limit. In a process with no limit, this does nothing."""
    remaining, _ = signal.getitimer(signal.ITIMER_PROF)
    _end_after(min(remaining, cpu_seconds))
    try:
        yield
    finally:
        _end_after(remaining)


def _end_after(cpu_seconds: float) -> None:
    """End this process after that much processor time, even inside one long C call."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


@lru_cache(maxsize=1)  # so that only a change costs a system call
def _limit_memory(memory_bytes: int | None) -> None:
    if sys.platform == "linux":  # macOS refuses this limit
        _, allowed = resource.getrlimit(resource.RLIMIT_AS)
        limits = [each for each in (memory_bytes, allowed) if each and each > 0]
        resource.setrlimit(resource.RLIMIT_AS, (min(limits, default=allowed), allowed))


def _serve(calls: IO[bytes], answers: IO[bytes]) -> None:
    try:
        while frame := read_frame(calls):
            function, memory_bytes, cpu_seconds, is_fed, is_only_call = pickle.loads(frame.payload)
            del frame
            _limit_memory(memory_bytes)
            _end_after(cpu_seconds or 0)
            if is_only_call:
                gc.disable()  # a vocabulary is millions of objects, and all go with the process
            if is_fed:
                function = partial(function, _feed(calls, answers))
            write_frame(answers, *_outcome(function))
            del function  # with its arguments, which an idle child must not keep
    finally:
        os._exit(0)  # without freeing what may be millions of objects


def _feed(calls: IO[bytes], answers: IO[bytes]) -> Iterator[Any]:
    while True:
        write_frame(answers, Kind.NEXT_ITEM)
        if (frame := read_frame(calls)) is None:
            raise SystemExit
        if frame.kind == Kind.FEED_ENDED:
            return
        yield pickle.loads(frame.payload)


def _outcome(function: Callable[[], object]) -> tuple[Kind, bytes]:
    try:
        return Kind.RESULT, msgspec.msgpack.encode(function())
    except TokenryError as error:
        return Kind.ERROR, dump_error(error)
    except Exception as error:
        # orjson wraps a MemoryError in a SystemError.
        if isinstance(error.__cause__ or error, MemoryError):
            raise SystemExit from None
        return Kind.FAULT, traceback.format_exc().encode(errors="replace")


def _main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is not a frame
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=_serve, args=[sys.stdin.buffer, answers])
    thread.start()
    threading.stack_size(0)
    thread.join()


if __name__ == "__main__":
    _main()
