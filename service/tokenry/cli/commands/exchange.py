"""`tokenry import` and `export`."""

import re
from pathlib import Path
from typing import Any

import click

import tokenry
from tokenry.cli import options
from tokenry.cli.escaping import visible
from tokenry.cli.flags import flags
from tokenry.cli.output import note, on_terminal, show_result
from tokenry.contract.vocabularies import ExportQuery, ImportOptions


@click.command("import")
@click.argument("name")
@click.argument("source", nargs=-1, required=True)
@click.option("--revision", help="Of a Hugging Face repository.  [default: main]")
@click.option(
    "--special-token",
    "special_tokens",
    multiple=True,
    metavar="TEXT[=ID]",
    help="For a rank file or a vocab.json. With no ID, it takes the next. Repeatable.",
)
@flags(ImportOptions)
@options.as_json
def import_vocabulary(
    name: str,
    source: tuple[str, ...],
    revision: str | None,
    special_tokens: tuple[str, ...],
    fields: dict[str, Any],
    as_json: bool,
) -> None:
    """Import a vocabulary as the next version of NAME, and print its reference.

    SOURCE is one or more files, a model's folder, an OpenAI encoding such as o200k_base, or a
    Hugging Face repository as OWNER/NAME. Those two are downloaded here, not by the server.
    Of a GGUF, only the header is sent.

    \b
    Example:
      tokenry import o200k o200k_base
      tokenry import smol HuggingFaceTB/SmolLM2-135M-Instruct
      tokenry import qwen Qwen3-8B-Q4_K_M.gguf
    """
    from tokenry.cli.sources import fetch
    from tokenry.progress import progress_bar

    asked = _special_tokens(special_tokens)
    files, published = fetch(source, revision)
    if published and isinstance(asked, list):
        asked = {text: token for token, text in enumerate(asked, max(published.values()) + 1)}
    special = published | asked if isinstance(asked, dict) else asked
    # The server is silent while it imports, and limits the time that an import may take.
    with tokenry.Client(timeout=None) as client, progress_bar() as report:
        report("importing", 0, None)
        version = client.vocabularies.import_files(name, *files, special_tokens=special, **fields)
    note(f"{version.size:,} ids, on the {version.engine} engine.")
    show_result(version, version.vocabulary, as_json)


@click.command()
@options.vocabulary
@flags(ExportQuery)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, allow_dash=True, readable=False),
    help="The file to write, or a folder to put it in.",
)
def export(vocabulary: str, fields: dict[str, Any], output: Path | None) -> None:
    """Download a version in tokenry's format or another program's.

    With no --output, a pipe gets the data, and on a terminal a new file is made in this folder.

    \b
    Example:
      tokenry export notes@1 --format tokenizer_json -o tokenizer.json
    """
    exported = options.connect().vocabularies.export(vocabulary, **fields)
    if exported.split_pattern:
        note(f"Load it with this pat_str: {exported.split_pattern}")
    if output == Path("-") or not (output or on_terminal()):
        click.echo(exported.data, nl=False)
        return
    is_named = output is not None and not output.is_dir()
    path = output if output and is_named else Path(output or "", exported.filename)
    with path.open("wb" if is_named else "xb") as file:  # only a file that was named is replaced
        file.write(exported.data)
    click.echo(visible(str(path)))


def _special_tokens(values: tuple[str, ...]) -> list[str] | dict[str, int]:
    numbered = [re.fullmatch(r"(.+)=([0-9]{1,18})", value, re.DOTALL) for value in values]
    if all(numbered):
        return {found[1]: int(found[2]) for found in numbered if found}
    if any(numbered):
        raise click.UsageError("Give an id with every --special-token, or with none.")
    return list(values)
