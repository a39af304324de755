"""`tokenry models`: the published models, and the registry's own."""

from contextlib import suppress
from typing import Any

import click

from tokenry.cli import options, output
from tokenry.cli.flags import flags
from tokenry.contract.declaring import fields_of
from tokenry.contract.json_form import to_json
from tokenry.contract.models import DatedRates, ModelEntry, ModelQuery
from tokenry.errors import NotFound

COLUMNS = output.fields(
    *("model", "provider", "input_per_million", "output_per_million", "context_window", "family")
)
_RATES = fields_of(DatedRates)


@click.group()
def models() -> None:
    """Search models and their prices, and keep your own.

    \b
    Example:
      tokenry models list gpt-4o
    """


@models.command("list")
@click.argument("search", nargs=-1)
@flags(ModelQuery, without=("search", "limit", "cursor"))
@options.limit
@options.as_json
def list_models(
    search: tuple[str, ...], fields: dict[str, Any], limit: int | None, as_json: bool
) -> None:
    """List the registry's models, and then the published ones.

    \b
    Example:
      tokenry models list claude sonnet --provider anthropic
    """
    output.show_list(options.connect().models(" ".join(search), **fields), COLUMNS, as_json, limit)


@models.command()
@click.argument("name")
@flags(ModelEntry)
@click.option("--input-per-million", metavar="AMOUNT", help="US dollars for a million tokens.")
@flags(DatedRates, without=("from_", "input_per_million"))
@click.option("--from", "day", metavar="DATE", help="The first day of this price.")
@options.as_json
def put(
    name: str, fields: dict[str, Any], input_per_million: str | None, day: str | None, as_json: bool
) -> None:
    """Create or replace one of the registry's own models.

    A final * in NAME covers many. With --from, the price is added to what is stored.

    \b
    Example:
      tokenry models put azure/support-bot --like gpt-4o --discount 0.2
    """
    registry = options.connect().models
    rates = {rate.name: fields.pop(rate.name) for rate in _RATES if rate.name in fields}
    if input_per_million is not None:
        fields["prices"] = [{"input_per_million": input_per_million, **rates}]
    elif rates or day:
        raise click.UsageError("A price needs --input-per-million.")
    if day:
        fields["prices"][0]["from"] = day
        with suppress(NotFound):
            stored = to_json(registry.get(name))
            del stored["name"], stored["created_at"], stored["created_by"]
            others = [price for price in stored.get("prices", ()) if price.get("from") != day]
            fields = stored | fields | {"prices": others + fields["prices"]}
    entry = registry.put(name, **fields)
    output.show_result(entry, entry.name, as_json)


@models.command()
@click.argument("name")
def show(name: str) -> None:
    """Print one of the registry's own models, as JSON.

    \b
    Example:
      tokenry models show azure/support-bot
    """
    output.show_json(options.connect().models.get(name))


@models.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete one of the registry's own models.

    \b
    Example:
      tokenry models delete azure/support-bot
    """
    options.connect().models.delete(name)
