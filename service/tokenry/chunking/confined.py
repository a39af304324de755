"""Chunking for a server, which leaves large syntax trees to a child process.

A tree can take a thousand times its text's size, and freeing it holds the GIL. So the server
starts on the texts itself, and hands them over once a tree passes a size that is harmless.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tokenry.chunking.chunking import Chunker
from tokenry.chunking.limits import NO_LIMITS, Limits
from tokenry.contract.chunking import Chunk, ChunkRequest
from tokenry.errors import InvalidInput
from tokenry.isolation.frames import Allowance
from tokenry.isolation.pool import ChildFailed, Pool
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import load_stored

# These allow about 2 MB of ordinary Markdown and 500 KB of ordinary code.
_OWN_BLOCKS, _OWN_PARSER_STEPS = 50_000, 400_000
_CHILD_MEMORY_PER_BYTE = 200  # times the limit on one text's bytes
_CHILD_LEAST_MEMORY, _CHILD_CPU_SECONDS = 800 * 2**20, 300

_children = Pool("chunkings", size=2)


def chunk_confined(
    tokenizer: Tokenizer, read_document: Callable[[], bytes], request: ChunkRequest, limits: Limits
) -> list[list[Chunk]]:
    """Return the chunks of each text, or of the one. `read_document` gives the stored form."""
    own = replace(limits, blocks=min(limits.blocks, _OWN_BLOCKS), parser_steps=_OWN_PARSER_STEPS)
    try:
        return _chunk(tokenizer, request, own)
    except InvalidInput as error:  # leaving this block frees the tree
        if error.code != "too_many_blocks":
            raise
    in_child = replace(limits, check=NO_LIMITS.check)
    work = partial(_load_and_chunk, read_document(), request, in_child)
    memory = max(_CHILD_MEMORY_PER_BYTE * limits.structured_bytes, _CHILD_LEAST_MEMORY)
    allowance = Allowance(memory_bytes=memory, cpu_seconds=_CHILD_CPU_SECONDS)
    try:
        return _children.call(work, list[list[Chunk]], allowance, check=limits.check)
    except ChildFailed:
        raise InvalidInput(
            "too_many_blocks",
            f"Reading the text's structure takes over {memory >> 20:,} MiB of memory or "
            f"{_CHILD_CPU_SECONDS} seconds. Send it in parts, or without `structure`.",
            "/text" if request.texts is None else "/texts",
            memory_bytes=memory,
            seconds=_CHILD_CPU_SECONDS,
        ) from None


def _load_and_chunk(document: bytes, request: ChunkRequest, limits: Limits) -> list[list[Chunk]]:
    return _chunk(load_stored(document, threads=1), request, limits)


def _chunk(tokenizer: Tokenizer, request: ChunkRequest, limits: Limits) -> list[list[Chunk]]:
    chunker = Chunker(tokenizer, request, limits)
    if request.texts is None:
        return [chunker.chunk(request.text or "")]
    return chunker.chunk_batch(request.texts)
