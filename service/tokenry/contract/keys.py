"""API keys."""

from datetime import datetime
from typing import Literal

from tokenry.contract.common import Authorship
from tokenry.contract.declaring import Answer, Request, field
from tokenry.contract.names import Name

Role = Literal["reader", "writer", "admin"]  # each includes the ones before it


class KeyRequest(Request):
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


class Key(Authorship):
    id: str
    name: str
    role: Role
    expires_at: datetime | None
    rate_limit: str | None = field("Null if the server's applies.")


class NewKey(Key):
    key: str = field("The secret. It is shown this once, and stored only as a hash.", secret=True)


class Caller(Answer):
    name: str | None
    role: Role
    open: bool = field("Whether the server let this request in with no key.")
    expires_at: datetime | None
    rate_limit: str | None = field("The key's own, or else the server's.")
