"""Bounds on the work of chunking. The server sets them, and a caller in process has none."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, thread_time

from tokenry.contract.limits import CHUNK_CHARACTERS, CHUNKS, STRUCTURED_BLOCKS, STRUCTURED_TEXT
from tokenry.errors import InvalidInput

# Both parsers take quadratic time on some texts. Ordinary ones need a twentieth of this.
_PARSE_SECONDS, _PARSE_SECONDS_PER_CHARACTER = 1.0, 10e-6


def _go_on() -> None:
    pass


@dataclass(frozen=True)
class Limits:
    chunks: int = sys.maxsize  # in the answer, for all of its texts
    characters: int = sys.maxsize  # in those chunks and their paths
    structured_bytes: int = sys.maxsize  # in one text of Markdown or code
    blocks: int = sys.maxsize  # read from that text
    parser_steps: int = sys.maxsize  # that tree-sitter takes on that text
    check: Callable[[], None] = _go_on  # called often, and raises to stop the work


NO_LIMITS = Limits()


class AnswerSize:
    """Adds up the chunks of one answer, and refuses one that passes the limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._chunks = self._characters = 0

    def add_chunk(self, characters: int) -> None:
        self._chunks += 1
        self._characters += characters
        self.require_room(0, 0)

    def require_room(self, chunks: int, characters: int) -> None:
        limits = self._limits
        if self._chunks + chunks > limits.chunks:
            raise CHUNKS.exceeded(limits.chunks, "/max_tokens")
        if self._characters + characters > limits.characters:
            raise CHUNK_CHARACTERS.exceeded(limits.characters, "/max_tokens")
        limits.check()


class ParseBudget:
    """Bounds the memory and the time for reading one text's structure."""

    def __init__(self, text: str, limits: Limits) -> None:
        self.check = limits.check
        self._max_blocks, self._blocks = limits.blocks, 0
        self._steps_left = limits.parser_steps
        seconds = _PARSE_SECONDS + _PARSE_SECONDS_PER_CHARACTER * len(text)
        self._wall_deadline, self._deadline = monotonic() + seconds, thread_time() + seconds

    def add_blocks(self, count: int) -> None:
        self._blocks += count
        if self._blocks > self._max_blocks:
            raise STRUCTURED_BLOCKS.exceeded(self._max_blocks, "/text")

    def add_parser_steps(self, count: int) -> None:
        self._steps_left -= count
        if self._steps_left < 0:
            raise InvalidInput("too_many_blocks", "The text's syntax tree is too large.", "/text")

    def check_time(self) -> None:
        # Processor time decides, so a busy machine changes no answer. The wall clock is cheaper.
        if monotonic() > self._wall_deadline and thread_time() > self._deadline:
            raise InvalidInput(
                "structure_too_slow",
                "The text's structure takes too long to read. Chunk it with structure `text`.",
                "/text",
            )


def require_structured_size(text: str, limits: Limits) -> None:
    limit = limits.structured_bytes
    if len(text) > limit // 4 and len(text[: limit + 1].encode(errors="replace")) > limit:
        raise STRUCTURED_TEXT.exceeded(limit, "/text")
