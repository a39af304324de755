"""How a route is declared: its role, its schemas and its examples, as decorators."""

from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from types import UnionType
from typing import Any, ClassVar, NamedTuple, NoReturn, cast, get_args, get_origin

import flask
import flask_smorest
from marshmallow import Schema, ValidationError
from webargs.flaskparser import FlaskParser
from werkzeug import Response

from tokenry.api.http.access import Role
from tokenry.api.http.answers import JSON_TYPE
from tokenry.api.http.bodies import check_depth, read_json
from tokenry.api.http.context import environ, settings
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import json_body
from tokenry.contract.declaring import Request, is_declared
from tokenry.validation.schemas import InvalidFields, Loaded, Place, RequestSchema, schema_of

View = Callable[..., Any]
Decorator = Callable[[View], View]
# Whether a request, whose body has so many bytes, is little enough work for the event loop.
OnLoop = Callable[[Any, int], bool]
AnswerError = Callable[[Exception], Response]


def up_to(most_bytes: int) -> OnLoop:
    return lambda _, size: size <= most_bytes


def read_object() -> dict[str, Any]:
    """Return the request's body, which must be a JSON object."""
    body = read_json(environ(), settings())
    check_depth(environ())
    if not isinstance(body, dict):
        raise InvalidFields("The body must be a JSON object.")
    return body


class _Parser(FlaskParser):
    # Leaves unknown fields to each schema, where webargs would drop them from a query.
    DEFAULT_UNKNOWN_BY_LOCATION: ClassVar[dict[str, str | None]] = {}  # type: ignore[misc]

    def load_json(self, req: flask.Request, schema: Schema) -> Any:
        body = read_object()
        cast(RequestSchema, schema).request_type.check_limits(body, settings())
        return body

    def handle_error(self, error: ValidationError, *args: Any, **kwargs: Any) -> NoReturn:
        (messages,) = error.messages_dict.values()  # under the name of their location
        raise InvalidFields(messages)


class QuickRoute(NamedTuple):
    """A handler that needs no Flask, so that the quick path may call it."""

    role: Role
    request_type: type  # a `Request`, or `dict`
    handler: View
    on_loop: OnLoop
    blueprint: "Blueprint"


def load_body(kind: type[Loaded]) -> Loaded:
    """What `Blueprint.body` does, for a route whose body is not always JSON."""
    body: Loaded = _Parser().parse(schema_of(kind, "body"), location="json")
    return body


def _schema(kind: Any, place: Place) -> Any:
    if get_origin(kind) is list:
        return {"type": "array", "items": _schema(get_args(kind)[0], place)}
    if kind is str:
        return {"type": "string"}
    return schema_of(kind, place) if isinstance(kind, UnionType) or is_declared(kind) else kind


def _as_response(result: Any, status: int) -> Any:
    """Write a handler's answer as JSON. It may come with headers, or be a `Response` already."""
    if isinstance(result, tuple):
        return _as_response(result[0], status), *result[1:]
    if isinstance(result, Response):
        return result
    return flask.Response(json_body(result), status, content_type=JSON_TYPE)


class Blueprint(flask_smorest.Blueprint):  # type: ignore[misc]
    """A view's name is its operationId, and its docstring is its summary and description."""

    ARGUMENTS_PARSER = _Parser()

    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, __name__, description=description)
        self.answer_error: AnswerError = problem_for

    def answer_errors_with(self, answer_error: AnswerError) -> None:
        """Give these routes another server's form of error. The function must not use Flask."""
        self.answer_error = answer_error
        self.register_error_handler(Exception, answer_error)

    def get(self, rule: str, *, role: Role, documented: bool = True) -> Decorator:
        return self._operation("GET", rule, role, documented)

    def post(
        self, rule: str, *, role: Role, documented: bool = True, on_loop: OnLoop | None = None
    ) -> Decorator:
        """With `on_loop`, the quick path may call the view too, so it must not use Flask."""

        def register(view: Any) -> View:
            if on_loop:
                view.quick_route = QuickRoute(role, view.request_type, unwrap(view), on_loop, self)
            return self._operation("POST", rule, role, documented)(view)

        return register

    def put(self, rule: str, *, role: Role) -> Decorator:
        return self._operation("PUT", rule, role, documented=True)

    def delete(self, rule: str, *, role: Role) -> Decorator:
        return self._operation("DELETE", rule, role, documented=True)

    def body(self, kind: type[Request], *, example: Any) -> Decorator:
        """Pass the JSON body to the view, as an instance of this `Request`."""

        def decorate(view: View) -> Any:
            parsing = self.arguments(schema_of(kind, "body"), example=example)(view)
            parsing.request_type = kind
            return parsing

        return decorate

    def unchecked_body(self, schema: dict[str, Any], *, example: Any) -> Decorator:
        """Pass any JSON object to a view that checks it by itself."""
        content = {JSON_TYPE: {"schema": schema, "example": example}}

        def decorate(view: View) -> View:
            reading: Any = wraps(view)(lambda **arguments: view(read_object(), **arguments))
            reading.request_type = dict
            return self.doc(requestBody={"required": True, "content": content})(reading)

        return decorate

    def query(self, kind: type[Request]) -> Decorator:
        """Pass the query string to the view, as an instance of this `Request`."""
        return cast(Decorator, self.arguments(schema_of(kind, "query"), location="query"))

    def response(self, status: int, kind: Any = None, **options: Any) -> Decorator:
        """Document the view's answer, and write it: an `Answer`, a `Page`, a union or a list."""
        schema = _schema(kind, "answer")
        document = cast(Decorator, super().response(status, schema, **options))
        if schema is kind:
            return document

        def decorate(view: View) -> View:
            @wraps(view)
            def answer(*args: Any, **kwargs: Any) -> Any:
                return _as_response(view(*args, **kwargs), status)

            return document(answer)

        return decorate

    def alt_response(self, status: int, *, schema: Any = None, **options: Any) -> Decorator:
        """Document another status, or another media type for the same one."""
        described = _schema(schema, "answer")
        return cast(Decorator, super().alt_response(status, schema=described, **options))

    def csv_response(self, *, example: str) -> Decorator:
        return self.alt_response(
            200, schema={"type": "string"}, content_type="text/csv", example=example
        )

    def doc(self, **operation: Any) -> Decorator:
        """Merges raw OpenAPI into the operation."""
        return cast(Decorator, super().doc(**operation))

    def _operation(self, method: str, rule: str, role: Role, documented: bool) -> Decorator:
        def register(view: View) -> View:
            facts: dict[str, Any] = {"operationId": view.__name__, "x-role": role}
            if role == "public":
                facts["security"] = []
            described: Any = self.doc(**facts)(view)
            described.role = role
            if documented:
                self.add_url_rule(rule, view_func=described, methods=[method])
            else:
                flask.Blueprint.add_url_rule(self, rule, view_func=described, methods=[method])
            return view

        return register
