from tokenry.analysis.bigrams import Prediction
from tokenry.analysis.describing import describe_token
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry, resolve
from tokenry.api.http.examples import (
    EXAMPLE_AUTHORSHIP,
    EXAMPLE_DIGEST,
    EXAMPLE_PROVENANCE,
    example_page,
)
from tokenry.api.http.streaming import lazily
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.contract.bigrams import (
    BigramModel,
    BigramModelQuery,
    BigramModelRequest,
    Forecast,
    NextToken,
    PredictRequest,
)
from tokenry.contract.common import Page
from tokenry.registry.bigrams import describe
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


@blueprint.post("/bigram-models", role="writer")
@blueprint.body(BigramModelRequest, example=EXAMPLE_REQUEST)
@starts_job(blueprint, "bigram_model", EXAMPLE_REQUEST)
def fit_bigram_model(body: BigramModelRequest) -> models.Job:
    """Fit a bigram model

    It is a 409 if a model of another vocabulary or corpus has the name.
    """

    def plan() -> Plan:
        entry = registry().catalog.find(body.vocabulary, fresh=True)
        corpus = registry().corpora.get(body.corpus)
        registry().bigram_models.check_name(body.name, entry, corpus)
        details = {"vocabulary": entry.reference, "corpus": corpus.name}
        return Plan(details, name=body.name, corpora=[corpus], versions=[entry])

    return registry().jobs.submit("bigram_model", body, plan, **submitter())


@blueprint.get("/bigram-models", role="reader")
@blueprint.query(BigramModelQuery)
@blueprint.response(200, Page[BigramModel], example=example_page(EXAMPLE_MODEL))
def list_bigram_models(query: BigramModelQuery) -> Page[BigramModel]:
    """List bigram models"""
    entry = None if query.vocabulary is None else registry().catalog.find(query.vocabulary)
    return registry().bigram_models.page(entry, query)


@blueprint.get("/bigram-models/<name>", role="reader")
@blueprint.response(200, BigramModel, example=EXAMPLE_MODEL)
def get_bigram_model(name: str) -> BigramModel:
    """Show a bigram model"""
    return describe(registry().bigram_models.get(name))


@blueprint.delete("/bigram-models/<name>", role="admin")
@blueprint.response(204)
def delete_bigram_model(name: str) -> None:
    """Delete a bigram model"""
    registry().bigram_models.delete(name)


@blueprint.post("/bigram-models/<name>/predict", role="writer")
@blueprint.body(PredictRequest, example={"prefix": "A", "top": 2})
@blueprint.response(200, Forecast, example=EXAMPLE_FORECAST)
def predict_next_token(body: PredictRequest, name: str) -> Forecast:
    """Predict the next token

    The likeliest come first. Ties go by id, with the end marker last. A corpus can be rebuilt
    from these counts, so they need the role that reads corpora.
    """
    model = registry().bigram_models.get(name)
    resolved, bigrams = resolve(model.version.reference), registry().bigram_models.counts(model)
    tokenizer = resolved.tokenizer
    ranking = bigrams.predict(tokenizer, body.prefix, body.top)
    return Forecast(
        vocabulary=resolved.reference,
        digest=resolved.digest,
        context=None if ranking.context is None else describe_token(tokenizer, ranking.context),
        observations=ranking.observations,
        targets=bigrams.targets,
        predictions=lazily(_next_token(tokenizer, each) for each in ranking.predictions),
        remaining_probability=ranking.remaining_probability,
    )


def _next_token(tokenizer: Tokenizer, prediction: Prediction) -> NextToken:
    token, count, probability = prediction
    if token is None:
        return NextToken(id=None, text="<end>", hex="", count=count, probability=probability)
    text, data = tokenizer.token_text(token), tokenizer.token_bytes(token) or b""
    return NextToken(id=token, text=text, hex=data.hex(), count=count, probability=probability)
