"""The routes that count and fit a provider's request."""

from datetime import UTC, datetime
from typing import Any

from flask import Response

from tokenry.api.http.answers import json_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, service, settings
from tokenry.api.http.schemas import EXAMPLE_DIGEST
from tokenry.api.resources.requests.counters import Counter, choose_counter
from tokenry.api.resources.requests.schemas import (
    CountedRequest,
    FittedRequest,
    RequestToCount,
    RequestToFit,
)
from tokenry.chat.conversation import Conversation, Json
from tokenry.errors import InvalidInput, Notice
from tokenry.models import fitting
from tokenry.models.readers import read_request
from tokenry.models.resolving import Model, resolve_model
from tokenry.models.tally import RequestCount
from tokenry.pricing.prices import money

blueprint = Blueprint("requests", "Counting and fitting a request as it is sent to a provider")

_POINTER = "/request"
_EXAMPLE_REQUEST = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]}
_EXAMPLE_BODY = {"format": "openai_chat", "request": _EXAMPLE_REQUEST}
EXAMPLE_CERTAINTY = {"basis": "exact", "low": 8, "high": 8, "uncounted": [], "warnings": []}
_EXAMPLE_COUNT = {
    "count": 8,
    **EXAMPLE_CERTAINTY,
    "parts": {"system": 0, "messages": [5], "tools": 0, "schema": 0, "media": 0, "overhead": 3},
    "model": "gpt-4o",
    "vocabulary": "o200k@1",
    "digest": EXAMPLE_DIGEST,
    "counter": None,
    "context_window": 128_000,
    "cost": "0.00002",
}


@blueprint.post("/requests/count", role="reader")
@blueprint.body(RequestToCount, example=_EXAMPLE_BODY)
@blueprint.response(200, CountedRequest, example=_EXAMPLE_COUNT)
def count_request(body: dict[str, Any]) -> Response:
    """Count the input tokens of a request to OpenAI, Anthropic, Gemini or an open model

    Nothing is sent to the provider, fetched or stored. Read `basis` and `uncounted`.
    """
    conversation, counter = _open(body)
    price, counted = _price(counter), counter.count(conversation)
    limit = _input_limit(price, conversation)
    if limit is not None and counted.count > limit:
        counted.warnings.append(_too_long(limit))
    return json_answer(_describe(counted, counter, price))


@blueprint.post("/requests/fit", role="reader")
@blueprint.body(RequestToFit, example={**_EXAMPLE_BODY, "max_tokens": 1000})
@blueprint.response(
    200, FittedRequest, example={**_EXAMPLE_COUNT, "request": _EXAMPLE_REQUEST, "dropped": []}
)
def fit_request(body: dict[str, Any]) -> Response:
    """Drop a request's oldest turns until it fits

    The system text, the tools and the last user turn stay, and a tool call stays with its result.
    An estimate is fitted by its `high`.
    """
    conversation, counter = _open(body)
    price, check = _price(counter), client_check()
    if (max_tokens := body.get("max_tokens") or _input_limit(price, conversation)) is None:
        detail = "This model's context window is not known. Send `max_tokens`."
        raise InvalidInput("max_tokens_required", detail, "/max_tokens")

    def read_shortened(request: Json) -> Conversation:
        check()
        return _read(body["format"], request)

    request, dropped, counted = fitting.fit_request(
        body["request"], conversation, max_tokens, read_shortened, counter.count
    )
    answer = _describe(counted, counter, price)
    return json_answer({**answer, "request": request, "dropped": dropped})


def describe_certainty(counted: RequestCount) -> dict[str, Any]:
    warnings = list(counted.warnings)
    if counted.uncounted:
        detail = (
            "Only the provider can count some of this request, so the true count may be far "
            f"higher. It is listed under `uncounted`, starting with {counted.uncounted[0]}."
        )
        warnings.append(Notice("parts_uncounted", detail))
    return {
        "basis": "exact" if counted.is_exact else "estimated",
        "low": counted.low,
        "high": None if counted.uncounted else counted.high,
        "uncounted": counted.uncounted,
        "warnings": warnings,
    }


def _open(body: Json) -> tuple[Conversation, Counter]:
    conversation = _read(body["format"], body["request"])
    model = body.get("model") or conversation.model
    try:
        return conversation, choose_counter(model, body.get("vocabulary"), _POINTER)
    except InvalidInput as error:
        if error.pointer == "/model" and conversation.model and not body.get("model"):
            error.pointer = f"{_POINTER}/model"
        raise


def _read(format: str, request: Json) -> Conversation:
    return read_request(format, request, settings().max_request_parts, _POINTER)


def _price(counter: Counter) -> Model:
    return resolve_model(counter.model) if counter.is_published else Model(counter.model)


def _input_limit(model: Model, conversation: Conversation) -> int | None:
    context_window, max_input_tokens = model.window
    if context_window is None:
        return None
    room = max(context_window - conversation.max_output_tokens, 0)
    return min(room, max_input_tokens or room)


def _too_long(limit: int) -> Notice:
    return Notice(
        "context_window_exceeded",
        f"The model has room for {limit:,} input tokens beside the output that this request asks "
        "for. /requests/fit drops the oldest turns until it fits.",
    )


def _describe(counted: RequestCount, counter: Counter, price: Model) -> dict[str, Any]:
    service().metrics.count_tokens("count", counted.count)
    return {
        "count": counted.count,
        **describe_certainty(counted),
        "parts": vars(counted.parts),
        **counter.describe(),
        "context_window": price.window.context_window,
        "cost": money(price.input_cost(counted.count, datetime.now(UTC).date())),
    }
