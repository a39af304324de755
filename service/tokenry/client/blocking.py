"""`Client`, which is made of `AsyncClient`'s methods."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from functools import wraps
from typing import Any, Self

from tokenry.client.client import AsyncClient
from tokenry.client.transport import Resource
from tokenry.client.waiting import Blocking, finish
from tokenry.contract.declaring import cached


def _blocking_method(method: Callable[..., Any]) -> Callable[..., Any]:
    complete: Any = finish if inspect.iscoroutinefunction(method) else _iterate

    @wraps(method)
    def blocking(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return complete(method(self._coroutines, *arguments, **keywords))

    return blocking


def _iterate(items: AsyncIterator[Any]) -> Iterator[Any]:
    step: Any = items.__anext__
    while True:
        try:
            yield finish(step())
        except StopAsyncIteration:
            return


class _Wrapper:
    def __init__(self, coroutines: Any) -> None:
        self._coroutines = coroutines


class _ResourceWrapper(_Wrapper):
    def __reduce__(self) -> tuple[Callable[[Resource], Any], tuple[Resource]]:
        return _blocking_resource, (self._coroutines,)


@cached
def _blocking_class(kind: type, base: type[_Wrapper]) -> Any:
    methods = {
        name: _blocking_method(method)
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_") or name == "__call__"
    }
    return type(kind.__name__, (base,), {**methods, "__doc__": kind.__doc__})


def _blocking_resource(resource: Resource) -> Any:
    return _blocking_class(type(resource), _ResourceWrapper)(resource)


class _NeverSuspending(AsyncClient):
    _waiting = Blocking


class Client(_blocking_class(AsyncClient, _Wrapper)):  # type: ignore[misc]
    """A connection to a tokenry server. Threads may share it, and it survives a fork.

    `url`, `api_key` and `cache_dir` default to TOKENRY_URL, TOKENRY_API_KEY and TOKENRY_CACHE_DIR.
    `timeout` is the longest silence in seconds, and `retries` the most repeats of one request.
    """

    @wraps(AsyncClient.__init__)  # type: ignore[misc]
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._coroutines = coroutines = _NeverSuspending(*arguments, **keywords)
        self.url = coroutines.url
        for name, member in vars(coroutines).items():
            if isinstance(member, Resource):
                setattr(self, name, _blocking_resource(member))

    def __repr__(self) -> str:
        return f"<tokenry.Client {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
