"""`tokenry compare` and `explain`."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from tokenry.cli import options
from tokenry.cli.commands.jobs import follow
from tokenry.cli.flags import flags
from tokenry.cli.output import Tokens, note, on_terminal, show_json, show_table, warn_of
from tokenry.cli.reading import read_text, read_texts
from tokenry.contract.evaluations import Comparison, Evaluation, SideBySideRequest
from tokenry.contract.inspection import ExplainRequest, Step
from tokenry.contract.json_form import from_json

MEASURES = {
    "vocabulary": "vocabulary",
    "tokens": "token_count",
    "per_word": "fertility",
    "bytes_per_token": "bytes_per_token",
    "coverage": "coverage",
    "round_trip": "round_trip",
}
DETAILS = {
    "gini": "gini",
    "renyi": "renyi_efficiency",
    "crossing": "crossing_token_count",
    "unreachable": "unreachable_token_count",
}
_COMPRESSION = {"tokens": "token_count", "bytes_per_token": "bytes_per_token", "gini": "gini"}
CORPUS_MEASURES = {"corpus": "corpus", **_COMPRESSION, "renyi": "renyi_efficiency"}
CURVE_MEASURES = {"size": "size", **_COMPRESSION}


def _read_sizes(_context: object, _option: object, lists: tuple[str, ...]) -> list[int] | None:
    sizes = [size for each in lists for size in each.replace(",", " ").split()]
    if not all(size.isdecimal() and not size.startswith("0") for size in sizes):
        raise click.BadParameter("Give whole numbers with commas between, such as 8000,16000.")
    return [*map(int, sizes)] or None


@click.command()
@click.argument("vocabularies", nargs=-1, required=True)
@click.option("-t", "--text", help="The text to compare them on.")
@options.many_files
@click.option(
    "--corpus",
    "corpora",
    metavar="NAME",
    multiple=True,
    help="Compare on a stored corpus, as a job. Repeat it for several.",
)
@click.option(
    "--sizes",
    metavar="N,N,...",
    multiple=True,
    callback=_read_sizes,
    help="With --corpus: count tokens with each trained version cut down to these sizes.",
)
@flags(SideBySideRequest, without=("vocabularies",))
@options.as_json
def compare(
    vocabularies: tuple[str, ...],
    text: str | None,
    files: tuple[Path, ...],
    corpora: tuple[str, ...],
    sizes: list[int] | None,
    fields: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure vocabularies on the same text, and recommend one.

    With no --text, --file or --corpus, it reads standard input.

    \b
    Example:
      tokenry compare notes o200k -f sample.txt
      tokenry compare notes --corpus held-out --sizes 8000,16000,32000
    """
    if corpora and (files or text is not None):
        raise click.UsageError("Give a text or --corpus, not both.")
    if sizes and not corpora:
        raise click.UsageError("--sizes needs --corpus.")
    client = options.connect()
    answer: Comparison
    if corpora:
        corpus = corpora[0] if len(corpora) == 1 else corpora
        job = follow(client.evaluate(vocabularies, corpus, sizes=sizes, **fields))
        answer = from_json(Evaluation, job.result)
    else:
        answer = client.compare(vocabularies, read_texts(text, files), details=True, **fields)
    if as_json:
        show_json(answer)
        return
    _show_measures(answer)
    if len(corpora) > 1:
        _show_parts(answer, "corpora", CORPUS_MEASURES)
    if sizes:
        _show_parts(answer, "curve", CURVE_MEASURES)
    note(answer.reason)
    if isinstance(answer, Evaluation):
        warn_of(answer.warnings)


def _show_measures(answer: Comparison) -> None:
    rows = [
        {
            **{column: getattr(each, name) for column, name in MEASURES.items()},
            "recommended": _standing(each.vocabulary, answer),
            **{column: getattr(each, name, None) for column, name in DETAILS.items()},
            "numbers": each.numbers and Tokens(each.numbers.example),
            "digit_groups": each.numbers and _describe_groups(each.numbers.digit_groups),
        }
        for each in answer.results
    ]
    main, further = [*MEASURES, "recommended"], [*DETAILS, "numbers", "digit_groups"]
    # One table would be too wide for a terminal.
    tables = [main, ["vocabulary", *further]] if on_terminal() else [main + further]
    for position, columns in enumerate(tables):
        if position:
            click.echo()
        show_table(columns, [[row[column] for column in columns] for row in rows])


def _standing(vocabulary: str, answer: Comparison) -> bool | str:
    return "tied" if vocabulary in answer.tied else vocabulary == answer.recommended


def _describe_groups(groups: Mapping[str, Any] | None) -> str:
    if groups is None:
        return "irregular"
    return "single digits" if groups["size"] == 1 else f"{groups['size']} from the {groups['from']}"


def _show_parts(answer: Comparison, key: str, columns: Mapping[str, str]) -> None:
    """Show a row for each vocabulary's part: a corpus, or a point of its curve."""
    rows = [
        [each.vocabulary, *(getattr(part, name) for name in columns.values())]
        for each in answer.results
        for part in getattr(each, key)
    ]
    click.echo()
    show_table(["vocabulary", *columns], rows)


@click.command()
@options.vocabulary
@options.one_text
@flags(ExplainRequest, without=("vocabulary", "text"))
@options.as_json
def explain(
    vocabulary: str, text: str | None, file: Path | None, fields: dict[str, Any], as_json: bool
) -> None:
    """Show how a text is cut into pieces, and each merge in turn, or a Unigram's scores.

    With no TEXT or --file, it reads standard input.

    \b
    Example:
      tokenry explain o200k "strawberry"
    """
    text = read_text(text, file)
    explained = options.connect().explain(vocabulary, text, **fields)
    if as_json:
        show_json(explained)
        return
    steps = defaultdict(list)
    for step in explained.steps:
        steps[step.piece].append(step)
    rows: list[list[object]] = []
    for number, piece in enumerate(explained.pieces):
        texts = [symbol.text for symbol in piece.symbols]
        rows.append([number + 1, None, Tokens(texts), None])
        for step in steps[number]:
            texts = _after(step, texts)
            rows.append([number + 1, step.rank, Tokens(texts), None])
        rows[-1][-1] = " ".join(map(str, piece.ids))
    if any(token.score is not None for token in explained.tokens):
        scores = [[Tokens([token.text]), token.id, token.score] for token in explained.tokens]
        show_table(("token", "id", "score"), scores)
    else:
        show_table(("piece", "merge", "tokens", "ids"), rows)
    if on_terminal():
        from tokenry.cli.terminal import print_tokens

        click.echo()
        print_tokens([token.text for token in explained.tokens])
    warn_of(explained.warnings)


def _after(step: Step, texts: list[str]) -> list[str]:
    if step.left is None:  # the piece was taken whole
        return [step.token.text]
    return [*texts[: step.position], step.token.text, *texts[step.position + 2 :]]
