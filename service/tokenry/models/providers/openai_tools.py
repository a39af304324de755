"""Tools as OpenAI shows them to a model: TypeScript types, such as

// Get the weather.
type get_weather = (_: { city: string, unit?: "C" | "F" }) => any;
"""

from collections.abc import Sequence
from typing import Any

from tokenry.chat.conversation import ResponseSchema, Tool
from tokenry.models.providers.schemas import Expansion, Schema, as_json

_SIMPLE_TYPES = {"string": "string", "number": "number", "integer": "number"}
_SIMPLE_TYPES |= {"boolean": "boolean", "null": "null"}
# The decoder enforces these, so a response's schema is shown without them.
_ENFORCED = ("additionalProperties", "required")
# Keywords that the recordings show to be rendered as here, or not at all.
_RECORDED_KEYWORDS = {"type", "description", "properties", "required", "items", "enum"}
_RECORDED_KEYWORDS |= {"additionalProperties", "strict"}


class Declarations:
    """`error` is how many tokens the keywords that no recording covers might add or take away."""

    def __init__(self, tools: Sequence[Tool], expansion: Expansion) -> None:
        self.error = 0
        self.text = "".join(self._function(tool, expansion) for tool in tools)

    def _function(self, tool: Tool, expansion: Expansion) -> str:
        schema = Schema.of(tool.parameters, expansion)
        argument = ""
        if schema.fields.get("properties"):
            argument = f"_: {_comment(schema.text('description'))}{self._type(schema)}"
        return f"{_comment(tool.description)}type {tool.name} = ({argument}) => any;\n\n"

    def _type(self, schema: Schema) -> str:
        self.error += 4 * len(schema.fields.keys() - _RECORDED_KEYWORDS)
        if constants := schema.constants:
            return " | ".join(map(as_json, constants))
        if options := schema.options:
            return " | ".join(map(self._type, options))
        return " | ".join(self._named_type(schema, kind) for kind in schema.types) or "any"

    def _named_type(self, schema: Schema, kind: str) -> str:
        if kind == "array":
            return f"{self._type(schema.items)}[]"
        if kind == "object":
            return self._object(schema)
        return _SIMPLE_TYPES.get(kind, "any")

    def _object(self, schema: Schema) -> str:
        """An object takes one line, unless a property needs a comment."""
        lines, plain = [], []
        for name, inner, is_required in schema.properties():
            field = f"{name}{'' if is_required else '?'}: {self._type(inner)}"
            comment, default = _comment(inner.text("description")), _default(inner)
            lines.append(f"{comment}{field},{default}\n")
            if not (comment or default):
                plain.append(field)
        if not lines:
            return "object"
        return (
            f"{{ {', '.join(plain)} }}" if len(plain) == len(lines) else f"{{\n{''.join(lines)}}}"
        )


def _comment(text: str) -> str:
    return "".join(f"// {line.strip()}\n" for line in text.splitlines() if line.strip())


def _default(schema: Schema) -> str:
    return f" // default: {as_json(schema.fields['default'])}" if "default" in schema.fields else ""


def response_format(response: ResponseSchema) -> str:
    schema = as_json(_without_enforced(response.schema), compact=True)
    return f"# Response Formats\n\n## {response.name}\n\n{_comment(response.description)}{schema}"


def _without_enforced(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_enforced(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: _without_enforced(inner)
        for name, inner in value.items()
        if name not in _ENFORCED or isinstance(inner, dict)
    }
