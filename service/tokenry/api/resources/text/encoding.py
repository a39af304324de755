"""The answers of /encode and /token-count. The commonest are written straight to bytes."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from tokenry._kernel import flat_as_json, json_rows
from tokenry.analysis.describing import describe_token
from tokenry.api.http.answers import write_json
from tokenry.api.http.context import count_tokens, provenance
from tokenry.api.http.streaming import IDS_PER_BLOCK, Written, id_array, lazily, written
from tokenry.api.resources.text.token_rows import remembered, row_array
from tokenry.chat.messages import encode_requested_chat
from tokenry.contract.common import OffsetUnit
from tokenry.contract.tokenizing import (
    CountRequest,
    Encoded,
    EncodedBatch,
    EncodedChat,
    EncodeRequest,
)
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.tokenizer.engines.interface import FlatIds, Spans, Tokenizer, ids_as_json
from tokenry.tokenizer.engines.offsets import spans_in
from tokenry.tokenizer.generation.healing import heal

_DIGITS = bytes.maketrans(b"\0\1", b"01")
_TEXTS_PER_BLOCK = 4096


def answer_encode(
    resolved: Resolved, body: EncodeRequest
) -> Encoded | EncodedBatch | EncodedChat | bytes:
    answer: Encoded | EncodedBatch | EncodedChat
    if body.texts is not None:
        answer = _encode_batch(resolved, body.texts, body)
    elif body.text is None:
        answer = _answer_chat(resolved, body)
    elif body.heal or body.details:
        answer = _encode_with_spans(resolved, body.text, body)
    else:
        ids = resolved.tokenizer.encode_array(
            body.text, parse_special=body.parse_special, add_special=body.add_special
        )
        if len(ids) <= IDS_PER_BLOCK:
            count_tokens("encode", len(ids))
            return b'%b,"ids":%b}' % (_head(resolved, len(ids)), ids_as_json(ids))
        answer = Encoded(**provenance(resolved), count=len(ids), ids=written(id_array(ids)))
    count_tokens("encode", answer.count)
    return answer


def answer_count(resolved: Resolved, body: CountRequest) -> bytes:
    tokenizer, members = resolved.tokenizer, b""
    if body.text is not None:
        count = tokenizer.count(body.text, **_options(body))
    elif body.texts is not None:
        counts = tokenizer.encode_flat(body.texts, **_options(body)).counts()
        count, members = sum(counts), b',"counts":%b' % orjson.dumps(counts)
    else:
        chat = encode_requested_chat(tokenizer, body)
        count, members = len(chat.ids), b',"warnings":%b' % orjson.dumps(chat.warnings)
    count_tokens("count", count)
    return b"%b%b}" % (_head(resolved, count), members)


def _encode_with_spans(resolved: Resolved, text: str, body: EncodeRequest) -> Encoded:
    tokenizer = resolved.tokenizer
    members: dict[str, Any] = {}
    if body.heal:
        members = heal(tokenizer, text, **_options(body))._asdict()
        spans = members.pop("spans")
    else:
        spans = tokenizer.encode_spans(text, **_options(body))
    if body.details:
        members["tokens"] = written(_token_array(tokenizer, text, spans, body.offsets))
    ids = written(id_array(spans.ids))
    return Encoded(**provenance(resolved), count=len(spans.ids), ids=ids, **members)


def _encode_batch(resolved: Resolved, texts: Sequence[str], body: EncodeRequest) -> EncodedBatch:
    tokenizer, options = resolved.tokenizer, _options(body)
    if body.details:
        batch = [tokenizer.encode_spans(text, **options) for text in texts]
        count = sum(len(spans.ids) for spans in batch)
        results: Iterator[Written] = (
            _result(_ids_and_tokens(tokenizer, text, spans, body.offsets), len(spans.ids))
            for text, spans in zip(texts, batch, strict=True)
        )
    else:
        flat = tokenizer.encode_flat(texts, **options)
        count, results = len(flat.ids), _results_in_blocks(flat)
    return EncodedBatch(**provenance(resolved), count=count, results=lazily(results))


def _answer_chat(resolved: Resolved, body: EncodeRequest) -> EncodedChat:
    ids, warnings, mask, spans = encode_requested_chat(
        resolved.tokenizer, body, body.assistant_mask
    )
    return EncodedChat(
        **provenance(resolved),
        count=len(ids),
        ids=written(id_array(ids)),
        warnings=warnings,
        assistant_mask=None if mask is None else written([_mask_array(mask)]),
        message_spans=None if spans is None else written([orjson.dumps(spans)]),
    )


def _mask_array(mask: bytearray) -> bytes:
    """Write 0s and 1s as JSON, without making a Python integer of each."""
    digits = bytearray(b"0," * len(mask))
    digits[::2] = mask.translate(_DIGITS)
    return b"[%b]" % bytes(digits[:-1])


def _options(body: CountRequest) -> dict[str, Any]:
    return {"parse_special": body.parse_special, "add_special": body.add_special}


def _head(resolved: Resolved, count: int) -> bytes:
    # Neither a reference nor a digest can hold a character that JSON escapes.
    head = f'{{"vocabulary":"{resolved.reference}","digest":"{resolved.digest}","count":{count}'
    return head.encode()


def _result(members: Iterable[bytes], count: int) -> Written:
    return Written(chain([b'{"ids":'], members, [b',"count":%d}' % count]))


def _results_in_blocks(flat: FlatIds) -> Iterator[Written]:
    """Write the results of many short texts at once, and a long text's a part at a time."""
    ids, offsets = flat
    start = 0
    while start < len(offsets) - 1:
        limit = min(start + _TEXTS_PER_BLOCK + 1, len(offsets))
        end = bisect_right(offsets, offsets[start] + IDS_PER_BLOCK, start, limit) - 1
        if end == start:
            end += 1
            own = ids[offsets[start] : offsets[end]]
            yield _result(id_array(own), len(own))
        else:
            block = FlatIds(ids, offsets[start : end + 1])
            arrays, counts = flat_as_json(*block), memoryview(array("I", block.counts()))
            yield Written([json_rows(end - start, b'{"ids":', arrays, b',"count":', counts, b"}")])
        start = end


def _token_array(
    tokenizer: Tokenizer, text: str, spans: Spans, unit: OffsetUnit
) -> Iterable[bytes]:
    openings_of = remembered(_token_opening, tokenizer)
    starts, ends = spans_in(unit, text, spans)

    def write(rows: slice) -> bytes:
        openings = openings_of(spans.ids[rows])
        return json_rows(len(openings), openings, starts[rows], b',"end":', ends[rows], b"}")

    return row_array(len(spans.ids), write)


def _token_opening(tokenizer: Tokenizer, token: int) -> bytes:
    """Return a token's JSON object, as far as it is the same in every text."""
    return write_json(describe_token(tokenizer, token))[:-1] + b',"start":'


def _ids_and_tokens(
    tokenizer: Tokenizer, text: str, spans: Spans, unit: OffsetUnit
) -> Iterator[bytes]:
    yield from id_array(spans.ids)
    yield b',"tokens":'
    yield from _token_array(tokenizer, text, spans, unit)
