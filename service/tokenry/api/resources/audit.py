from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry
from tokenry.api.http.examples import EXAMPLE_AUTHORSHIP, example_page
from tokenry.contract.audit import AuditEntry, AuditQuery
from tokenry.contract.common import Page

blueprint = Blueprint("audit", "Who changed what, and when")

EXAMPLE_ENTRY = {**EXAMPLE_AUTHORSHIP, "action": "vocabulary.delete", "object": "demo@1"}


@blueprint.get("/audit", role="admin")
@blueprint.query(AuditQuery)
@blueprint.response(200, Page[AuditEntry], example=example_page(EXAMPLE_ENTRY))
def list_changes(query: AuditQuery) -> Page[AuditEntry]:
    """List every change, newest first

    A scoped key sees the changes to what is its own.
    """
    return registry().audit.page(query)
