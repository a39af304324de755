"""`tokenry keys`: on the database itself, which needs no key, or through a running server."""

from pathlib import Path

import click

from tokenry.cli.server import data_dir_option


@click.group()
def keys() -> None:
    """Make, list and revoke API keys."""


@keys.command()
@click.option("--role", type=click.Choice(["reader", "writer", "admin"]), required=True)
@click.option("--name", help="What `created_by` and the logs show.")
@data_dir_option
def create(role: str, name: str | None, data_dir: Path | None) -> None:
    """Print a new key. It is stored hashed, and never shown again.

    \b
    Example:
      export TOKENRY_API_KEY=$(tokenry keys create --role admin --data-dir tokenry-data)
    """
    from tokenry.server.commands import open_registry

    with open_registry(data_dir, create=True) as registry:
        click.echo(registry.keys.create(role, name)[1])
