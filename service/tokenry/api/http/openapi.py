"""The OpenAPI document, generated from the routes and their schemas."""

from functools import cached_property
from importlib.metadata import version
from typing import Any

import flask_smorest
import orjson
import yaml
from flask import Flask

from tokenry.api.http.answers import write_json
from tokenry.api.http.problems import PROBLEM_TYPE
from tokenry.contract.common import Problem
from tokenry.contract.declaring import MAX_INTEGER
from tokenry.validation.fields import Either
from tokenry.validation.schemas import schema_of

_DESCRIPTION = (
    "A tokenizer service with a persistent vocabulary registry. `x-role` is the least role that an "
    "operation needs; a server on loopback that has never had a key needs none."
)
_EXAMPLE_PROBLEM = {
    "type": "about:blank",
    "title": "Not Found",
    "status": 404,
    "code": "unknown_vocabulary",
    "detail": "There is no vocabulary 'dmeo'. Did you mean 'demo'?",
}
_PATH_PARAMETERS = {
    "ref": {
        "description": "`name`, `name@3`, `name@alias` or `name@sha256:<hex>`",
        "example": "demo@1",
    },
    "name": {"example": "demo"},
    "alias": {"example": "production"},
    "revision": {"example": "main"},
    "owner": {"example": "tokenry"},
    "filename": {"example": "tokenizer.json"},
}


class Api(flask_smorest.Api):  # type: ignore[misc]
    def __init__(self, flask: Flask) -> None:
        options = {
            "title": "tokenry",
            "version": version("tokenry"),
            "openapi_version": "3.1.0",
            "info": {"description": _DESCRIPTION},
            "security": [{"key": []}],
        }
        super().__init__(flask, spec_kwargs=options)
        self.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
        self.ma_plugin.converter.add_attribute_function(_describe_either)

    def _register_error_handlers(self) -> None:
        """Register none, since the app has its own error handlers."""

    def _register_responses(self) -> None:
        content = {
            PROBLEM_TYPE: {"schema": schema_of(Problem, "answer"), "example": _EXAMPLE_PROBLEM}
        }
        self.spec.components.response("Problem", {"description": "A problem", "content": content})

    @cached_property
    def as_json(self) -> bytes:
        document: dict[str, Any] = orjson.loads(write_json(self.spec.to_dict()))
        for path in document["paths"].values():
            for parameter in path.get("parameters", ()):
                parameter.update(_PATH_PARAMETERS.get(parameter["name"], {}))
            for method in path.keys() - {"parameters"}:
                _name_problems(path[method]["responses"])
        _adjust_schemas(document)
        return write_json(document)

    @property
    def as_yaml(self) -> str:
        document = orjson.loads(self.as_json)
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)


def _describe_either(converter: Any, field: Any, **_: Any) -> dict[str, Any]:
    if not isinstance(field, Either):
        return {}
    forms = [converter.field2property(form) for form in field.by_type.values()]
    return {"anyOf": [*forms, {"type": "null"}] if field.allow_none else forms}


def _name_problems(responses: dict[str, Any]) -> None:
    """flask-smorest refers to a response of its own for each kind of error."""
    for status, response in responses.items():
        if "$ref" in response:
            responses[status] = {"$ref": "#/components/responses/Problem"}


def _adjust_schemas(node: Any) -> None:
    """Drop maxima that bound nothing, and say that an object with no listed fields has any."""
    if isinstance(node, dict):
        if node.get("maximum") == MAX_INTEGER:
            del node["maximum"]
        if node.get("type") == "object" and node.keys() <= {"type", "required", "description"}:
            node["additionalProperties"] = True  # a generator would take it to be empty
        node = list(node.values())
    if isinstance(node, list):
        for inner in node:
            _adjust_schemas(inner)
