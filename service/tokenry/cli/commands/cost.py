"""`tokenry cost` and `tokenry spend`."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import click

from tokenry.cli import options, output
from tokenry.cli.flags import flags
from tokenry.cli.output import (
    Bar,
    note,
    on_terminal,
    plain,
    show_json,
    show_list,
    show_table,
    warn,
    warn_of,
)
from tokenry.cli.reading import STANDARD_INPUT, files_to_upload, read_text
from tokenry.contract.cost import (
    CostComparison,
    CostEstimate,
    CostReport,
    GivenPrice,
    ReportQuery,
    UnpricedRecords,
    Workload,
)
from tokenry.contract.declaring import fields_of

COLUMNS = output.fields(
    *("language", "name", "basis", "input_tokens", "output_tokens", "premium"),
    *("requests", "cost_per_request", "cost"),
)
GROUP_COLUMNS = (
    "requests",
    "input_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "output_tokens",
    "cost",
)


@click.command()
@click.argument("vocabulary", required=False)
@options.one_text
@click.option("--text", "named_text", help="The text, where there is no VOCABULARY before it.")
@options.number("--input-tokens", "A request's size, in place of a text.")
@click.option(
    "-t",
    "--translation",
    "translations",
    multiple=True,
    metavar="LANGUAGE=TEXT",
    help="Measure real translations, in place of a text. Repeatable.",
)
@click.option("--languages", metavar="JA,DE", help="Which to estimate.  [default: all]")
@flags(Workload, without=("languages", "requests"))
@click.option(
    "--requests",
    multiple=True,
    metavar="[LANGUAGE=]N",
    help="In each language, or repeated as a mix.",
)
@click.option(
    "--model", "models", multiple=True, help="See `tokenry models`. Repeat it to compare."
)
@click.option(
    "--family",
    "families",
    multiple=True,
    metavar="[MODEL=]FAMILY",
    help="Assume this vocabulary family, in place of a model's own.",
)
@click.option("--input-price", metavar="AMOUNT", help="Per million tokens, in place of --model.")
@flags(GivenPrice, without=("input_per_million",))
@options.as_json
def cost(
    vocabulary: str | None,
    text: str | None,
    named_text: str | None,
    file: Path | None,
    models: tuple[str, ...],
    families: tuple[str, ...],
    as_json: bool,
    fields: dict[str, Any],
    **written: Any,
) -> None:
    """Estimate what a request costs in each language, or compare models.

    With no VOCABULARY, the model's own is used, and a text goes in --text. Token counts are in the
    first model's tokens. With no text, --file, --input-tokens or --translation, it reads standard
    input.

    \b
    Example:
      tokenry cost --model gpt-4o --model claude-sonnet-4-5 --input-tokens 1000 --languages ja,hi
    """
    if vocabulary and len(models) > 1:
        raise click.UsageError("Compared models take no VOCABULARY. Give a text with --text.")
    if not (vocabulary or models or families):
        raise click.UsageError("Give a --model, or a VOCABULARY.")
    if text is not None and named_text is not None:
        raise click.UsageError("Give TEXT or --text, not both.")
    request = _request(fields | options.given(written), named_text if text is None else text, file)

    if len(models) > 1:
        if "price" in request:
            raise click.UsageError("Compared models take their published prices, and no others.")
        request["families"] = _pairs("--family", families, "model", "MODEL=FAMILY") or None
        comparison = options.connect().compare_costs(models, **request)
        _show_comparison(comparison, as_json)
        return
    if len(families) > 1:
        raise click.UsageError("Give --family once for each model.")
    named = {"model": models, "family": [family.rpartition("=")[2] for family in families]}
    request |= {name: values[0] for name, values in named.items() if values}
    _show_estimate(options.connect().estimate_cost(vocabulary, **request), as_json)


@click.command()
@click.argument("files", nargs=-1, type=options.FILE_OR_FOLDER)
@click.option(
    "--group-by",
    multiple=True,
    metavar="KEY,KEY",
    help="model, provider, processing, day, month or a key of the records.  [default: model]",
)
@flags(ReportQuery, without=("group_by", "format", "bom"))
@options.as_json
def spend(
    files: tuple[Path, ...], group_by: tuple[str, ...], as_json: bool, fields: dict[str, Any]
) -> None:
    """Total what the requests in a log cost.

    FILES, or standard input, are JSON Lines or tables with a model and its usage in each record.
    It fails if no record could be priced.

    \b
    Example:
      tokenry spend usage.jsonl.gz --group-by day,team
    """
    from tokenry.progress import progress_bar

    keys = [key.strip() for given in group_by or ["model"] for key in given.split(",")]
    keys = list(filter(None, keys))
    with progress_bar() as progress:
        report = options.connect().report_costs(
            *files_to_upload(files or [STANDARD_INPUT]),
            group_by=keys,
            on_progress=partial(progress, "pricing"),
            **fields,
        )
    if as_json:
        show_json(report)
    else:
        _show_report(report, keys)
    if not report.groups:
        raise click.ClickException("No record could be priced.")


def _show_report(report: CostReport, keys: Sequence[str]) -> None:
    rows = (
        [*group.keys.values(), *(getattr(group, name) for name in GROUP_COLUMNS)]
        for group in report.groups
    )
    if report.groups:
        show_table([*keys, *GROUP_COLUMNS], rows)
    if report.groups and on_terminal():
        click.echo(f"Total: {plain(report.total_cost)} {plain(report.currency)}")
    if report.stated_cost is not None:
        note(f"The log's own costs come to {plain(report.stated_cost)}.")
    if report.repeats:
        note(f"Lines that repeat a response, which is counted once: {report.repeats:,}.")
    warn_of(report.warnings)
    # The report lists them by group, which for a month of days would be thirty times as many lines.
    by_kind: dict[tuple[str | None, str], list[UnpricedRecords]] = {}
    for each in report.unpriced:
        by_kind.setdefault((each.model, each.code), []).append(each)
    for alike in by_kind.values():
        first, count = alike[0], sum(each.requests for each in alike)
        warn(
            f"Not priced: {count:,} of {first.model or 'no model'}, the first on line "
            f"{first.first_line} of {first.file}. {first.reason}"
        )


def _request(request: dict[str, Any], text: str | None, file: Path | None) -> dict[str, Any]:
    if "input_price" in request:
        request["input_per_million"] = request.pop("input_price")
    in_price = [field.name for field in fields_of(GivenPrice) if field.name in request]
    if price := {name: request.pop(name) for name in in_price}:
        request["price"] = price
    if "languages" in request:
        request["languages"] = [language.strip() for language in request["languages"].split(",")]
    if "translations" in request:
        request["translations"] = _pairs("--translation", request["translations"])
    if "requests" in request:
        request["requests"] = _requests(request["requests"])
    if text is not None or file or not request.keys() & {"translations", "input_tokens"}:
        request["text"] = read_text(text, file)
    return request


def _show_estimate(estimate: CostEstimate, as_json: bool) -> None:
    if as_json:
        show_json(estimate)
        return
    if on_terminal():
        _draw(estimate)
    else:
        show_list(estimate.languages, COLUMNS, as_json=False)
    _note_range(estimate)
    warn_of(estimate.warnings)


def _show_comparison(comparison: CostComparison, as_json: bool) -> None:
    if as_json:
        show_json(comparison)
        return
    estimates = comparison.estimates
    costs = [{row.language: row.cost for row in each.languages} for each in estimates]
    rows: list[Sequence[object]] = [
        [row.name, *(each.get(row.language) for each in costs), comparison.cheapest[row.language]]
        for row in estimates[0].languages
    ]
    if on_terminal():
        rows.append(["Total", *(each.total_cost for each in estimates), None])
    show_table(["language", *(plain(each.model) for each in estimates), "cheapest"], rows)
    note("Costs are in USD, for the same content.")
    for each in estimates:
        _note_range(each, f"{each.model}: ")
        for warning in each.warnings:
            warn(f"{each.model}: {warning.detail}")
    warn_of(comparison.warnings)


def _note_range(estimate: CostEstimate, heading: str = "") -> None:
    is_assumed = any(row.basis == "assumed" for row in estimate.languages)
    if is_assumed and estimate.total_cost_interval:
        low, high = map(plain, estimate.total_cost_interval)
        warn(f"{heading}The total could be anywhere from {low} to {high}.")


def _draw(estimate: CostEstimate) -> None:
    price, languages = estimate.price, estimate.languages
    amounts = [float(each.cost or 0) if price else each.premium for each in languages]
    rows = []
    for each, amount in zip(languages, amounts, strict=True):
        counts = [each.name, each.input_tokens + each.output_tokens, Decimal(f"{each.premium:.2f}")]
        rows.append([*counts, *([each.cost] if price else []), Bar(amount / (max(amounts) or 1))])
    priced = [f"cost in {plain(price.currency)}"] if price else []
    show_table(["language", "tokens", "premium", *priced, ""], rows)
    if price:
        source = f", at {price.provider}'s prices for {price.model}" if price.model else ""
        click.echo(plain(f"Total: {plain(estimate.total_cost)} {price.currency}{source}"))
    basis = f"Projected from the corpus {estimate.corpus}" if estimate.corpus else "Measured"
    counted_by = estimate.vocabulary or estimate.family or "an assumed vocabulary"
    note(f"{basis} with {counted_by}. Tokens are those of one request.")


def _pairs(
    option: str, pairs: Sequence[str], kind: str = "language", example: str = "ja=..."
) -> dict[str, str]:
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or name in values:
            raise click.UsageError(f"Give {option} once for each {kind}, as in {example}")
        values[name] = value
    return values


def _requests(values: Sequence[str]) -> float | dict[str, float]:
    if len(values) == 1 and "=" not in values[0]:
        return _amount(values[0])
    return {name: _amount(value) for name, value in _pairs("--requests", values).items()}


def _amount(text: str) -> float:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?(e[0-9]{1,2})?", text):
        raise click.UsageError(f"--requests takes a number such as 1000000, not {text!r}.")
    return float(text)
