"""Finds the model, usage and time in a record, which may be a table's row or a whole response."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from tokenry.pricing.spending.cells import BadValue, read_count, read_time
from tokenry.pricing.spending.memo import remember
from tokenry.pricing.spending.usage import COLUMNS, TOKEN_COLUMNS, plain_name

MAX_VALUE_LENGTH = 256
MODEL_COLUMNS = ("model", "modelVersion", "model_version", "model_name", "model name", "model_id")

# The keys that have each role, best first, as `plain_name` spells them.
_ROLES = {
    "model": ("modelversion", "model", "modelid", "modelname"),
    "provider": ("provider",),
    "processing": ("processing",),
    "service_tier": ("servicetier",),
    "time": ("time", "timestamp", "datetime", "createdat", "created", "createtime", "starttime"),
    "date": ("date", "day"),
    "batch": ("batch",),
    "batch_id": ("customid",),
}
# A record's own key wins over that of a response inside it, except for what only that knows.
_RESPONSE_KNOWS_BEST = ("model", "service_tier")
_USAGE_KEYS = {
    "usage": "usage",
    "usagemetadata": "usageMetadata",
    "tokenusage": "tokenUsage",
    "usageinfo": "usage_info",
}
_RESPONSE_KEYS = ("response", "body", "result", "message")
_MAX_NESTING = 4
_NOT_PRICED_COLUMNS = re.compile("total|max|limit|per|cost|price|first|id$|name$")


@dataclass(slots=True)
class Entry:
    """One request of a log."""

    model: str | None
    provider: str | None
    processing: str | None
    service_tier: str | None
    time: datetime | None
    root: str  # the provider's name for the usage object, or COLUMNS
    usage: dict[str, Any] | None
    scopes: list[dict[str, Any]]  # the record, and any response inside it


class _Layout(NamedTuple):
    """What the keys of a record are for. Most records of a log have the same keys."""

    roles: list[tuple[str, str]]
    usages: list[tuple[str, str]]  # a root and its key
    paths: list[tuple[str, str]]  # a root, and a key such as usage.prompt_tokens
    columns: list[str]
    responses: list[str]


class RecordReader:
    def __init__(self) -> None:
        self.ignored_columns: dict[str, None] = {}
        self._layouts: dict[tuple[str, ...], _Layout] = {}

    def read(self, record: dict[str, Any]) -> Entry:
        found: dict[str, Any] = {}
        scopes = [record]
        while True:
            scope = scopes[-1]
            keys = tuple(scope)
            layout = self._layouts.get(keys) or remember(self._layouts, keys, self._layout(keys))
            own = {}
            for role, key in layout.roles:  # a comprehension takes twice as long
                if (value := scope[key]) is not None and value != "":
                    own[role] = value
            if found:
                found = own | found | {r: own[r] for r in _RESPONSE_KNOWS_BEST if r in own}
            else:
                found = own
            root, usage = _usage(scope, layout)
            inner = None if usage else _response(scope, layout)
            if inner is None or len(scopes) == _MAX_NESTING:
                break
            scopes.append(inner)

        get = found.get
        day = get("date")
        moment = get("time", day)
        # The result files of OpenAI's and Anthropic's batches wrap each response with a custom_id.
        is_batch = ("batch_id" in found and len(scopes) > 1) or (
            "batch" in found and str(found["batch"]).strip().lower() == "true"
        )
        return Entry(
            as_text(get("model")),
            as_text(get("provider")),
            as_text(get("processing")) or ("batch" if is_batch else None),
            as_text(get("service_tier")),
            None if moment is None else read_time(moment, day),
            root,
            usage,
            scopes,
        )

    def _layout(self, keys: tuple[str, ...]) -> _Layout:
        by_name = {plain_name(key): key for key in reversed(keys)}
        # In reverse, so that a role's best key is the last to be read.
        roles = [
            (role, by_name[name])
            for role, names in _ROLES.items()
            for name in reversed(names)
            if name in by_name
        ]
        usages = [(root, by_name[name]) for name, root in _USAGE_KEYS.items() if name in by_name]
        heads = ((plain_name(key.partition(".")[0]), key) for key in keys if "." in key)
        paths = [(_USAGE_KEYS[head], key) for head, key in heads if head in _USAGE_KEYS]
        columns = [key for key in keys if plain_name(key) in TOKEN_COLUMNS]
        responses = [by_name[name] for name in _RESPONSE_KEYS if name in by_name]
        if "meta" in keys and not columns:  # Cohere's name for its usage
            usages.append(("meta", "meta"))
        if columns and not (usages or paths) and len(self.ignored_columns) < 100:
            others = (key for name, key in by_name.items() if _is_unknown_count(name))
            self.ignored_columns |= dict.fromkeys(key[:60] for key in others)
        return _Layout(roles, usages, paths, columns, responses)


def as_text(value: object) -> str | None:
    """A model's name or a group's key. It is text, so that JSON and CSV give the same groups."""
    if value is None:
        return None
    if type(value) is str and value.isascii() and len(value) <= MAX_VALUE_LENGTH:
        return value.strip() or None
    if isinstance(value, dict | list):
        raise BadValue(f"has {value!r:.60} where a name or a number is needed.")
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    if len(text) > MAX_VALUE_LENGTH:
        raise BadValue(f"has {text!r:.60}..., which is over {MAX_VALUE_LENGTH} characters long.")
    return (text if text.isascii() else text.encode(errors="replace").decode()) or None


def find_value(scopes: list[dict[str, Any]], name: str) -> object:
    """The value of a key in any letter case, or of a path such as `metadata.team`."""
    for scope in scopes:
        value = scope[name] if name in scope else _member(scope, name)
        if value is None and "." in name:
            value = scope
            for step in name.split("."):
                value = _member(inner, step) if (inner := _as_object(value)) else None
        if value is not None:
            return value
    return None


def _member(scope: Mapping[str, Any], name: str) -> Any:
    if name in scope:
        return scope[name]
    folded = name.casefold()
    return next((scope[key] for key in scope if key.strip().casefold() == folded), None)


def _is_unknown_count(name: str) -> bool:
    is_count = "token" in name or "cache" in name or name in ("requests", "nummodelrequests")
    return is_count and name not in TOKEN_COLUMNS and not _NOT_PRICED_COLUMNS.search(name)


def _usage(scope: dict[str, Any], layout: _Layout) -> tuple[str, dict[str, Any] | None]:
    for root, key in layout.usages:
        usage = value if type(value := scope[key]) is dict else _as_object(value)
        if usage and (root != "meta" or "billed_units" in usage):
            return root, _camel_case(usage) if "prompt_token_count" in usage else usage
    if layout.paths and (paths := [each for each in layout.paths if scope[each[1]] is not None]):
        return paths[0][0], _nested({key: scope[key] for _, key in paths})
    cells = ((key, scope[key]) for key in layout.columns)
    counts = {key: read_count(key, value) for key, value in cells if value not in (None, "")}
    return COLUMNS, counts or None


def _response(scope: dict[str, Any], layout: _Layout) -> dict[str, Any] | None:
    return next(filter(None, (_as_object(scope[key]) for key in layout.responses)), None)


def _as_object(value: object) -> dict[str, Any] | None:
    """An object, which in a table is a cell of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    return value if isinstance(value, dict) else None


def _nested(cells: Mapping[str, object]) -> dict[str, Any]:
    """Rebuild a usage object from columns such as usage.prompt_tokens_details.cached_tokens."""
    usage: dict[str, Any] = {}
    for column, value in cells.items():
        *steps, last = column.split(".")[1:]
        inner = usage
        for step in steps:
            if not isinstance(inner := inner.setdefault(step, {}), dict):
                raise BadValue(f"has both {column!r:.80} and a value for its {step!r:.40}.")
        inner[last] = _cell(column, value)
    return usage


def _cell(column: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    with suppress(BadValue):
        return read_count(column, value)
    if value.startswith(("[", "{")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            raise BadValue(f"has a list or an object that is not JSON in {column!r:.80}.") from None
    return value


def _camel_case(value: Any) -> Any:
    """Google's Python library writes the keys of its API in snake case."""
    if isinstance(value, list):
        return list(map(_camel_case, value))
    if not isinstance(value, dict):
        return value
    return {
        re.sub("_(.)", lambda found: found[1].upper(), key): _camel_case(inner)
        for key, inner in value.items()
    }
