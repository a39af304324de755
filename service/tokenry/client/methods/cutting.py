"""Truncating and chunking."""

from collections.abc import Sequence
from typing import Any

from tokenry.client.methods.base import Methods
from tokenry.contract.chunking import ChunkedBatch, Chunks, Truncated


class CuttingMethods(Methods):
    def truncate(self, vocabulary: str, text: str, max_tokens: int, **options: Any) -> Truncated:
        """Keep as much of the text's start, or with `keep="end"` its end, as fits in `max_tokens`.

        The vocabulary's BOS and EOS count too, unless `add_special` is false.

        >>> client.truncate("demo", "low lower", 5).text
        'low low'
        """
        return self._ask(
            Truncated, "/truncate", vocabulary, text=text, max_tokens=max_tokens, **options
        )

    def chunk(self, vocabulary: str, text: str, max_tokens: int, **options: Any) -> Chunks:
        """Cut the text into chunks of at most `max_tokens`, with the vocabulary's BOS and EOS.

        Each repeats at most `overlap` tokens of the one before. With `structure="markdown"`, or
        `structure="code"` and a `language`, cuts follow the document and chunks have a `path`.

        >>> [chunk.text for chunk in client.chunk("demo", "low low. low", 7).chunks]
        ['low low. ', 'low']
        """
        return self._ask(Chunks, "/chunk", vocabulary, text=text, max_tokens=max_tokens, **options)

    def chunk_batch(
        self, vocabulary: str, texts: Sequence[str], max_tokens: int, **options: Any
    ) -> ChunkedBatch:
        """Cut each text as `chunk` does, in one request. `results` is in the texts' order."""
        return self._ask(
            ChunkedBatch, "/chunk", vocabulary, texts=texts, max_tokens=max_tokens, **options
        )
