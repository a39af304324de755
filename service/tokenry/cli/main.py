"""The root of the command line. A command's module is imported only when it is needed."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from tokenry.cli.escaping import one_line
from tokenry.errors import TokenryError

SECTIONS = {
    "Text": {
        "encode": "tokenizing:encode",
        "decode": "tokenizing:decode",
        "count": "tokenizing:count",
        "fit": "requests:fit",
        "chunk": "cutting:chunk",
        "cost": "cost:cost",
        "spend": "cost:spend",
        "compare": "analysis:compare",
        "explain": "analysis:explain",
    },
    "Registry": {
        "train": "training:train",
        "import": "exchange:import_vocabulary",
        "export": "exchange:export",
        "merges": "vocabularies:merges",
        "vocabularies": "vocabularies:vocabularies",
        "corpora": "corpora:corpora",
        "datasets": "datasets:datasets",
        "jobs": "jobs:jobs",
        "models": "models:models",
        "keys": "keys:keys",
        "audit": "audit:audit",
        "apply": "apply:apply",
    },
    "Server": {
        "serve": "server:serve",
        "api": "server:api",
        "worker": "server:worker",
        "migrate": "server:migrate",
    },
}
COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}
KEY_REQUIRED = (
    "This server needs a key: set TOKENRY_API_KEY. On its machine, "
    "`tokenry keys create --role admin --data-dir DIR` makes one."
)


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _load(name).get_short_help_str(80)) for name in names])

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        # NumPy would start a thread for each core, and each spins for a while. No matrix here is
        # large enough to need them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with _failing_in_one_line():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> object:
        with _failing_in_one_line():
            return super().invoke(ctx)


def _load(name: str) -> click.Command:
    module, attribute = COMMANDS[name].split(":")
    command: click.Command = getattr(import_module(f"tokenry.cli.commands.{module}"), attribute)
    return command


@contextmanager
def _failing_in_one_line() -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        raise _Misuse(one_line(error.format_message().rstrip(".") + "." + hint)) from None
    except TokenryError as error:
        lacks_key = (error.status, error.code) == (401, "key_required")
        detail = KEY_REQUIRED if lacks_key else error.detail
        raise click.ClickException(one_line(detail)) from None
    except OSError as error:
        if error.errno == errno.EPIPE:  # click ends quietly, as after `| head`
            raise
        where = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(one_line(f"{where}{error.strerror or error}")) from None


class _Misuse(click.ClickException):
    exit_code = 2


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tokenry")
def main() -> None:
    """Train, store and serve tokenizers.

    Commands ask the server at TOKENRY_URL (http://127.0.0.1:8000), with the key in TOKENRY_API_KEY.

    \b
    Example:
      tokenry serve  # and, in another terminal:
      tokenry train notes notes.txt --vocab-size 8000
      tokenry encode notes "Hello, world!"
    """
