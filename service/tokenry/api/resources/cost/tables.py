"""The cost routes' answers as CSV. Programs may read by position, so a new column goes last."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

from tokenry.contract.cost import CostComparison, CostEstimate, CostReport
from tokenry.contract.json_form import members_of
from tokenry.errors import Notice

Row = dict[str, object]
Table = tuple[Sequence[str], Iterable[Sequence[object]]]  # a header and its rows

_ESTIMATE_COLUMNS = (
    *("language", "name", "basis", "input_tokens", "cached_tokens", "output_tokens", "premium"),
    *("sentences", "attention_ratio", "context_share", "requests", "cost_per_request", "cost"),
    *("premium_low", "premium_high", "currency", "model", "provider", "vocabulary", "digest"),
    *("corpus", "warnings", "cache_write_tokens", "processing", "family", "fits"),
)
_RANGE_COLUMNS = ("cost_low", "cost_high")
_GROUP_COLUMNS = (
    *("requests", "input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens"),
    *("cost", "currency", "unpriced", "warnings"),
)


def estimate_table(estimate: CostEstimate) -> Table:
    header = (*_ESTIMATE_COLUMNS, *_RANGE_COLUMNS)
    return header, (_cells(row, header) for row in _language_rows(estimate))


def comparison_table(comparison: CostComparison) -> Table:
    header = (*_ESTIMATE_COLUMNS, "token_ratio", "cheapest", *_RANGE_COLUMNS)

    def rows() -> Iterator[list[object]]:
        for estimate in comparison.estimates:
            for row in _language_rows(estimate, comparison.warnings):
                cheapest = comparison.cheapest[str(row["language"])]
                row["token_ratio"] = estimate.token_ratio
                row["cheapest"] = cheapest and cheapest == estimate.model
                yield _cells(row, header)

    return header, rows()


def report_table(report: CostReport, key_names: Sequence[str]) -> Table:
    """Records that could not be priced come last, with a reason and no cost."""
    unpriced = (
        {
            **members_of(each),
            "unpriced": f"{each.model or 'No model'} ({each.file}, line {each.first_line}): "
            + each.reason,
        }
        for each in report.unpriced
    )

    def rows() -> Iterator[list[object]]:
        warnings = _joined(report.warnings)
        for row in chain(map(members_of, report.groups), unpriced):
            row |= {"currency": report.currency, "warnings": warnings}
            yield [*row["keys"].values(), *_cells(row, _GROUP_COLUMNS)]
            warnings = ""

    return (*key_names, *_GROUP_COLUMNS), rows()


def _language_rows(estimate: CostEstimate, more_warnings: Sequence[Notice] = ()) -> Iterator[Row]:
    """Every row says what it rests on, because the file will be passed on without the request."""
    shared = members_of(estimate) | (members_of(estimate.price) if estimate.price else {})
    warnings = _joined([*estimate.warnings, *more_warnings])
    for language in estimate.languages:
        row = shared | members_of(language) | {"warnings": warnings}
        row["premium_low"], row["premium_high"] = language.premium_interval or (None, None)
        row["cost_low"], row["cost_high"] = language.cost_interval or (None, None)
        yield row
        warnings = ""


def _cells(row: Row, columns: Sequence[str]) -> list[object]:
    return [f"{cell:f}" if isinstance(cell, Decimal) else cell for cell in map(row.get, columns)]


def _joined(warnings: Iterable[Notice]) -> str:
    return " ".join(warning.detail for warning in warnings)
