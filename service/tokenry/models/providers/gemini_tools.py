"""Tools, calls and results as each generation of Gemini sees them."""

from collections.abc import Iterator
from typing import Any, Protocol

from tokenry.chat.conversation import Json, Tool
from tokenry.models.providers.schemas import Expansion, Schema, as_json

# Gemini's own delimiters are single tokens that Gemma's vocabulary does not name. This text is one
# token in it, and stands for each of them.
_DELIMITER = "<unused0>"
_MAX_CLASS_NAME = 200
_PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}


class Notation(Protocol):
    """Each method gives texts, which are counted apart."""

    def declaration(self, tool: Tool, expansion: Expansion) -> list[str]: ...

    def call(self, name: str, arguments: Json) -> list[str]: ...

    def result(self, name: str, value: Json) -> list[str]: ...


class BareStrings:
    """Up to 2.0, only names, types and strings are billed, with nothing between them.

    A schema in a field for JSON schemas is not billed at all.
    """

    def declaration(self, tool: Tool, expansion: Expansion) -> list[str]:
        schema = Schema.of({} if tool.is_json_schema_field else tool.parameters, expansion)
        return [tool.name, tool.description, *self.schema(schema)]

    def call(self, name: str, arguments: Json) -> list[str]:
        return [name, *self._strings(arguments)]

    result = call

    def schema(self, schema: Schema) -> Iterator[str]:
        yield from (*schema.types, schema.text("format"), schema.text("description"))
        yield from self._strings([schema.listed("enum"), schema.listed("required")])
        if "items" in schema.fields:
            yield from self.schema(schema.items)
        for option in schema.options:
            yield from self.schema(option)
        for name, inner, _ in schema.properties():
            yield name
            yield from self.schema(inner)

    def _strings(self, value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            for inner in (*value, *value.values()) if isinstance(value, dict) else value:
                yield from self._strings(inner)


class PythonStubs:
    """2.5 sees a Python function with a docstring, and a dataclass for each nested object."""

    def declaration(self, tool: Tool, expansion: Expansion) -> list[str]:
        classes: list[str] = []
        schema = Schema.of(tool.parameters, expansion)
        fields, notes = self._fields(schema, _camel_case(tool.name), classes)
        signature = "".join(f"    {field},\n" for field in fields)
        docstring = f'  """{tool.description}\n\n  Args:\n{notes}  """\n'
        return [f"{''.join(classes)}def {tool.name}(\n{signature}) -> dict:\n{docstring}"]

    def call(self, name: str, arguments: Json) -> list[str]:
        listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        return [f"print(default_api.{name}({listed}))"]

    def result(self, name: str, value: Json) -> list[str]:
        return [as_json({f"{name}_response": value})]

    def _fields(self, schema: Schema, owner: str, classes: list[str]) -> tuple[list[str], str]:
        fields, notes = [], []
        for name, inner, is_required in schema.properties():
            kind = self._type(inner, (owner + _camel_case(name))[:_MAX_CLASS_NAME], classes)
            default = f" | None = {inner.fields.get('default')!r}"
            fields.append(f"{name}: {kind}{'' if is_required else default}")
            notes.append(f"    {name}: {inner.text('description')}\n")
        return fields, "".join(notes)

    def _type(self, schema: Schema, name: str, classes: list[str]) -> str:
        if constants := schema.constants:
            return f"Literal[{', '.join(map(repr, constants))}]"
        if options := [option for option in schema.options if option.types != ["null"]]:
            return " | ".join(self._type(option, name, classes) for option in options)
        kind = next(iter(schema.types), "")
        if kind == "array":
            return f"list[{self._type(schema.items, name, classes)}]"
        if not schema.fields.get("properties"):
            return "dict" if kind == "object" else _PYTHON_TYPES.get(kind, "Any")
        fields, notes = self._fields(schema, name, classes)
        docstring = f'  """{schema.text("description")}\n\n  Attributes:\n{notes}  """\n'
        body = "".join(f"  {field}\n" for field in fields)
        classes.append(
            f"@dataclasses.dataclass(kw_only=True)\nclass {name}:\n{docstring}{body}\n\n"
        )
        return name


class Braces:
    """From 3 on, the notation of Gemma 4's chat template: `call:name{city:<quote>Oslo<quote>}`."""

    def declaration(self, tool: Tool, expansion: Expansion) -> list[str]:
        parameters = self._schema(Schema.of(tool.parameters, expansion))
        fields = {"description": tool.description, "parameters": parameters}
        return self._block("declaration", tool.name, {k: v for k, v in fields.items() if v})

    def call(self, name: str, arguments: Json) -> list[str]:
        return self._block("call", name, arguments)

    def result(self, name: str, value: Json) -> list[str]:
        return self._block("response", name, value)

    def _block(self, kind: str, name: str, fields: Json) -> list[str]:
        return [f"{_DELIMITER}{kind}:{name}{self._value(fields)}{_DELIMITER}"]

    def _schema(self, schema: Schema) -> Json:
        fields = {
            "description": schema.text("description"),
            "enum": schema.constants,
            "type": "".join(schema.types[:1]).upper(),
            "required": schema.listed("required"),
            "properties": {name: self._schema(inner) for name, inner, _ in schema.properties()},
            "items": "items" in schema.fields and self._schema(schema.items),
            "anyOf": [self._schema(option) for option in schema.options],
        }
        return {name: value for name, value in fields.items() if value}

    def _value(self, value: Any) -> str:
        if isinstance(value, str):
            return f"{_DELIMITER}{value}{_DELIMITER}"
        if isinstance(value, dict):
            return f"{{{','.join([f'{key}:{self._value(value[key])}' for key in sorted(value)])}}}"
        if isinstance(value, list):
            return f"[{','.join(map(self._value, value))}]"
        return as_json(value)


def _camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))
