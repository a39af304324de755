"""The published models, and the registry's own."""

from datetime import UTC, datetime

from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import caller, registry
from tokenry.api.http.examples import EXAMPLE_AUTHORSHIP, example_page
from tokenry.contract.common import DryRunQuery, Page
from tokenry.contract.models import ModelEntry, ModelQuery, PricedModel, RegistryModel
from tokenry.models.describing import search_models
from tokenry.registry.database.paging import read_cursor, write_cursor

blueprint = Blueprint("models", "The published models, and the registry's own")

EXAMPLE_PRICE: dict[str, object] = {
    "input_per_million": "2.5",
    "output_per_million": "10",
    "cached_per_million": "1.25",
    "cache_write_per_million": None,
    "currency": "USD",
    "per_request": None,
    "tiers": [],
    "model": "gpt-4o",
    "provider": "openai",
    "processing": "standard",
    "date": "2026-01-15",
    "source": "genai-prices",
    "version": "0.4.0",
}
_EXAMPLE_MODEL = {
    **EXAMPLE_PRICE,
    "name": "gpt 4o",
    "context_window": 128_000,
    "max_input_tokens": None,
    "family": "o200k_base",
}
_EXAMPLE_ENTRY = {"like": "gpt-4o", "discount": "0.2"}
_EXAMPLE_STORED = {"name": "azure/support-bot", **_EXAMPLE_ENTRY, **EXAMPLE_AUTHORSHIP}


@blueprint.get("/models", role="reader")
@blueprint.query(ModelQuery)
@blueprint.response(200, Page[PricedModel], example=example_page(_EXAMPLE_MODEL))
def list_models(query: ModelQuery) -> Page[PricedModel]:
    """Search the registry's own models, and the published ones that have a token price

    The registry's come first, and a model's maker comes before those who resell it.
    """
    start = max(0, read_cursor(query.cursor, int)) if query.cursor else 0
    end = start + query.limit
    own, today = registry().models.entries(), datetime.now(UTC).date()
    found = search_models(query.search, query.provider, own, today, slice(start, end + 1))
    return Page(found[: query.limit], write_cursor(end) if found[query.limit :] else None)


@blueprint.put("/models/<path:name>", role="admin")
@blueprint.query(DryRunQuery)
@blueprint.body(ModelEntry, example=_EXAMPLE_ENTRY)
@blueprint.response(200, RegistryModel, example=_EXAMPLE_STORED)
def put_model(query: DryRunQuery, body: ModelEntry, name: str) -> RegistryModel:
    """Create or replace one of the registry's own models

    The name may hold slashes, and may end in `*` to cover many. Estimates, comparisons, counts,
    fitting and cost reports use it in every process within a second.
    """
    return registry().models.put(name, body, by=caller().name, dry_run=query.dry_run)


@blueprint.get("/models/<path:name>", role="reader")
@blueprint.response(200, RegistryModel, example=_EXAMPLE_STORED)
def get_model(name: str) -> RegistryModel:
    """Show one of the registry's own models"""
    return registry().models.get(name)


@blueprint.delete("/models/<path:name>", role="admin")
@blueprint.response(204)
def delete_model(name: str) -> None:
    """Delete one of the registry's own models"""
    registry().models.delete(name)
