"""`tokenry corpora`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tokenry.cli import options, output
from tokenry.cli.commands.jobs import follow
from tokenry.cli.flags import flags
from tokenry.cli.output import show_list, show_record, show_result
from tokenry.cli.reading import STANDARD_INPUT, files_to_upload
from tokenry.contract.corpora import Corpus, ReadingOptions, UploadQuery

if TYPE_CHECKING:
    from tokenry import Client


@click.group()
def corpora() -> None:
    """Upload, link, list and delete corpora.

    \b
    Example:
      tokenry corpora upload tickets tickets.csv --field body
    """


@corpora.command()
@click.argument("name")
@click.argument("files", nargs=-1, type=options.FILE_OR_FOLDER)
@flags(UploadQuery, without=["name"])
@options.as_json
def upload(name: str, files: tuple[Path, ...], fields: dict[str, Any], as_json: bool) -> None:
    """Store files, or standard input, as a corpus of text or of chats.

    \b
    Example:
      tokenry corpora upload phrases en.txt ja.txt --parallel
    """
    corpus = upload_files(options.connect(), name, files or [STANDARD_INPUT], fields)
    show_result(corpus, corpus.name, as_json)


@corpora.command()
@click.argument("name")
@click.argument("source")
@flags(ReadingOptions)
@options.flag("--no-wait", "Print the job's id at once.")
@options.as_json
def link(name: str, source: str, fields: dict[str, Any], no_wait: bool, as_json: bool) -> None:
    """Make a corpus of files where they lie, without copying their text.

    SOURCE is a file:// or s3:// file, folder or pattern under the server's
    TOKENRY_STORAGE_PREFIXES. Quote it, so that the shell leaves `*` alone.

    \b
    Example:
      tokenry corpora link web 's3://corpora/web/*.parquet'
    """
    client = options.connect()
    job = client.corpora.link(name, source, **fields)
    if no_wait:
        show_result(job, job.id, as_json)
    else:
        follow(job)
        show_result(client.corpora.get(name), name, as_json)


@corpora.command("files")
@click.argument("name")
@options.limit
@options.as_json
def list_files(name: str, limit: int | None, as_json: bool) -> None:
    """List a linked corpus's files.

    \b
    Example:
      tokenry corpora files web --limit 5
    """
    columns = output.fields("url", "size", "document_count", "sha256")
    show_list(options.connect().corpora.files(name), columns, as_json, limit)


@corpora.command("list")
@options.as_json
def list_corpora(as_json: bool) -> None:
    """List the corpora.

    \b
    Example:
      tokenry corpora list
    """
    columns = output.fields("name", "document_count", "bytes", "parallel", "created_at", "kind")
    show_list(options.connect().corpora.list(), columns, as_json)


@corpora.command()
@click.argument("name")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Describe a corpus.

    \b
    Example:
      tokenry corpora show starter
    """
    show_record(options.connect().corpora.get(name), as_json)


@corpora.command()
@click.argument("name")
@options.limit
@options.as_json
def documents(name: str, limit: int | None, as_json: bool) -> None:
    """List a corpus's documents.

    \b
    Example:
      tokenry corpora documents starter --limit 5
    """
    columns = output.fields("index", "language", "truncated", "text")
    show_list(options.connect().corpora.documents(name), columns, as_json, limit)


@corpora.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a corpus. Vocabularies that were trained on it stay.

    \b
    Example:
      tokenry corpora delete tickets
    """
    options.connect().corpora.delete(name)


def upload_files(
    client: "Client", name: str | None, paths: Sequence[Path], fields: dict[str, Any]
) -> Corpus:
    from tokenry.progress import progress_bar

    files = files_to_upload(paths)
    with progress_bar() as report:
        return client.corpora.upload(
            name, *files, on_progress=partial(report, "uploading"), **fields
        )
