"""The counting routes of OpenAI, Anthropic and Gemini, for their official clients."""

import orjson
import werkzeug

from tokenry.api.compat.shared import detail_of, with_members
from tokenry.api.http.blueprint import Blueprint, Decorator
from tokenry.api.http.context import count_tokens, environ, provenance_headers, settings
from tokenry.api.http.problems import problem_for
from tokenry.api.resources.requests.counters import choose_counter
from tokenry.api.resources.requests.routes import COUNTS_QUICKLY, EXAMPLE_CERTAINTY
from tokenry.contract.common import JsonObject
from tokenry.contract.declaring import invalid
from tokenry.contract.requests import Certainty, InputTokens, RequestFormat, TotalTokens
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
_VOCABULARY = {"type": ["string", "null"], "description": "Clients send it in `extra_body`."}
_BODY = {
    "type": "object",
    "properties": {"vocabulary": _VOCABULARY},
}  # its format's reader checks it

Headers = dict[str, str]


def _counting_route(path: str, example: JsonObject) -> Decorator:
    register = blueprint.post(path, role="reader", on_loop=COUNTS_QUICKLY)
    read_body = blueprint.unchecked_body(_BODY, example=example)
    return lambda view: register(read_body(view))


@_counting_route(
    "/compat/openai/v1/responses/input_tokens", {"model": "gpt-5", "input": "Hello there"}
)
@blueprint.response(
    200,
    InputTokens,
    example={"object": "response.input_tokens", "input_tokens": 8, **EXAMPLE_CERTAINTY},
)
def openai_input_tokens(body: JsonObject) -> tuple[InputTokens, Headers]:
    """Count a request, for `openai.responses.input_tokens.count`"""
    count, certainty, headers = _count("openai_responses", body)
    return InputTokens.of(certainty, object="response.input_tokens", input_tokens=count), headers


@_counting_route(
    "/compat/anthropic/v1/messages/count_tokens",
    {"model": "claude-sonnet-4-5", "messages": [{"role": "user", "content": "Hello"}]},
)
@blueprint.response(200, InputTokens, example={"input_tokens": 8, **_EXAMPLE_ESTIMATE})
def anthropic_count_tokens(body: JsonObject) -> tuple[InputTokens, Headers]:
    """Count a request, for `anthropic.messages.count_tokens`

    The key may come in `x-api-key`.
    """
    count, certainty, headers = _count("anthropic", body)
    return InputTokens.of(certainty, input_tokens=count), headers


@_counting_route("/compat/gemini/v1beta/models/<path:model>:countTokens", _GEMINI_EXAMPLE)
@blueprint.response(200, TotalTokens, example={"totalTokens": 8, **_EXAMPLE_ESTIMATE})
def gemini_count_tokens(body: JsonObject, model: str) -> tuple[TotalTokens, Headers]:
    """Count a request, for `genai.models.count_tokens`

    The key may come in `x-goog-api-key`.
    """
    count, certainty, headers = _count("gemini", body, model)
    return TotalTokens.of(certainty, total_tokens=count), headers


@_counting_route("/compat/gemini/v1/models/<path:model>:countTokens", _GEMINI_EXAMPLE)
@blueprint.response(200, TotalTokens, example={"totalTokens": 8, **_EXAMPLE_ESTIMATE})
def gemini_v1_count_tokens(body: JsonObject, model: str) -> tuple[TotalTokens, Headers]:
    """The same under `v1`, which later releases of `google-genai` ask for"""
    count, certainty, headers = _count("gemini", body, model)
    return TotalTokens.of(certainty, total_tokens=count), headers


def _count(
    format: RequestFormat, sent: JsonObject, model: str = ""
) -> tuple[int, Certainty, Headers]:
    body = dict(sent)
    if not isinstance(vocabulary := body.pop("vocabulary", None), str | None):
        raise invalid("vocabulary", "`vocabulary` must be a string.")
    conversation = read_request(format, body, settings().max_request_parts)
    counter = choose_counter(model or conversation.model, vocabulary)
    counted = counter.count(conversation)
    count_tokens("count", counted.count)
    certainty = counted.certainty()
    headers = provenance_headers(counter.resolved.entry) if counter.resolved else {}
    return counted.count, certainty, {"Tokenry-Basis": certainty.basis, **headers}


def provider_error(error: Exception) -> werkzeug.Response:
    """A problem document that also has the `error` member that each provider's clients read."""
    problem = problem_for(error)
    status = 400 if problem.status_code == 422 else problem.status_code
    kind, google_status = _ERRORS.get(status, _ERRORS[400 if status < 500 else 500])
    message, document = detail_of(problem), orjson.loads(problem.get_data())
    if not environ()["PATH_INFO"].startswith("/compat/gemini/"):
        at_fault = next((each["pointer"][1:] for each in document.get("errors", ())), None)
        inner = {"message": message, "type": kind, "param": at_fault, "code": document["code"]}
        return with_members(problem, status, error=inner)
    inner = {"code": status, "message": message, "status": google_status}
    with_members(problem, status, error=inner)
    if "HTTP_X_GOOG_API_CLIENT" in environ():
        # Google's clients would read the problem's `status`, a number, in place of their own.
        document = orjson.loads(problem.get_data())
        del document["status"]
        problem.set_data(orjson.dumps(document))
    return problem


blueprint.answer_errors_with(provider_error)
