"""POST /explain and POST /preview."""

from collections.abc import Iterable

from tokenry.analysis.describing import Describer, describe_merge
from tokenry.analysis.explain import explain
from tokenry.analysis.preview import preview
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import provenance, resolve, settings
from tokenry.api.http.examples import EXAMPLE_PROVENANCE
from tokenry.api.http.streaming import lazily
from tokenry.api.resources.vocabularies.ledgers import EXAMPLE_LEDGER_ROW
from tokenry.contract import limits
from tokenry.contract.common import Provenance
from tokenry.contract.inspection import ExplainRequest, Explanation, SplitText, TrainingPreview
from tokenry.contract.training import PreviewRequest
from tokenry.tokenizer.engines.interface import TracedPiece
from tokenry.training.options import resolve_options

blueprint = Blueprint("analysis", "See how a text is tokenized, and how tokens are learned")

_L, _O, _LO = (EXAMPLE_LEDGER_ROW[part] for part in ("left", "right", "token"))
_EXAMPLE_PIECE = {"text": "lo", "start": 0, "end": 2, "symbols": [_L, _O], "ids": [256]}
_EXAMPLE_TOKENS = [{"id": 256, "text": "lo", "hex": "6c6f", "start": 0, "end": 2}]
EXAMPLE_EXPLANATION = {
    **EXAMPLE_PROVENANCE,
    "normalized": "lo",
    "pieces": [_EXAMPLE_PIECE],
    "steps": [{"piece": 0, "rank": 1, "position": 0, "left": _L, "right": _O, "token": _LO}],
    "skipped_steps": [],
    "tokens": _EXAMPLE_TOKENS,
    "warnings": [],
}
EXAMPLE_PREVIEW = {
    "merges": [
        EXAMPLE_LEDGER_ROW
        | {"pair_count": 1, "replacements": 1, "corpus_tokens": 1, "bytes_per_token": 2.0}
    ],
    "stop_reason": "min_pair_count",
    "size": 257,
    "base": None,
    "initial": {"corpus_tokens": 2, "vocab_size": 256, "bytes_per_token": 1.0},
    "documents": [{"pieces": [_EXAMPLE_PIECE]}],
    "probe": {"pieces": [_EXAMPLE_PIECE]},
    "tokens": _EXAMPLE_TOKENS,
}


@blueprint.post("/explain", role="reader")
@blueprint.body(ExplainRequest, example={"vocabulary": "demo", "text": "lo"})
@blueprint.response(200, Explanation, example=EXAMPLE_EXPLANATION)
def explain_text(body: ExplainRequest) -> Explanation:
    """Explain a text's tokens

    Applying `steps` in order to the pieces' `symbols` gives the ids of `/encode`. The codes of
    `warnings` are `trailing_space`, `partial_word`, `special_token_text` and `unknown_tokens`.
    """
    _check_length([body.text], "/text")
    resolved = resolve(body.vocabulary)
    found = explain(resolved.tokenizer, body.text, parse_special=body.parse_special)
    return Explanation.of(
        found,
        **provenance(resolved),
        pieces=lazily(found.pieces),
        steps=lazily(found.steps),
        skipped_steps=lazily(found.skipped_steps),
        tokens=lazily(found.tokens),
    )


@blueprint.post("/preview", role="reader")
@blueprint.body(PreviewRequest, example={"documents": ["lo"], "min_pair_count": 1, "probe": "lo"})
@blueprint.response(200, TrainingPreview, example=EXAMPLE_PREVIEW)
def preview_training(body: PreviewRequest) -> TrainingPreview:
    """Train on a small text, and store nothing

    To replay the training, start from each piece's `symbols`. For each of `merges`, replace `left`
    and `right` by `token`, from left to right within a piece.
    """
    texts = [each if isinstance(each, str) else each["text"] for each in body.documents]
    probe = body.probe or ""
    _check_length(texts, "/documents")
    _check_length([probe], "/probe")
    base = None if body.base is None else resolve(body.base)
    extended = base.tokenizer if base else None
    options = resolve_options(body, extended)
    limits.VOCAB_SIZE.check(options.vocab_size or 0, settings(), "/vocab_size")

    labels = [None if isinstance(each, str) else each.get("language") for each in body.documents]
    made = preview(texts, options, probe, extended, labels)
    tokenizer, describer = made.tokenizer, Describer(made.tokenizer)

    def split_text(pieces: Iterable[TracedPiece]) -> SplitText:
        return SplitText(pieces=lazily(describer.pieces(pieces)))

    return TrainingPreview(
        merges=lazily(describe_merge(tokenizer, rank, row) for rank, row in made.merges),
        stop_reason=made.stop_reason,
        size=tokenizer.size,
        base=Provenance(**provenance(base)) if base else None,
        initial=made.before_merges(),
        documents=lazily(map(split_text, made.documents)),
        probe=None if body.probe is None else split_text(made.probe),
        tokens=lazily(describer.placed_tokens(tokenizer.encode_spans(probe))),
    )


def _check_length(texts: Iterable[str], pointer: str) -> None:
    limits.EXPLAINED_TEXT.check(sum(len(text.encode()) for text in texts), settings(), pointer)
