"""Giving each request an id, and recording its answer in the log and the metrics."""

import re
from datetime import UTC, datetime
from functools import cache
from random import getrandbits
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from tokenry import logs
from tokenry.api.http.access import CALLER
from tokenry.api.http.metrics import Metrics

ROUTE = "tokenry.route"  # in the WSGI environment: the rule that matched, not the path as sent
TOKENS = "tokenry.tokens"  # likewise: an operation, and the tokens that it handled

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"})
# A caller's own id is kept only in this form, so that no free text reaches the log.
_REQUEST_ID = re.compile(r"[0-9A-Fa-f-]{16,64}")
# W3C Trace Context: a version, the trace's id, the parent's id and flags, and perhaps more.
_TRACEPARENT = re.compile(
    r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}(?:-|$)"
)


def begin_request(
    environ: WSGIEnvironment, start_response: StartResponse, metrics: Metrics
) -> StartResponse:
    """Give the request its id. Return a `start_response` that also counts and logs it."""
    started = perf_counter()
    request_id = _request_id(environ)
    logs.request_id.set(request_id)

    def respond(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        _record(environ, request_id, int(status[:3]), perf_counter() - started, metrics)
        added = [("X-Request-ID", request_id), ("X-Content-Type-Options", "nosniff")]
        return start_response(status, headers + added, exc_info)

    return respond


@cache
def route_name(rule: str) -> str:
    """A Flask rule as OpenAPI spells it."""
    return re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", rule)


def _record(
    environ: WSGIEnvironment, request_id: str, status: int, seconds: float, metrics: Metrics
) -> None:
    method = environ["REQUEST_METHOD"] if environ["REQUEST_METHOD"] in _METHODS else "other"
    route = environ.get(ROUTE, "unmatched")
    operation, tokens = environ.get(TOKENS, ("", 0))
    metrics.count_request(method, route, status, seconds, operation, tokens)
    if not logs.logs_requests:
        return
    line = {
        "time": datetime.now(UTC),
        "level": "info",
        "message": "request",
        "request_id": request_id,
        "method": method,
        "route": route,
        "status": status,
        "ms": int(seconds * 1e6) / 1e3,
        "key": environ[CALLER].name if CALLER in environ else None,
    }
    if "HTTP_TRACEPARENT" in environ and (trace := _TRACEPARENT.match(environ["HTTP_TRACEPARENT"])):
        line["trace_id"] = trace[1]
    logs.write_entry(line)  # `logging` would cost more than the ids of a prompt do


def _request_id(environ: WSGIEnvironment) -> str:
    sent: str | None = environ.get("HTTP_X_REQUEST_ID")
    return sent if sent and _REQUEST_ID.fullmatch(sent) else getrandbits(128).to_bytes(16).hex()
