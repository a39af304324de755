"""Recognising a request that marshmallow is sure to accept as it is, in a fraction of its time.

Nothing is refused here. Any other request is left to marshmallow, so every error comes from there.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING
from types import UnionType
from typing import Any

from tokenry.contract.declaring import MAX_INTEGER, Request, Type, cached, fields_of
from tokenry.errors import InvalidInput

Test = Callable[[Any], bool]


@cached
def plain_reader(kind: Any) -> Callable[[Any], Request | None]:
    """Return a function that reads a body as this request, or gives None if it is not sure."""
    fields = [field for field in fields_of(kind) if field.json_name == field.name]
    tests = {field.name: test for field in fields if (test := plain_test(field))}
    known = {field.json_name for field in fields_of(kind)}
    needed = {field.name for field in fields_of(kind) if field.default is MISSING}
    # The class holds the other defaults.
    factories = {
        field.name: field.default_factory
        for field in dataclasses.fields(kind)
        if field.default_factory is not MISSING
    }

    def read(body: Any) -> Request | None:
        if type(body) is not dict:
            return None
        if kind.ignores_unknown_fields:
            body = {name: body[name] for name in body if name in known and body[name] is not None}
        if not needed <= body.keys():
            return None
        for name, value in body.items():
            if name not in tests or not tests[name](value):
                return None
        # A frozen dataclass takes longer to set its fields one by one than all the rest of this.
        request: Request = object.__new__(kind)
        for name, make in factories.items():
            request.__dict__[name] = make()
        request.__dict__.update(body)
        try:
            request.check()
        except InvalidInput:
            return None
        return request

    return read


def plain_test(declared: Type) -> Test | None:
    """Return a test for values that are valid and need no conversion, if this type has such."""
    base, details = declared.base, declared.details
    if "read" in details:
        return None
    if base is Any:
        return lambda value: True
    if base is UnionType:
        tests = [test for choice in declared.inner if (test := plain_test(choice))]
        return lambda value: any(test(value) for test in tests)
    if "choices" in details:
        choices = frozenset(details["choices"])
        return lambda value: type(value) is base and value in choices

    least, most = details.get("minimum", 0), details.get("maximum", MAX_INTEGER)
    if base is int:
        return lambda value: type(value) is int and least <= value <= most
    if base is bool or (base is str and (least, most) == (0, MAX_INTEGER)):
        return lambda value: type(value) is base
    if base not in (str, list, dict):
        return None

    def has_shape(value: Any) -> bool:
        return type(value) is base and least <= len(value) <= most

    if base is str or details.get("unchecked") or declared.inner[0].base is Any:
        return has_shape
    if (is_item := plain_test(declared.inner[0])) is None:
        return None
    items_of = dict.values if base is dict else iter
    return lambda value: has_shape(value) and all(map(is_item, items_of(value)))
