"""Lists in pages. A cursor is the sort key of the last item, so pages stay right as rows come
and go. To callers it is opaque."""

import base64
import json
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Integer, Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from tokenry.contract.common import Page
from tokenry.errors import InvalidInput
from tokenry.registry.names import NEIGHBOURS, as_name

_PAGE_CHARACTERS = 4 * 2**20

SortKey = TypeVar("SortKey", int, str)


def write_cursor(key: int | str) -> str:
    return base64.urlsafe_b64encode(json.dumps(key).encode()).decode().rstrip("=")


def read_cursor(cursor: str, kind: type[SortKey]) -> SortKey:
    try:
        key = json.loads(base64.urlsafe_b64decode(cursor[:200] + "=="))
    except ValueError:
        key = None
    if type(key) is not kind or (isinstance(key, int) and not 0 <= key < 2**62):
        raise InvalidInput(
            "invalid_cursor", "The cursor must be a `next_cursor` from this list, unchanged."
        )
    return key


def page_by(
    session: Session,
    query: Select[Any],
    column: InstrumentedAttribute[Any],
    limit: int,
    cursor: str | None,
    *,
    descending: bool = False,
    large_columns: Sequence[InstrumentedAttribute[Any]] = (),
) -> Page[Any]:
    """A page of the query's objects, in the order of a column that is unique among them.

    The page ends early once its `large_columns` hold `_PAGE_CHARACTERS`.
    """
    if cursor:
        is_number = isinstance(column.type, Integer)
        last = read_cursor(cursor, int) if is_number else read_cursor(cursor, str)
        query = query.where(column < last if descending else column > last)
    query = query.order_by(column.desc() if descending else column).limit(limit + 1)
    if large_columns:
        lengths = [func.coalesce(func.length(each), 0) for each in large_columns]
        totals = accumulate(map(sum, session.execute(query.with_only_columns(*lengths))))
        limit = min(limit, 1 + sum(total < _PAGE_CHARACTERS for total in totals))
    items = list(session.scalars(query.limit(limit + 1)))
    if len(items) <= limit:
        return Page(items, None)
    return Page(items[:limit], write_cursor(getattr(items[limit - 1], column.key)))


def names_near(
    session: Session, column: InstrumentedAttribute[Any], wanted: str, *where: ColumnElement[bool]
) -> list[str]:
    """The few names that sort next to an unknown one, to choose a suggestion from."""
    name = as_name(wanted)
    query = select(column).where(*where).limit(2 * NEIGHBOURS)
    before = query.where(column < name).order_by(column.desc())
    after = query.where(column >= name).order_by(column)
    return [*session.scalars(before), *session.scalars(after)]
