from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tokenry.access import require_unscoped
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry, service
from tokenry.contract.jobs import Health, Readiness

blueprint = Blueprint("operation", "Health and metrics")


@blueprint.get("/healthz", role="public")
@blueprint.response(200, Health, example={"status": "ok"})
def check_health() -> Health:
    """Say that the process answers"""
    return Health()


@blueprint.get("/readyz", role="public")
@blueprint.response(200, Readiness, example={"status": "ok", "broker": "up"})
def check_readiness() -> Readiness:
    """Say that the database answers and is migrated

    It is a 503 otherwise.
    """
    registry().check()
    return Readiness(broker="up" if registry().broker.is_reachable() else "down")


@blueprint.get("/metrics", role="reader")
@blueprint.response(
    200,
    {"type": "string"},
    content_type="text/plain",
    example='tokenry_tokens_total{operation="encode"} 3.0\n',
)
def read_metrics() -> Response:
    """Give Prometheus the metrics of all this server's processes"""
    require_unscoped("The metrics count the work of")
    return Response(service().metrics.render(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
