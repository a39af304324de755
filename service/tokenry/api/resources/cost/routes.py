from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
from flask import Response

from tokenry.api.http.answers import csv_answer, json_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, settings
from tokenry.api.http.schemas import FormatQuery
from tokenry.api.http.streaming import Written, stream_json
from tokenry.api.resources.corpora import request_uploads
from tokenry.api.resources.cost import examples
from tokenry.api.resources.cost.estimates import compare_models, estimate_one
from tokenry.api.resources.cost.report_process import Task, price_log
from tokenry.api.resources.cost.report_schemas import LOG_BODIES, CostReport, ReportQuery
from tokenry.api.resources.cost.schemas import (
    ComparisonAnswer,
    ComparisonRequest,
    CostAnswer,
    CostRequest,
)

blueprint = Blueprint("cost", "What each language costs, and what was spent")

# Programs may read the CSV by position, so a new column goes at the end.
_CSV_COLUMNS = (
    *("language", "name", "basis", "input_tokens", "cached_tokens", "output_tokens", "premium"),
    *("sentences", "attention_ratio", "context_share", "requests", "cost_per_request", "cost"),
    *("premium_low", "premium_high", "currency", "model", "provider", "vocabulary", "digest"),
    *("corpus", "warnings", "cache_write_tokens", "processing", "family", "fits"),
)
_GROUP_COLUMNS = (
    "requests",
    "input_tokens",
    "cached_tokens",
    "cache_write_tokens",
    "output_tokens",
    "cost",
)
_CSV_EXAMPLE = "language,name,basis,input_tokens,...\neng_Latn,English,projected,1000,..."


@blueprint.post("/cost-estimate", role="reader")
@blueprint.body(CostRequest, example=examples.ESTIMATE_REQUEST)
@blueprint.query(FormatQuery)
@blueprint.response(200, CostAnswer, example=examples.ESTIMATE)
@blueprint.csv_response(example=_CSV_EXAMPLE)
def estimate_cost(body: dict[str, Any], query: dict[str, Any]) -> Response:
    """Estimate what each language costs

    A `model` and token counts are enough: the premiums then come from built-in measurements of
    FLORES-200. Send real `translations` or a parallel `corpus` to have your own text counted.
    """
    answer = estimate_one(body)
    if query["format"] == "json":
        return json_answer(answer)
    rows = [[row[name] for name in _CSV_COLUMNS] for row in _csv_rows(answer)]
    return csv_answer("cost-estimate.csv", _CSV_COLUMNS, rows, bom=query["bom"])


@blueprint.post("/cost-comparison", role="reader")
@blueprint.body(ComparisonRequest, example=examples.COMPARISON_REQUEST)
@blueprint.query(FormatQuery)
@blueprint.response(200, ComparisonAnswer, example=examples.COMPARISON)
@blueprint.csv_response(example=_CSV_EXAMPLE)
def compare_costs(body: dict[str, Any], query: dict[str, Any]) -> Response:
    """Find the cheapest model for each language

    Token counts are in the first model's tokens. They are converted for the other models, so that
    every estimate prices the same content.
    """
    answer = compare_models(body)
    if query["format"] == "json":
        return json_answer(answer)
    rows = (
        [
            *(row[name] for name in _CSV_COLUMNS),
            estimate["token_ratio"],
            answer["cheapest"][row["language"]] == estimate["model"],
        ]
        for estimate in answer["estimates"]
        for row in _csv_rows(estimate, answer["warnings"])
    )
    header = (*_CSV_COLUMNS, "token_ratio", "cheapest")
    return csv_answer("cost-comparison.csv", header, rows, bom=query["bom"])


@blueprint.post("/cost-reports", role="reader")
@blueprint.query(ReportQuery)
@blueprint.doc(requestBody={"required": True, "content": LOG_BODIES})
@blueprint.response(200, CostReport, example=examples.REPORT)
@blueprint.csv_response(example="model,requests,input_tokens,...\ngpt-4o,1,1000,...")
def report_costs(query: dict[str, Any]) -> Response:
    """Price a log of requests

    The body is JSON Lines or a table, or multipart files, and may be compressed. A record has a
    provider's own `model` and `usage`, or token columns. The log is not stored.
    """
    group_by = query.get("group_by", ["model"])
    options = {
        "group_by": group_by,
        "max_groups": settings().max_report_groups,
        **{name: query.get(name) for name in ("model", "provider", "processing")},
    }
    reading = {
        "charset": query.get("charset"),
        "max_bytes": settings().max_log_bytes,
        "max_workbook_bytes": settings().max_workbook_bytes,
        "limit_setting": "max_log_bytes",
    }
    uploads = request_uploads("max_log_bytes")
    summary, lines = price_log(uploads, Task(options, reading), client_check())
    if query["format"] == "json":
        return stream_json({"groups": (Written([line]) for line in lines), **summary})
    header = (*group_by, *_GROUP_COLUMNS, "currency", "unpriced", "warnings")
    rows = _report_rows(group_by, map(orjson.loads, lines), summary)
    return csv_answer("cost-report.csv", header, rows, bom=query["bom"])


def _csv_rows(answer: Mapping[str, Any], more_warnings: Sequence[Any] = ()) -> Iterator[Any]:
    """Every row says what it rests on, because the file will be passed on without the request."""
    price = answer["price"] or {}
    shared = {
        **{name: price.get(name) for name in ("currency", "model", "provider", "processing")},
        **{name: answer[name] for name in ("vocabulary", "digest", "family", "corpus")},
    }
    warnings = " ".join(warning.detail for warning in [*answer["warnings"], *more_warnings])
    for language in answer["languages"]:
        low, high = language["premium_interval"] or (None, None)
        yield {**language, **shared, "premium_low": low, "premium_high": high, "warnings": warnings}
        warnings = ""


def _report_rows(
    group_by: Sequence[str], groups: Iterator[Any], summary: Mapping[str, Any]
) -> Iterator[list[object]]:
    """Records that could not be priced come last, with a reason and no cost."""
    warnings = " ".join(warning["detail"] for warning in summary["warnings"])
    for group in chain(groups, summary["unpriced"]):
        if "keys" in group:
            keys, reason = list(group["keys"].values()), None
        else:
            keys = [group["model"] if name.lower() == "model" else None for name in group_by]
            place = f"{group['file']}, line {group['first_line']}"
            reason = f"{group['model'] or 'No model'} ({place}): {group['reason']}"
        yield [*keys, *map(group.get, _GROUP_COLUMNS), summary["currency"], reason, warnings]
        warnings = ""
