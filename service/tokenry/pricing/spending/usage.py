"""Reads usage objects with genai-prices' extractors, once for each shape of object.

An extractor only adds fields up. So it is run once, on a copy of the object whose counts are 1,
256, 65,536 and so on, and the bytes of each sum show which fields went into it. Every later object
of that shape is then read with a few multiplications.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from genai_prices import Usage
from genai_prices import types as data

from tokenry.models.price_list import find_provider

COLUMNS = "columns"  # stands for the name of the usage object, where a record has only columns
MAX_COUNT = 10**10
TOTALS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
# What the library raises for a usage object that is not as the provider documents it.
READING_ERRORS = (ValueError, TypeError, AttributeError, ArithmeticError)

_INPUT, _READ, _WRITE, _OUTPUT = TOTALS
_REASONING = "output_reasoning_tokens"
_ADDED_READ, _ADDED_WRITE = (_READ, _INPUT), (_WRITE, _INPUT)
# What a column counts towards. Anthropic and Bedrock leave cached tokens out of the input, and
# Google leaves thoughts out of the output, so columns with their names are added to those.
TOKEN_COLUMNS: dict[str, tuple[str, ...]] = {
    name: units
    for units, names in (
        ((_INPUT,), "inputtokens inputtokencount tokensin prompttokens prompttokencount"),
        ((_OUTPUT,), "outputtokens outputtokencount tokensout completiontokens"),
        ((_OUTPUT,), "candidatestokencount"),
        ((_READ,), "cachedtokens cachereadtokens cachedinputtokens inputcachedtokens"),
        ((_READ,), "cachedcontenttokencount promptcachehittokens"),
        ((_WRITE,), "cachewritetokens cachecreationtokens"),
        (_ADDED_READ, "cachereadinputtokens"),
        (_ADDED_WRITE, "cachecreationinputtokens cachewriteinputtokens"),
        ((_REASONING,), "reasoningtokens"),
        ((_REASONING, _OUTPUT), "thoughtstokencount"),
    )
    for name in names.split()
}
# The formats that other providers and gateways imitate.
_COMMON_FORMATS = (
    ("openai", "chat"),
    ("openai", "responses"),
    ("anthropic", "default"),
    ("google", "default"),
    ("aws", "default"),
)
_UNBILLED_FLAVORS = ("tokens",)  # Cohere reports these beside the units that it bills
_MAX_COUNTS = 200
_COUNT = object()

Weights = tuple[int, ...]  # how often each count of a shape goes into a sum


def plain_name(key: str) -> str:
    return re.sub(r"[\W_]+", "", key[:100]).lower()


def flatten(node: dict[str, Any] | list[Any], shape: list[object], counts: list[int]) -> None:
    """Append an object's positive whole numbers to `counts`, and all else about it to `shape`."""
    values: Iterable[Any] = node
    if type(node) is dict:
        shape.append(tuple(node))
        values = node.values()
    else:
        shape.append((len(node),))
    for value in values:
        kind = type(value)
        if kind is int or (kind is float and value.is_integer()):
            if value and 0 < value <= MAX_COUNT:
                shape.append(_COUNT)
                counts.append(value if kind is int else int(value))
            else:
                shape.append(value)
        elif kind is str:
            shape.append(value)
        elif kind is dict or kind is list:
            flatten(value, shape, counts)
        else:
            shape.append(kind)


class Reading(NamedTuple):
    """How to read the usage objects of one shape."""

    extractor: data.UsageExtractor
    root: str
    weights: dict[str, Weights] | None  # by unit; None if only the library can read them
    unread_cache_fields: list[str]

    def extract(self, usage: dict[str, Any]) -> Usage:
        return _extract(self.extractor, self.root, usage)


def choose_reading(provider: data.Provider, root: str, usage: dict[str, Any]) -> Reading:
    """The provider's own extractor is used, unless a common one finds a total that it misses."""
    paths: list[str] = []
    marked = _marked(usage, "", paths)
    own = [each for each in provider.extractors or () if each.api_flavor not in _UNBILLED_FLAVORS]
    common = [
        extractor
        for name, flavor in _COMMON_FORMATS
        for extractor in find_provider(name).extractors or ()
        if extractor.api_flavor == flavor
    ]
    common.append(_column_extractor(root, marked))
    candidates = [best for each in (own, common) if (best := _best(each, root, marked))]
    if not candidates:
        raise ValueError("it has no token counts in a form that is known")
    extractor, sums = max(candidates, key=lambda found: _totals_found(found[1]))
    if sums.get(_OUTPUT) and _INPUT not in sums:
        raise ValueError("it has output tokens, but no count of input tokens")
    missed = [] if sums.get(_READ) or sums.get(_WRITE) else paths
    unread = [path for path in missed if "cache" in path.lower() and "miss" not in path.lower()]
    if not all(type(total) is int for total in sums.values()):
        return Reading(extractor, root, None, unread)
    weights = {unit: tuple(total.to_bytes(len(paths), "little")) for unit, total in sums.items()}
    return Reading(extractor, root, weights, unread)


def _marked(value: Any, path: str, paths: list[str]) -> Any:
    """A copy in which the nth count is 256 to the nth power. `paths` gets the counts' names."""
    if isinstance(value, dict):
        return {key: _marked(each, f"{path}.{key}"[:200], paths) for key, each in value.items()}
    if isinstance(value, list):
        return [_marked(each, path, paths) for each in value]
    is_number = type(value) is int or (type(value) is float and value.is_integer())
    if is_number and 0 < value <= MAX_COUNT:
        if len(paths) == _MAX_COUNTS:
            raise ValueError(f"it has more than {_MAX_COUNTS} numbers")
        paths.append(path.lstrip("."))
        return 256 ** (len(paths) - 1)
    # The library would pass over these in silence, unless the field is a required one.
    is_count = path.lower().endswith(("tokens", "tokencount"))
    if is_count and value is not None and not (is_number and value == 0):
        raise ValueError(f"{path.lstrip('.')} is {value!r:.40}, which is not a count of tokens")
    return 0 if is_number and not value else value


def _best(
    extractors: Iterable[data.UsageExtractor], root: str, marked: dict[str, Any]
) -> tuple[data.UsageExtractor, dict[str, Any]] | None:
    """The first of the extractors that read the most of the object, with its sums."""
    return max(
        _attempts(extractors, root, marked),
        key=lambda found: (_totals_found(found[1]), sum(map(bool, found[1].values()))),
        default=None,
    )


def _attempts(
    extractors: Iterable[data.UsageExtractor], root: str, marked: dict[str, Any]
) -> Iterator[tuple[data.UsageExtractor, dict[str, Any]]]:
    for extractor in extractors:
        with suppress(*READING_ERRORS):
            if sums := vars(_extract(extractor, root, marked)):
                yield extractor, sums


def _totals_found(sums: dict[str, Any]) -> int:
    return sum(bool(sums.get(unit)) for unit in TOTALS)


def _extract(extractor: data.UsageExtractor, root: str, usage: dict[str, Any]) -> Usage:
    inner = {root: usage}
    return extractor.extract({**inner, "response": inner, "result": inner})[1]


def _column_extractor(root: str, usage: dict[str, Any]) -> data.UsageExtractor:
    """Where several columns give the same unit, the first that is not zero is read."""
    columns: dict[str, tuple[str, tuple[str, ...]]] = {}
    for key in sorted(usage, key=lambda key: not usage[key]):
        if units := TOKEN_COLUMNS.get(plain_name(key)):
            columns.setdefault(units[0], (key, units))
    # Under OpenAI's name for it, the input includes cached tokens whatever those are called.
    is_whole = _INPUT in columns and plain_name(columns[_INPUT][0]).startswith("prompt")
    mappings = [
        data.UsageExtractorMapping(key, unit, required=False)
        for key, units in (columns.values() if _INPUT in columns else ())
        for unit in units
        if unit == units[0] or not (is_whole and unit == _INPUT)
    ]
    return data.UsageExtractor(root, mappings)
