"""Reading a caller's JSON schema, which may be of any shape, to render it as a provider does."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from tokenry.blocking import check_deadline
from tokenry.chat.conversation import Json
from tokenry.errors import InvalidInput

MAX_DEPTH = 32  # providers refuse far less
MAX_EXPANDED_BYTES = 4 * 2**20
# Keywords that are rendered, or that recordings show to cost nothing.
_KNOWN_KEYWORDS = {
    *("type", "description", "properties", "required", "items", "enum", "const"),
    *("anyOf", "oneOf", "allOf", "$ref", "$defs", "definitions", "$schema", "strict"),
}


class Expansion:
    """Bounds the text that a request's `$ref`s expand to, which can grow exponentially."""

    def __init__(self, max_repeats: int) -> None:
        self.max_repeats = max_repeats  # how often a definition is expanded inside itself
        self.unrendered_bytes = 0  # of other keywords, which a provider may show to the model
        self._left = MAX_EXPANDED_BYTES

    def spend(self, definition: Json) -> None:
        self._left -= len(orjson.dumps(definition))
        if self._left < 0:
            raise InvalidInput(
                "schema_too_large",
                f"The tools' schemas expand to over {MAX_EXPANDED_BYTES:,} bytes through `$ref`, "
                "which no model's context window holds. Simplify them.",
                limit=MAX_EXPANDED_BYTES,
            )


class Schema(NamedTuple):
    """One level of a schema, with its `$ref` resolved. What is malformed reads as absent."""

    fields: Json
    root: Json
    expansion: Expansion
    depth: int = 0
    references: tuple[str, ...] = ()  # those followed on the way here

    @classmethod
    def of(cls, root: Json, expansion: Expansion) -> "Schema":
        return cls(root, root, expansion, depth=-1).inner(root)

    def inner(self, value: Any) -> "Schema":
        check_deadline()
        fields = value if isinstance(value, dict) and self.depth < MAX_DEPTH else {}
        references = self.references
        if isinstance(reference := fields.get("$ref"), str):
            is_open = references.count(reference) < self.expansion.max_repeats
            definition = self._definition(reference) if is_open else {}
            self.expansion.spend(definition)
            fields, references = {**definition, **fields}, (*references, reference)
        others = {name: fields[name] for name in fields.keys() - _KNOWN_KEYWORDS}
        if others and others != {"additionalProperties": False}:
            self.expansion.unrendered_bytes += len(orjson.dumps(others))
        return Schema(fields, self.root, self.expansion, self.depth + 1, references)

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def listed(self, name: str) -> list[Any]:
        value = self.fields.get(name)
        return value if isinstance(value, list) else []

    @property
    def types(self) -> list[str]:
        kinds = self.listed("type") or [self.text("type")]
        # Each at most once, so that a schema's size bounds the work.
        named = list(dict.fromkeys(kind for kind in kinds if kind and isinstance(kind, str)))
        return named or (["object"] if "properties" in self.fields else [])

    @property
    def constants(self) -> list[Any]:
        return [self.fields["const"]] if "const" in self.fields else self.listed("enum")

    @property
    def items(self) -> "Schema":
        return self.inner(self.fields.get("items"))

    @property
    def options(self) -> list["Schema"]:
        listed = self.listed("anyOf") or self.listed("oneOf") or self.listed("allOf")
        return [self.inner(option) for option in listed]

    def properties(self) -> Iterator[tuple[str, "Schema", bool]]:
        """Yield each property's name and schema, and whether it is required."""
        required = {name for name in self.listed("required") if isinstance(name, str)}
        if isinstance(properties := self.fields.get("properties"), dict):
            for name, value in properties.items():
                yield name, self.inner(value), name in required

    def _definition(self, reference: str) -> Json:
        found: Any = self.root
        for step in reference.split("/", MAX_DEPTH)[1:]:
            found = found.get(step) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def as_json(value: Any, *, compact: bool = False) -> str:
    separators = (",", ":") if compact else None
    return json.dumps(value, ensure_ascii=False, separators=separators)


def parse_arguments(arguments: str | Json) -> Json:
    """Return a call's arguments as an object, as a gateway sends them to Claude or Gemini."""
    if not isinstance(arguments, str):
        return arguments
    try:
        parsed = orjson.loads(arguments or "{}")
        orjson.dumps(parsed)  # refuses nesting that would overflow the stack later
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {"input": arguments}
