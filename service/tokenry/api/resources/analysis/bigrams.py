from typing import Any

from flask import Response
from marshmallow import fields

from tokenry.analysis.bigrams import Prediction
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import provenance, registry, resolve
from tokenry.api.http.fields import Integer, Name, Number, Reference, Text
from tokenry.api.http.schemas import (
    EXAMPLE_AUTHORSHIP,
    EXAMPLE_DIGEST,
    EXAMPLE_PROVENANCE,
    Answer,
    Authorship,
    PageQuery,
    Provenance,
    Request,
    Token,
    VocabularyRequest,
    example_page,
    page_of,
    token_object,
)
from tokenry.api.http.streaming import stream_json
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.registry.bigrams import identify
from tokenry.registry.database import models
from tokenry.registry.jobs.store import Plan
from tokenry.tokenizer.engines.interface import Tokenizer

blueprint = Blueprint("bigrams", "Baseline language models that count pairs of tokens")

EXAMPLE_REQUEST = {"name": "demo", "vocabulary": "demo", "corpus": "demo"}
EXAMPLE_MODEL = {
    "name": "demo",
    **EXAMPLE_PROVENANCE,
    "corpus": "demo",
    "corpus_digest": EXAMPLE_DIGEST,
    "targets": 5,
    "pairs": 5,
    "observations": 9,
    "job": "0f8c1d6e52b94a37a1c0d4e7b2f96358",
    **EXAMPLE_AUTHORSHIP,
}
EXAMPLE_FORECAST = {
    **EXAMPLE_PROVENANCE,
    "context": {"id": 1, "text": "A", "hex": "41"},
    "observations": 3,
    "targets": 5,
    "predictions": [
        {"id": 2, "text": "B", "hex": "42", "count": 2, "probability": 0.375},
        {"id": 3, "text": "C", "hex": "43", "count": 1, "probability": 0.25},
    ],
    "remaining_probability": 0.375,
}
_END_MARKER = {"id": None, "text": "<end>", "hex": ""}


class BigramModelRequest(VocabularyRequest):
    name = Name(required=True)
    corpus = Text(required=True)


class BigramModelQuery(PageQuery):
    vocabulary = Reference("Only the models fitted with this version.")


class PredictRequest(Request):
    prefix = Text("Only its last token counts. Empty, it is a document's start.", load_default="")
    top = Integer(minimum=1, load_default=5)


class BigramModel(Provenance, Authorship):
    name = Text()
    corpus = Text()
    corpus_digest = Text()
    targets = Integer("Every id in use, and the end marker.")
    pairs = Integer("Distinct pairs, which are all that is stored.")
    observations = Integer("The corpus's tokens, and an end marker for each document.")
    job = Text(allow_none=True)


class NextToken(Answer):
    id = Integer("Null for the end marker.", allow_none=True)
    text = Text()
    hex = Text()
    count = Integer("How often it followed the context.")
    probability = Number("(count + 1) / (observations + targets)")


class Forecast(Provenance):
    context = fields.Nested(Token, allow_none=True)
    observations = Integer("How often anything followed the context, the prefix's last token.")
    targets = Integer("Every id in use, and the end marker.")
    predictions = fields.List(fields.Nested(NextToken))
    remaining_probability = Number("Of all the targets that are not listed.")


@blueprint.post("/bigram-models", role="writer")
@blueprint.body(BigramModelRequest, example=EXAMPLE_REQUEST)
@starts_job(blueprint, "bigram_model", EXAMPLE_REQUEST)
def fit_bigram_model(body: dict[str, Any]) -> object:
    """Fit a bigram model

    It is a 409 if a model of another vocabulary or corpus has the name.
    """

    def plan() -> Plan:
        entry = registry().catalog.find(body["vocabulary"], fresh=True)
        corpus = registry().corpora.get(body["corpus"])
        registry().bigram_models.check_name(body["name"], entry, corpus)
        details = {"vocabulary": entry.reference, "corpus": corpus.name}
        return Plan(details, name=body["name"], corpora=[corpus], versions=[entry])

    return registry().jobs.submit("bigram_model", body, plan, **submitter())


@blueprint.get("/bigram-models", role="reader")
@blueprint.query(BigramModelQuery)
@blueprint.response(200, page_of(BigramModel), example=example_page(EXAMPLE_MODEL))
def list_bigram_models(query: dict[str, Any]) -> dict[str, Any]:
    """List bigram models"""
    entry = registry().catalog.find(query.pop("vocabulary")) if "vocabulary" in query else None
    page = registry().bigram_models.page(entry, **query)
    return {"items": [_shown(model) for model in page.items], "next_cursor": page.next_cursor}


@blueprint.get("/bigram-models/<name>", role="reader")
@blueprint.response(200, BigramModel, example=EXAMPLE_MODEL)
def get_bigram_model(name: str) -> dict[str, Any]:
    """Show a bigram model"""
    return _shown(registry().bigram_models.get(name))


@blueprint.delete("/bigram-models/<name>", role="admin")
@blueprint.response(204)
def delete_bigram_model(name: str) -> None:
    """Delete a bigram model"""
    registry().bigram_models.delete(name)


@blueprint.post("/bigram-models/<name>/predict", role="writer")
@blueprint.body(PredictRequest, example={"prefix": "A", "top": 2})
@blueprint.response(200, Forecast, example=EXAMPLE_FORECAST)
def predict_next_token(body: dict[str, Any], name: str) -> Response:
    """Predict the next token

    The likeliest come first. Ties go by id, with the end marker last. A corpus can be rebuilt
    from these counts, so they need the role that reads corpora.
    """
    model = registry().bigram_models.get(name)
    resolved, bigrams = resolve(model.version.reference), registry().bigram_models.counts(model)
    tokenizer = resolved.tokenizer
    context, observations, predictions, remaining = bigrams.predict(tokenizer, **body)
    return stream_json(
        {
            **provenance(resolved),
            "context": None if context is None else token_object(tokenizer, context),
            "observations": observations,
            "targets": bigrams.targets,
            "predictions": (_next_token(tokenizer, prediction) for prediction in predictions),
            "remaining_probability": remaining,
        }
    )


def _shown(model: models.BigramModel) -> dict[str, Any]:
    columns = ("corpus", "corpus_digest", "job", "created_at", "created_by")
    return {**identify(model), **model.summary, **{name: getattr(model, name) for name in columns}}


def _next_token(tokenizer: Tokenizer, prediction: Prediction) -> dict[str, Any]:
    token, count, probability = prediction
    shown = _END_MARKER if token is None else token_object(tokenizer, token)
    return {**shown, "count": count, "probability": probability}
