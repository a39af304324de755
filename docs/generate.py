"""Write the pages of the reference that come from the code. `make generate` runs this."""

import ast
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, get_args

import click

from tokenry.api.app import create_flask
from tokenry.chunking.languages import LANGUAGES
from tokenry.cli.main import SECTIONS, Root
from tokenry.client import stub
from tokenry.contract import limits
from tokenry.contract.codes import CODES_BY_TOPIC
from tokenry.formats import supported
from tokenry.intake import readers
from tokenry.settings import GIB, KIB, MIB, Settings

Json = dict[str, Any]

REFERENCE = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate.py. Change the code, and run `make generate`. -->"


# Markdown


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(as_cell, cells))} |" for cells in lines)


def as_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


# Routes and fields, from the OpenAPI document


@cache
def openapi() -> Any:
    return json.loads(create_flask().extensions["openapi"].as_json)


def routes_page() -> Iterator[str]:
    yield "# Routes"
    yield (
        "Each route needs a key with at least its [role](access.md#roles), and follows "
        "[the conventions](api.md). [openapi.yaml](../../openapi.yaml) adds examples."
    )
    for tag in sorted(openapi()["tags"], key=lambda tag: tag["name"]):
        yield f"## {tag['description']}"
        for path, operations in openapi()["paths"].items():
            for method, operation in operations.items():
                if method != "parameters" and tag["name"] in operation["tags"]:
                    yield f"### `{method.upper()} {path}`"
                    yield from operation_parts(operation)


def operation_parts(operation: Json) -> Iterator[str]:
    yield f"{operation['summary']}. {operation.get('description', '')}".strip()

    facts = [f"Role: `{operation['x-role']}`"]
    if "requestBody" in operation:
        facts.append(f"Body: {content_of(operation['requestBody'])}")
    for status, response in sorted(operation["responses"].items()):
        if status.startswith("2"):
            facts.append(f"{status}: {content_of(response)}")
    yield "\n".join(f"- {fact}" for fact in facts)

    rows = [
        (f"`{each['name']}`", each["in"], type_of(each["schema"]), meaning(each["schema"] | each))
        for each in operation.get("parameters", ())
        if each["in"] != "path"
    ]
    if rows:
        yield table(("Parameter", "In", "Type", "Meaning"), rows)


def content_of(message: Json) -> str:
    forms = [
        type_of(form["schema"]) if media_type == "application/json" else f"`{media_type}`"
        for media_type, form in message.get("content", {}).items()
    ]
    return ", ".join(forms) or "no content"


def type_of(schema: Json) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](fields.md#{name.lower()})"
    if "enum" in schema:
        return listed("null" if choice is None else choice for choice in schema["enum"])
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(type_of, alternatives))
    kind = schema.get("type", "any")
    if isinstance(kind, list):
        return " or ".join(type_of(schema | {"type": each}) for each in kind)
    if kind == "array":
        return f"list of {type_of(schema.get('items', {}))}"
    return str(kind)


def meaning(schema: Json) -> str:
    description = schema.get("description", "")
    if "default" in schema:
        return f"{description} The default is `{json.dumps(schema['default'])}`."
    return str(description)


def fields_table(schema: Json) -> str:
    required = schema.get("required", ())
    rows = (
        (f"**`{name}`**" if name in required else f"`{name}`", type_of(field), meaning(field))
        for name, field in schema["properties"].items()
    )
    return table(("Field", "Type", "Meaning"), rows)


def fields_page() -> Iterator[str]:
    yield "# Fields"
    yield (
        "The objects that [the routes](routes.md) take and give. A field in bold is required in a "
        "request, or always present in an answer."
    )
    for name, schema in sorted(openapi()["components"]["schemas"].items()):
        yield f"## {name}"
        yield fields_table(schema) if "properties" in schema else type_of(schema)


def training_options_page() -> Iterator[str]:
    yield "# Training options"
    yield (
        "These are the fields of `POST /vocabularies`. Each is also a keyword of `client.train` "
        "and a flag of [`tokenry train`](commands.md#tokenry-train). "
        "[The rules of training](training.md) say more."
    )
    yield fields_table(openapi()["components"]["schemas"]["TrainingRequest"])


# Commands


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield "Each command's `--help`. [The guide](../guides/command-line.md) shows them at work."
    root = Root()
    context = click.Context(root, info_name="tokenry", terminal_width=100)
    for title, names in SECTIONS.items():
        yield f"## {title}"
        yield from help_of(root, names, context)


def help_of(group: click.Group, names: Iterable[str], parent: click.Context) -> Iterator[str]:
    for name in names:
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, info_name=name)
        yield f"### `{context.command_path}`"
        yield f"```text\n{command.get_help(context)}\n```"
        if isinstance(command, click.Group):
            yield from help_of(command, command.list_commands(context), context)


# Python, from the stub


def python_page() -> Iterator[str]:
    yield "# Python"
    yield (
        "The methods of [the client](../guides/client.md) and [the library](../guides/library.md). "
        "`AsyncClient` has those of `Client`. A keyword means what [the field](fields.md) of that "
        "name does, and your editor shows its type."
    )
    module = ast.parse(stub.PATH.read_text())
    classes = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}

    yield "## Client"
    yield methods_table(classes["Client"].body)
    for member in classes["Client"].body:
        if (
            isinstance(member, ast.AnnAssign)
            and (kind := ast.unparse(member.annotation)) in classes
        ):
            yield f"### `client.{ast.unparse(member.target)}`"
            yield methods_table(classes[kind].body)
    yield "## Tokenizer"
    yield methods_table(classes["Tokenizer"].body)
    yield "## Functions"
    yield methods_table(module.body)


def methods_table(members: Iterable[ast.stmt]) -> str:
    rows = (
        method_row(member)
        for member in members
        if isinstance(member, ast.FunctionDef)
        and (member.name == "__call__" or not member.name.startswith("_"))
    )
    return table(("Call", "Keywords", "Gives", "Does"), rows)


def method_row(method: ast.FunctionDef) -> Sequence[str]:
    positional = [each.arg for each in method.args.args if each.arg not in ("self", "cls")]
    if method.args.vararg:
        positional.append(f"*{method.args.vararg.arg}")
    result = ast.unparse(method.returns) if method.returns else "None"
    return (
        f"`{method.name}({', '.join(positional)})`",
        listed(each.arg for each in method.args.kwonlyargs),
        f"`{result.replace('builtins.', '')}`",
        (ast.get_docstring(method) or "").partition("\n\n")[0],
    )


# Formats, codes and settings


def formats_page() -> Iterator[str]:
    yield "# File formats"

    yield "## Imports"
    yield "Of several in a folder, the first here is used. [Imports](imports.md) has their rules."
    imports = (
        (
            " and ".join(clue.kind for clue in format.clues),
            listed(format.filenames),
            listed(format.options),
        )
        for format in supported.FORMATS
    )
    yield table(("Format", "Names in a folder", "Options"), imports)

    yield "## Exports"
    yield "[Exports](exports.md#formats) says what each can carry."
    exports = (
        (f"`{name}`", f"`{exporter.filename}`", f"`{exporter.media_type}`")
        for name, exporter in supported.EXPORTERS.items()
    )
    yield table(("`format`", "File", "Media type"), exports)

    yield "## Corpora"
    yield "[Corpora](corpora.md#files) says how each is read."
    corpora = (
        (f"`{name}`", listed(format.extensions), listed(format.media_subtypes))
        for name, format in readers.FORMATS.items()
    )
    yield table(("`format`", "Extensions", "Subtypes of `Content-Type`"), corpora)

    yield "## Code"
    yield "The languages that [can be chunked](cutting.md#markdown-and-code) by their syntax."
    code = ((f"`{name}`", listed(each.extensions.split())) for name, each in LANGUAGES.items())
    yield table(("`language`", "Extensions"), code)


def errors_page() -> Iterator[str]:
    yield "# Error codes"
    yield (
        "A code is stable. Where it has a status, it comes in a [problem](api.md#errors) or as "
        "a failed job's `error`."
    )
    for topic, codes in CODES_BY_TOPIC.items():
        rows = (
            (f"`{name}`", ", ".join(map(str, code.statuses)), code.meaning)
            for name, code in codes.items()
        )
        yield f"## {topic}"
        yield table(("Code", "Status", "Meaning"), rows)


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Each is an environment variable. Sizes are given in bytes, and times in seconds. Give "
        "every process the same values, apart from the last two. A misspelt name is refused."
    )
    rows = (
        (
            f"`TOKENRY_{setting.name.upper()}`",
            shown_default(setting.name, setting.default),
            get_args(setting.type)[1],
            codes_past(setting.name),
        )
        for setting in fields(Settings)
    )
    yield table(("Setting", "Default", "Meaning", "Past it"), rows)


def codes_past(setting: str) -> str:
    declared = (each for each in vars(limits).values() if isinstance(each, limits.Limit))
    return listed(sorted({each.code for each in declared if each.setting == setting}))


def shown_default(name: str, default: Any) -> str:
    if name.endswith("_bytes"):
        units = {"GiB": GIB, "MiB": MIB, "KiB": KIB}
        return next(f"{default // size} {unit}" for unit, size in units.items() if default >= size)
    if isinstance(default, int | float):
        return f"{default:,}"
    return f"`{default}`" if default else "none"


def pages() -> dict[Path, str]:
    parts = {
        "routes.md": routes_page(),
        "fields.md": fields_page(),
        "training-options.md": training_options_page(),
        "commands.md": commands_page(),
        "python.md": python_page(),
        "formats.md": formats_page(),
        "errors.md": errors_page(),
        "settings.md": settings_page(),
    }
    return {REFERENCE / name: "\n\n".join([NOTICE, *page]) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
