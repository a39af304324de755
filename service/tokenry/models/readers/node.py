"""A value in a request with its JSON Pointer, and the record of what has been read of it.

A field that no reader asks for, and that is not known to be free, ends up as uncounted. So a
provider's new field is never passed over.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from tokenry.blocking import check_deadline, may_block
from tokenry.chat.conversation import Opaque
from tokenry.contract import limits
from tokenry.errors import InvalidInput

Choice = TypeVar("Choice", bound=str)

_ABSENT: tuple[Any, ...] = (None, "", [])
_MOST_ITEMS_ON_LOOP = 100


class Reading:
    """What the nodes of one request share."""

    def __init__(self, max_parts: int) -> None:
        self.asked: dict[str, tuple[dict[str, Any], set[str]]] = {}  # by an object's pointer
        self.opaque: set[str] = set()  # parts that are uncounted as a whole
        self.uncounted: list[str] = []  # fields that are
        self._max_parts = self._parts_left = max_parts

    def spend(self, parts: int, pointer: str) -> None:
        self._parts_left -= parts
        if self._parts_left < 0:
            raise limits.REQUEST_PARTS.exceeded(self._max_parts, pointer)

    def unread(self, free: Collection[str]) -> Iterator[str]:
        """Yield the pointers of fields that were not asked for.

        `free` has the names, in snake case, of those that add no tokens. A name such as
        "tokens.total" holds only in an object with that `type`.
        """
        whole = self.opaque.union(self.uncounted)
        for pointer, (fields, asked) in self.asked.items():
            for name in [name for name in fields if name not in asked]:
                is_free = _snake_case(name[:80]) in free or f"{_type(fields)}.{name}" in free
                if not (is_free or fields[name] in _ABSENT or _lies_in(pointer, whole)):
                    self.spend(1, pointer)
                    yield f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"


class Node:
    """A null is read as an absent field, as the providers read it."""

    __slots__ = ("_reading", "pointer", "value")

    def __init__(self, value: Any, pointer: str, reading: Reading) -> None:
        self.value = value
        self.pointer = pointer
        self._reading = reading

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> "Node":
        """Return a field. A name in camel case also finds its snake case, as Google's APIs do."""
        fields = self.object()
        if name not in fields and (snake := _snake_case(name)) in fields:
            name = snake
        if fields:
            self._reading.asked.setdefault(self.pointer, (fields, set()))[1].add(name)
        return Node(fields.get(name), f"{self.pointer}/{name}", self._reading)

    def opaque(self) -> Opaque:
        """Return this as a part that only the provider can count."""
        self._reading.opaque.add(self.pointer)
        return Opaque(self.pointer)

    def leave_uncounted(self) -> None:
        """List this field as one that only the provider can count, if it is set."""
        if self.value not in _ABSENT and self.value is not False:
            self._reading.uncounted.append(self.pointer)

    def required(self) -> "Node":
        if not self:
            raise self.refusal("is required")
        return self

    def object(self) -> dict[str, Any]:
        if self and not isinstance(self.value, dict):
            raise self.refusal("must be an object")
        return self.value or {}

    def items(self, *, or_single: bool = False) -> list["Node"]:
        """Return a list's items. With `or_single`, one object stands for a list of itself."""
        if or_single and isinstance(self.value, dict):
            return [self]
        if self and not isinstance(self.value, list):
            raise self.refusal("must be a list")
        values = self.value or []
        if len(values) > _MOST_ITEMS_ON_LOOP:
            may_block()
        check_deadline()
        self._reading.spend(len(values), self.pointer)
        return [
            Node(value, f"{self.pointer}/{index}", self._reading).required()
            for index, value in enumerate(values)
        ]

    def messages(self, *, or_single: bool = False) -> list["Node"]:
        if not (items := self.required().items(or_single=or_single)):
            raise self.refusal("must hold at least one message")
        return items

    def text(self) -> str:
        if self and not isinstance(self.value, str):
            raise self.refusal("must be a string")
        return self.value or ""

    def count(self) -> int:
        if self and (type(self.value) is not int or self.value < 0):
            raise self.refusal("must be a whole number, 0 or more")
        return self.value or 0

    def choice(self, choices: Collection[Choice]) -> Choice:
        for choice in choices:
            if self.value == choice:
                return choice
        raise self.refusal(f"must be one of {', '.join(choices)}", choices=list(choices))

    def has_only(self, names: Collection[str]) -> bool:
        return all(name in names or value is None for name, value in self.object().items())

    def refusal(self, reason: str, **parameters: Any) -> InvalidInput:
        detail = f"{self.pointer[1:]} {reason}."
        return InvalidInput("invalid_request", detail, self.pointer, **parameters)


def without(items: Sequence[Any], dropped: Collection[int]) -> list[Any]:
    return [item for index, item in enumerate(items) if index not in dropped]


def _type(fields: dict[str, Any]) -> str:
    kind = fields.get("type")
    return kind[:80] if isinstance(kind, str) else ""


def _lies_in(pointer: str, parts: Collection[str]) -> bool:
    while pointer and pointer not in parts:
        pointer = pointer.rpartition("/")[0]
    return bool(pointer)


@lru_cache(maxsize=1_024)
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
