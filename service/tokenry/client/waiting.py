"""The two ways to wait, which are all that differs between `Client` and `AsyncClient`.

Every method is a coroutine. With `Blocking` none of them ever suspends, so `finish` can run it to
its end without an event loop.
"""

import asyncio
import selectors
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")
Events = Mapping[int, int]  # EVENT_READ, EVENT_WRITE or both, by file descriptor

MAX_CONCURRENT_REQUESTS = 100

# Unlike the default selector, these cost no system call to make.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Waiting(Protocol):
    async def sleep(self, seconds: float) -> None: ...

    async def ready(self, sockets: Events, seconds: float) -> Events:
        """Return the events that came, or none after `seconds`."""

    async def run(self, slow_function: Callable[..., Result], *arguments: Any) -> Result: ...

    def turn(self) -> AbstractAsyncContextManager[Any]:
        """Wait until another request may be sent."""


class Blocking:
    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def ready(self, sockets: Events, seconds: float) -> Events:
        selector = _Selector()
        for socket, events in sockets.items():
            selector.register(socket, events)
        return {key.fd: events for key, events in selector.select(seconds)}

    async def run(self, slow_function: Callable[..., Result], *arguments: Any) -> Result:
        return slow_function(*arguments)

    def turn(self) -> AbstractAsyncContextManager[Any]:
        return nullcontext()


class OnEventLoop:
    def __init__(self) -> None:
        self._turns: dict[asyncio.AbstractEventLoop, asyncio.Semaphore] = {}

    def __reduce__(self) -> tuple[type["OnEventLoop"], tuple[()]]:
        return OnEventLoop, ()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def ready(self, sockets: Events, seconds: float) -> Events:
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        came: dict[int, int] = {}

        def note(socket: int, event: int) -> None:
            came[socket] = came.get(socket, 0) | event
            woken.set()

        timer = loop.call_later(seconds, woken.set)
        try:
            for socket, events in sockets.items():
                if events & EVENT_READ:
                    loop.add_reader(socket, note, socket, EVENT_READ)
                if events & EVENT_WRITE:
                    loop.add_writer(socket, note, socket, EVENT_WRITE)
            await woken.wait()
        finally:
            timer.cancel()
            for socket in sockets:
                loop.remove_reader(socket)
                loop.remove_writer(socket)
        return came

    async def run(self, slow_function: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.to_thread(slow_function, *arguments)

    def turn(self) -> AbstractAsyncContextManager[Any]:
        loop, turns = asyncio.get_running_loop(), self._turns
        if loop not in turns:  # a semaphore serves one loop
            turns = self._turns = {loop: asyncio.Semaphore(MAX_CONCURRENT_REQUESTS)}
        return turns[loop]


def finish(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine that waits only through `Blocking`."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    raise RuntimeError(f"{coroutine} must wait through its transport's `waiting`.")
