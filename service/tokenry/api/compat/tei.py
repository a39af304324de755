"""The tokenizer routes of Text Embeddings Inference. Offsets are `tokenizers`' own, in bytes."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import orjson
import werkzeug

from tokenry._kernel import json_rows
from tokenry.api.compat.shared import WithHeaders, detail_of, with_members
from tokenry.api.http.answers import write_json
from tokenry.api.http.blueprint import Blueprint, up_to
from tokenry.api.http.context import (
    client_check,
    count_tokens,
    provenance_headers,
    resolve,
    settings,
)
from tokenry.api.http.problems import Malformed, problem_for
from tokenry.api.http.streaming import array_parts, lazily, utf8_string, written
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.api.resources.text.token_rows import remembered, row_blocks
from tokenry.blocking import check_deadline, may_block
from tokenry.cache import once_for_each
from tokenry.contract import limits
from tokenry.contract.compatibility import TeiDecodeRequest, TeiToken, TeiTokenizeRequest
from tokenry.errors import InvalidInput, TooLarge
from tokenry.settings import KIB
from tokenry.tokenizer.engines.interface import Spans, Tokenizer
from tokenry.tokenizer.engines.offsets import spans_in
from tokenry.tokenizer.vocabulary.pipeline import steps

blueprint = Blueprint("tei", "The tokenizer routes of Text Embeddings Inference")

ERROR_TYPES = {429: "Overloaded", 500: "Backend", 503: "Unhealthy"}
_BATCH = replace(limits.BATCH, code="batch_too_large", error=TooLarge)  # as TEI refuses it
_SPACES = "Ġ \t\n\r"  # in a token's spelling
_MOST_TRIMMED_ON_LOOP = 1_024


class Empty(Malformed):
    def __init__(self, field: str) -> None:
        super().__init__("empty_input", f"`{field}` cannot be empty.", f"/{field}")


@blueprint.post("/compat/tei/<ref>/tokenize", role="reader", on_loop=up_to(8 * KIB))
@blueprint.body(TeiTokenizeRequest, example={"inputs": "low"})
@blueprint.response(
    200,
    list[list[TeiToken]],
    example=[[{"id": 257, "text": "low", "special": False, "start": 0, "stop": 3}]],
)
def tei_tokenize(body: TeiTokenizeRequest, ref: str) -> WithHeaders[list[list[TeiToken]]]:
    """Encode texts, as Text Embeddings Inference does"""
    texts = [body.inputs] if isinstance(body.inputs, str) else body.inputs
    _check_batch(texts, "inputs")
    if body.prompt_name is not None:
        raise InvalidInput(
            "unknown_prompt",
            "A vocabulary holds no prompts. Put the prompt's text at the start of each input.",
            "/prompt_name",
        )
    resolved, add_special, check = resolve(ref), body.add_special_tokens, client_check()
    arrays, count = [], 0
    for text in texts:
        check()
        spans = resolved.tokenizer.encode_spans(text, parse_special=True, add_special=add_special)
        count += len(spans.ids)
        arrays.append(
            written(array_parts(_token_blocks(resolved.tokenizer, text, spans, add_special)))
        )
    count_tokens("encode", count)
    return lazily(arrays), provenance_headers(resolved.entry)


@blueprint.post("/compat/tei/<ref>/decode", role="reader", on_loop=up_to(8 * KIB))
@blueprint.body(TeiDecodeRequest, example={"ids": [257, 101, 114]})
@blueprint.response(200, list[str], example=["lower"])
def tei_decode(body: TeiDecodeRequest, ref: str) -> WithHeaders[list[str]]:
    """Decode ids, as Text Embeddings Inference does"""
    is_batch = all(isinstance(ids, list) for ids in body.ids)
    batch: list[Any] = body.ids if is_batch else [body.ids]  # decoding checks the items
    _check_batch(batch, "ids")
    resolved, skip = resolve(ref), body.skip_special_tokens
    check_decoded_size(resolved.tokenizer, batch)
    decoded = [resolved.tokenizer.decode(ids, skip_special=skip) for ids in batch]
    count_tokens("decode", sum(map(len, batch)))
    return lazily(map(utf8_string, decoded)), provenance_headers(resolved.entry)


def _check_batch(batch: Sequence[object], field: str) -> None:
    if not (batch and all(batch)):
        raise Empty(field)
    _BATCH.check(len(batch), settings(), f"/{field}")


def _token_blocks(
    tokenizer: Tokenizer, text: str, spans: Spans, add_special: bool
) -> Iterator[bytes]:
    ids, data, trimming = spans.ids, text.encode(), _trimming_step(tokenizer)
    own = _own_positions(tokenizer, spans.starts, len(text)) if add_special else range(len(ids))
    starts, stops = spans_in("bytes", text, spans)

    def write_added(rows: slice) -> bytes:
        return b",".join(remembered(_added_token, tokenizer)(ids[rows]))

    def write_own(rows: slice) -> bytes:
        shown, first, last = ids[rows], starts[rows], stops[rows]
        excerpts: list[bytes] | tuple[bytes, memoryview, memoryview] = data, first, last
        if trimming:
            trimmed = [
                _trim(tokenizer.token_spelling(token), start, stop, trimming)
                for token, start, stop in zip(shown, first, last, strict=True)
            ]
            first, last = (memoryview(array("I", each)) for each in zip(*trimmed, strict=True))
            # A trimmed span may start inside a character.
            excerpts = [orjson.dumps(data[a:b].decode(errors="replace")) for a, b in trimmed]
        head = b'{"id":', shown, b',"text":', excerpts
        place = b',"special":false,"start":', first, b',"stop":', last, b"}"
        return json_rows(len(shown), *head, *place)

    if trimming and len(ids) > _MOST_TRIMMED_ON_LOOP:
        may_block()
    check_deadline()
    yield from row_blocks(range(own.start), write_added)
    yield from row_blocks(own, write_own)
    yield from row_blocks(range(own.stop, len(ids)), write_added)


def _added_token(tokenizer: Tokenizer, token: int) -> bytes:
    spelling = tokenizer.token_spelling(token)
    return write_json(TeiToken(id=token, text=spelling, special=True, start=None, stop=None))


def _own_positions(tokenizer: Tokenizer, starts: Sequence[int], length: int) -> range:
    """Only what the template adds is `special`, and not a special token that the text spells."""
    added = tokenizer.count("", add_special=True)
    after = sum(start == length for start in starts[len(starts) - added :])
    return range(added - after, len(starts) - after)


@once_for_each
def _trimming_step(tokenizer: Tokenizer) -> Mapping[str, Any] | None:
    processors = steps(tokenizer.vocabulary.pipeline.get("post_processor"))
    return next((step for step in processors if step.get("trim_offsets")), None)


def _trim(spelling: str, start: int, stop: int, step: Mapping[str, Any]) -> tuple[int, int]:
    """RoBERTa and similar models leave a token's spaces out of its span."""
    leading = len(spelling) - len(spelling.lstrip(_SPACES))
    trailing = len(spelling) - len(spelling.rstrip(_SPACES))
    if not (start == 0 and leading == 1 and step.get("add_prefix_space")):
        start = min(start + leading, stop)
    return start, max(stop - trailing, start) if trailing <= stop else stop


def tei_error(error: Exception) -> werkzeug.Response:
    problem = problem_for(error)
    status = problem.status_code
    kind = "Empty" if isinstance(error, Empty) else ERROR_TYPES.get(status, "Validation")
    return with_members(problem, status, error=detail_of(problem), error_type=kind)


blueprint.answer_errors_with(tei_error)
