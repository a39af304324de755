"""A value in a request with its JSON Pointer, so that a refusal can point at it."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, TypeVar

from tokenry.errors import InvalidInput

Choice = TypeVar("Choice", bound=str)


class PartBudget:
    """Bounds how many messages, parts and tools are read."""

    def __init__(self, limit: int) -> None:
        self._limit = self._left = limit

    def spend(self, parts: int, pointer: str) -> None:
        self._left -= parts
        if self._left < 0:
            raise InvalidInput(
                "too_many_parts",
                f"A request holds at most {self._limit:,} messages, parts and tools. "
                "Send fewer, or raise TOKENRY_MAX_REQUEST_PARTS.",
                pointer,
            )


class Node:
    """A null is read as an absent field, as the providers read it."""

    __slots__ = ("_budget", "pointer", "value")

    def __init__(self, value: Any, pointer: str, budget: PartBudget) -> None:
        self.value = value
        self.pointer = pointer
        self._budget = budget

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> "Node":
        """Return a field. A name in camel case also finds its snake case, as Google's APIs do."""
        fields = self.object()
        if name not in fields and (snake := _snake_case(name)) in fields:
            name = snake
        return Node(fields.get(name), f"{self.pointer}/{name}", self._budget)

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
        self._budget.spend(len(values), self.pointer)
        return [
            Node(value, f"{self.pointer}/{index}", self._budget).required()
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
        raise self.refusal(f"must be one of {', '.join(choices)}")

    def pointers_to(self, *names: str) -> list[str]:
        """Return the pointers of those of these fields that were sent, and are not empty."""
        return [self[name].pointer for name in names if self[name].value not in (None, "", [])]

    def has_only(self, names: Collection[str]) -> bool:
        return all(name in names or value is None for name, value in self.object().items())

    def refusal(self, reason: str) -> InvalidInput:
        return InvalidInput("invalid_request", f"{self.pointer[1:]} {reason}.", self.pointer)


def without(items: Sequence[Any], dropped: Collection[int]) -> list[Any]:
    return [item for index, item in enumerate(items) if index not in dropped]


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
