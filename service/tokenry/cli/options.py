"""What commands share: the connection, and options that mean the same everywhere."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokenry

if TYPE_CHECKING:
    from tokenry.cli.local import LocalClient

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

VOCABULARY_SUFFIXES = (".json", ".txt", ".tiktoken", ".zip", ".jinja", ".model", ".gguf")


def connect() -> "tokenry.Client":
    return click.get_current_context().with_resource(tokenry.Client())


def is_path(vocabulary: str) -> bool:
    """Tell a path from a reference. A folder needs a slash, since it may share a version's name."""
    if "/" in vocabulary or vocabulary in (".", ".."):
        return True
    return vocabulary.endswith(VOCABULARY_SUFFIXES) and os.path.isfile(vocabulary)  # noqa: PTH113


def connect_for(vocabulary: str) -> "tokenry.Client | LocalClient":
    """Connect to the server, unless the vocabulary is a path."""
    if not is_path(vocabulary):
        return connect()
    from tokenry.cli.local import LocalClient

    return LocalClient(vocabulary)


def given(options: dict[str, Any]) -> Any:
    """Keep only the options that the user set, so that the server's defaults apply to the rest."""
    unset = (None, ())
    return {
        name: value for name, value in options.items() if value is not False and value not in unset
    }


def together(*decorators: Decorator) -> Decorator:
    """Combine several options into one decorator."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def number(name: str, help: str) -> Decorator:
    return click.option(name, type=int, metavar="N", help=help)


def flag(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, help=help)


def choice(name: str, choices: str, help: str) -> Decorator:
    return click.option(name, type=click.Choice(choices.split()), help=help)


FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, allow_dash=True, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
limit = click.option(
    "--limit", type=click.IntRange(0, 10**9), metavar="N", help="Stop after this many rows."
)
contains = click.option(
    "--contains", metavar="TEXT", help="Keep only tokens that contain this text."
)
vocabulary = click.argument("vocabulary")
one_text = together(
    click.argument("text", required=False),
    click.option("-f", "--file", type=FILE, help="Read the text from this file."),
)
many_files = click.option(
    "-f", "--file", "files", type=FILE, multiple=True, help="Read a text from a file. Repeatable."
)
parse_special = flag("--parse-special", "Read the text of a special token as that token.")
special = together(parse_special, flag("--add-special", "Add the vocabulary's BOS and EOS."))
