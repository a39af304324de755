"""API keys."""

import re
from datetime import datetime
from typing import Annotated, Literal

from tokenry.contract.common import Authorship
from tokenry.contract.declaring import Answer, Details, Request, field
from tokenry.contract.names import Name, quoted
from tokenry.errors import InvalidInput

Role = Literal["reader", "writer", "admin"]  # each includes the ones before it

MIN_SECRET_LENGTH = 32
_NAME_PATTERN = r"^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$"
_SECRET_PATTERN = rf"^[!-~]{{{MIN_SECRET_LENGTH},512}}$"


def _checked_pattern(pattern: str) -> str:
    if not re.fullmatch(_NAME_PATTERN, pattern):
        detail = f"{quoted(pattern)} must be a name, or the start of one and `*`, as in search.*"
        raise InvalidInput("invalid_request", detail)
    return pattern


def _checked_secret(secret: str) -> str:
    if not re.fullmatch(_SECRET_PATTERN, secret):
        detail = (
            f"Must be {MIN_SECRET_LENGTH} to 512 ASCII characters, with no space. "
            "`openssl rand -hex 32` makes one."
        )
        raise InvalidInput("invalid_request", detail, minimum_length=MIN_SECRET_LENGTH)
    return secret


NamePattern = Annotated[str, Details(read=_checked_pattern, schema={"pattern": _NAME_PATTERN})]
Secret = Annotated[str, Details(read=_checked_secret, schema={"pattern": _SECRET_PATTERN})]


class ScopeFields(Request):
    """A key with neither `names` nor `uses` reaches everything."""

    names: list[NamePattern] | None = field(
        "Patterns such as `search.*`, for all that it may see and change.",
        default=None,
        maximum=100,
    )
    uses: list[NamePattern] | None = field(
        "Patterns for further vocabularies, which it may only use.", default=None, maximum=100
    )
    storage: list[str] | None = field(
        "The folders that it may link from and write to.",
        default=None,
        maximum=100,
        goes_with="names",
    )


class KeyRequest(ScopeFields):
    role: Role
    name: Name | None = field("Shown as `created_by`, and in the log.", default=None)
    expires_at: datetime | None = field(
        "When it stops working, such as 2030-01-31. In UTC, unless it has an offset.",
        default=None,
        nullable=True,
    )
    rate_limit: str | None = field(
        "Such as `100/second`, in place of TOKENRY_RATE_LIMIT.", default=None, nullable=True
    )
    secret: Secret | None = field(
        "The key itself, from your secret store. By default the server makes one.",
        default=None,
        secret=True,
    )


class Key(ScopeFields, Authorship):
    id: str
    name: str
    role: Role
    expires_at: datetime | None
    rate_limit: str | None = field("Null if the server's applies.")


class NewKey(Key):
    key: str = field("The secret. It is shown this once, and stored only as a hash.", secret=True)


class Caller(ScopeFields, Answer):
    name: str | None
    role: Role
    open: bool = field("Whether the server let this request in with no key.")
    expires_at: datetime | None
    rate_limit: str | None = field("The key's own, or else the server's.")
