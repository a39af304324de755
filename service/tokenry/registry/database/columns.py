"""Column types that behave alike on SQLite and PostgreSQL."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

from tokenry.access import Scope

# SQLite numbers rows by itself only in a column declared INTEGER, which there has 64 bits.
Number = BigInteger().with_variant(Integer, "sqlite")


class Label(TypeDecorator[str]):
    """A short text, such as a name, sorted by code point.

    No driver can send a NUL or a lone surrogate, so a search for one finds nothing.
    """

    impl = Text().with_variant(Text(collation="C"), "postgresql")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "?")


class Json(TypeDecorator[Any]):
    """JSON as ASCII text, since `jsonb` refuses the NUL that tokens and users' text may hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


class StoredScope(TypeDecorator[Scope]):
    """Equal scopes have equal texts, so a query can compare them."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Scope | None, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps([value.names, value.uses, value.storage])

    def process_result_value(self, value: str | None, dialect: Dialect) -> Scope | None:
        return None if value is None else Scope(*map(tuple, json.loads(value)))


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
