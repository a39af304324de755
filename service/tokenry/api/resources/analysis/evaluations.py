from typing import Any

from marshmallow import fields, validate

from tokenry.analysis.quality import measures
from tokenry.analysis.quality.details import LISTED_TOKENS, RENYI_ORDER
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, registry, resolve
from tokenry.api.http.fields import (
    BoundedList,
    Flag,
    Integer,
    Json,
    Number,
    Reference,
    Strings,
    Text,
    Texts,
)
from tokenry.api.http.schemas import EXAMPLE_PROVENANCE, Answer, Provenance, Request, Token
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.errors import InvalidInput
from tokenry.registry.jobs.store import Plan
from tokenry.registry.vocabularies.snapshot import Entry

blueprint = Blueprint("evaluations", "Compare vocabularies on a text, or on stored corpora")

MAX_COMPARED = 32
_FIRST_FEW = {"description": f"The first {LISTED_TOKENS}, by id."}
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
        }
    ],
    "recommended": "demo@1",
    "tied": [],
    "reason": "demo@1 needs the fewest tokens (4) among those that keep the text.",
}


class SideBySideRequest(Request):
    vocabularies = BoundedList(Reference(), required=True, minimum=1, maximum=MAX_COMPARED)
    min_coverage = Number(
        "What a vocabulary needs to be recommended.",
        validate=validate.Range(0, 1),
        load_default=measures.MIN_COVERAGE,
    )


class CompareRequest(SideBySideRequest):
    one_of = ("text", "texts")

    text = Text()
    texts = Texts("Encoded one by one, and measured together.")
    details = Flag("Add `renyi_efficiency`, `numbers` and the odd tokens.", load_default=False)


class EvaluationRequest(SideBySideRequest):
    one_of = ("corpus", "corpora")

    corpus = Text()
    corpora = BoundedList(
        Text(),
        "In place of `corpus`. Measured together, and each apart.",
        minimum=1,
        maximum=MAX_COMPARED,
    )
    sizes = BoundedList(
        Integer(minimum=1),
        "Each version that was trained here is also cut down to these sizes, for its `curve`.",
        minimum=1,
        maximum=MAX_COMPARED,
    )
    bigram_models = BoundedList(
        Text(), "Each gets its bits per byte, with its own vocabulary.", maximum=MAX_COMPARED
    )
    max_glitch_candidates = Integer(maximum=10_000, load_default=100)


class UnknownFragment(Answer):
    text = Text(f"As spelled in the text, up to {measures.LONGEST_FRAGMENT} code points.")
    count = Integer()


class NumberCuts(Answer):
    example = Strings("The tokens of 1234567.")
    digit_groups = Json(
        "`{size, from}`, if no token spans two such groups. Otherwise null.",
        {"type": ["object", "null"]},
    )
    whole_share = Number("The share of those groups that are one token.", allow_none=True)


class Measures(Provenance):
    """A ratio is null where it would divide by zero. The optional fields come with `details`."""

    optional = (
        *("renyi_efficiency", "numbers", "unreachable_token_count", "unreachable_tokens"),
        *("crossing_share", "crossing_token_count", "crossing_tokens"),
    )

    token_count = Integer()
    word_count = Integer("By ICU's word breaker: its segments that hold a letter or a number.")
    unknown_count = Integer()
    fertility = Number("Tokens per word.", allow_none=True)
    coverage = Number("The share of tokens that are not unknown.", allow_none=True)
    unknown_fragments = fields.List(fields.Nested(UnknownFragment))
    chars_per_token = Number(allow_none=True)
    bytes_per_token = Number(allow_none=True)
    attention_ratio = Number("(tokens / the fewest)²", allow_none=True)
    round_trip = Flag("Whether decoding gives the text back exactly.")
    changed_characters = Integer("Those that decoding drops or alters, as by lowering their case.")
    renyi_efficiency = Number(
        f"Of order {RENYI_ORDER}. It is 1 if every id is used equally often.", allow_none=True
    )
    crossing_token_count = Integer("Tokens that hold part of a character and some of another.")
    crossing_tokens = fields.List(fields.Nested(Token), metadata=_FIRST_FEW)
    crossing_share = Number("Their share of the text's tokens.", allow_none=True)
    unreachable_token_count = Integer("Tokens that encoding never produces. It may miss some.")
    unreachable_tokens = fields.List(fields.Nested(Token), metadata=_FIRST_FEW)
    numbers = fields.Nested(NumberCuts, allow_none=True)


class Comparison(Answer):
    results = fields.List(fields.Nested(Measures))
    recommended = Text(
        "Of those with enough coverage that change the text least, the one with the fewest tokens.",
        allow_none=True,
    )
    tied = Strings("In a tie, all that are equally good. `recommended` is the first.")
    reason = Text()


@blueprint.post("/compare", role="reader")
@blueprint.body(CompareRequest, example={"vocabularies": ["demo"], "text": "low lower"})
@blueprint.response(200, Comparison, example=EXAMPLE_COMPARISON)
def compare_vocabularies(body: dict[str, Any]) -> dict[str, Any]:
    """Compare vocabularies on a text"""
    candidates = [resolve(reference) for reference in body["vocabularies"]]
    texts = [body["text"]] if "text" in body else body["texts"]
    return measures.compare(
        candidates, texts, body["min_coverage"], client_check(), details=body["details"]
    )


@blueprint.post("/evaluations", role="writer")
@blueprint.body(EvaluationRequest, example=EXAMPLE_EVALUATION)
@starts_job(blueprint, "evaluation", EXAMPLE_EVALUATION)
def evaluate_vocabularies(body: dict[str, Any]) -> object:
    """Evaluate vocabularies on stored corpora

    The job's `result` is the answer of `/compare` with `details`, for all the text. It adds
    `corpus` and `corpus_digest` (null for several), `warnings`, a recommendation for each of its
    `languages` and `corpora`, and the `bits_per_byte` of each of its `bigram_models`. Each of its
    `results` adds the figures for its `languages` and `corpora`, `gini`, `curve`, `leakage`,
    `used_share`, `glitch_candidates` and `glitch_candidate_count`.
    """

    def plan() -> Plan:
        stored = registry()
        entries = [stored.catalog.find(each, fresh=True) for each in body["vocabularies"]]
        names = dict.fromkeys(body["corpora"] if "corpora" in body else [body["corpus"]])
        corpora = [stored.corpora.get(name) for name in names]
        if "sizes" in body:
            _check_any_can_be_cut(entries, min(body["sizes"]))
        models = [stored.bigram_models.get(name) for name in body.get("bigram_models", ())]
        details = body | {
            "vocabularies": [entry.reference for entry in entries],
            "bigram_models": [(model.name, model.id) for model in models],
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
        )
