"""`tokenry train`."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

import click

from tokenry.cli import options
from tokenry.cli.commands.corpora import upload_files
from tokenry.cli.commands.jobs import follow
from tokenry.cli.flags import flags
from tokenry.cli.output import note, show_result, warn_of
from tokenry.cli.reading import STANDARD_INPUT, read_file
from tokenry.contract.corpora import ReadingOptions
from tokenry.contract.declaring import fields_of
from tokenry.contract.training import TrainingRequest
from tokenry.contract.vocabularies import SplitName


@click.command()
@click.argument("name")
@click.argument("files", nargs=-1, type=options.FILE_OR_FOLDER)
@click.option(
    "--corpus",
    "corpora",
    multiple=True,
    metavar="NAME[:WEIGHT|:SHARE%]",
    help="A stored corpus, as in web, web:3 or code:30%. Repeatable.",
)
@click.option(
    "--split",
    type=click.Choice(get_args(SplitName)),
    help="How text is cut into pieces.  [default: o200k where bytes are tokens, or else words]",
)
@click.option("--split-pattern", metavar="REGEX", help="Your own split.")
@click.option(
    "--digit-groups", metavar="SIZE[:left|right]", help="Cut numbers into groups of digits."
)
@click.option("--chat-template", type=options.FILE, help="A file with a Jinja template.")
@flags(TrainingRequest, without=("name", "chat_template"))
@flags(ReadingOptions)
@options.flag("--no-wait", "Print the job's id at once.")
@options.as_json
def train(
    name: str,
    files: tuple[Path, ...],
    corpora: tuple[str, ...],
    no_wait: bool,
    as_json: bool,
    fields: dict[str, Any],
    **shorthands: Any,
) -> None:
    """Train the next version of NAME, and print its reference.

    FILES are plain text, JSON, CSV, TSV, xlsx or Parquet, and may be compressed or archived; a
    folder stands for its files. Files that the server has already are not sent again. With no
    FILES, --corpus or --base, it reads standard input.

    \b
    Example:
      tokenry train notes notes.txt --vocab-size 8000 --eos-token '<|end|>'
    """
    of_reading = (field.name for field in fields_of(ReadingOptions))
    reading = {option: fields.pop(option) for option in of_reading if option in fields}
    request = fields | _spelled_out(**shorthands)
    client, weighted = options.connect(), list(map(_weighted, corpora))
    if files or not (corpora or "base" in request):
        corpus = upload_files(
            client, None, files or [STANDARD_INPUT], reading | {"vocabulary": name}
        )
        warn_of(corpus.warnings)
        weighted.append({"name": corpus.name})
    if weighted:
        request["corpora"] = weighted

    job = client.train(name, **request)
    if no_wait:
        show_result(job, job.id, as_json)
        return
    version = client.vocabularies.get((follow(job).result or {})["vocabulary"])
    stop = f"; stopped by {version.stop_reason}" if version.stop_reason else ""
    merges = "" if version.mode == "unigram" else f", {version.merge_count:,} merges"
    note(f"{version.size:,} ids{merges}{stop}.")
    show_result(version, version.vocabulary, as_json)


def _spelled_out(
    split: str | None,
    split_pattern: str | None,
    digit_groups: str | None,
    chat_template: Path | None,
) -> dict[str, Any]:
    """Return the request's fields for the flags that have a shorter form."""
    request: dict[str, Any] = {"split": split} if split else {}
    if split_pattern is not None:
        if split:
            raise click.UsageError("Give --split or --split-pattern, not both.")
        request["split"] = {"pattern": split_pattern}
    if digit_groups is not None:
        if not (match := re.fullmatch(r"([0-9]{1,9})(?::(left|right))?", digit_groups)):
            raise click.UsageError("--digit-groups takes a size and a side, as in 3:right.")
        request["digit_groups"] = {"size": int(match[1]), "from": match[2] or "left"}
    if chat_template:
        request["chat_template"] = read_file(chat_template)
    return request


def _weighted(corpus: str) -> dict[str, object]:
    name, colon, amount = corpus.partition(":")
    if not colon:
        return {"name": name}
    if re.fullmatch(r"[0-9]{1,18}", amount):
        return {"name": name, "weight": int(amount)}
    if re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?%", amount):
        return {"name": name, "share": float(Decimal(amount[:-1]) / 100)}
    raise click.UsageError(
        f"A corpus's weight is a whole number, as in {name}:3, and its share a percentage, "
        f"as in {name}:30%."
    )
