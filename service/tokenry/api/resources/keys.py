from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import caller, registry, settings
from tokenry.api.http.examples import EXAMPLE_AUTHORSHIP, example_page
from tokenry.contract.common import DryRunQuery, Page, PageQuery
from tokenry.contract.keys import Caller, Key, KeyRequest, NewKey
from tokenry.registry.keys import scope_fields

blueprint = Blueprint("keys", "Who may call")

EXAMPLE_HOLDER = {"name": "search", "role": "reader", "expires_at": None, "rate_limit": None}
EXAMPLE_KEY = {"id": "5be0c86d1f74", **EXAMPLE_HOLDER, **EXAMPLE_AUTHORSHIP}


@blueprint.post("/keys", role="admin")
@blueprint.query(DryRunQuery)
@blueprint.body(KeyRequest, example={"role": "reader", "name": "search"})
@blueprint.response(201, NewKey, example={**EXAMPLE_KEY, "key": "the secret"})
def create_key(query: DryRunQuery, body: KeyRequest) -> tuple[NewKey, dict[str, str]]:
    """Make a key

    The first key closes an open server for good, so make that one an admin's. With the `name` and
    `secret` of a live key, this replaces that key's role, scope and limits.
    """
    key = registry().keys.create(body, by=caller().name, dry_run=query.dry_run)
    return key, {"Cache-Control": "no-store"}


@blueprint.get("/keys", role="admin")
@blueprint.query(PageQuery)
@blueprint.response(200, Page[Key], example=example_page(EXAMPLE_KEY))
def list_keys(query: PageQuery) -> Page[Key]:
    """List the keys that have not been revoked

    An expired key is listed, and keeps its name, until it is revoked.
    """
    return registry().keys.page(query.limit, query.cursor)


@blueprint.get("/keys/self", role="reader")
@blueprint.response(200, Caller, example={**EXAMPLE_HOLDER, "open": False})
def get_caller() -> Caller:
    """Show what this request's key may do"""
    who = caller()
    rate_limit = who.rate_limit or settings().rate_limit or None
    return Caller.of(who, **scope_fields(who.scope), open=who.name is None, rate_limit=rate_limit)


@blueprint.delete("/keys/<id>", role="admin")
@blueprint.response(204)
def revoke_key(id: str) -> None:
    """Revoke a key, by its id or its name

    Every process refuses it within a second.
    """
    registry().keys.revoke(id)
