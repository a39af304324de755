"""Cutting texts into chunks, as plain text, Markdown or code."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from tokenry.chunking.blocks import Block, skip_spaces, titles_around, trim_end
from tokenry.chunking.code import load_grammar, read_code
from tokenry.chunking.limits import (
    NO_LIMITS,
    AnswerSize,
    Limits,
    ParseBudget,
    require_structured_size,
)
from tokenry.chunking.packing import Packer
from tokenry.chunking.prose import prose_chunks
from tokenry.chunking.ruler import Ruler, template_tokens
from tokenry.chunking.segments import divide
from tokenry.contract.chunking import Chunk, ChunkOptions
from tokenry.contract.declaring import invalid
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.offsets import offsets_in

_LONE_RETURN = re.compile(r"\r(?!\n)")


class Chunker:
    """Cuts texts with one set of options. The limits hold for all of its chunks together."""

    def __init__(
        self, tokenizer: Tokenizer, options: ChunkOptions, limits: Limits = NO_LIMITS
    ) -> None:
        options.check()
        self._added = template_tokens(tokenizer, options)
        self._room = options.max_tokens - self._added
        if not 0 <= options.overlap < self._room:
            detail = (
                f"overlap must be at least 0 and less than the {self._room} tokens of text that a "
                f"chunk holds, not {options.overlap}."
            )
            raise invalid("overlap", detail, maximum=self._room - 1, value=options.overlap)
        if options.language:
            load_grammar(options.language)
        self._tokenizer, self._options = tokenizer, options
        self._limits, self._size = limits, AnswerSize(limits)

    def chunk(self, text: str) -> list[Chunk]:
        """Return parts that cover the text. Each repeats at most `overlap` tokens of the last."""
        if not text:
            return []
        cut = self._plain_chunks if self._options.structure == "text" else self._structured_chunks
        chunks, unit = list(cut(text)), self._options.offsets
        if unit == "code_points":
            return chunks
        starts = offsets_in(unit, text, [chunk.start for chunk in chunks])
        ends = offsets_in(unit, text, [chunk.end for chunk in chunks])
        return [
            replace(chunk, start=start, end=end)
            for chunk, start, end in zip(chunks, starts, ends, strict=True)
        ]

    def chunk_batch(self, texts: Sequence[str]) -> list[list[Chunk]]:
        results = []
        for position, text in enumerate(texts):
            try:
                results.append(self.chunk(text))
            except InvalidInput as error:
                pointer = f"/texts/{position}" if error.pointer == "/text" else error.pointer
                detail = f"In text {position}: {error.detail}"
                raise InvalidInput(error.code, detail, pointer, **error.parameters) from None
        return results

    def _plain_chunks(self, text: str) -> Iterator[Chunk]:
        ruler, room, overlap = self._measure(text), self._room, self._options.overlap
        if ruler.total > room:
            fewest = (ruler.total - overlap) // (room - overlap)
            self._size.require_room(fewest, fewest * room * len(text) // ruler.total)
        offsets = prose_chunks(ruler, room, overlap) if ruler.total > room else [(0, len(text))]
        for start, end in offsets:
            self._size.add_chunk(end - start)
            yield Chunk(text[start:end], start, end, ruler.count(start, end) + self._added)

    def _structured_chunks(self, text: str) -> Iterator[Chunk]:
        require_structured_size(text, self._limits)
        ruler = self._measure(text)
        self._size.require_room(ruler.total // self._room, len(text))
        # The parsers read a copy with the same offsets, no BOM, and "\n" in every line end.
        source = _LONE_RETURN.sub("\n", text)
        source = "\n" + source[1:] if source.startswith("\ufeff") else source
        budget = ParseBudget(source, self._limits)
        root = self._read(source, budget)
        segments = divide(source, root, ruler, self._room, budget)

        def starts_section(offset: int) -> bool:
            return self._options.structure == "markdown" and _starts_section(root, offset)

        packer = Packer(segments, ruler, self._room, self._options.overlap, starts_section)
        last_visible = -1  # the offset of the last character so far that is not white space
        for start, end in packer.chunks():
            first = skip_spaces(source, start, end)
            if first < end:
                last_visible = trim_end(source, first, end) - 1
            # A chunk of white space takes the path of the character before it.
            path = self._path(root, min(first, last_visible), last_visible + 1)
            self._size.add_chunk(end - start + sum(map(len, path)))
            count = ruler.count(start, end) + self._added
            yield Chunk(text[start:end], start, end, count, path)

    def _measure(self, text: str) -> Ruler:
        return Ruler(self._tokenizer, text, self._options.parse_special)

    def _read(self, source: str, budget: ParseBudget) -> Block:
        if self._options.language:
            return read_code(source, self._options.language, budget)
        from tokenry.chunking.markdown import read_markdown

        return read_markdown(source, budget)

    def _path(self, root: Block, start: int, end: int) -> list[str]:
        """Return the headings over a stretch's start, or the definitions around all of it."""
        if self._options.structure == "code":
            return titles_around(root, start, end)
        if len(root.parts) > 1 and root.parts[0].title is None and root.parts[0].leads:
            start = max(start, min(root.parts[1].start, end - 1))  # after the front matter
        return titles_around(root, start, start + 1)


def _starts_section(block: Block, offset: int) -> bool:
    while children := block.children():
        block = children[max(bisect_left(children, offset + 1, key=attrgetter("start")) - 1, 0)]
        if block.title is None or block.start == offset:
            return block.title is not None
    return False
