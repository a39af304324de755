from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from flask import Response
from marshmallow import fields

from tokenry.analysis.explain import explain
from tokenry.analysis.preview import Preview, preview
from tokenry.analysis.quality.measures import ratio
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import provenance, registry, resolve, settings
from tokenry.api.http.fields import (
    Documents,
    Flag,
    Ids,
    Integer,
    Number,
    Reference,
    Text,
    check_batch,
)
from tokenry.api.http.schemas import (
    EXAMPLE_PROVENANCE,
    Answer,
    Notice,
    PlacedToken,
    Provenance,
    Token,
    VocabularyRequest,
    placed_tokens,
    token_object,
)
from tokenry.api.http.streaming import stream_json
from tokenry.api.resources.vocabularies.ledger_schemas import (
    EXAMPLE_LEDGER_ROW,
    LedgerRow,
    ledger_row,
)
from tokenry.api.resources.vocabularies.training_options import TrainingOptionsRequest
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines import interface
from tokenry.tokenizer.engines.interface import Spans, Tokenizer, TracedPiece
from tokenry.training.options import resolve_options

blueprint = Blueprint("analysis", "See how a text is tokenized, and how tokens are learned")

Show = Callable[[int | None], dict[str, Any] | None]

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


class ExplainRequest(VocabularyRequest):
    text = Text(required=True)
    parse_special = Flag("Read the text of a special token as that token.", load_default=False)


class PreviewRequest(TrainingOptionsRequest):
    documents = Documents(required=True, validate=check_batch)
    base = Reference(
        "A BPE vocabulary to extend or prune. The ledger then holds only the new merges."
    )
    probe = Text("A text to encode with the result.")
    # The ledger spells every token, so its size is the text's times this.
    max_token_bytes = Integer("256 by default.", minimum=1, maximum=1024)


class Piece(Answer):
    text = Text("As prepared.")
    start = Integer("In code points of the text as sent.")
    end = Integer("Excluded.")
    symbols = fields.List(fields.Nested(Token), metadata={"description": "Before any merge."})
    ids = Ids("After every merge.")


class Step(Answer):
    """A piece taken whole under `ignore_merges` has one step, with null `rank`, `left`, `right`."""

    piece = Integer("Its index in `pieces`.")
    rank = Integer(allow_none=True)
    position = Integer("The index of `left` among the piece's tokens as they then stand.")
    left = fields.Nested(Token, allow_none=True)
    right = fields.Nested(Token, allow_none=True)
    token = fields.Nested(Token)


class PromptWarning(Notice):
    start = Integer("The first place that it applies to.")
    end = Integer()
    examples = fields.List(fields.Nested(Token))


class ScoredToken(PlacedToken):
    optional = ("score",)

    score = Number("A Unigram token's log probability. The chosen tokens have the highest sum.")


class Explanation(Provenance):
    normalized = Text()
    pieces = fields.List(fields.Nested(Piece))
    steps = fields.List(fields.Nested(Step))
    skipped_steps = fields.List(
        fields.Nested(Step),
        metadata={"description": "For each piece taken whole, the merges that make its token."},
    )
    tokens = fields.List(fields.Nested(ScoredToken))
    warnings = fields.List(fields.Nested(PromptWarning))


class SplitText(Answer):
    pieces = fields.List(fields.Nested(Piece))


class BeforeMerges(Answer):
    corpus_tokens = Integer()
    vocab_size = Integer()
    bytes_per_token = Number(allow_none=True)


class TrainingPreview(Answer):
    merges = fields.List(fields.Nested(LedgerRow))
    stop_reason = Text(allow_none=True)
    size = Integer()
    base = fields.Nested(Provenance, allow_none=True)
    initial = fields.Nested(BeforeMerges)
    documents = fields.List(
        fields.Nested(SplitText),
        metadata={"description": "As counted: with no special tokens, and once if deduplicated."},
    )
    probe = fields.Nested(SplitText, allow_none=True)
    tokens = fields.List(fields.Nested(PlacedToken), metadata={"description": "The probe's."})


@blueprint.post("/explain", role="reader")
@blueprint.body(ExplainRequest, example={"vocabulary": "demo", "text": "lo"})
@blueprint.response(200, Explanation, example=EXAMPLE_EXPLANATION)
def explain_text(body: dict[str, Any]) -> Response:
    """Explain a text's tokens

    Applying `steps` in order to the pieces' `symbols` gives the ids of `/encode`. The codes of
    `warnings` are `trailing_space`, `partial_word`, `special_token_text` and `unknown_tokens`.
    """
    _check_length([body["text"]], "/text")
    resolved = resolve(body.pop("vocabulary"))
    found, show = explain(resolved.tokenizer, **body), _token_objects(resolved.tokenizer)
    pieces = found.trace.pieces
    return stream_json(
        {
            **provenance(resolved),
            "normalized": found.trace.normalized,
            **_pieces(pieces, show),
            "steps": _steps((piece.steps for piece in pieces), show),
            "skipped_steps": _steps((piece.skipped_steps for piece in pieces), show),
            "tokens": _scored_tokens(resolved.tokenizer, found.spans),
            "warnings": [vars(w) | {"examples": [*map(show, w.examples)]} for w in found.warnings],
        }
    )


@blueprint.post("/preview", role="reader")
@blueprint.body(PreviewRequest, example={"documents": ["lo"], "min_pair_count": 1, "probe": "lo"})
@blueprint.response(200, TrainingPreview, example=EXAMPLE_PREVIEW)
def preview_training(body: dict[str, Any]) -> Response:
    """Train on a small text, and store nothing

    To replay the training, start from each piece's `symbols`. For each of `merges`, replace `left`
    and `right` by `token`, from left to right within a piece.
    """
    texts = [each if isinstance(each, str) else each["text"] for each in body["documents"]]
    probe = body.get("probe", "")
    _check_length(texts, "/documents")
    _check_length([probe], "/probe")
    base = resolve(body["base"]) if "base" in body else None
    extended = base.tokenizer if base else None
    options = resolve_options(body, extended)
    registry().training.check_size(options)

    labels = [None if isinstance(each, str) else each.get("language") for each in body["documents"]]
    made = preview(texts, options, probe, extended, labels)
    tokenizer, show = made.tokenizer, _token_objects(made.tokenizer)
    return stream_json(
        {
            "merges": (ledger_row(tokenizer, rank, row) for rank, row in made.merges),
            "stop_reason": made.stop_reason,
            "size": tokenizer.size,
            "base": provenance(base) if base else None,
            "initial": _before_merges(made),
            "documents": (_pieces(pieces, show) for pieces in made.documents),
            "probe": _pieces(made.probe, show) if "probe" in body else None,
            "tokens": placed_tokens(tokenizer, tokenizer.encode_spans(probe)),
        }
    )


def _check_length(texts: Iterable[str], pointer: str) -> None:
    size, limit = sum(len(text.encode()) for text in texts), settings().max_explain_bytes
    if size > limit:
        raise InvalidInput(
            "text_too_long",
            f"This route takes up to {limit:,} bytes of text (TOKENRY_MAX_EXPLAIN_BYTES), "
            f"not {size:,}. Send a part of it.",
            pointer,
        )


def _token_objects(tokenizer: Tokenizer) -> Show:
    """Return a function that makes each token's object once, however often it is asked."""
    shown = cache(partial(token_object, tokenizer))
    return lambda token: None if token is None else shown(token)


def _scored_tokens(tokenizer: Tokenizer, spans: Spans) -> list[dict[str, Any]]:
    return [
        token if (score := tokenizer.token_score(token["id"])) is None else token | {"score": score}
        for token in placed_tokens(tokenizer, spans)
    ]


def _steps(by_piece: Iterable[Sequence[interface.Step]], show: Show) -> Iterator[dict[str, Any]]:
    return (
        {"piece": index, "rank": rank, "position": position}
        | {"left": show(left), "right": show(right), "token": show(token)}
        for index, steps in enumerate(by_piece)
        for rank, position, left, right, token in steps
    )


def _pieces(pieces: Iterable[TracedPiece], show: Show) -> dict[str, Any]:
    return {
        "pieces": (
            {"text": text, "start": start, "end": end}
            | {"symbols": [*map(show, symbols)], "ids": [*ids]}
            for text, start, end, symbols, _, ids, _ in pieces
        )
    }


def _before_merges(made: Preview) -> dict[str, Any]:
    pieces = [piece for document in made.documents for piece in document]
    tokens = sum(len(piece.symbols) for piece in pieces)
    return {
        "corpus_tokens": tokens,
        "vocab_size": made.tokenizer.size - len(made.merges),
        "bytes_per_token": ratio(sum(len(piece.text.encode()) for piece in pieces), tokens),
    }
