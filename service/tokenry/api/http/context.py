"""What a handler can reach, with or without Flask: the settings, the registry and its request."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import IO, Any, TypeVar
from wsgiref.types import WSGIEnvironment

from tokenry.api.http import bodies
from tokenry.api.http.access import CALLER, Caller, Gate
from tokenry.api.http.access_log import TOKENS
from tokenry.api.http.metrics import Metrics
from tokenry.api.http.text_growth import check_text_growth
from tokenry.blocking import WouldBlock, check_deadline
from tokenry.registry import Registry
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.registry.vocabularies.snapshot import Entry
from tokenry.settings import Settings

Result = TypeVar("Result")

# In the WSGI environment of a request on the event loop: the size of its body.
BYTES_ON_LOOP = "tokenry.bytes_on_loop"
# In that of a request on a thread: what `client_check` returns.
CLIENT_CHECK = "tokenry.client_check"


@dataclass(frozen=True)
class Service:
    """The parts that one HTTP process shares between its requests."""

    settings: Settings
    registry: Registry
    gate: Gate
    metrics: Metrics


_current: ContextVar[tuple[Service, WSGIEnvironment]] = ContextVar("request")


def serve(
    parts: Service, environ: WSGIEnvironment, call: Callable[..., Result], *arguments: Any
) -> Result:
    """Make a call, during which the functions below answer for this request."""
    token = _current.set((parts, environ))
    try:
        return call(*arguments)
    finally:
        _current.reset(token)


def service() -> Service:
    return _current.get()[0]


def environ() -> WSGIEnvironment:
    return _current.get()[1]


def settings() -> Settings:
    return service().settings


def registry() -> Registry:
    return service().registry


def caller() -> Caller:
    found: Caller = environ()[CALLER]
    return found


def client_check() -> Callable[[], None]:
    """Return a function that raises once this request's client has gone. Call it in long loops.

    On the event loop, it raises once the request has had its time there.
    """
    check: Callable[[], None] = environ().get(CLIENT_CHECK, check_deadline)
    return check


def count_tokens(operation: str, count: int) -> None:
    """State the tokens that this request handled. They reach the metrics once it is answered."""
    _current.get()[1][TOKENS] = operation, count


def reserve_memory(size: int) -> None:
    """For a short request that is as much work as a body of `size` bytes: wait for room."""
    bodies.reserve_memory(environ(), size)


def resolve(reference: str) -> Resolved:
    """Load a vocabulary, and check that this request's text is within its limits."""
    parts, environ = _current.get()
    resolved = parts.registry.catalog.resolve(reference)
    if BYTES_ON_LOOP not in environ:
        check_text_growth(resolved.tokenizer, environ, parts.settings)
    elif environ[BYTES_ON_LOOP] > resolved.tokenizer.quick_bytes:
        raise WouldBlock
    return resolved


def provenance(resolved: Resolved) -> dict[str, Any]:
    return {"vocabulary": resolved.reference, "digest": resolved.digest}


def provenance_headers(entry: Entry) -> dict[str, str]:
    """For an answer whose body is in another program's format."""
    return {"Tokenry-Vocabulary": entry.reference, "Tokenry-Digest": entry.digest}


def body_stream(setting: str) -> bodies.Body:
    """The request's body as it arrives, limited by a setting such as "max_corpus_bytes"."""
    return bodies.stream_body(environ(), settings(), setting)


def whole_body(setting: str) -> AbstractContextManager[IO[bytes]]:
    """The request's body, for a route that will hold all of it in memory."""
    return bodies.whole_body(environ(), settings(), setting)
