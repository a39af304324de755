"""Parses a long JSON body without stopping the process's other requests.

orjson holds the GIL throughout, and nearly all of that time goes to making strings. So the kernel
makes them, without it, and orjson parses the short outline that is left. This path refuses nothing:
orjson is given the whole of any body that is wrong, and is the only author of messages.
"""

from contextlib import suppress
from typing import Any

import orjson

from tokenry import _kernel
from tokenry.settings import KIB

_LONG_BYTES = 256 * KIB  # which orjson parses in a millisecond or two


def loads(data: bytes) -> Any:
    """The result and the errors of `orjson.loads`."""
    # A body that is not mostly strings would gain nothing, and be slow to fill in.
    if len(data) >= _LONG_BYTES and (found := _kernel.outline_json(data, len(data) // 4)):
        outline, strings = found
        with suppress(orjson.JSONDecodeError, RecursionError):
            return _filled(orjson.loads(outline), strings)
    return orjson.loads(data)


def _filled(value: Any, strings: list[str]) -> Any:
    if type(value) is str:
        return strings[int(value)]
    if type(value) is list:
        return [_filled(item, strings) for item in value]
    if type(value) is dict:
        return {strings[int(key)]: _filled(item, strings) for key, item in value.items()}
    return value
