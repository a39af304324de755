"""One child process, as its parent holds it."""

import fcntl
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from tokenry.isolation.frames import Frame, Kind, read_frame, write_frame

_PIPE_BYTES = 2**20  # so that a long chat crosses in one write
# A child gets what Python needs in order to start, and none of the server's secrets.
_INHERITED = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "LD_LIBRARY_PATH", "TZ")
_SINGLE_THREADED = {"TOKENIZERS_PARALLELISM": "false", "OPENBLAS_NUM_THREADS": "1"}


class Child:
    def __init__(self, name: str, niceness: int) -> None:
        """Start a child. `name` only labels it, in a list of processes."""
        watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb", buffering=0)
        environment = {each: os.environ[each] for each in _INHERITED if each in os.environ}
        with os.fdopen(watched, "rb", buffering=0):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tokenry.isolation.child", name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[watched],
                env=environment | _SINGLE_THREADED,
                start_new_session=True,  # it outlasts a Ctrl-C, while requests finish
            )
            _kill_on_close(watched, self._process.pid)
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._calls, self._answers = self._process.stdin, self._process.stdout
        self._poll = select.poll()
        self._poll.register(self._answers, select.POLLIN)
        if sys.platform == "linux":
            for pipe in (self._calls, self._answers):
                with suppress(OSError):  # the system may allow less
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        if niceness:
            with suppress(OSError):  # the parent may be nicer already
                os.setpriority(os.PRIO_PROCESS, self._process.pid, niceness)
        _children.add(self)

    def send(self, kind: Kind, payload: bytes = b"") -> None:
        with suppress(BrokenPipeError):  # `receive` then finds that the child has gone
            write_frame(self._calls, kind, payload)

    def answers_within(self, seconds: float) -> bool:
        return bool(self._poll.poll(seconds * 1000))

    def receive(self, max_bytes: int | None) -> Frame | None:
        return read_frame(self._answers, max_bytes)

    def is_running(self) -> bool:
        return self._process.poll() is None

    def resident_bytes(self) -> int:
        """The memory that it holds, or 0 where the system does not say."""
        try:
            pages = Path(f"/proc/{self._process.pid}/statm").read_bytes().split()[1]
        except OSError:
            return 0
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._calls, self._answers, self._lifeline):
            with suppress(BrokenPipeError):
                pipe.close()

    def disown(self) -> None:
        """For a fork of the parent, whose copy of the lifeline would keep the child alive."""
        self._lifeline.close()


def _kill_on_close(watched: int, pid: int) -> None:
    """Have the kernel kill a process when a pipe's other end closes, as it does with its owner.

    This needs nothing of the child, which may be in a long C call. PR_SET_PDEATHSIG would kill it
    as soon as the thread that started it ended.
    """
    if sys.platform == "linux":
        fcntl.fcntl(watched, fcntl.F_SETOWN, pid)
        fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)


def _disown_children() -> None:
    for child in _children:
        child.disown()


_children = WeakSet[Child]()
os.register_at_fork(after_in_child=_disown_children)
