"""Sends requests to one server, with retries and paging, and raises its errors as exceptions."""

import json
import random
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import count
from typing import Any, Self, TypeVar
from urllib.parse import quote, urlencode, urlsplit

import orjson

from tokenry import errors
from tokenry.client.connections import (
    Blocks,
    NoAnswer,
    NotConnected,
    NotTrusted,
    Pool,
    Request,
    Response,
    Silence,
)
from tokenry.client.waiting import Waiting
from tokenry.contract.common import Page
from tokenry.contract.json_form import from_json, json_default
from tokenry.errors import InvalidInput, TokenryError, Unavailable

Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8000"
PAGE_SIZE = 1_000

_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 60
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


@dataclass(frozen=True, repr=False, eq=False)
class Transport:
    url: str
    headers: tuple[str, ...]
    timeout: float | None
    retries: int
    pool: Pool
    waiting: Waiting

    @classmethod
    def to(
        cls, url: str, api_key: str, timeout: float | None, retries: int, waiting: Waiting
    ) -> Self:
        url = _checked_url(url)
        return cls(url, _authorization(api_key), timeout, retries, Pool(url), waiting)

    def once(self, timeout: float | None) -> Self:
        """Return a copy that never retries."""
        return replace(self, timeout=timeout, retries=0)

    async def get(self, kind: type[Result], path: str, /, **query: object) -> Result:
        return self.read(kind, await self.send("GET", path, query=query))

    async def post(self, kind: type[Result], path: str, /, **body: object) -> Result:
        """Send a POST that is safe to repeat. Fields that are None are left out."""
        return self.read(kind, await self.send("POST", path, body=body))

    async def delete(self, path: str) -> None:
        await self.send("DELETE", path, repeatable=False)

    async def items(
        self, kind: type[Result], path: str, /, **query: object
    ) -> AsyncIterator[Result]:
        """Yield the items of a list, fetching each page when it is needed."""
        page_of: Any = Page
        query["limit"] = PAGE_SIZE
        while True:
            page = await self.get(page_of[kind], path, **query)
            for item in page.items:
                yield item
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def read(self, kind: type[Result], response: Response) -> Result:
        try:
            return from_json(kind, orjson.loads(response.content))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._unexpected(response) from None

    async def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
        stream: Callable[[], Blocks] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
    ) -> Response:
        """Send with retries. Unless `repeatable`, retry only what cannot have had an effect.

        `body` is sent as JSON. In its place, `stream` is called for each attempt's bytes.
        """
        url = self.url + path + (_query_string(query) if query else "")
        lines = [*self.headers, *map(_header_line, (headers or {}).items())]
        content = None
        if body is not None:
            content = write_json(_without_none(body))
            lines.append("Content-Type: application/json")

        for attempt in count():
            request = Request(method, url, lines, stream() if stream else content, repeatable)
            pause = 0.0
            try:
                response = await self.pool.exchange(request, self.timeout, self.waiting)
            except NoAnswer as cause:
                error: TokenryError = self._no_answer(cause)
                is_safe = isinstance(cause, NotConnected) or (
                    repeatable and not isinstance(cause, Silence)
                )
            else:
                if 200 <= (status := response.status) < 300:
                    break
                error = self._problem(response)
                is_safe = status == 429 or (repeatable and status in _TEMPORARY_STATUSES)
                if (asked := response.header("Retry-After") or "").isdecimal():
                    pause = int(asked)
            if not is_safe or attempt >= self.retries or pause > _LONGEST_PAUSE_SECONDS:
                raise error
            pause += _FIRST_PAUSE_SECONDS * 2 ** min(attempt, 5) * random.uniform(0.5, 1)
            await self.waiting.sleep(pause)
        return response

    def _no_answer(self, cause: NoAnswer) -> Unavailable:
        if isinstance(cause, NotTrusted):
            return Unavailable(
                "server_unreachable",
                f"The certificate of {self.url} was refused ({cause}). "
                "For a private authority, name its certificate in SSL_CERT_FILE.",
            )
        if isinstance(cause, NotConnected):
            return Unavailable(
                "server_unreachable",
                f"No server answers at {self.url} ({cause}). "
                "Start one with `tokenry serve`, or set TOKENRY_URL.",
            )
        if isinstance(cause, Silence):
            return Unavailable("timed_out", f"{self.url} was silent for {self.timeout:g} s.")
        return Unavailable("connection_lost", f"The connection to {self.url} broke: {cause}")

    def _problem(self, response: Response) -> TokenryError:
        try:
            problem = orjson.loads(response.content)
            fields = problem.get("errors") or [{"pointer": None}]
            code, detail, pointer = problem["code"], problem["detail"], fields[0]["pointer"]
            parameters = dict(problem.get("parameters", {}))
        except (orjson.JSONDecodeError, LookupError, TypeError, AttributeError):
            return self._unexpected(response)
        if response.status == 500:
            detail += f" (X-Request-ID: {response.header('X-Request-ID')})"
        error = _error(response.status, code, detail, pointer)
        error.parameters = parameters
        return error

    def _unexpected(self, response: Response) -> TokenryError:
        return _error(
            response.status,
            "unexpected_answer",
            f"{self.url} answered with the status {response.status}, and not as tokenry does. "
            "Check the address, and any proxy in between.",
        )


class Resource:
    """A group of methods, such as `client.corpora`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport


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


def _query_string(query: Mapping[str, object]) -> str:
    fields = _without_none(query)
    for name, value in fields.items():
        if isinstance(value, bool):
            fields[name] = str(value).lower()
        elif isinstance(value, date):
            fields[name] = value.isoformat()
    try:
        return f"?{urlencode(fields, doseq=True)}" if fields else ""
    except UnicodeEncodeError:
        raise _lone_surrogate() from None


def _header_line(header: tuple[str, str]) -> str:
    name, value = header
    if not (value.isascii() and value.isprintable()):
        raise InvalidInput("invalid_request", f"The {name} must be printable ASCII.")
    return f"{name}: {value}"


def _error(status: int, code: str, detail: str, pointer: str | None = None) -> TokenryError:
    error = _ERRORS.get(status, TokenryError)(code, detail, pointer)
    error.status = status
    return error


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        is_bare_url = not ("@" in parts.netloc or parts.query or parts.fragment)
        has_address = parts.hostname and parts.port != 0 and " " not in parts.netloc
        if parts.scheme in ("http", "https") and has_address and is_bare_url:
            address = parts.netloc.lower().encode("idna").decode()
            return f"{parts.scheme}://{address}{quote(parts.path, safe='/%@:').rstrip('/')}"
    raise InvalidInput(
        "invalid_url", f"The server's address must look like {DEFAULT_URL}, with no user or query."
    )


def _authorization(api_key: str) -> tuple[str, ...]:
    key = api_key.strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("invalid_key", "The API key holds a character that no key has.")
    return (f"Authorization: Bearer {key}",) if key else ()
