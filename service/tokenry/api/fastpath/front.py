"""The WSGI entry point: assigns a request id, picks the fast path or Flask, and logs the result."""

import re
from collections.abc import Iterable
from random import getrandbits
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from flask import Flask

from tokenry import logs
from tokenry.api.fastpath.quick import QUICK_ROUTES
from tokenry.api.http.access import CALLER
from tokenry.api.http.answers import JSON_TYPE
from tokenry.api.http.bodies import PARSED, check_depth, read_json
from tokenry.api.http.context import RESOLVED, Service, serve
from tokenry.api.http.disconnects import ANSWERING
from tokenry.api.http.long_json import KEY_WEIGHT
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import JsonBody, json_body
from tokenry.isolation.pool import WouldBlock
from tokenry.validation.plain import plain_reader

ROUTE = "tokenry.route"  # in the WSGI environment: the rule that matched, not the path as sent

_REQUEST = "tokenry.request"
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"})
# A caller's own id is kept only in this form, so that no free text reaches the log.
_REQUEST_ID = re.compile(r"[0-9A-Fa-f-]{16,64}")


class Front:
    def __init__(self, flask: Flask, service: Service) -> None:
        self.flask = flask
        self.service = service
        # Each JSON value and key takes at least a byte, so a body this short is within both limits.
        by_values = service.settings.max_json_values // KEY_WEIGHT
        self._longest_body = min(service.settings.max_json_bytes, by_values)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        respond = self._begin(environ, start_response)
        try:
            answer = self._answer_quickly(environ)
        except WouldBlock:
            raise
        except Exception as error:
            return problem_for(error)(environ, respond)
        if answer is None:
            return self.flask(environ, respond)
        if not isinstance(answer, bytes):
            respond("200 OK", [("Content-Type", JSON_TYPE)])
            return answer
        respond("200 OK", [("Content-Type", JSON_TYPE), ("Content-Length", str(len(answer)))])
        return [answer]

    def refuse(
        self, error: Exception, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        """Answer a request that failed outside the application, such as one that is not HTTP."""
        respond = self._begin(environ, start_response)
        return problem_for(error)(environ, respond)

    def prepare(self, environ: WSGIEnvironment, data: memoryview) -> bool:
        """Whether a request to a quick route, with this body, needs no I/O and little time.

        If so, `environ` now holds all that the call needs. If not, nothing has been counted.
        """
        service = self.service
        if len(data) > self._longest_body or not service.gate.needs_no_io(environ):
            return False
        try:
            body = environ[PARSED] = orjson.loads(data)
        except orjson.JSONDecodeError:
            return False
        route = QUICK_ROUTES[environ["PATH_INFO"]]
        request: Any = plain_reader(route.request_type)(body)
        if request is None or not route.on_loop(request, len(data)):
            return False
        resolved = service.registry.catalog.resolve_cached(request.vocabulary)
        if resolved is None or not resolved.tokenizer.is_quick:
            return False
        environ[_REQUEST], environ[RESOLVED] = request, resolved
        return True

    def _begin(self, environ: WSGIEnvironment, start_response: StartResponse) -> StartResponse:
        """Give the request its id. Return a `start_response` that also counts and logs it."""
        started = perf_counter()
        request_id = _request_id(environ)
        logs.request_id.set(request_id)

        def respond(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            environ[ANSWERING] = True
            self._record(environ, request_id, int(status[:3]), started)
            added = [("X-Request-ID", request_id), ("X-Content-Type-Options", "nosniff")]
            return start_response(status, headers + added, exc_info)

        return respond

    def _answer_quickly(self, environ: WSGIEnvironment) -> JsonBody | None:
        route = QUICK_ROUTES.get(environ["PATH_INFO"])
        if route is None or environ["REQUEST_METHOD"] != "POST":
            return None
        service = self.service
        environ[ROUTE] = environ["PATH_INFO"]
        service.gate.admit(environ, route.role)
        body = read_json(environ, service.settings)
        request = environ.get(_REQUEST) or plain_reader(route.request_type)(body)
        if request is None:
            return None
        if "text" not in body:  # what comes with a text is flat
            check_depth(environ)
        request.check_limits(service.settings)
        return json_body(serve(service, environ, route.handler, request))

    def _record(
        self, environ: WSGIEnvironment, request_id: str, status: int, started: float
    ) -> None:
        seconds = perf_counter() - started
        method = environ["REQUEST_METHOD"] if environ["REQUEST_METHOD"] in _METHODS else "other"
        route = environ.get(ROUTE, "unmatched")
        self.service.metrics.count_request(method, route, status, seconds)
        logs.log_access(
            {
                "request_id": request_id,
                "method": method,
                "route": route,
                "status": status,
                "ms": int(seconds * 1e6) / 1e3,
                "key": environ[CALLER].name if CALLER in environ else None,
            }
        )


def _request_id(environ: WSGIEnvironment) -> str:
    sent: str | None = environ.get("HTTP_X_REQUEST_ID")
    return sent if sent and _REQUEST_ID.fullmatch(sent) else getrandbits(128).to_bytes(16).hex()
