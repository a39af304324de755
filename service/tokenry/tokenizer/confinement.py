"""Child processes for what an imported file may make endless, enormous or fatal.

The parent starts one with `start_child`; the child calls `confine` before it reads anything. They
exchange lines of JSON. A child that passes a limit just ends, and the parent reads an empty line.
"""

import os
import resource
import signal
import subprocess
import sys

# A child gets what Python needs in order to start, and none of the server's secrets.
_INHERITED = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "LD_LIBRARY_PATH", "TZ")


def start_child(module: str) -> "subprocess.Popen[bytes]":
    """It has a session of its own, so that it outlasts a Ctrl-C while requests drain."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment | {"TOKENIZERS_PARALLELISM": "false"},
        start_new_session=True,
    )


def confine(memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))


def end_after(cpu_seconds: float) -> None:
    """The signal ends the process even inside one long C call. Waiting does not count."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
