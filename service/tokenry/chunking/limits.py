"""Bounds on the work of chunking. The server sets them, and a caller in process has none."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, thread_time

from tokenry.errors import InvalidInput

# Both parsers take quadratic time on some texts. Ordinary ones need a twentieth of this.
_PARSE_SECONDS, _PARSE_SECONDS_PER_CHARACTER = 1.0, 10e-6


class TreeTooLarge(InvalidInput):
    """A text's structure passed the limit on blocks or on the parser's steps."""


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
            raise _too_many(f"{limits.chunks:,} chunks (TOKENRY_MAX_CHUNKS)")
        if self._characters + characters > limits.characters:
            raise _too_many(
                f"{limits.characters:,} characters (TOKENRY_MAX_CHUNK_GROWTH times the text, and "
                "at most four times TOKENRY_MAX_JSON_BYTES)"
            )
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
            raise TreeTooLarge(
                "too_many_blocks",
                f"The text has more than {self._max_blocks:,} blocks, lines or syntax nodes "
                "(TOKENRY_MAX_STRUCTURED_BLOCKS). Send it in parts, or without `structure`.",
                "/text",
            )

    def add_parser_steps(self, count: int) -> None:
        self._steps_left -= count
        if self._steps_left < 0:
            raise TreeTooLarge("too_many_blocks", "The text's syntax tree is too large.", "/text")

    def is_out_of_time(self) -> bool:
        # Processor time decides, so a busy machine changes no answer. The wall clock is cheaper.
        return monotonic() > self._wall_deadline and thread_time() > self._deadline


def require_structured_size(text: str, limits: Limits) -> None:
    limit = limits.structured_bytes
    if len(text) > limit // 4 and len(text[: limit + 1].encode(errors="replace")) > limit:
        raise InvalidInput(
            "text_too_long",
            f"Markdown and code may have at most {limit:,} bytes (TOKENRY_MAX_STRUCTURED_BYTES). "
            "Send the text in parts, or without `structure`.",
            "/text",
        )


def _too_many(limit: str) -> InvalidInput:
    return InvalidInput(
        "too_many_chunks",
        f"The answer would hold more than {limit}. "
        "Raise max_tokens, lower overlap, or send less text at a time.",
        "/max_tokens",
    )
