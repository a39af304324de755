"""The tokenizer routes of llama.cpp's server."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

import orjson
import werkzeug

from tokenry.api.compat.shared import WithHeaders, count_tokens, with_openai_error
from tokenry.api.http.answers import write_json
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, provenance_headers, resolve, settings
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import (
    IDS_PER_BLOCK,
    array_parts,
    id_blocks,
    in_blocks,
    utf8_string,
    written,
)
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.contract import limits
from tokenry.contract.compatibility import (
    LlamaContent,
    LlamaDetokenizeRequest,
    LlamaPiece,
    LlamaTokenizeRequest,
    LlamaTokens,
)
from tokenry.contract.declaring import invalid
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


@blueprint.post("/compat/llamacpp/<ref>/tokenize", role="reader")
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
        blocks = in_blocks(_piece_objects(tokenizer, chain.from_iterable(runs)))
    else:
        blocks = chain.from_iterable(map(_id_blocks, runs))
    count_tokens("encode", sum(map(len, runs)))
    return LlamaTokens(tokens=written(array_parts(blocks))), provenance_headers(resolved.entry)


@blueprint.post("/compat/llamacpp/<ref>/detokenize", role="reader")
@blueprint.body(LlamaDetokenizeRequest, example={"tokens": [257, 101, 114]})
@blueprint.response(200, LlamaContent, example={"content": "lower"})
def llamacpp_detokenize(body: LlamaDetokenizeRequest, ref: str) -> WithHeaders[LlamaContent]:
    """Join the pieces of ids, as llama.cpp does"""
    resolved, ids = resolve(ref), body.tokens
    _check_ids(resolved.tokenizer, [ids])
    count_tokens("decode", len(ids))
    content = io.BytesIO()
    piece_of = _piece_finder(resolved.tokenizer)
    for at in range(0, len(ids), IDS_PER_BLOCK):
        content.write(b"".join(map(piece_of, ids[at : at + IDS_PER_BLOCK])))
    return LlamaContent(content=utf8_string(content.getvalue())), provenance_headers(resolved.entry)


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


def _piece_objects(tokenizer: Tokenizer, ids: Iterable[int]) -> Iterator[bytes]:
    piece_of = _piece_finder(tokenizer)
    write = cache(lambda token: write_json(LlamaPiece(id=token, piece=_as_json(piece_of(token)))))
    return map(write, ids)


def _piece_finder(tokenizer: Tokenizer) -> Callable[[int], bytes]:
    added = {token.id for token in tokenizer.added_tokens}

    @cache
    def piece_of(token: int) -> bytes:
        piece = tokenizer.token_bytes(token) or b""
        # llama.cpp marks the start of a word with a space, where WordPiece marks the rest.
        starts_word = (
            tokenizer.mode == "wordpiece"
            and token not in added
            and tokenizer.token_spelling(token).encode() == piece
        )
        return b" " + piece if starts_word else piece

    return piece_of


def _as_json(piece: bytes) -> str | list[int]:
    try:
        return piece.decode()
    except UnicodeDecodeError:
        return list(piece)


def llamacpp_error(error: Exception) -> werkzeug.Response:
    return with_openai_error(problem_for(error), ERROR_TYPES)


blueprint.register_error_handler(Exception, llamacpp_error)
