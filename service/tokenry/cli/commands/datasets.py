"""`tokenry datasets`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from tokenry.cli import options, output
from tokenry.cli.commands.jobs import follow
from tokenry.cli.escaping import visible
from tokenry.cli.flags import flags
from tokenry.cli.output import note, show_json, show_list, show_result, show_table, warn
from tokenry.contract.datasets import DatasetRequest


@click.group()
def datasets() -> None:
    """Encode corpora into token files for training.

    \b
    Example:
      tokenry datasets create web-tokens gpt2 web --format megatron
    """


@datasets.command()
@click.argument("name")
@options.vocabulary
@click.argument("corpora", nargs=-1, required=True)
@flags(DatasetRequest, without=["name", "vocabulary", "corpora"])
@options.flag("--no-wait", "Print the job's id at once.")
@options.as_json
def create(
    name: str,
    vocabulary: str,
    corpora: tuple[str, ...],
    fields: dict[str, Any],
    no_wait: bool,
    as_json: bool,
) -> None:
    """Encode CORPORA, in order, and print the dataset's name.

    With no --destination, the files are kept in the server's database, for `download`.

    \b
    Example:
      tokenry datasets create web-tokens gpt2 web --format llmc --destination s3://data/tokens
      tokenry datasets create tuning qwen3 chats --pack-to 4096
    """
    client = options.connect()
    job = client.datasets.create(name, vocabulary, corpora, **fields)
    if no_wait:
        show_result(job, job.id, as_json)
        return
    follow(job)
    manifest = client.datasets.get(name)
    note(f"{manifest.documents:,} documents, {manifest.tokens:,} tokens of {manifest.dtype}.")
    for left_out in manifest.left_out:
        first = f"the first is number {left_out.first_document:,}"
        warn(f"Left out as {left_out.reason}: {left_out.count:,}; {first}.")
    show_result(manifest, manifest.name, as_json)


@datasets.command("list")
@options.as_json
def list_datasets(as_json: bool) -> None:
    """List the datasets.

    \b
    Example:
      tokenry datasets list
    """
    columns = output.fields("name", "vocabulary", "format", "documents", "tokens", "created_at")
    show_list(options.connect().datasets.list(), columns, as_json)


@datasets.command()
@click.argument("name")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Describe a dataset. With --json, this prints its whole manifest.

    \b
    Example:
      tokenry datasets show web-tokens
    """
    manifest = options.connect().datasets.get(name)
    if as_json:
        show_json(manifest)
    else:
        show_table(None, [each for each in vars(manifest).items() if each[0] != "files"])


@datasets.command()
@click.argument("name")
@options.as_json
def files(name: str, as_json: bool) -> None:
    """List a dataset's files, in order.

    \b
    Example:
      tokenry datasets files web-tokens
    """
    columns = output.fields("name", "split", "documents", "tokens", "bytes", "sha256")
    show_list(options.connect().datasets.get(name).files, columns, as_json)


@datasets.command()
@click.argument("name")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def download(name: str, folder: Path) -> None:
    """Save a dataset's files in FOLDER, and print their paths. Run it again to resume.

    \b
    Example:
      tokenry datasets download web-tokens tokens/
    """
    from tokenry.progress import progress_bar

    with progress_bar() as report:
        progress = partial(report, "saving")
        paths = options.connect().datasets.download(name, folder, on_progress=progress)
    for path in paths:
        click.echo(visible(str(path)))


@datasets.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a dataset, with the files that it wrote.

    \b
    Example:
      tokenry datasets delete web-tokens
    """
    options.connect().datasets.delete(name)
