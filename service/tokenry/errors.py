"""Failures and warnings that a user can act on, in the words that the API will use."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Notice:
    """One entry of an answer's `warnings`."""

    code: str
    detail: str


class TokenryError(Exception):
    """`code` is stable, for programs; `detail` names the cause and the way out, for people.

    `pointer` is the JSON Pointer of the request field at fault, where there is one. `parameters`
    are the facts that `detail` states, as JSON values: a `limit` and its `setting`, the `value`
    that was sent, the `choices`.
    """

    status = 500

    def __init__(
        self, code: str, detail: str, pointer: str | None = None, **parameters: Any
    ) -> None:
        super().__init__(code, detail, pointer)
        self.code = code
        self.detail = detail
        self.pointer = pointer
        self.parameters = {name: fact for name, fact in parameters.items() if fact is not None}

    def __str__(self) -> str:
        return self.detail


class Forbidden(TokenryError):
    status = 403


class NotFound(TokenryError):
    status = 404


class Conflict(TokenryError):
    status = 409


class TooLarge(TokenryError):
    status = 413


class InvalidInput(TokenryError):
    status = 422


class TooMany(TokenryError):
    status = 429


class Unavailable(TokenryError):
    status = 503


class OutOfSpace(TokenryError):
    status = 507
