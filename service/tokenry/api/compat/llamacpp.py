"""The tokenizer routes of llama.cpp's server."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import cast

import orjson
import werkzeug

from tokenry.api.compat.shared import WithHeaders, with_openai_error
from tokenry.api.http.answers import write_json
from tokenry.api.http.blueprint import Blueprint, up_to
from tokenry.api.http.context import (
    client_check,
    count_tokens,
    provenance_headers,
    resolve,
    settings,
)
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import (
    IDS_PER_BLOCK,
    array_parts,
    id_array,
    id_blocks,
    utf8_string,
    written,
)
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.api.resources.text.token_rows import remembered, row_array, row_blocks
from tokenry.cache import once_for_each
from tokenry.contract import limits
from tokenry.contract.compatibility import (
    LlamaContent,
    LlamaDetokenizeRequest,
    LlamaPiece,
    LlamaTokenizeRequest,
    LlamaTokens,
)
from tokenry.contract.declaring import invalid
from tokenry.settings import KIB
from tokenry.tokenizer.engines.interface import Tokenizer

blueprint = Blueprint("llamacpp", "The tokenizer routes of llama.cpp's server")

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    500: "server_error",
    503: "unavailable_error",
}


def _tokenizes_quickly(body: LlamaTokenizeRequest, size: int) -> bool:
    return size <= 16 * KIB or (isinstance(body.content, str) and not body.with_pieces)


@blueprint.post("/compat/llamacpp/<ref>/tokenize", role="reader", on_loop=_tokenizes_quickly)
@blueprint.body(LlamaTokenizeRequest, example={"content": "low", "with_pieces": True})
@blueprint.response(200, LlamaTokens, example={"tokens": [{"id": 257, "piece": "low"}]})
def llamacpp_tokenize(body: LlamaTokenizeRequest, ref: str) -> WithHeaders[LlamaTokens]:
    """Encode text, as llama.cpp does"""
    content, resolved, check = _parts(body), resolve(ref), client_check()
    tokenizer = resolved.tokenizer
    runs: list[Sequence[int]] = []
    for position, part in enumerate(content):
        check()
        if isinstance(part, str):
            add_special = body.add_special and position == 0
            runs.append(
                tokenizer.encode_array(
                    part, parse_special=body.parse_special, add_special=add_special
                )
            )
        else:
            runs.append(part)
    if body.with_pieces:
        _check_ids(tokenizer, [part for part in content if isinstance(part, list)])
        tokens = _piece_objects(tokenizer, _packed(chain.from_iterable(runs)))
    elif isinstance(body.content, str):
        tokens = id_array(cast(memoryview, runs[0]))
    else:
        tokens = array_parts(chain.from_iterable(map(_id_blocks, runs)))
    count_tokens("encode", sum(map(len, runs)))
    return LlamaTokens(tokens=written(tokens)), provenance_headers(resolved.entry)


@blueprint.post("/compat/llamacpp/<ref>/detokenize", role="reader", on_loop=up_to(64 * KIB))
@blueprint.body(LlamaDetokenizeRequest, example={"tokens": [257, 101, 114]})
@blueprint.response(200, LlamaContent, example={"content": "lower"})
def llamacpp_detokenize(body: LlamaDetokenizeRequest, ref: str) -> WithHeaders[LlamaContent]:
    """Join the pieces of ids, as llama.cpp does"""
    resolved, ids = resolve(ref), body.tokens
    tokenizer = resolved.tokenizer
    check_decoded_size(tokenizer, [ids])
    content = tokenizer.decode(ids)  # which also refuses what is not an id
    if not tokenizer.decodes_without_context or tokenizer.mode == "wordpiece":
        pieces_of = remembered(_piece, tokenizer)
        blocks = row_blocks(range(len(ids)), lambda rows: b"".join(pieces_of(_packed(ids[rows]))))
        content = b"".join(blocks)
    count_tokens("decode", len(ids))
    return LlamaContent(content=utf8_string(content)), provenance_headers(resolved.entry)


def _parts(body: LlamaTokenizeRequest) -> list[str | list[int]]:
    """Return the content as texts, and the runs of ids between them."""
    if isinstance(body.content, str):
        return [body.content]
    parts: list[str | list[int]] = []
    for item in body.content or ():
        if type(item) is int:
            if not parts or isinstance(run := parts[-1], str):
                parts.append(run := [])
            run.append(item)
        elif type(item) is str:
            parts.append(item)
        else:
            raise invalid("content", "`content` must be a string, or a list of strings and ids.")
    limits.BATCH.check(sum(isinstance(part, str) for part in parts), settings(), "/content")
    return parts


def _check_ids(tokenizer: Tokenizer, batch: list[list[int]]) -> None:
    check_decoded_size(tokenizer, batch)
    for ids in batch:
        tokenizer.decode(ids)  # refuses what is not an id


def _id_blocks(ids: Sequence[int]) -> Iterator[bytes]:
    if isinstance(ids, memoryview):
        return id_blocks(ids)
    starts = range(0, len(ids), IDS_PER_BLOCK)
    return (orjson.dumps(ids[at : at + IDS_PER_BLOCK])[1:-1] for at in starts)


def _packed(ids: Iterable[int]) -> memoryview:
    return memoryview(array("I", ids))


def _piece_objects(tokenizer: Tokenizer, ids: memoryview) -> Iterable[bytes]:
    objects_of = remembered(_piece_object, tokenizer)
    return row_array(len(ids), lambda rows: b",".join(objects_of(ids[rows])))


def _piece_object(tokenizer: Tokenizer, token: int) -> bytes:
    return write_json(LlamaPiece(id=token, piece=_as_json(_piece(tokenizer, token))))


def _piece(tokenizer: Tokenizer, token: int) -> bytes:
    """llama.cpp marks the start of a word with a space, where WordPiece marks the rest."""
    piece = tokenizer.token_bytes(token) or b""
    starts_word = (
        tokenizer.mode == "wordpiece"
        and token not in _added_ids(tokenizer)
        and tokenizer.token_spelling(token).encode() == piece
    )
    return b" " + piece if starts_word else piece


@once_for_each
def _added_ids(tokenizer: Tokenizer) -> frozenset[int]:
    return frozenset(token.id for token in tokenizer.added_tokens)


def _as_json(piece: bytes) -> str | list[int]:
    try:
        return piece.decode()
    except UnicodeDecodeError:
        return list(piece)


def llamacpp_error(error: Exception) -> werkzeug.Response:
    return with_openai_error(problem_for(error), ERROR_TYPES)


blueprint.answer_errors_with(llamacpp_error)
