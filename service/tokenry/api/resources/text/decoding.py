"""The answer of /decode."""

from collections.abc import Iterator, Sequence
from typing import Any

from tokenry.api.http.context import count_tokens, provenance
from tokenry.api.http.streaming import hex_string, is_utf8, lazily, utf8_string
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.contract.tokenizing import Decoded, DecodedBatch, DecodeRequest
from tokenry.errors import InvalidInput
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.generation.streaming import decode_from


def answer_decode(resolved: Resolved, body: DecodeRequest) -> Decoded | DecodedBatch:
    tokenizer, ids, skip_special = resolved.tokenizer, body.ids or [], body.skip_special
    batch = [ids[body.start :] if body.start else ids] if body.batch is None else body.batch
    check_decoded_size(tokenizer, batch)
    answer: Decoded | DecodedBatch
    if body.batch is not None:
        decoded = list(_decode_batch(tokenizer, batch, skip_special))
        answer = DecodedBatch(**provenance(resolved), results=lazily(map(_decoding, decoded)))
    elif body.start is not None:
        data, pending = decode_from(
            tokenizer, ids, body.start, skip_special=skip_special, final=body.final
        )
        answer = Decoded(**provenance(resolved), **_decoding(data), pending=pending)
    else:
        data = tokenizer.decode(ids, skip_special=skip_special)
        answer = Decoded(**provenance(resolved), **_decoding(data))
    count_tokens("decode", sum(map(len, batch)))
    return answer


def _decode_batch(
    tokenizer: Tokenizer, batch: Sequence[list[int]], skip_special: bool
) -> Iterator[bytes]:
    for row, ids in enumerate(batch):
        try:
            yield tokenizer.decode(ids, skip_special=skip_special)
        except InvalidInput as error:
            pointer = f"/batch/{row}{(error.pointer or '').removeprefix('/ids')}"
            raise InvalidInput(error.code, f"In list {row}: {error.detail}", pointer) from None


def _decoding(data: bytes) -> dict[str, Any]:
    if is_utf8(data):
        return {"text": utf8_string(data), "valid_utf8": True}
    return {"text": utf8_string(data), "valid_utf8": False, "hex": hex_string(data)}
