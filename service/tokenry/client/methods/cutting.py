"""Truncating and chunking."""

from collections.abc import Sequence
from typing import Literal, Unpack

from tokenry.client.methods.base import Methods
from tokenry.client.options import SpecialOptions
from tokenry.client.results.tokenizing import ChunkedBatch, Chunks, Truncation


class ChunkOptions(SpecialOptions, total=False):
    structure: Literal["text", "markdown", "code"]
    language: str


class CuttingMethods(Methods):
    def truncate(
        self,
        vocabulary: str,
        text: str,
        max_tokens: int,
        *,
        keep: Literal["start", "end"] = "start",
        **special: Unpack[SpecialOptions],
    ) -> Truncation:
        """Keep as much of the text's start, or of its end, as fits in `max_tokens`.

        The vocabulary's BOS and EOS count too, unless `add_special` is false.

        >>> client.truncate("demo", "low lower", 3).text
        'low low'
        """
        body = {"text": text, "max_tokens": max_tokens, "keep": keep, **special}
        return self._ask(Truncation, "/truncate", vocabulary, **body)

    def chunk(
        self,
        vocabulary: str,
        text: str,
        max_tokens: int,
        *,
        overlap: int = 0,
        **options: Unpack[ChunkOptions],
    ) -> Chunks:
        """Cut the text into chunks of at most `max_tokens`, with the vocabulary's BOS and EOS.

        Each repeats at most `overlap` tokens of the one before. With `structure="markdown"`, or
        `structure="code"` and a `language`, cuts follow the document and chunks have a `path`.

        >>> [chunk.text for chunk in client.chunk("demo", "low low. low", 5).chunks]
        ['low low. ', 'low']
        """
        body = {"text": text, "max_tokens": max_tokens, "overlap": overlap, **options}
        return self._ask(Chunks, "/chunk", vocabulary, **body)

    def chunk_batch(
        self,
        vocabulary: str,
        texts: Sequence[str],
        max_tokens: int,
        *,
        overlap: int = 0,
        **options: Unpack[ChunkOptions],
    ) -> ChunkedBatch:
        """Cut each text as `chunk` does, in one request. `results` is in the texts' order."""
        body = {"texts": texts, "max_tokens": max_tokens, "overlap": overlap, **options}
        return self._ask(ChunkedBatch, "/chunk", vocabulary, **body)
