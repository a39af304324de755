from dataclasses import replace

from flask import Response

from tokenry.api.http.answers import csv_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, registry, resolve, settings
from tokenry.api.http.multipart import MULTIPART_TYPE
from tokenry.api.http.streaming import lazily
from tokenry.api.resources.corpora import request_uploads
from tokenry.api.resources.cost import examples
from tokenry.api.resources.cost.tables import comparison_table, estimate_table, report_table
from tokenry.contract.common import FormatQuery
from tokenry.contract.cost import (
    CostComparison,
    CostComparisonRequest,
    CostEstimate,
    CostReport,
    EstimateRequest,
    ReportQuery,
)
from tokenry.intake.usage_logs import price_logs
from tokenry.pricing import estimates
from tokenry.registry.estimates import EstimateStore

blueprint = Blueprint("cost", "What each language costs, and what was spent")

_FILE = {"type": "string", "format": "binary"}
_LOG_BODIES = {
    "application/jsonl": {"schema": _FILE, "example": examples.LOG},
    "text/csv": {"schema": _FILE},
    MULTIPART_TYPE: {
        "schema": {"type": "object", "properties": {"files": {"type": "array", "items": _FILE}}}
    },
}
_CSV_EXAMPLE = "language,name,basis,input_tokens,...\neng_Latn,English,projected,1000,..."


@blueprint.post("/cost-estimate", role="reader")
@blueprint.body(EstimateRequest, example=examples.ESTIMATE_REQUEST)
@blueprint.query(FormatQuery)
@blueprint.response(200, CostEstimate, example=examples.ESTIMATE)
@blueprint.csv_response(example=_CSV_EXAMPLE)
def estimate_cost(body: EstimateRequest, query: FormatQuery) -> CostEstimate | Response:
    """Estimate what each language costs

    A `model` and token counts are enough: the premiums then come from built-in measurements of
    FLORES-200. Send real `translations` or a parallel `corpus` to have your own text counted.
    """
    estimate = estimates.estimate_cost(body, registry().models.entries(), _store())
    if query.format == "csv":
        return csv_answer("cost-estimate.csv", *estimate_table(estimate), bom=query.bom)
    return estimate


@blueprint.post("/cost-comparison", role="reader")
@blueprint.body(CostComparisonRequest, example=examples.COMPARISON_REQUEST)
@blueprint.query(FormatQuery)
@blueprint.response(200, CostComparison, example=examples.COMPARISON)
@blueprint.csv_response(example=_CSV_EXAMPLE)
def compare_costs(body: CostComparisonRequest, query: FormatQuery) -> CostComparison | Response:
    """Find the cheapest model for each language

    Token counts are in the first model's tokens. They are converted for the other models, so that
    every estimate prices the same content.
    """
    comparison = estimates.compare_costs(body, registry().models.entries(), _store())
    if query.format == "csv":
        return csv_answer("cost-comparison.csv", *comparison_table(comparison), bom=query.bom)
    return replace(comparison, estimates=lazily(comparison.estimates))


@blueprint.post("/cost-reports", role="reader")
@blueprint.query(ReportQuery)
@blueprint.doc(requestBody={"required": True, "content": _LOG_BODIES})
@blueprint.response(200, CostReport, example=examples.REPORT)
@blueprint.csv_response(example="model,requests,input_tokens,...\ngpt-4o,1,1000,...")
def report_costs(query: ReportQuery) -> CostReport | Response:
    """Price a log of requests

    The body is JSON Lines or a table, or multipart files, and may be compressed. It may hold
    providers' responses or exports, token columns, or the logs of LiteLLM, Bedrock, Langfuse,
    LangChain or OpenTelemetry. The log is not stored.
    """
    uploads = request_uploads("max_log_bytes")
    report = price_logs(uploads, query, registry().models.entries(), settings(), client_check())
    if query.format == "csv":
        return csv_answer("cost-report.csv", *report_table(report, query.group_keys), bom=query.bom)
    return replace(report, groups=lazily(report.groups), unpriced=lazily(report.unpriced))


def _store() -> EstimateStore:
    return EstimateStore(registry(), settings(), resolve, client_check())
