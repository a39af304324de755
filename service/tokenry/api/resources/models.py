"""The models that tokenry knows."""

from datetime import UTC, datetime
from typing import Any

from flask import Response
from marshmallow import validate

from tokenry.api.http.answers import json_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.fields import Integer, Text
from tokenry.api.http.schemas import PageQuery, example_page, page_of
from tokenry.api.resources.cost import examples
from tokenry.api.resources.cost.schemas import PriceAnswer
from tokenry.models.resolving import describe_listing
from tokenry.models.searching import search_listings
from tokenry.pricing.model_prices import ModelPrice
from tokenry.registry.database.paging import read_cursor, write_cursor

blueprint = Blueprint("models", "The published models, and the registry's own")


class ModelQuery(PageQuery):
    search = Text(
        "Words in the id, name or provider.", load_default="", validate=validate.Length(max=200)
    )
    provider = Text(validate=validate.Length(max=200))


class PricedModel(PriceAnswer):
    name = Text()
    context_window = Integer(allow_none=True)
    family = Text("Its vocabulary family, where that is known.", allow_none=True)


@blueprint.get("/models", role="reader")
@blueprint.query(ModelQuery)
@blueprint.response(200, page_of(PricedModel), example=example_page(examples.MODEL))
def list_models(query: dict[str, Any]) -> Response:
    """Search the models that have a token price

    A model's maker comes before those who resell it.
    """
    today = datetime.now(UTC).date()
    found = search_listings(query["search"], query.get("provider"), today)
    start = max(0, read_cursor(query["cursor"], int)) if query.get("cursor") else 0
    end = start + query["limit"]
    items = []
    for listing in found[start:end]:
        model = describe_listing(listing)
        items.append(
            {
                **ModelPrice(listing, today).describe(),
                "name": listing.model.name or listing.model.id,
                "context_window": model.window.context_window,
                "family": model.family.name if model.family else None,
            }
        )
    return json_answer({"items": items, "next_cursor": write_cursor(end) if found[end:] else None})
