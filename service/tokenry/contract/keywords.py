"""Which of a request's fields a Python function takes as its `**options`."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

from tokenry.contract.common import FormatQuery, PageQuery
from tokenry.contract.declaring import Field, Function, Request, fields_of


def takes(
    *requests: type[Request], without: Collection[str] = ()
) -> Callable[[Function], Function]:
    """Declare that a function's `**options` are the fields of these requests."""

    def declare(function: Function) -> Function:
        vars(function)["takes"] = requests, without
        return function

    return declare


def keywords_of(function: Callable[..., Any]) -> list[Field]:
    """Return the fields that are not among the function's own parameters, and go with those."""
    requests, without = vars(function)["takes"]
    parameters = inspect.signature(function).parameters
    required = {name for name, each in parameters.items() if each.default is each.empty}
    found = {}
    for request in requests:
        left_out = {*without}
        if required.intersection(request.one_of):
            left_out |= {*request.one_of} - required
        for base in (PageQuery, FormatQuery):  # the client pages by itself, and reads JSON
            if issubclass(request, base):
                left_out |= {field.name for field in fields_of(base)}
        for field in fields_of(request):
            is_excluded = field.name in left_out or field.details.get("goes_with") in left_out
            if not is_excluded and field.name not in parameters:
                found[field.name] = field
    return list(found.values())
