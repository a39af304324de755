"""Finds the requests in a log's record, which may be a row, a response, a span or a whole page."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from tokenry.pricing.spending.cells import (
    BadValue,
    plain_name,
    plain_names,
    read_count,
    spaced_name,
)
from tokenry.pricing.spending.layouts import (
    ANY_RECORD,
    COUNT_COLUMN,
    OPENAI,
    OTHER_COLUMN,
    RECORD_LAYOUTS,
    USAGE_LAYOUTS,
    RecordLayout,
    UsageLayout,
)
from tokenry.pricing.spending.memo import Memo
from tokenry.pricing.spending.usage import units_by_name

JsonObject = dict[str, Any]

_MAX_NESTING = 8
_RESPONSE_KNOWS_BEST = ("model", "service_tier", "response_id", "id", "created")
_SHARED_BY_A_PAGE = ("time", "date", "provider", "processing")
_KNOWN_COUNTS = {name for layout in (OPENAI, *USAGE_LAYOUTS) for name in units_by_name(layout)}
# An `id` of another form may be a row's number, which starts again in each file.
_RESPONSE_ID = re.compile(r"(msg|resp|chatcmpl|cmpl|gen|run|lc_run)[-_].+|[0-9a-f-]{32,}")
_OLLAMA_ID = re.compile(r"(chat)?cmpl-\d{1,3}")
_BILLED_TOOL_CALLS = (
    "web_search_call",
    "file_search_call",
    "image_generation_call",
    "code_interpreter_call",
)


@dataclass(slots=True)
class Entry:
    """One request of a log, or one sum of requests."""

    facts: JsonObject  # by the names in `RecordLayout.facts`, as the log wrote them
    usage: JsonObject | None
    usage_layout: UsageLayout | None
    scopes: list[JsonObject]  # the record, and the objects inside it that led to the usage

    @property
    def response_id(self) -> str | None:
        if "response_id" in self.facts:
            return str(self.facts["response_id"])
        own = self.facts.get("id")
        if type(own) is not str or not _RESPONSE_ID.fullmatch(own):
            return None
        # Ollama draws its ids from a thousand, so its time tells responses apart.
        return f"{own} {self.facts.get('created')}" if _OLLAMA_ID.fullmatch(own) else own

    def find(self, name: str) -> object:
        """Return the value of a key in any letter case, or of a path such as `metadata.team`."""
        for scope in self.scopes:
            value = scope[name] if name in scope else _member(scope, name)
            if value is None and "." in name:
                value = scope
                for step in name.split("."):
                    value = _member(inner, step) if (inner := as_object(value)) else None
            if value is not None:
                return value
        return None


class _Place(NamedTuple):
    key: str
    steps: list[str]  # that lead further into its value

    def value_in(self, scope: JsonObject) -> Any:
        value = scope[self.key]
        for step in self.steps:
            if type(value) is list and step.isdecimal():
                value = value[0] if value else None
            else:
                value = inner.get(step) if (inner := as_object(value)) else None
        return value


class _Shape:
    """What a record's keys are for. Most records of a log have the same keys."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        self._keys = {plain_name(key): key for key in reversed(keys)}
        self.layout = layout = next(filter(self._has_marks, RECORD_LAYOUTS), ANY_RECORD)
        # Worst first, so that the best value is the last to be stored.
        self.facts = [
            (fact, place)
            for each in (ANY_RECORD, layout)
            for fact, names in each.facts.items()
            for place in reversed(self._places(names))
        ]
        usage_names = f"{layout.usage} {ANY_RECORD.usage}"
        self.usages = self._places(usage_names)
        self.usage_columns = dict(_columns_under(usage_names, keys))
        self.columns = [key for key in keys if _is_count_column(key)]
        self.request_counts = [place.key for place in self._places(OPENAI.counts["requests"])]
        self.more_columns = self._places(layout.more_columns)
        self.inner = self._places(f"{layout.inner} {ANY_RECORD.inner}")
        self.labels = self._places(layout.labels)

    def facts_in(self, scope: JsonObject) -> JsonObject:
        found = dict(self.layout.fixed_facts) if self.layout.fixed_facts else {}
        for fact, place in self.facts:
            value = place.value_in(scope) if place.steps else scope[place.key]
            if value is not None and value != "" and type(value) not in (dict, list):
                found[fact] = value
        return found

    def _has_marks(self, layout: RecordLayout) -> bool:
        return not self._keys.keys().isdisjoint(plain_names(layout.marks))

    def _places(self, names: str) -> list[_Place]:
        places = []
        for name in names.split():
            first, *steps = name.split(".")
            if (key := self._keys.get(plain_name(name))) is not None:
                places.append(_Place(key, []))
            elif (key := self._keys.get(plain_name(first))) is not None:
                places.append(_Place(key, steps))
        return places


_shapes = Memo(_Shape)


def read_entries(
    scope: JsonObject, outer: Entry | None = None, is_row: bool = False
) -> Iterator[Entry]:
    """Yield a record's requests. It may be a response inside `outer`, or a row of that page."""
    shape = _shapes[tuple(scope)]
    entry = Entry(shape.facts_in(scope), _usage(scope, shape), shape.layout.usage_layout, [scope])
    for place in shape.labels:
        entry.scopes.append(as_object(place.value_in(scope)) or {})
    if outer:
        entry.facts = (_row_facts if is_row else _response_facts)(entry.facts, outer.facts)
        entry.scopes[:0] = outer.scopes
    if entry.usage is not None:
        entry.facts |= _shapes[tuple(entry.usage)].facts_in(entry.usage)
        if calls := _tool_calls(scope):
            entry.usage = {**entry.usage, "tool_calls": calls}
        yield entry
        return
    for place in shape.inner if len(entry.scopes) < _MAX_NESTING else ():
        inner = scope[place.key]
        if response := as_object(inner):
            yield from read_entries(response, entry)
            return
        # With a model beside it, a list is that one request's own content.
        if type(inner) is list and "model" not in entry.facts and all(map(as_object, inner)):
            for row in filter(None, map(as_object, inner)):
                yield from read_entries(row, entry, is_row=True)
            return
    if "model" in entry.facts or "may_be_no_request" not in entry.facts:
        yield entry


def _response_facts(own: JsonObject, outer: JsonObject) -> JsonObject:
    """A record's facts win over those of the response in it, except what only that one knows."""
    facts = own | outer
    facts.pop("id", None)
    facts |= {fact: own[fact] for fact in _RESPONSE_KNOWS_BEST if fact in own}
    # The result files of OpenAI's and Anthropic's batches wrap each response with a custom_id.
    if "batch_id" in outer:
        facts["is_batch_result"] = True
    return facts


def _row_facts(own: JsonObject, page: JsonObject) -> JsonObject:
    return {fact: page[fact] for fact in _SHARED_BY_A_PAGE if fact in page} | own


def as_object(value: Any) -> JsonObject | None:
    """Return an object, which may be a cell of JSON, a Parquet map or OTLP's attributes."""
    if type(value) is str and value.startswith("{"):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    if type(value) is dict:
        return value
    if type(value) is not list or not value:
        return None
    if all(type(item) is tuple for item in value):
        return {str(key): member for key, member in value}
    if all(type(item) is dict and item.keys() == {"key", "value"} for item in value):
        return {str(item["key"]): _attribute(item["value"]) for item in value}
    return None


def _attribute(value: Any) -> Any:
    """OTLP wraps each value in its type, as in `{"intValue": "5"}`."""
    return next(iter(value.values()), None) if type(value) is dict else value


def _member(scope: Mapping[str, Any], name: str) -> Any:
    if name in scope:
        return scope[name]
    folded = name.casefold()
    return next((scope[key] for key in scope if key.strip().casefold() == folded), None)


def _usage(scope: JsonObject, shape: _Shape) -> JsonObject | None:
    for place in shape.usages:
        usage = as_object(place.value_in(scope))
        if usage and (place.key != "meta" or "billed_units" in usage):
            if shape.request_counts:
                return _read_cells({key: scope[key] for key in shape.request_counts}) | usage
            return usage
    if shape.usage_columns:
        cells = {name: scope[key] for key, name in shape.usage_columns.items()}
        if usage := _read_cells(cells):
            return usage
    cells = {key: scope[key] for key in shape.columns}
    for place in shape.more_columns:
        if more := as_object(place.value_in(scope)):
            cells |= {key: more[key] for key in _shapes[tuple(more)].columns}
    return _read_cells(cells) or None


def _columns_under(prefixes: str, keys: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield each key such as `usage.prompt_tokens`, with what follows its prefix."""
    for key in keys:
        steps = key[:200].split(".")
        for length in range(1, len(steps)):
            if plain_name("".join(steps[:length])) in plain_names(prefixes):
                yield key, ".".join(steps[length:])
                break


def _is_count_column(key: str) -> bool:
    return bool(COUNT_COLUMN.search(plain_name(key))) and not OTHER_COLUMN.search(spaced_name(key))


_is_known_count = Memo[str, bool](lambda key: plain_name(key) in _KNOWN_COUNTS)


def _read_cells(cells: JsonObject) -> JsonObject:
    return {key: _read_cell(key, cell) for key, cell in cells.items() if cell not in (None, "")}


def _read_cell(column: str, cell: object) -> object:
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        try:
            return orjson.loads(cell)
        except orjson.JSONDecodeError:
            raise BadValue(f"has a list or an object that is not JSON in {column!r:.80}.") from None
    if isinstance(cell, dict | list):
        return cell
    try:
        return read_count(column, cell)
    except BadValue:
        if _is_known_count[column]:
            raise
        return cell


def _tool_calls(response: JsonObject) -> Mapping[str, int]:
    """Count the calls of a provider's tools that a whole response shows, and its usage does not."""
    calls: list[str] = []
    if type(output := response.get("output")) is list:  # OpenAI's
        kinds = (item.get("type") for item in output if type(item) is dict and _is_billed(item))
        calls += (kind for kind in kinds if kind in _BILLED_TOOL_CALLS)
    if type(candidates := response.get("candidates")) is list:  # Gemini's
        for candidate in filter(None, map(as_object, candidates)):
            if (as_object(candidate.get("groundingMetadata")) or {}).get("webSearchQueries"):
                calls.append("google_search")
    return dict(Counter(calls)) if calls else {}


def _is_billed(call: JsonObject) -> bool:
    """Opening a page that a search found is a `web_search_call` too, but is free."""
    action = as_object(call.get("action")) or {}
    return action.get("type") not in ("open_page", "find_in_page")
