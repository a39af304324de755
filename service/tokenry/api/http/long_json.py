"""Parsing a long JSON body without stalling the process's other requests.

orjson holds the GIL throughout, and most of that time goes to strings and ids. So the kernel reads
those with the GIL released, and orjson parses the short skeleton that is left. Without this second
parser, small requests wait up to ten times as long: see "Long bodies" in docs/benchmarks.md.

A body that is not valid JSON goes to orjson whole, so its errors are always orjson's.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from tokenry import _kernel
from tokenry.contract import limits
from tokenry.errors import InvalidInput
from tokenry.garbage import collection_paused
from tokenry.json_values import count_json_values, punctuation
from tokenry.settings import KIB
from tokenry.tokenizer.engines.interface import ids_as_list

LONG_BYTES = 256 * KIB  # orjson parses this much in a millisecond or two
MAX_DEPTH = 254  # the deepest that orjson writes, which is how depth is checked
KEY_WEIGHT = 3  # a new key takes orjson several times as long as a value
_IDS_AT_ONCE = 64 * KIB


class TooDeep(InvalidInput):
    def __init__(self) -> None:
        super().__init__(
            "json_too_deep",
            f"The JSON is nested more than {MAX_DEPTH} levels deep.",
            limit=MAX_DEPTH,
        )


class Parsed(NamedTuple):
    value: Any
    shape: Any  # nested as the value is, and quick to walk


def loads(data: bytes, max_values: int) -> Parsed:
    """Parse as `orjson.loads` does, but first refuse a body with too many values."""
    # A body that is mostly skeleton would gain nothing, and be slow to fill in.
    if len(data) >= LONG_BYTES and (found := _kernel.json_skeleton(data, len(data) // 4)):
        skeleton, strings, ids = found
        with suppress(orjson.JSONDecodeError, RecursionError):
            shape = _parse(skeleton, max_values)
            return Parsed(_fill_in(shape, strings, memoryview(ids).cast("I")), shape)
    value = _parse(data, max_values)
    return Parsed(value, value)


def _parse(data: bytes, max_values: int) -> Any:
    _check_value_count(data, max_values)
    # JSON has no cycles to collect, and looking for them takes longer than parsing does.
    with collection_paused():
        return orjson.loads(data)


def _check_value_count(data: bytes, limit: int) -> None:
    if len(data) * KEY_WEIGHT <= limit:
        return
    if count_json_values(data, limit=limit, key_weight=KEY_WEIGHT) <= limit:
        return
    if b"[" * (MAX_DEPTH + 1) in punctuation(data[:limit]):
        raise TooDeep
    raise limits.JSON_VALUES.exceeded(limit)


def _fill_in(value: Any, strings: list[str], ids: memoryview) -> Any:
    """Put the strings and ids back into a parsed skeleton."""
    if type(value) is str:
        return strings[int(value)]
    if type(value) is list:
        if value[:1] == [""]:
            return _id_list(ids[value[1] : value[2]])
        return [_fill_in(item, strings, ids) for item in value]
    if type(value) is dict:
        return {strings[int(key)]: _fill_in(item, strings, ids) for key, item in value.items()}
    return value


def _id_list(ids: memoryview) -> list[int]:
    listed: list[int] = []
    for at in range(0, len(ids), _IDS_AT_ONCE):
        listed += ids_as_list(ids[at : at + _IDS_AT_ONCE])
    return listed
