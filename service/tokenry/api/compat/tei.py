"""The tokenizer routes of Text Embeddings Inference. Offsets are `tokenizers`' own, in bytes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import orjson
import werkzeug

from tokenry.api.compat.shared import WithHeaders, count_tokens, detail_of, with_members
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, provenance_headers, resolve, settings
from tokenry.api.http.problems import Malformed, problem_for
from tokenry.api.http.streaming import array_parts, in_blocks, lazily, utf8_string, written
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.contract import limits
from tokenry.contract.compatibility import TeiDecodeRequest, TeiToken, TeiTokenizeRequest
from tokenry.errors import InvalidInput, TooLarge
from tokenry.tokenizer.engines.interface import Spans, Tokenizer
from tokenry.tokenizer.vocabulary.pipeline import steps

blueprint = Blueprint("tei", "The tokenizer routes of Text Embeddings Inference")

ERROR_TYPES = {429: "Overloaded", 500: "Backend", 503: "Unhealthy"}
_BATCH = replace(limits.BATCH, code="batch_too_large", error=TooLarge)  # as TEI refuses it
_SPACES = "Ġ \t\n\r"  # in a token's spelling


class Empty(Malformed):
    def __init__(self, field: str) -> None:
        super().__init__("empty_input", f"`{field}` cannot be empty.", f"/{field}")


@blueprint.post("/compat/tei/<ref>/tokenize", role="reader")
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
    results = []
    for text in texts:
        check()
        spans = resolved.tokenizer.encode_spans(text, parse_special=True, add_special=add_special)
        count_tokens("encode", len(spans.ids))
        tokens = _token_objects(resolved.tokenizer, text, spans, add_special)
        results.append(written(array_parts(in_blocks(tokens))))
    return lazily(results), provenance_headers(resolved.entry)


@blueprint.post("/compat/tei/<ref>/decode", role="reader")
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


def _token_objects(
    tokenizer: Tokenizer, text: str, spans: Spans, add_special: bool
) -> Iterator[bytes]:
    ids, starts, ends = spans
    own = _own_positions(tokenizer, starts, len(text)) if add_special else range(len(ids))
    data, trimming = text.encode(), _trimming_step(tokenizer)
    byte_at = _byte_offsets(data)
    for position, token in enumerate(ids):
        start = stop = None
        if position in own:
            start, stop = byte_at[starts[position]], byte_at[ends[position]]
            if trimming:
                start, stop = _trim(tokenizer.token_spelling(token), start, stop, trimming)
            shown = data[start:stop].decode(errors="replace")
        else:
            shown = tokenizer.token_spelling(token)
        entry = {"id": token, "text": shown, "special": start is None, "start": start, "stop": stop}
        yield orjson.dumps(entry)


def _own_positions(tokenizer: Tokenizer, starts: Sequence[int], length: int) -> range:
    """Only what the template adds is `special`, and not a special token that the text spells."""
    added = tokenizer.count("", add_special=True)
    after = sum(start == length for start in starts[len(starts) - added :])
    return range(added - after, len(starts) - after)


def _byte_offsets(data: bytes) -> Sequence[int]:
    """Return where each character of the UTF-8 begins, and where the last one ends."""
    if data.isascii():
        return range(len(data) + 1)
    return np.flatnonzero(np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80).data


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


blueprint.register_error_handler(Exception, tei_error)
