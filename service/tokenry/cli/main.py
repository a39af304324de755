"""The root of the command line. A command's module is imported only when it is needed."""

from importlib import import_module

import click

from tokenry.errors import TokenryError

COMMANDS = {
    "serve": "tokenry.cli.server:serve",
    "api": "tokenry.cli.server:api",
    "worker": "tokenry.cli.server:worker",
    "migrate": "tokenry.cli.server:migrate",
    "keys": "tokenry.cli.keys:keys",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(module), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TokenryError as error:
            raise click.ClickException(error.detail) from None


@click.group(cls=LazyGroup)
def main() -> None:
    """Train, store and serve tokenizers."""
