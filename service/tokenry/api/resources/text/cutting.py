"""POST /truncate and POST /chunk."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, ClassVar

from flask import Response
from marshmallow import fields

from tokenry import chunking
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import client_check, provenance, registry, resolve, settings
from tokenry.api.http.fields import Choice, Flag, Integer, Strings, Text, Texts
from tokenry.api.http.schemas import EXAMPLE_PROVENANCE, Answer, Provenance, TokenizingRequest
from tokenry.api.http.streaming import stream_json
from tokenry.chunking.confined import chunk_confined
from tokenry.chunking.languages import LANGUAGES, STRUCTURES
from tokenry.chunking.limits import Limits
from tokenry.chunking.truncating import truncate

blueprint = Blueprint("cutting", "Cut a text to a number of tokens")

_BODIES_PER_ANSWER = 4  # the chunks may hold this many times the largest body
_SHORT_TEXT = 65_536  # characters; a shorter text may grow as much as one of this length


class CuttingRequest(TokenizingRequest):
    max_tokens = Integer(minimum=1, required=True)
    add_special = Flag("Leave room for the vocabulary's BOS and EOS.", load_default=True)


class TruncateRequest(CuttingRequest):
    text = Text(required=True)
    keep = Choice(("start", "end"), load_default="start")


class ChunkRequest(CuttingRequest):
    one_of = ("text", "texts")

    text = Text()
    texts = Texts("A batch, in place of `text`.")
    overlap = Integer("The most tokens that a chunk repeats of the one before.", load_default=0)
    structure = Choice(STRUCTURES, "How to read the text.", load_default="text")
    language = Choice(LANGUAGES, "Required for `code`, and only for it.")


class Truncation(Provenance):
    text = Text()
    count = Integer("What `text` encodes to by itself.")
    truncated = Flag()


class Chunk(Answer):
    optional = ("path",)

    text = Text()
    start = Integer("In code points of the text as sent.")
    end = Integer("Excluded.")
    count = Integer("What `text` encodes to by itself.")
    path = Strings("For `markdown` and `code`: its headings or definitions, outermost first.")


class ChunkedText(Answer):
    optional: ClassVar[tuple[str, ...]] = ()

    chunks = fields.List(fields.Nested(Chunk))


class Chunks(Provenance, ChunkedText):
    optional = ("chunks", "results")

    results = fields.List(fields.Nested(ChunkedText), metadata={"description": "For `texts`."})


@blueprint.post("/truncate", role="reader")
@blueprint.body(
    TruncateRequest, example={"vocabulary": "demo", "text": "low low lower", "max_tokens": 2}
)
@blueprint.response(
    200,
    Truncation,
    example={**EXAMPLE_PROVENANCE, "text": "low low", "count": 2, "truncated": True},
)
def truncate_text(body: dict[str, Any]) -> dict[str, Any]:
    """Keep a text's start or end

    The text is cut between graphemes, where one more would not fit.
    """
    resolved = resolve(body.pop("vocabulary"))
    return provenance(resolved) | asdict(truncate(resolved.tokenizer, **body))


@blueprint.post("/chunk", role="reader")
@blueprint.body(
    ChunkRequest, example={"vocabulary": "demo", "text": "low low low", "max_tokens": 2}
)
@blueprint.response(
    200,
    Chunks,
    example={
        **EXAMPLE_PROVENANCE,
        "chunks": [
            {"text": "low low", "start": 0, "end": 7, "count": 2},
            {"text": " low", "start": 7, "end": 11, "count": 1},
        ],
    },
)
def chunk_text(body: dict[str, Any]) -> Response:
    """Cut a text into chunks

    Plain text is cut at a paragraph, else a sentence, else a word. Markdown and code are cut
    between their blocks and definitions. Without overlap, the chunks join to the text exactly.
    """
    resolved = resolve(body.pop("vocabulary"))
    texts = body.pop("text") if "text" in body else body.pop("texts")
    is_one = isinstance(texts, str)
    read_document = partial(registry().catalog.document, resolved.entry)
    limits = _limits([texts] if is_one else texts)
    batch = chunk_confined(resolved.tokenizer, read_document, texts, body, limits)
    results = ({"chunks": map(_as_json, chunks)} for chunks in batch)
    return stream_json(provenance(resolved) | (next(results) if is_one else {"results": results}))


def _as_json(chunk: chunking.Chunk) -> object:
    if chunk.path is not None:
        return chunk
    return {"text": chunk.text, "start": chunk.start, "end": chunk.end, "count": chunk.count}


def _limits(texts: Sequence[str]) -> Limits:
    configured = settings()
    grown = configured.max_chunk_growth * max(sum(map(len, texts)), _SHORT_TEXT)
    return Limits(
        chunks=configured.max_chunks,
        characters=min(grown, _BODIES_PER_ANSWER * configured.max_json_bytes),
        structured_bytes=configured.max_structured_bytes,
        blocks=configured.max_structured_blocks,
        check=client_check(),
    )
