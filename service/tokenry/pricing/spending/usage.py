"""Reads a usage object's counts, and refuses one that it cannot wholly account for."""

from decimal import Decimal
from functools import cache
from typing import Any

from tokenry.pricing.rates import Counts, Unpriced, invalid_usage
from tokenry.pricing.spending.cells import is_quoted_count, plain_name, plain_names
from tokenry.pricing.spending.layouts import (
    FREE_IN_ANY_LAYOUT,
    OPENAI,
    USAGE_LAYOUTS,
    UsageLayout,
)
from tokenry.pricing.spending.memo import Memo

MAX_COUNT = 10**15
_MAX_DEPTH, _MAX_PATH_LENGTH = 6, 300
_FREE, _UNKNOWN = "free", "unknown"
_LIFETIMES = ("cache_write_5m", "cache_write_30m", "cache_write_1h", "cache_write_12h")
_MEASURES = frozenset({"input", "seconds", "pages"})


class Field:
    """A place in the usage objects of one layout. Its `unit` is what a count there means."""

    def __init__(self, layout: UsageLayout, path: tuple[str, ...] = ()) -> None:
        self.layout, self.path = layout, path
        self.inner = Memo[str, Field](self._inner)
        name = plain_name("".join(path))
        is_free = FREE_IN_ANY_LAYOUT.search(name) or name.startswith(plain_names(layout.free))
        self.unit = units_by_name(layout).get(name) or (_FREE if is_free else _UNKNOWN)

    def __str__(self) -> str:
        return f"`{'.'.join(self.path):.100}`"

    def _inner(self, key: str) -> "Field":
        path = (*self.path, str(key))
        if len(path) > _MAX_DEPTH or len("".join(path)) > _MAX_PATH_LENGTH:
            raise invalid_usage("it is nested too deeply, or has too long a name")
        return _fields[self.layout, path]


_fields = Memo[tuple[UsageLayout, tuple[str, ...]], Field](lambda key: Field(*key))


@cache
def units_by_name(layout: UsageLayout) -> dict[str, str]:
    return {name: unit for unit, names in layout.counts.items() for name in plain_names(names)}


def _choose_layout(keys: tuple[str, ...], provider: str) -> UsageLayout:
    """A key may lead into an object, as a column's name does, so only its first part is a mark."""
    names = {plain_name(str(key).partition(".")[0]) for key in keys}
    for layout in USAGE_LAYOUTS:
        if layout.provider in (None, provider) and not names.isdisjoint(plain_names(layout.marks)):
            return layout
    return OPENAI


# By a usage object's keys, and who sold it.
layouts_by_keys = Memo[tuple[tuple[str, ...], str], UsageLayout](lambda key: _choose_layout(*key))


def read_counts(usage: dict[str, Any], layout: UsageLayout, thinks_unseen: bool) -> Counts:
    """Return the counts that the object states, with every whole including its parts.

    `thinks_unseen` is for a model whose reasoning may show only in the total, as Gemini's does.
    """
    counts: Counts = {}
    _collect(usage, _fields[layout, ()], counts)
    if _MEASURES.isdisjoint(counts):
        raise invalid_usage("it has no count of input tokens in a form that is known")
    if layout.omits_zeros:
        counts.setdefault("output", 0)
    get = counts.get
    if not counts.keys().isdisjoint(_LIFETIMES):
        by_lifetime = sum([get(unit, 0) for unit in _LIFETIMES])
        counts["cache_write"] = get("cache_write") or by_lifetime
    for part, whole in layout.adds.items():
        if count := get(part):
            counts[whole] = get(whole, 0) + count
    if total := get("total"):
        if gap := total - get("input", 0) - get("output", 0):
            _explain_total(counts, gap, thinks_unseen)
        counts.setdefault("output", 0)
    if get("cached", 0) + get("cache_write", 0) > get("input", 0):
        raise invalid_usage("it has more cached tokens than input tokens")
    if get("reasoning", 0) > get("output", 0):
        raise invalid_usage("it has more reasoning tokens than output tokens")
    return counts


def _collect(node: dict[str, Any], place: Field, counts: Counts) -> None:
    fields = place.inner
    for key, value in node.items():
        field = fields[key]
        unit = field.unit
        if type(value) is dict:
            _collect(value, field, counts)
        elif unit is _FREE or value is None:
            continue
        elif type(value) is list:
            _collect_labelled(value, field, counts)
        elif unit is _UNKNOWN:
            _refuse_if_counted(field, value)
        else:
            count = value if type(value) is int and 0 <= value < MAX_COUNT else _count(field, value)
            earlier = counts.get(unit)
            if not earlier:
                counts[unit] = count
            elif count and count != earlier:
                raise invalid_usage(f"{field} is {count:,}, but another field says {earlier:,}")


def _collect_labelled(items: list[Any], place: Field, counts: Counts) -> None:
    """Read a list such as `[{"modality": "AUDIO", "tokenCount": 5}]`, by each item's label."""
    for item in items:
        if type(item) is dict:
            label = item.get("modality") or item.get("ttl") or item.get("type")
            _collect(item, place.inner[str(label)], counts)
        elif type(item) is tuple:  # an entry of a Parquet map
            _collect({item[0]: item[1]}, place, counts)
        else:
            _refuse_if_counted(place, item)


def _count(field: Field, value: object) -> int | Decimal:
    if is_quoted_count(value):
        return int(value)
    if type(value) in (float, Decimal) and (number := Decimal(str(value))).is_finite():
        if field.unit == "seconds" and 0 <= number < MAX_COUNT:
            return number
        if 0 <= number < MAX_COUNT and number == int(number):
            return int(number)
    raise invalid_usage(f"{field} is {value!r:.40}, which is not a count")


def _refuse_if_counted(field: Field, value: object) -> None:
    if is_quoted_count(value):
        value = int(value)
    if value and type(value) in (int, float, Decimal):
        raise Unpriced(
            "unknown_usage",
            f"It is not known how {field} is billed, and it is {value!s:.20}. "
            "Rename it to a count that is known, or remove it if it costs nothing.",
        )


def _explain_total(counts: Counts, gap: int, thinks_unseen: bool) -> None:
    """Account for a total that is `gap` more than the input and the output.

    Gateways differ in whether a whole includes its cache or its reasoning, and the total tells.
    """
    reasoning = counts.get("reasoning", 0)
    cache = counts.get("cached", 0) + counts.get("cache_write", 0)
    if abs(gap) == reasoning:
        counts["output"] = counts.get("output", 0) + gap
    elif gap == cache:
        counts["input"] = counts.get("input", 0) + gap
    elif gap == -cache:
        pass  # only the total leaves the cache out
    elif gap > 0 and thinks_unseen and not reasoning:
        counts["reasoning"] = gap
        counts["output"] = counts.get("output", 0) + gap
    else:
        raise Unpriced(
            "unknown_usage" if gap > 0 else "invalid_usage",
            f"Its total is {counts['total']:,} tokens, but its input and output come to "
            f"{counts['total'] - gap:,}. Add the counts that are missing, or correct the total.",
        )
