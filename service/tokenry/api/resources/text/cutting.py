"""POST /truncate and POST /chunk."""

from functools import partial

from tokenry.api.http.blueprint import Blueprint, up_to
from tokenry.api.http.context import client_check, provenance, registry, resolve, settings
from tokenry.api.http.examples import EXAMPLE_PROVENANCE
from tokenry.api.http.streaming import BLOCK_BYTES, lazily
from tokenry.chunking.confined import chunk_confined
from tokenry.chunking.limits import Limits
from tokenry.chunking.truncating import truncate
from tokenry.contract.chunking import (
    Chunk,
    ChunkedBatch,
    ChunkedText,
    ChunkRequest,
    Chunks,
    Truncated,
    TruncateRequest,
)
from tokenry.settings import KIB

blueprint = Blueprint("cutting", "Cut a text to a number of tokens")

_BODIES_PER_ANSWER = 4  # the chunks may hold this many times the largest body
_SHORT_TEXT = 65_536  # characters; a shorter text may grow as much as one of this length
_BYTES_AROUND_A_CHUNK = 50
_MOST_TEXTS_ON_LOOP = 64


def _chunks_quickly(body: ChunkRequest, size: int) -> bool:
    return body.structure == "text" and len(body.texts or ()) <= _MOST_TEXTS_ON_LOOP


@blueprint.post("/truncate", role="reader", on_loop=up_to(128 * KIB))
@blueprint.body(
    TruncateRequest, example={"vocabulary": "demo", "text": "low low lower", "max_tokens": 2}
)
@blueprint.response(
    200,
    Truncated,
    example={**EXAMPLE_PROVENANCE, "text": "low low", "count": 2, "truncated": True},
)
def truncate_text(body: TruncateRequest) -> Truncated:
    """Keep a text's start or end

    The text is cut between graphemes, where one more would not fit.
    """
    resolved = resolve(body.vocabulary)
    return Truncated.of(truncate(resolved.tokenizer, body.text, body), **provenance(resolved))


@blueprint.post("/chunk", role="reader", on_loop=_chunks_quickly)
@blueprint.body(
    ChunkRequest, example={"vocabulary": "demo", "text": "low low low", "max_tokens": 2}
)
@blueprint.response(
    200,
    Chunks | ChunkedBatch,
    example={
        **EXAMPLE_PROVENANCE,
        "chunks": [
            {"text": "low low", "start": 0, "end": 7, "count": 2},
            {"text": " low", "start": 7, "end": 11, "count": 1},
        ],
    },
)
def chunk_text(body: ChunkRequest) -> Chunks | ChunkedBatch:
    """Cut a text into chunks

    Plain text is cut at a paragraph, else a sentence, else a word. Markdown and code are cut
    between their blocks and definitions. Without overlap, the chunks join to the text exactly.
    """
    resolved = resolve(body.vocabulary)
    read_document = partial(registry().catalog.document, resolved.entry)
    batch = chunk_confined(resolved.tokenizer, read_document, body, _limits(body))
    if body.texts is None:
        return Chunks(**provenance(resolved), chunks=_whole_if_short(batch[0]))
    results = (ChunkedText(chunks=lazily(chunks)) for chunks in batch)
    return ChunkedBatch(**provenance(resolved), results=lazily(results))


def _whole_if_short(chunks: list[Chunk]) -> list[Chunk]:
    is_short = sum(len(chunk.text) + _BYTES_AROUND_A_CHUNK for chunk in chunks) <= BLOCK_BYTES
    return chunks if is_short and not any(chunk.path for chunk in chunks) else lazily(chunks)


def _limits(body: ChunkRequest) -> Limits:
    configured = settings()
    characters = sum(map(len, body.texts or [body.text or ""]))
    grown = configured.max_chunk_growth * max(characters, _SHORT_TEXT)
    return Limits(
        chunks=configured.max_chunks,
        characters=min(grown, _BODIES_PER_ANSWER * configured.max_json_bytes),
        structured_bytes=configured.max_structured_bytes,
        blocks=configured.max_structured_blocks,
        check=client_check(),
    )
