"""`tokenry keys`: on the database itself, which needs no key, or through a running server."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tokenry.cli import options, output
from tokenry.cli.flags import flags
from tokenry.cli.output import show_list
from tokenry.contract.common import DEFAULT_PAGE_SIZE
from tokenry.contract.json_form import to_json
from tokenry.contract.keys import Key, KeyRequest

if TYPE_CHECKING:
    from tokenry.registry.keys import Keys

COLUMNS = output.fields(
    "id",
    "name",
    "role",
    "created_at",
    "created_by",
    "expires_at",
    "rate_limit",
    "names",
    "uses",
    "storage",
)

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    help="Work on the database in this folder, with no server and no key.",
)


@click.group()
def keys() -> None:
    """Make, list and revoke API keys.

    These ask the server, with an admin's key. They work on its database instead if given
    --data-dir, or if TOKENRY_DATA_DIR or TOKENRY_DATABASE_URL is set and TOKENRY_URL is not.

    \b
    Example:
      tokenry keys create --role reader --name search
    """


@keys.command()
@flags(KeyRequest, without=("secret",))
@click.option("--secret-env", metavar="VARIABLE", help="Take the key itself from this variable.")
@data_dir_option
def create(fields: dict[str, Any], secret_env: str | None, data_dir: Path | None) -> None:
    """Print a new key. It is stored hashed, and never shown again.

    \b
    Example:
      export TOKENRY_API_KEY=$(tokenry keys create --role admin --data-dir tokenry-data)
    """
    if secret_env is not None:
        if secret_env not in os.environ:
            raise click.UsageError("The variable that --secret-env names is not set.")
        fields["secret"] = os.environ[secret_env]
    if stored := _stored_keys(data_dir, create=True):
        from tokenry.validation.schemas import load

        created = stored.create(load(KeyRequest, to_json(fields)))
    else:
        created = options.connect().keys.create(**fields)
    click.echo(created.key)


@keys.command("list")
@data_dir_option
@options.as_json
def list_keys(data_dir: Path | None, as_json: bool) -> None:
    """List the keys that have not been revoked.

    \b
    Example:
      tokenry keys list
    """
    stored = _stored_keys(data_dir)
    show_list(_every_key(stored) if stored else options.connect().keys.list(), COLUMNS, as_json)


@keys.command()
@click.argument("id_or_name")
@data_dir_option
def revoke(id_or_name: str, data_dir: Path | None) -> None:
    """Revoke a key. Every process refuses it within a second.

    \b
    Example:
      tokenry keys revoke search
    """
    (_stored_keys(data_dir) or options.connect().keys).revoke(id_or_name)


def _stored_keys(data_dir: Path | None, *, create: bool = False) -> "Keys | None":
    names_database = os.environ.get("TOKENRY_DATA_DIR") or os.environ.get("TOKENRY_DATABASE_URL")
    if not data_dir and (os.environ.get("TOKENRY_URL") or not names_database):
        return None
    from tokenry.server.commands import open_registry

    return click.get_current_context().with_resource(open_registry(data_dir, create=create)).keys


def _every_key(stored: "Keys") -> Iterator[Key]:
    cursor = None
    while True:
        page = stored.page(DEFAULT_PAGE_SIZE, cursor)
        yield from page.items
        if not (cursor := page.next_cursor):
            return
