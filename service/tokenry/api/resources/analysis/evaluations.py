from tokenry.analysis.quality import measures
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, registry, resolve
from tokenry.api.http.examples import EXAMPLE_PROVENANCE
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.contract.evaluations import CompareRequest, Comparison, EvaluationRequest
from tokenry.contract.json_form import to_json
from tokenry.errors import InvalidInput
from tokenry.registry.database import models
from tokenry.registry.jobs.store import Plan
from tokenry.registry.vocabularies.snapshot import Entry

blueprint = Blueprint("evaluations", "Compare vocabularies on a text, or on stored corpora")

EXAMPLE_EVALUATION = {"vocabularies": ["demo"], "corpus": "starter"}
EXAMPLE_COMPARISON = {
    "results": [
        {
            **EXAMPLE_PROVENANCE,
            "token_count": 4,
            "word_count": 2,
            "unknown_count": 0,
            "fertility": 2.0,
            "coverage": 1.0,
            "unknown_fragments": [],
            "chars_per_token": 2.25,
            "bytes_per_token": 2.25,
            "attention_ratio": 1.0,
            "round_trip": True,
            "changed_characters": 0,
            **dict.fromkeys(measures.DETAILS),
        }
    ],
    "recommended": "demo@1",
    "tied": [],
    "reason": "demo@1 needs the fewest tokens (4) among those that keep the text.",
}


@blueprint.post("/compare", role="reader")
@blueprint.body(CompareRequest, example={"vocabularies": ["demo"], "text": "low lower"})
@blueprint.response(200, Comparison, example=EXAMPLE_COMPARISON)
def compare_vocabularies(body: CompareRequest) -> Comparison:
    """Compare vocabularies on a text"""
    candidates = [resolve(reference) for reference in body.vocabularies]
    return measures.compare(candidates, body, client_check())


@blueprint.post("/evaluations", role="writer")
@blueprint.body(EvaluationRequest, example=EXAMPLE_EVALUATION)
@starts_job(blueprint, "evaluation", EXAMPLE_EVALUATION)
def evaluate_vocabularies(body: EvaluationRequest) -> models.Job:
    """Evaluate vocabularies on stored corpora

    The job's `result` is the answer of `/compare` with `details`, for all the text. It adds
    `corpus` and `corpus_digest` (null for several), `warnings`, a recommendation for each of its
    `languages` and `corpora`, and the `bits_per_byte` of each of its `bigram_models`. Each of its
    `results` adds the figures for its `languages` and `corpora`, `gini`, `curve`, `leakage`,
    `used_share`, `glitch_candidates` and `glitch_candidate_count`.
    """

    def plan() -> Plan:
        stored = registry()
        entries = [stored.catalog.find(each, fresh=True) for each in body.vocabularies]
        corpora = [stored.corpora.get(name) for name in body.corpus_names]
        if body.sizes:
            _check_any_can_be_cut(entries, min(body.sizes))
        scored = [stored.bigram_models.get(name) for name in body.bigram_models or ()]
        details = to_json(body) | {
            "details_version": 2,
            "vocabularies": [entry.reference for entry in entries],
            "bigram_models": [(model.name, model.id) for model in scored],
        }
        return Plan(details, corpora=corpora, versions=list({e.id: e for e in entries}.values()))

    return registry().jobs.submit("evaluation", body, plan, **submitter())


def _check_any_can_be_cut(entries: list[Entry], smallest: int) -> None:
    versions = (registry().vocabularies.get(entry.reference) for entry in entries)
    if not any(version.job and version.size >= smallest for version in versions):
        raise InvalidInput(
            "no_curve",
            f"`sizes` needs a version that was trained here and has at least {smallest:,} ids. "
            "Train the largest size, and evaluate that version.",
            "/sizes",
            value=smallest,
        )
