"""Child processes with limits, for work that a user's file can make endless, enormous or fatal.

`call_confined` runs one function in a new child. For a child that serves many requests, the parent
uses `start_child`, and the child calls `confine` before it reads anything. A child that passes a
limit simply ends.
"""

import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from tokenry.errors import TokenryError

Result = TypeVar("Result")

# This is less than a server's threads have, so what would overflow theirs overflows here first.
_STACK_BYTES = 2**19
# A child gets what Python needs in order to start, and none of the server's secrets.
_INHERITED = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "LD_LIBRARY_PATH", "TZ")


class ChildFailed(Exception):
    """The child crashed, or passed its limit on memory or processor time."""


def call_confined(
    function: Callable[[], Result],
    memory_bytes: int,
    cpu_seconds: float,
    check: Callable[[], None] = lambda: None,
) -> Result:
    """Return what `function` returns in a child, or raise its error. Both must pickle.

    `check` is called ten times a second. If it raises, the child is killed.
    """
    request = pickle.dumps((function, memory_bytes, cpu_seconds))
    child = start_child(__name__)
    with ThreadPoolExecutor(1) as thread:
        exchange = thread.submit(child.communicate, request)
        try:
            while not wait([exchange], timeout=0.1).done:
                check()
        finally:
            child.kill()  # does nothing to a child that has ended
    answer, _ = exchange.result()
    if child.returncode:
        raise ChildFailed
    outcome: Result | Exception = pickle.loads(answer)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def start_child(module: str) -> "subprocess.Popen[bytes]":
    """Run a module with pipes. Its own session lets it outlast a Ctrl-C while requests finish."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment | {"TOKENIZERS_PARALLELISM": "false", "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
    )


def confine(memory_bytes: int) -> None:
    """Limit this process's memory."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS refuses this limit
        _, allowed = resource.getrlimit(resource.RLIMIT_AS)
        limit = memory_bytes if allowed == resource.RLIM_INFINITY else min(memory_bytes, allowed)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def end_after(cpu_seconds: float) -> None:
    """End this process after that much processor time, even inside one long C call."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


@contextmanager
def time_limit(cpu_seconds: float) -> Iterator[None]:
    """Give one step of a child a shorter limit. In a process with no limit, this does nothing."""
    remaining, _ = signal.getitimer(signal.ITIMER_PROF)
    end_after(min(remaining, cpu_seconds))
    try:
        yield
    finally:
        end_after(remaining)


def _serve_one_call() -> None:
    gc.disable()  # a vocabulary is millions of objects, and all are freed at the exit
    function, memory_bytes, cpu_seconds = pickle.load(sys.stdin.buffer)
    confine(memory_bytes)
    end_after(cpu_seconds)
    threading.stack_size(_STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(function).result()
    except TokenryError as error:
        outcome = error
    except Exception as error:
        # orjson wraps a MemoryError in a SystemError.
        if isinstance(error.__cause__ or error, MemoryError):
            os._exit(1)
        outcome = RuntimeError(traceback.format_exc())  # a fault of ours, for the parent to log
    pickle.dump(outcome, sys.stdout.buffer)
    sys.stdout.buffer.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve_one_call()
