"""The routes that are answered without Flask and marshmallow, where the body is sure to be valid.

Together those cost several times what tokenizing a prompt does. Each route's handler says, with
`on_loop`, which of its requests the event loop may try. See `tokenry.blocking` for the rest.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from flask import Flask
from werkzeug.exceptions import HTTPException

from tokenry.api.http.access_log import ROUTE, route_name
from tokenry.api.http.answers import JSON_TYPE
from tokenry.api.http.blueprint import QuickRoute
from tokenry.api.http.bodies import PARSED, check_depth, read_json
from tokenry.api.http.context import BYTES_ON_LOOP, Service, serve
from tokenry.api.http.long_json import KEY_WEIGHT
from tokenry.api.http.streaming import is_flat, json_body
from tokenry.blocking import WouldBlock, may_block
from tokenry.contract.declaring import Request
from tokenry.validation.plain import plain_reader

_REQUEST = "tokenry.request"
_REMEMBERED_PATHS = 1_024
_CONTENT_TYPE = ("Content-Type", JSON_TYPE)


class Target(NamedTuple):
    """What a path leads to."""

    route: QuickRoute
    name: str  # as the log and the metrics spell it
    read: Callable[[Any], Any]  # gives None for a body that it is not sure of
    handler: Callable[[Any], Any]  # with the path's arguments filled in


class QuickPath:
    def __init__(self, service: Service, flask: Flask) -> None:
        self.service = service
        self._views, self._paths = flask.view_functions, flask.url_map.bind("")
        self.target_of = lru_cache(_REMEMBERED_PATHS)(self._find_target)
        # Each JSON value and key takes at least a byte, so a body this short is within both limits.
        by_values = service.settings.max_json_values // KEY_WEIGHT
        self._longest_body = min(service.settings.max_json_bytes, by_values)

    def prepare(self, environ: WSGIEnvironment, data: memoryview) -> bool:
        """Whether the event loop should try a request with this body. Nothing is counted yet."""
        target = self.target_of(environ["PATH_INFO"])
        if not (
            target and len(data) <= self._longest_body and self.service.gate.recognize(environ)
        ):
            return False
        try:
            body = environ[PARSED] = orjson.loads(data)
        except orjson.JSONDecodeError:
            return False
        request = environ[_REQUEST] = target.read(body)
        environ[BYTES_ON_LOOP] = len(data)
        return request is not None and target.route.on_loop(request, len(data))

    def answer(self, environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes] | None:
        """Return the response's body, or None for a request that Flask must take."""
        if environ["REQUEST_METHOD"] != "POST" or not (
            target := self.target_of(environ["PATH_INFO"])
        ):
            return None
        environ[ROUTE] = target.name
        try:
            return serve(self.service, environ, self._call, target, environ, respond)
        except WouldBlock:
            raise
        except Exception as error:
            problem = serve(self.service, environ, target.route.blueprint.answer_error, error)
            return problem(environ, respond)

    def _call(
        self, target: Target, environ: WSGIEnvironment, respond: StartResponse
    ) -> Iterable[bytes] | None:
        service = self.service
        service.gate.admit(environ, target.route.role)
        body = read_json(environ, service.settings)
        request = environ[_REQUEST] if _REQUEST in environ else target.read(body)
        if request is None:
            return None
        if not is_flat(body):
            check_depth(environ)
            if isinstance(request, Request):
                request.check_limits(body, service.settings)

        result, headers = target.handler(request), [_CONTENT_TYPE]
        if type(result) is tuple:
            headers += result[1].items()
            result = result[0]
        answer = json_body(result)
        if not isinstance(answer, bytes):
            may_block()
            respond("200 OK", headers)
            return answer
        headers.append(("Content-Length", str(len(answer))))
        respond("200 OK", headers)
        return [answer]

    def _find_target(self, path: str) -> Target | None:
        arguments: Mapping[str, Any]
        try:
            # WSGI gives a path's UTF-8 as Latin-1.
            decoded = path.encode("latin-1").decode(errors="replace")
            rule, arguments = self._paths.match(decoded, "POST", return_rule=True)
        except HTTPException:
            return None
        route: QuickRoute | None = getattr(self._views[rule.endpoint], "quick_route", None)
        if route is None:
            return None
        read = _any_object if route.request_type is dict else plain_reader(route.request_type)
        return Target(route, route_name(rule.rule), read, partial(route.handler, **arguments))


def _any_object(body: Any) -> dict[str, Any] | None:
    return body if type(body) is dict else None
