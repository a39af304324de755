"""How a worker divides the machine between its tasks."""

import os
from contextlib import suppress
from pathlib import Path

from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import usable_threads

_FEWEST = 2  # so that a small job need not wait for a long one
_MOST = 16  # each holds connections to the database
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def concurrency(settings: Settings) -> int:
    """A task for each core, as far as their memory budgets fit in half of the memory.

    Parsing records and rendering chats hold the GIL, so only processes spread them over the cores.
    """
    by_memory = usable_memory() // 2 // max(settings.training_memory_bytes, 1)
    by_machine = min(usable_threads(settings.threads), by_memory, _MOST)
    return settings.worker_concurrency or max(by_machine, _FEWEST)


def threads_per_task(settings: Settings, tasks: int) -> int:
    """The share of each of a job's tasks. Further threads would only push each other off cores."""
    return -(-usable_threads(settings.threads) // min(concurrency(settings), tasks))


def usable_memory() -> int:
    """The machine's memory in bytes, or the container's limit if that is lower."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)
