"""`tokenry fit`, and the part of `tokenry count` that counts a provider's request."""

import json
from pathlib import Path
from typing import Any, get_args

import click

from tokenry.cli import options
from tokenry.cli.flags import flags
from tokenry.cli.output import note, show_json, show_result, warn_of
from tokenry.cli.reading import STANDARD_INPUT, read_file
from tokenry.contract.requests import RequestCount, RequestFormat, RequestToFit
from tokenry.errors import InvalidInput
from tokenry.models.readers.guessing import guess_format

request_options = options.together(
    click.option(
        "--request", type=options.FILE, help="The JSON body of a request to a model's provider."
    ),
    click.option(
        "--format",
        type=click.Choice(get_args(RequestFormat)),
        help="The request's format.  [default: by its fields]",
    ),
    click.option("--model", help="In place of the request's own. Gemini's requests name none."),
)


@click.command()
@click.argument("file", type=options.FILE, required=False)
@request_options
@flags(RequestToFit, without=("format", "model"))
@options.as_json
def fit(
    file: Path | None,
    request: Path | None,
    format: str | None,
    model: str | None,
    fields: dict[str, Any],
    as_json: bool,
) -> None:
    """Drop a request's oldest steps and turns until it fits.

    It prints the request, ready to send. With no FILE or --request, it reads standard input.

    \b
    Example:
      tokenry fit request.json --max-tokens 8000 > shorter.json
    """
    if file and request:
        raise click.UsageError("Give FILE or --request, not both.")
    sent = _read_request(file or request or STANDARD_INPUT, format, model)
    fitted = options.connect().requests.fit(*sent, model=model, **fields)
    if as_json:
        show_json(fitted)
        return
    warn_of(fitted.warnings)
    note(
        f"Messages dropped: {len(fitted.dropped):,}. Trimmed: {len(fitted.trimmed):,}. "
        f"Tokens left: {_with_range(fitted)}, of {fitted.max_tokens:,}."
    )
    show_json(fitted.request)


def count_request(
    file: Path, format: str | None, model: str | None, vocabulary: str | None, as_json: bool
) -> None:
    sent = _read_request(file, format, model)
    counted = options.connect().requests.count(*sent, model=model, vocabulary=vocabulary)
    show_result(counted, str(counted.count), as_json)
    if not as_json and counted.basis != "exact":
        click.echo(f"This is an estimate: {_with_range(counted)}.", err=True)


def _read_request(file: Path, format: str | None, model: str | None) -> tuple[Any, dict[str, Any]]:
    try:
        request = json.loads(read_file(file))
    except (ValueError, RecursionError) as error:
        raise InvalidInput("malformed_json", f"The request is not JSON: {error}.") from None
    if not isinstance(request, dict) or not (format := format or guess_format(request, model)):
        raise InvalidInput(
            "invalid_request", "A request is a JSON object with `messages`, `input` or `contents`."
        )
    return format, request


def _with_range(counted: RequestCount) -> str:
    if counted.basis == "exact":
        return f"{counted.count:,}"
    if counted.high is None:
        return f"at least {counted.low:,}"
    return f"likely {counted.low:,} to {counted.high:,}"
