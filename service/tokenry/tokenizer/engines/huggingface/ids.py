"""Ids from `tokenizers`, which is given a bounded amount of text at a time."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property

import tokenizers

from tokenry.tokenizer.engines.huggingface.library import template_of
from tokenry.tokenizer.engines.huggingface.slices import Slicer
from tokenry.tokenizer.engines.interface import FlatIds, usable_threads
from tokenry.tokenizer.vocabulary.pipeline import Json

_BATCH, _LARGEST_BATCH = 1 << 17, 1 << 19  # characters


class IdFinder:
    def __init__(self, file: Json, library: tokenizers.Tokenizer) -> None:
        self._library = library
        self.slicer = Slicer(file, library)

    def encode(
        self, library: tokenizers.Tokenizer, texts: Sequence[str], add_special: bool
    ) -> FlatIds:
        """`library` is the instance that parses special tokens, or the one that does not."""
        found = [array("I") for _ in texts]
        for batch in self._batches(texts):
            # Of the library's methods, only those for batches release the GIL.
            indexes, slices = [index for index, _ in batch], [text for _, text in batch]
            encodings = library.encode_batch_fast(slices, add_special_tokens=False)
            for index, encoding in zip(indexes, encodings, strict=True):
                found[index] += array("I", encoding.ids)
        joined, offsets = array("I"), array("q", [0])
        for ids in found:
            joined += self._in_template(ids) if add_special else ids
            offsets.append(len(joined))
        return FlatIds(memoryview(joined), memoryview(offsets))

    def _batches(self, texts: Sequence[str]) -> Iterator[list[tuple[int, str]]]:
        """Slices, each with the index of its text."""
        batch, length = [], 0
        for index, text in enumerate(texts):
            for part in self.slicer.slices(text):
                batch.append((index, part))
                length += len(part)
                if length >= _LARGEST_BATCH or (
                    length >= _BATCH and len(batch) >= usable_threads(0)
                ):
                    yield batch
                    batch, length = [], 0
        yield batch

    def _in_template(self, ids: "array[int]") -> "array[int]":
        whole = array("I")
        for token in self._template:
            whole.extend(ids if token is None else [token])
        return whole

    @cached_property
    def _template(self) -> list[int | None]:
        return template_of(self._library)
