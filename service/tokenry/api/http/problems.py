"""Every failure as an RFC 9457 problem."""

import logging
from http import HTTPStatus
from http.client import responses
from typing import Any

from werkzeug import Response
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from tokenry.api.http.answers import write_json
from tokenry.contract.common import FieldProblem, Problem
from tokenry.errors import TokenryError, TooMany, Unavailable
from tokenry.validation.schemas import InvalidFields

PROBLEM_TYPE = "application/problem+json"
RETRY_SECONDS = 5

logger = logging.getLogger(__name__)


class Malformed(TokenryError):
    status = 400


class Unauthorized(TokenryError):
    status = 401


class Stalled(TokenryError):
    status = 408


class Unsupported(TokenryError):
    status = 415


class ClientGone(TokenryError):
    """Only the log and the metrics see this. Its status is the one that nginx logs."""

    status = 499

    def __init__(self) -> None:
        super().__init__("client_gone", "The client closed the connection before the answer.")


class RateLimited(TooMany):
    def __init__(self, limit: str, retry_seconds: int) -> None:
        super().__init__(
            "rate_limited",
            f"This key may make {limit}. Try again in {retry_seconds} s.",
            retry_seconds=retry_seconds,
        )


def problem_for(error: Exception) -> Response:
    if isinstance(error, MemoryError):
        logger.error("A request ran out of memory", exc_info=error)
        error = Unavailable("out_of_memory", "The server ran out of memory. Send less at a time.")
    if isinstance(error, TokenryError):
        response = _problem(
            error.status,
            error.code,
            error.detail,
            parameters=error.parameters or None,
            errors=_fields_at_fault(error),
        )
        if error.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        elif error.status in (429, 503):
            seconds = error.parameters.get("retry_seconds", RETRY_SECONDS)
            response.headers["Retry-After"] = str(seconds)
        return response
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        response = _problem(405, "method_not_allowed", f"This route takes {allowed}.")
        response.headers["Allow"] = allowed
        return response
    if isinstance(error, HTTPException) and error.code == 404:
        return _problem(404, "unknown_route", "There is no such route. /docs lists them all.")
    if isinstance(error, HTTPException) and error.code:
        return _problem(error.code, HTTPStatus(error.code).name.lower(), error.description or "")
    logger.error("A request failed", exc_info=error)
    return _problem(
        500, "internal_error", "The server failed. Its log has the cause, under this X-Request-ID."
    )


def title_of(status: int) -> str:
    return responses.get(status, "Client Closed Request")  # 499 is our only unofficial status


def _fields_at_fault(error: TokenryError) -> list[FieldProblem] | None:
    if isinstance(error, InvalidFields):
        return error.errors
    if error.pointer is None:
        return None
    parameters = error.parameters or None
    return [FieldProblem(pointer=error.pointer, detail=error.detail, parameters=parameters)]


def _problem(status: int, code: str, detail: str, **members: Any) -> Response:
    problem = Problem(title=title_of(status), status=status, code=code, detail=detail, **members)
    return Response(write_json(problem), status, content_type=PROBLEM_TYPE)
