"""The routes that are answered without Flask and marshmallow, where the body is sure to be valid.

Together those cost several times what tokenizing a prompt does. Each route's handler says, with
`on_loop`, which of its requests may also skip the threads.
"""

from typing import Any
from wsgiref.types import WSGIEnvironment

import orjson

from tokenry.api.http.access_log import ROUTE
from tokenry.api.http.bodies import PARSED, check_depth, read_json
from tokenry.api.http.context import RESOLVED, Service, serve
from tokenry.api.http.long_json import KEY_WEIGHT
from tokenry.api.http.streaming import JsonBody, json_body
from tokenry.api.resources.text import tokenizing
from tokenry.validation.plain import plain_reader

QUICK_ROUTES = {**tokenizing.blueprint.quick_routes}

_REQUEST = "tokenry.request"


class QuickPath:
    def __init__(self, service: Service) -> None:
        self.service = service
        # Each JSON value and key takes at least a byte, so a body this short is within both limits.
        by_values = service.settings.max_json_values // KEY_WEIGHT
        self._longest_body = min(service.settings.max_json_bytes, by_values)

    def prepare(self, environ: WSGIEnvironment, data: memoryview) -> bool:
        """Whether a request to a quick route, with this body, needs no I/O and little time.

        If so, `environ` now holds all that the call needs. If not, nothing has been counted.
        """
        service = self.service
        if len(data) > self._longest_body or not service.gate.recognize(environ):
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

    def answer(self, environ: WSGIEnvironment) -> JsonBody | None:
        """Return the answer, or None for a request that Flask must take."""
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
        request.check_limits(body, service.settings)
        return json_body(serve(service, environ, route.handler, request))
