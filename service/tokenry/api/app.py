"""The app factory."""

import pkgutil
import re
import threading
from functools import cache
from importlib import import_module
from typing import Any

from flask import Flask, request
from flask.json.provider import JSONProvider

from tokenry.api import routes
from tokenry.api.access import Gate, Role
from tokenry.api.answers import write_json
from tokenry.api.bodies import parse_json
from tokenry.api.context import Service, service
from tokenry.api.front import ROUTE, Front
from tokenry.api.metrics import Metrics
from tokenry.api.openapi import Api
from tokenry.api.problems import problem_for
from tokenry.api.rate_limit import RateLimit
from tokenry.registry import Registry
from tokenry.settings import Settings


def create_app(settings: Settings) -> Front:
    """The WSGI application. It starts threads, so call it after any fork."""
    rate_limit = RateLimit(settings) if settings.rate_limit else None
    registry = Registry(settings)
    parts = Service(settings, registry, Gate(registry, rate_limit), Metrics(registry))
    flask = create_flask()
    flask.extensions["tokenry"] = parts
    registry.start()
    threading.Thread(target=parts.metrics.watch_cache, name="metrics", daemon=True).start()
    return Front(flask, parts)


def create_flask() -> Flask:
    """The routes and their document, with nothing behind them."""
    flask = Flask("tokenry", static_folder=None)
    flask.json = _Json(flask)
    flask.url_map.merge_slashes = False
    api = flask.extensions["openapi"] = Api(flask)
    for module in pkgutil.iter_modules(routes.__path__):
        found = import_module(f"{routes.__name__}.{module.name}")
        if hasattr(found, "blueprint"):
            api.register_blueprint(found.blueprint)

    @flask.before_request
    def admit() -> None:
        if rule := request.url_rule:
            request.environ[ROUTE] = route_name(rule.rule)
            service().gate.admit(request.environ, role_of(flask, rule.endpoint))

    flask.register_error_handler(Exception, problem_for)
    return flask


def role_of(flask: Flask, endpoint: str) -> Role:
    role: Role = getattr(flask.view_functions[endpoint], "role", "admin")
    return role


@cache
def route_name(rule: str) -> str:
    """A Flask rule as OpenAPI spells it."""
    return re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", rule)


class _Json(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return write_json(obj).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return parse_json(s.encode() if isinstance(s, str) else s).value
