"""`tokenry apply`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import tokenry
from tokenry.cli import options
from tokenry.cli.escaping import one_line
from tokenry.cli.output import note

if TYPE_CHECKING:
    from tokenry.cli.rollout.file import RolloutFile


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.flag("--check", "Change nothing. List what differs, and fail if anything does.")
def apply(file: Path, check: bool) -> None:
    """Make the server match a file of vocabularies, aliases, models and keys.

    It prints each change that it makes, and never deletes. If the file has a mistake, nothing is
    changed.

    \b
    Example:
      tokenry apply tokenry.yaml --check
    """
    from tokenry.cli.rollout.file import RolloutFile
    from tokenry.cli.rollout.plan import Plan

    wanted = RolloutFile(file)
    _stop_at_mistakes(wanted, "Nothing was changed.")
    # The server is silent while it imports, and limits the time that an import may take.
    client = click.get_current_context().with_resource(tokenry.Client(timeout=None))
    steps = Plan(wanted, client, is_check=check).steps
    if check:
        for step in steps:
            click.echo(step.description)
    _stop_at_mistakes(wanted, "Nothing was changed.")
    if not steps:
        note(f"The server matches {file}.")
    elif check:
        raise click.ClickException(one_line(f"The server differs from {file}."))
    for step in steps:
        with wanted.blaming(*step.place):
            step.make()
        _stop_at_mistakes(wanted, "The changes that were printed are made, and no others.")
        click.echo(step.description)


def _stop_at_mistakes(file: "RolloutFile", outcome: str) -> None:
    for line, detail in sorted(file.mistakes):
        click.echo(one_line(f"{file.path}:{line}: {detail}"), err=True)
    if file.mistakes:
        raise click.ClickException(outcome)
