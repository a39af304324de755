"""POST /encode, /decode and /token-count."""

from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import resolve
from tokenry.api.http.examples import EXAMPLE_PROVENANCE
from tokenry.api.resources.text.decoding import answer_decode
from tokenry.api.resources.text.encoding import answer_count, answer_encode
from tokenry.contract.tokenizing import (
    Count,
    CountRequest,
    Decoded,
    DecodedBatch,
    DecodeRequest,
    Encoded,
    EncodedBatch,
    EncodedChat,
    EncodeRequest,
)
from tokenry.settings import KIB

blueprint = Blueprint("tokenizing", "Text to ids, and back")

_MOST_ITEMS_ON_LOOP = 512  # of a batch, or of ids that are decoded as a stream
_MOST_BYTES_IN_PYTHON = 16 * KIB  # where each message or token is more work than its ids


def _counts_quickly(body: CountRequest, size: int) -> bool:
    if body.texts is not None:
        return len(body.texts) <= _MOST_ITEMS_ON_LOOP
    return body.messages is None or size <= _MOST_BYTES_IN_PYTHON


def _encodes_quickly(body: EncodeRequest, size: int) -> bool:
    if body.details:
        return body.texts is None and size <= _MOST_BYTES_IN_PYTHON and not body.heal
    return not body.heal and (body.text is not None or _counts_quickly(body, size))


def _decodes_quickly(body: DecodeRequest, size: int) -> bool:
    items = body.batch if body.start is None else body.ids
    return len(items or ()) <= _MOST_ITEMS_ON_LOOP


@blueprint.post("/encode", role="reader", on_loop=_encodes_quickly)
@blueprint.body(EncodeRequest, example={"vocabulary": "demo", "text": "lower"})
@blueprint.response(
    200,
    Encoded | EncodedBatch | EncodedChat,
    example={**EXAMPLE_PROVENANCE, "count": 3, "ids": [257, 101, 114]},
)
def encode(body: EncodeRequest) -> Encoded | EncodedBatch | EncodedChat | bytes:
    """Turn text into ids

    `messages` give the ids of the prompt that the vocabulary's chat template makes of them. No
    message can write a special token or be left out, unless `parse_special` is set.
    """
    return answer_encode(resolve(body.vocabulary), body)


@blueprint.post("/decode", role="reader", on_loop=_decodes_quickly)
@blueprint.body(DecodeRequest, example={"vocabulary": "demo", "ids": [257, 101, 114]})
@blueprint.response(
    200, Decoded | DecodedBatch, example={**EXAMPLE_PROVENANCE, "text": "lower", "valid_utf8": True}
)
def decode(body: DecodeRequest) -> Decoded | DecodedBatch:
    """Turn ids into text"""
    return answer_decode(resolve(body.vocabulary), body)


@blueprint.post("/token-count", role="reader", on_loop=_counts_quickly)
@blueprint.body(CountRequest, example={"vocabulary": "demo", "text": "lower"})
@blueprint.response(200, Count, example={**EXAMPLE_PROVENANCE, "count": 3})
def count_tokens(body: CountRequest) -> bytes:
    """Count the tokens of a text, a batch or a chat

    `messages` are rendered with the vocabulary's own chat template, as in /encode. It decides
    every special token, so `add_special` has no effect on them.
    """
    return answer_count(resolve(body.vocabulary), body)
