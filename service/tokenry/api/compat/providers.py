"""The counting routes of OpenAI, Anthropic and Gemini, for their official clients."""

from typing import Any

import orjson
import werkzeug
from flask import Response, request
from marshmallow import INCLUDE

from tokenry.api.compat.shared import count_tokens, detail_of, with_members
from tokenry.api.http.answers import json_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import provenance_headers, settings
from tokenry.api.http.fields import Integer, Text
from tokenry.api.http.problems import problem_for
from tokenry.api.http.schemas import Request
from tokenry.api.resources.requests.counters import choose_counter
from tokenry.api.resources.requests.routes import EXAMPLE_CERTAINTY, describe_certainty
from tokenry.api.resources.requests.schemas import Certainty
from tokenry.models.readers import read_request

blueprint = Blueprint("providers", "The counting routes of OpenAI, Anthropic and Gemini")

# By status: the `type` of an error at OpenAI and Anthropic, and its `status` at Google.
_ERRORS = {
    400: ("invalid_request_error", "INVALID_ARGUMENT"),
    401: ("authentication_error", "UNAUTHENTICATED"),
    403: ("permission_error", "PERMISSION_DENIED"),
    404: ("not_found_error", "NOT_FOUND"),
    413: ("request_too_large", "INVALID_ARGUMENT"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
    500: ("api_error", "INTERNAL"),
    503: ("api_error", "UNAVAILABLE"),
}
_EXAMPLE_ESTIMATE = {**EXAMPLE_CERTAINTY, "basis": "estimated", "low": 7, "high": 9}
_GEMINI_EXAMPLE = {"contents": [{"parts": [{"text": "Why is the sky so blue?"}]}]}


class ProviderRequest(Request):
    """The provider's own body. Its format's reader checks it."""

    class Meta:
        unknown = INCLUDE

    vocabulary = Text("As in /requests/count. Clients send it as `extra_body`.", allow_none=True)


class InputTokens(Certainty):
    optional = ("object",)

    object = Text("For OpenAI's clients.")
    input_tokens = Integer()


class TotalTokens(Certainty):
    total_tokens = Integer(data_key="totalTokens")


@blueprint.post("/compat/openai/v1/responses/input_tokens", role="reader")
@blueprint.body(ProviderRequest, example={"model": "gpt-5", "input": "Hello there"})
@blueprint.response(
    200,
    InputTokens,
    example={"object": "response.input_tokens", "input_tokens": 8, **EXAMPLE_CERTAINTY},
)
def openai_input_tokens(body: dict[str, Any]) -> Response:
    """Count a request, for `openai.responses.input_tokens.count`"""
    return _answer("openai_responses", body, "input_tokens", object="response.input_tokens")


@blueprint.post("/compat/anthropic/v1/messages/count_tokens", role="reader")
@blueprint.body(
    ProviderRequest,
    example={"model": "claude-sonnet-4-5", "messages": [{"role": "user", "content": "Hello"}]},
)
@blueprint.response(200, InputTokens, example={"input_tokens": 8, **_EXAMPLE_ESTIMATE})
def anthropic_count_tokens(body: dict[str, Any]) -> Response:
    """Count a request, for `anthropic.messages.count_tokens`

    The key may come in `x-api-key`.
    """
    return _answer("anthropic", body, "input_tokens")


@blueprint.post("/compat/gemini/v1beta/models/<path:model>:countTokens", role="reader")
@blueprint.body(ProviderRequest, example=_GEMINI_EXAMPLE)
@blueprint.response(200, TotalTokens, example={"totalTokens": 8, **_EXAMPLE_ESTIMATE})
def gemini_count_tokens(body: dict[str, Any], model: str) -> Response:
    """Count a request, for `genai.models.count_tokens`

    The key may come in `x-goog-api-key`.
    """
    return _answer("gemini", body, "totalTokens", model)


@blueprint.post("/compat/gemini/v1/models/<path:model>:countTokens", role="reader")
@blueprint.body(ProviderRequest, example=_GEMINI_EXAMPLE)
@blueprint.response(200, TotalTokens, example={"totalTokens": 8, **_EXAMPLE_ESTIMATE})
def gemini_v1_count_tokens(body: dict[str, Any], model: str) -> Response:
    """The same under `v1`, which later releases of `google-genai` ask for"""
    return _answer("gemini", body, "totalTokens", model)


def _answer(
    format: str, body: dict[str, Any], field: str, model: str = "", **more: str
) -> Response:
    vocabulary = body.pop("vocabulary", None)
    conversation = read_request(format, body, settings().max_request_parts)
    counter = choose_counter(model or conversation.model, vocabulary, pointer="")
    counted = counter.count(conversation)
    count_tokens("count", counted.count)
    certainty = describe_certainty(counted)
    response = json_answer({**more, field: counted.count, **certainty})
    response.headers["Tokenry-Basis"] = certainty["basis"]
    if counter.resolved:
        response.headers.update(provenance_headers(counter.resolved.entry))
    return response


def provider_error(error: Exception) -> werkzeug.Response:
    """A problem document that also has the `error` member that each provider's clients read."""
    problem = problem_for(error)
    status = 400 if problem.status_code == 422 else problem.status_code
    kind, google_status = _ERRORS.get(status, _ERRORS[400 if status < 500 else 500])
    message, document = detail_of(problem), orjson.loads(problem.get_data())
    if not request.path.startswith("/compat/gemini/"):
        at_fault = next((each["pointer"][1:] for each in document.get("errors", ())), None)
        inner = {"message": message, "type": kind, "param": at_fault, "code": document["code"]}
        return with_members(problem, status, error=inner)
    inner = {"code": status, "message": message, "status": google_status}
    with_members(problem, status, error=inner)
    if "X-Goog-Api-Client" in request.headers:
        # Google's clients would read the problem's `status`, a number, in place of their own.
        document = orjson.loads(problem.get_data())
        del document["status"]
        problem.set_data(orjson.dumps(document))
    return problem


blueprint.register_error_handler(Exception, provider_error)
