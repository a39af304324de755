"""Sends requests to one server, with retries and paging, and raises its errors as exceptions."""

import json
import os
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from time import sleep
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
import orjson

from tokenry import errors
from tokenry.contract.json_form import from_json, json_default
from tokenry.errors import InvalidInput, TokenryError, Unavailable

Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8000"
PAGE_SIZE = 1_000

_CONNECT_SECONDS = 5
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 60
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout)
_BROKEN = (httpx.NetworkError, httpx.RemoteProtocolError)
_TEMPORARY_STATUSES = (408, 502, 503, 504)
_ERRORS = {
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    422: InvalidInput,
    429: errors.TooMany,
    507: errors.OutOfSpace,
    **dict.fromkeys((502, 503, 504), Unavailable),
}


class _Connections:
    """One pool for each process. With a shared one, forks would read each other's answers."""

    def __init__(self) -> None:
        self._by_process: dict[int, httpx.Client] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def get(self) -> httpx.Client:
        if (process := os.getpid()) not in self._by_process:
            self._by_process.setdefault(process, httpx.Client())
        return self._by_process[process]

    def close(self) -> None:
        if pool := self._by_process.pop(os.getpid(), None):
            pool.close()


@dataclass(frozen=True, repr=False, eq=False)
class Transport:
    url: str
    headers: Mapping[str, str]
    timeout: float | None
    retries: int
    connections: _Connections

    @classmethod
    def to(cls, url: str, api_key: str, timeout: float | None, retries: int) -> Self:
        return cls(_checked_url(url), _authorization(api_key), timeout, retries, _Connections())

    def once(self, timeout: float | None) -> Self:
        """Return a copy that never retries."""
        return replace(self, timeout=timeout, retries=0)

    def get(self, kind: type[Result], path: str, /, **query: object) -> Result:
        return self.read(kind, self.send("GET", path, query=query))

    def post(self, kind: type[Result], path: str, /, **body: object) -> Result:
        """Send a POST that is safe to repeat. Fields that are None are left out."""
        return self.read(kind, self.send("POST", path, body=body))

    def delete(self, path: str) -> None:
        self.send("DELETE", path, repeatable=False)

    def items(self, kind: type[Result], path: str, /, **query: object) -> Iterator[Result]:
        """Yield the items of a list, fetching each page when it is needed."""
        cursor = None
        while True:
            response = self.send("GET", path, query={**query, "limit": PAGE_SIZE, "cursor": cursor})
            with self._json_of(response) as page:
                items, cursor = (
                    [from_json(kind, item) for item in page["items"]],
                    page["next_cursor"],
                )
            yield from items
            if cursor is None:
                return

    def read(self, kind: type[Result], response: httpx.Response) -> Result:
        with self._json_of(response) as answer:
            return from_json(kind, answer)

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
        **multipart: Any,
    ) -> httpx.Response:
        """Send with retries. Unless `repeatable`, retry only what cannot have had an effect."""
        content = None if body is None else write_json(_without_none(body))
        typed = {} if body is None else {"Content-Type": "application/json"}
        connect = min(self.timeout or _CONNECT_SECONDS, _CONNECT_SECONDS)
        for attempt in count():
            pause = _FIRST_PAUSE_SECONDS * 2 ** min(attempt, 5) * random.uniform(0.5, 1)
            try:
                response = self.connections.get().request(
                    method,
                    self.url + path,
                    params=_without_none(query or {}),
                    content=content,
                    headers={**self.headers, **typed, **(headers or {})},
                    timeout=httpx.Timeout(self.timeout, connect=connect),
                    **multipart,
                )
            except UnicodeEncodeError:
                raise _lone_surrogate() from None
            except httpx.RequestError as cause:
                error: TokenryError = self._no_answer(cause)
                is_safe = isinstance(cause, _UNSENT) or (repeatable and isinstance(cause, _BROKEN))
            else:
                if response.is_success:
                    break
                error, status = self._problem(response), response.status_code
                is_safe = status == 429 or (repeatable and status in _TEMPORARY_STATUSES)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause += int(asked)
            if not is_safe or attempt >= self.retries or pause > _LONGEST_PAUSE_SECONDS + 1:
                raise error
            sleep(pause)
        return response

    @contextmanager
    def _json_of(self, response: httpx.Response) -> Iterator[Any]:
        try:
            yield orjson.loads(response.content)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._unexpected(response) from None

    def _no_answer(self, cause: httpx.RequestError) -> Unavailable:
        if isinstance(cause, _UNSENT):
            return Unavailable(
                "server_unreachable",
                f"No server answers at {self.url} ({cause}). "
                "Start one with `tokenry serve`, or set TOKENRY_URL.",
            )
        if isinstance(cause, httpx.TimeoutException):
            return Unavailable("timed_out", f"{self.url} was silent for {self.timeout:g} s.")
        return Unavailable("connection_lost", f"The connection to {self.url} broke: {cause}")

    def _problem(self, response: httpx.Response) -> TokenryError:
        try:
            problem = orjson.loads(response.content)
            fields = problem.get("errors") or [{"pointer": None}]
            code, detail, pointer = problem["code"], problem["detail"], fields[0]["pointer"]
            parameters = dict(problem.get("parameters", {}))
        except (orjson.JSONDecodeError, LookupError, TypeError, AttributeError):
            return self._unexpected(response)
        if response.status_code == 500:
            detail += f" (X-Request-ID: {response.headers.get('X-Request-ID')})"
        error = _error(response.status_code, code, detail, pointer)
        error.parameters = parameters
        return error

    def _unexpected(self, response: httpx.Response) -> TokenryError:
        return _error(
            response.status_code,
            "unexpected_answer",
            f"{self.url} answered {response.status_code} {response.reason_phrase}, and not as "
            "tokenry does. Check the address, and any proxy in between.",
        )


def path_of(template: str, *names: object) -> str:
    """Put names into a path. A slash is refused: even escaped, it could select another route."""
    for name in map(str, names):
        if "/" in name or not name.strip(".") or not name.isprintable():
            raise InvalidInput("invalid_name", f"{name!r:.80} cannot be a name or a reference.")
    return template.format(*(quote(str(name), safe="@:") for name in names))


def write_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, default=json_default, option=orjson.OPT_UTC_Z)
    except orjson.JSONEncodeError as error:
        if _has_lone_surrogate(value):
            raise _lone_surrogate() from None
        raise InvalidInput("invalid_request", f"The request is not JSON: {error}.") from None


def _has_lone_surrogate(value: object) -> bool:
    """orjson raises one class for every failure, so the standard library is asked instead."""
    try:
        json.dumps(value, ensure_ascii=False, skipkeys=True, default=repr).encode()
    except (ValueError, RecursionError) as error:
        return isinstance(error, UnicodeEncodeError)
    return False


def _lone_surrogate() -> InvalidInput:
    return InvalidInput(
        "lone_surrogate",
        "A text holds a lone surrogate: half a character, or a byte that is not UTF-8. Remove it.",
    )


def _without_none(fields: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _error(status: int, code: str, detail: str, pointer: str | None = None) -> TokenryError:
    error = _ERRORS.get(status, TokenryError)(code, detail, pointer)
    error.status = status
    return error


def _checked_url(url: str) -> str:
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        is_bare_url = not (parsed.userinfo or parsed.query or parsed.fragment)
        if parsed.scheme in ("http", "https") and parsed.host and is_bare_url:
            return str(parsed).rstrip("/")
    raise InvalidInput(
        "invalid_url", f"The server's address must look like {DEFAULT_URL}, with no user or query."
    )


def _authorization(api_key: str) -> dict[str, str]:
    key = api_key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("invalid_key", "The API key holds a character that no key has.")
    return {"Authorization": f"Bearer {key}"} if key else {}
