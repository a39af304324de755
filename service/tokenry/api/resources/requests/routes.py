"""The routes that count and fit a provider's request."""

from datetime import UTC, datetime

from tokenry.api.http.blueprint import Blueprint, up_to
from tokenry.api.http.context import client_check, count_tokens, settings
from tokenry.api.http.examples import EXAMPLE_DIGEST
from tokenry.api.resources.requests.counters import Counter, choose_counter
from tokenry.chat.conversation import Conversation, Json
from tokenry.contract.requests import FittedRequest, RequestCount, RequestToCount, RequestToFit
from tokenry.errors import InvalidInput, Notice
from tokenry.models import fitting
from tokenry.models.providers.claude_counter import counter_name
from tokenry.models.readers import read_request
from tokenry.models.tally import Count
from tokenry.settings import KIB

blueprint = Blueprint("requests", "Counting and fitting a request as it is sent to a provider")

COUNTS_QUICKLY = up_to(16 * KIB)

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
_EXAMPLE_FIT = {"request": _EXAMPLE_REQUEST, "max_tokens": 1000, "dropped": [], "trimmed": []}


@blueprint.post("/requests/count", role="reader", on_loop=COUNTS_QUICKLY)
@blueprint.body(RequestToCount, example=_EXAMPLE_BODY)
@blueprint.response(200, RequestCount, example=_EXAMPLE_COUNT)
def count_request(body: RequestToCount) -> RequestCount:
    """Count the input tokens of a request to OpenAI, Anthropic, Gemini or an open model

    Nothing is sent to the provider, fetched or stored. Read `basis` and `uncounted`.
    """
    conversation = _read(body.format, body.request)
    counter = _counter(body, conversation)
    counted = counter.count(conversation)
    limit = counter.model.window.input_limit(conversation.max_output_tokens)
    if limit is not None and counted.count > limit:
        counted.warnings.append(_too_long(limit))
    return _answer(counted, counter)


@blueprint.post("/requests/fit", role="reader")
@blueprint.body(RequestToFit, example={**_EXAMPLE_BODY, "max_tokens": 1000})
@blueprint.response(200, FittedRequest, example=_EXAMPLE_COUNT | _EXAMPLE_FIT)
def fit_request(body: RequestToFit) -> FittedRequest:
    """Drop a request's oldest steps and turns until it fits

    The system text, the tools, a summary and the last user message stay, and a tool call stays
    with its result. An estimate is fitted by its `high`.
    """
    conversation, check = _read(body.format, body.request), client_check()
    counter = _counter(body, conversation)
    window = counter.model.window
    output_tokens = conversation.max_output_tokens or window.answer_room
    if (max_tokens := body.max_tokens or window.input_limit(output_tokens)) is None:
        detail = (
            "This model's context window is not known. Send `max_tokens`, or store its "
            "`context_window` with PUT /models/{name}."
        )
        raise InvalidInput("max_tokens_required", detail, "/max_tokens")

    def read_shortened(request: Json) -> Conversation:
        check()
        return _read(body.format, request)

    fitted = fitting.fit_request(
        body.request,
        conversation,
        read_shortened,
        counter.count,
        max_tokens=max_tokens,
        uncounted_tokens=body.uncounted_tokens,
        may_trim=body.trim_results,
    )
    return FittedRequest.of(
        _answer(fitted.counted, counter),
        request=fitted.request,
        max_tokens=max_tokens,
        dropped=fitted.dropped,
        trimmed=fitted.trimmed,
    )


def _read(format: str, request: Json) -> Conversation:
    return read_request(format, request, settings().max_request_parts, pointer="/request")


def _counter(body: RequestToCount, conversation: Conversation) -> Counter:
    try:
        return choose_counter(body.model or conversation.model, body.vocabulary)
    except InvalidInput as error:
        if error.pointer == "/model" and conversation.model and not body.model:
            error.pointer = "/request/model"
        raise


def _too_long(limit: int) -> Notice:
    return Notice(
        "context_window_exceeded",
        f"The model has room for {limit:,} input tokens beside the output that this request asks "
        "for. /requests/fit shortens it until it fits.",
    )


def _answer(counted: Count, counter: Counter) -> RequestCount:
    count_tokens("count", counted.count)
    model, resolved = counter.model, counter.resolved
    return RequestCount.of(
        counted.certainty(),
        count=counted.count,
        parts=counted.parts,
        model=model.name,
        vocabulary=resolved.reference if resolved else None,
        digest=resolved.digest if resolved else None,
        counter=None if resolved else counter_name(),
        context_window=model.window.context_window,
        cost=model.input_cost(counted.count, datetime.now(UTC).date()),
    )
