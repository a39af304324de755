"""The app factory."""

import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from flask import Flask, request
from flask.json.provider import JSONProvider

from tokenry.api.http.access import Gate, Role
from tokenry.api.http.access_log import ROUTE, route_name
from tokenry.api.http.answers import write_json
from tokenry.api.http.bodies import parse_json
from tokenry.api.http.context import Service, serve, service
from tokenry.api.http.metrics import Metrics
from tokenry.api.http.openapi import Api
from tokenry.api.http.problems import problem_for
from tokenry.api.http.rate_limit import RateLimit
from tokenry.api.wsgi import Application
from tokenry.registry import Registry
from tokenry.settings import Settings

# The modules that have a `blueprint`, in the order of the OpenAPI document.
ROUTE_MODULES = (
    "resources.analysis.inspection",
    "resources.analysis.bigrams",
    "resources.audit",
    "compat.llamacpp",
    "compat.providers",
    "compat.tei",
    "compat.vllm",
    "resources.pages.console",
    "resources.corpora",
    "resources.cost.routes",
    "resources.text.cutting",
    "resources.datasets",
    "resources.pages.docs",
    "resources.analysis.evaluations",
    "resources.vocabularies.exchange",
    "resources.health",
    "compat.hub",
    "resources.jobs.routes",
    "resources.keys",
    "resources.models",
    "resources.vocabularies.ledgers",
    "resources.requests.routes",
    "resources.text.tokenizing",
    "resources.vocabularies.training",
    "resources.vocabularies.versions",
)


def create_app(settings: Settings, scratch: Path | None = None) -> Application:
    """The WSGI application. It starts threads, so call it after any fork.

    `scratch` is a folder that the server's processes share.
    """
    registry = Registry(settings)
    registry.catalog.serves_requests = True
    parts = Service(
        settings, registry, Gate(registry, RateLimit(settings, scratch)), Metrics(registry)
    )
    flask = create_flask()
    routes = flask.wsgi_app
    flask.wsgi_app = lambda environ, respond: serve(parts, environ, routes, environ, respond)  # type: ignore[method-assign, assignment]
    registry.start()
    threading.Thread(target=parts.metrics.keep_reporting, name="metrics", daemon=True).start()
    return Application(flask, parts)


def create_flask() -> Flask:
    """The routes and their document, with nothing behind them."""
    flask = Flask("tokenry", static_folder=None)
    flask.json = _Json(flask)
    flask.url_map.merge_slashes = False
    api = flask.extensions["openapi"] = Api(flask)
    for module in ROUTE_MODULES:
        api.register_blueprint(import_module(f"tokenry.api.{module}").blueprint)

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


class _Json(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return write_json(obj).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return parse_json(s.encode() if isinstance(s, str) else s).value
