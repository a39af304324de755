"""Threads that work ahead, so that the next block is ready when this one is done with."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def read_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """No item may be None."""
    context = copy_context()  # which says what the job may read

    def read_next() -> Item | None:
        return next(items, None)

    with ThreadPoolExecutor(1, "reader") as reader:
        coming = reader.submit(context.run, read_next)
        while (item := coming.result()) is not None:
            coming = reader.submit(context.run, read_next)
            yield item


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Like `map`, with up to `threads` calls under way, and one more item waiting."""
    coming: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads, "mapper") as pool:
        for item in items:
            coming.append(pool.submit(copy_context().run, function, item))
            if len(coming) > threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
