"""`tokenry vocabularies` and `tokenry merges`."""

from typing import Any

import click

from tokenry.cli import options
from tokenry.cli.commands.diff import diff
from tokenry.cli.output import Tokens, fields, show_list, show_record, show_result, warn

VERSION_COLUMNS = fields("vocabulary", "mode", "size", "aliases", "created_at")
TOKEN_COLUMNS = {
    **fields("id"),
    "text": lambda token: Tokens([token.text]),
    **fields("hex", "frequency", "score"),
}
LEDGER_COLUMNS = {
    **fields("rank"),
    "left": lambda row: Tokens([row.left.text]),
    "right": lambda row: Tokens([row.right.text]),
    "token": lambda row: Tokens([row.token.text]),
    "id": lambda row: row.token.id,
    **fields("pair_count", "corpus_tokens"),
}


@click.command()
@options.vocabulary
@options.contains
@options.limit
@options.as_json
def merges(vocabulary: str, contains: str | None, limit: int | None, as_json: bool) -> None:
    """List a vocabulary's merges, in the order learned.

    \b
    Example:
      tokenry merges notes@1 --contains ing --limit 20
    """
    stored = options.connect().vocabularies
    if stored.get(vocabulary).mode == "unigram":
        warn("A Unigram has scores in place of merges. `tokenry vocabularies tokens` lists them.")
    show_list(stored.merges(vocabulary, contains=contains), LEDGER_COLUMNS, as_json, limit)


@click.group()
def vocabularies() -> None:
    """List, alias and delete vocabularies.

    \b
    Example:
      tokenry vocabularies alias notes@2 production
    """


@vocabularies.command("list")
@options.as_json
def list_vocabularies(as_json: bool) -> None:
    """List the highest version of each name.

    \b
    Example:
      tokenry vocabularies list
    """
    show_list(options.connect().vocabularies.list(), VERSION_COLUMNS, as_json)


@vocabularies.command()
@click.argument("name")
@options.as_json
def versions(name: str, as_json: bool) -> None:
    """List a name's versions.

    \b
    Example:
      tokenry vocabularies versions notes
    """
    show_list(options.connect().vocabularies.versions(name), VERSION_COLUMNS, as_json)


@vocabularies.command()
@options.vocabulary
@options.as_json
def show(vocabulary: str, as_json: bool) -> None:
    """Describe a version.

    \b
    Example:
      tokenry vocabularies show notes@production
    """
    show_record(options.connect().vocabularies.get(vocabulary), as_json)


@vocabularies.command()
@options.vocabulary
@options.as_json
def split(vocabulary: str, as_json: bool) -> None:
    """Show how a version splits text into pieces.

    \b
    Example:
      tokenry vocabularies split notes
    """
    show_record(options.connect().vocabularies.split(vocabulary), as_json)


@vocabularies.command()
@options.vocabulary
@options.contains
@options.number("--max-frequency", "Keep only tokens seen at most N times in training.")
@click.option("--id", "ids", type=click.IntRange(0), multiple=True, help="Keep only this id.")
@options.limit
@options.as_json
def tokens(vocabulary: str, limit: int | None, as_json: bool, **filters: Any) -> None:
    """List a vocabulary's tokens, by id.

    \b
    Example:
      tokenry vocabularies tokens notes --max-frequency 0
    """
    listed = options.connect().vocabularies.tokens(vocabulary, **filters)
    show_list(listed, TOKEN_COLUMNS, as_json, limit)


vocabularies.add_command(diff)


@vocabularies.command()
@options.vocabulary
@options.as_json
def portability(vocabulary: str, as_json: bool) -> None:
    """Say which other programs give a version's ids, and why the rest do not.

    \b
    Example:
      tokenry vocabularies portability notes
    """
    found = options.connect().vocabularies.portability(vocabulary)
    if as_json:
        show_record(found, as_json)
    else:
        show_list(found.items, fields("target", "status", "detail"), as_json)


@vocabularies.command()
@options.vocabulary
@click.argument("alias")
@options.as_json
def alias(vocabulary: str, alias: str, as_json: bool) -> None:
    """Point an alias at a version, and print that version.

    \b
    Example:
      tokenry vocabularies alias notes@2 production
    """
    registry = options.connect().vocabularies
    version = registry.get(vocabulary)
    moved = registry.set_alias(version.name, alias, version.version)
    show_result(moved, moved.vocabulary, as_json)


@vocabularies.command()
@click.argument("name")
@click.argument("alias")
def unalias(name: str, alias: str) -> None:
    """Delete an alias.

    \b
    Example:
      tokenry vocabularies unalias notes production
    """
    options.connect().vocabularies.delete_alias(name, alias)


@vocabularies.command()
@options.vocabulary
def delete(vocabulary: str) -> None:
    """Delete a version, given as NAME@NUMBER.

    \b
    Example:
      tokenry vocabularies delete notes@1
    """
    options.connect().vocabularies.delete(vocabulary)
