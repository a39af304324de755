"""What every vocabulary in the kernel shares. A subclass builds the parts from its definition."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tokenry import _kernel
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import (
    Merge,
    Ranges,
    Spans,
    Step,
    Tokenizer,
    TracedPiece,
    byte_without_token,
    search_too_long,
    unknown_id,
    usable_threads,
    withheld_tokens,
)
from tokenry.tokenizer.vocabulary.definition import AddedToken

REFUSALS = (_kernel.MissingByte, _kernel.LoneSurrogate, _kernel.SearchTooLong)

_IDS_AT_ONCE = 1 << 16  # the kernel holds the GIL while it reads a list
_QUICK_LOOKAHEAD = 64  # characters that a search may read from each position of a text
_ORDINARY_TEXT = b"one two three " * 300  # longer than any added token, on both sides of a cut


class Parts(NamedTuple):
    splitter: _kernel.Splitter
    model: _kernel.Model
    decoder: _kernel.Decoder
    prefix_ids: Sequence[int]
    suffix_ids: Sequence[int]
    adds_own_split: bool = False  # BPE also cuts text wherever no merge joins it
    closes_gaps: bool = False  # see kernel/encode/offsets.hpp
    user_defined: Sequence[AddedToken] = ()  # SentencePiece's, which the splitter matches too


class NativeTokenizer(Tokenizer):
    engine = "native"

    def __init__(self, parts: Parts, threads: int) -> None:
        """Raises ValueError if the parts do not fit together."""
        for token in (*parts.prefix_ids, *parts.suffix_ids):
            if parts.decoder.token_bytes(token) is None:
                raise _kernel.Unsupported(f"a template that adds {token}, not one of its ids")
        self.parts = parts
        parts.model.withhold([token.id for token in withheld_tokens(self.added_tokens, self.mode)])
        self.kernel = _kernel.Tokenizer(
            parts.splitter,
            parts.model,
            parts.prefix_ids,
            parts.suffix_ids,
            usable_threads(threads),
            parts.adds_own_split,
            parts.closes_gaps,
        )
        self.has_safe_cuts = self.find_safe_cut(_ORDINARY_TEXT) is not None
        matched = [*self.added_tokens, *parts.user_defined]
        lookahead = max([parts.model.lookahead, *(len(token.text) for token in matched)])
        self.is_quick = lookahead <= _QUICK_LOOKAHEAD and not self.has_long_replacements

    @property
    def memory_bytes(self) -> int:
        return self.kernel.memory_bytes() + self.parts.decoder.memory_bytes()

    def encode_array(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> memoryview:
        try:
            return memoryview(self.kernel.encode(text, parse_special, add_special)).cast("I")
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def count(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> int:
        try:
            return self.kernel.count(text, parse_special, add_special)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def encode_arrays(
        self, texts: Sequence[str], *, parse_special: bool = False, add_special: bool = False
    ) -> list[memoryview]:
        return self._encode_batch(texts, parse_special, add_special, takes_bytes=False)

    def encode_utf8(self, texts: Sequence[bytes]) -> list[memoryview]:
        return self._encode_batch(texts, False, False, takes_bytes=True)

    def _encode_batch(
        self,
        texts: Sequence[str | bytes],
        parse_special: bool,
        add_special: bool,
        takes_bytes: bool,
    ) -> list[memoryview]:
        try:
            encoded = self.kernel.encode_batch(
                tuple(texts), parse_special, add_special, takes_bytes
            )
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None
        ids = _as_integers(encoded)
        return [ids[start:end] for start, end in pairwise([0, *encoded.text_ends])]

    def encode_spans(
        self,
        text: str,
        *,
        parse_special: bool = False,
        add_special: bool = False,
        literal: Ranges = (),
    ) -> Spans:
        try:
            columns = self.kernel.encode_spans(text, parse_special, literal)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None
        if not add_special:
            return Spans(*map(_as_integers, columns))
        prefix, suffix = self.parts.prefix_ids, self.parts.suffix_ids
        at_start, at_end = [0] * len(prefix), [len(text)] * len(suffix)
        ids, starts, ends = columns
        return Spans(
            _between(prefix, ids, suffix),
            _between(at_start, starts, at_end),
            _between(at_start, ends, at_end),
        )

    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> bytes:
        blocks: list[bytes] = []
        for at in range(0, len(ids), _IDS_AT_ONCE):
            block = ids if len(ids) <= _IDS_AT_ONCE else ids[at : at + _IDS_AT_ONCE]
            listed = block if type(block) is list else list(block)
            try:
                blocks.append(self.parts.decoder.decode(listed, skip_special, any(blocks)))
            except _kernel.UnknownId as position:
                raise unknown_id(ids, at + int(str(position))) from None
        return b"".join(blocks)

    def find_safe_cut(self, data: bytes) -> int | None:
        return self.kernel.find_safe_cut(data)

    def merges(self) -> Sequence[Merge]:
        return list(map(Merge._make, self.parts.model.merges())) if self._merges_pairs else []

    def unreachable_ids(self) -> list[int]:
        unreachable = self.parts.model.unreachable_ids() if self._merges_pairs else []
        return [token for token in unreachable if token not in self._added_ids]

    @cached_property
    def _added_ids(self) -> frozenset[int]:
        return frozenset(token.id for token in self.added_tokens)

    @property
    def _merges_pairs(self) -> bool:
        return self.mode not in ("wordpiece", "unigram")

    def _trace_pieces(self, text: str, parse_special: bool) -> list[TracedPiece]:
        try:
            return [
                self._trace_piece(piece, start, end)
                if added is None
                else TracedPiece(piece, start, end, [added], [], [added])
                for piece, start, end, added in self.parts.splitter.pieces(text, parse_special)
            ]
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def _trace_piece(self, piece: str, start: int, end: int) -> TracedPiece:
        model = self.parts.model
        if not self._merges_pairs:
            ids = model.encode(piece)
            return TracedPiece(piece, start, end, ids, [], ids)
        whole = model.whole(piece)
        try:
            symbols = model.spell(piece)
        except _kernel.MissingByte:
            if whole is None:
                raise
            symbols = [whole]

        ids, first_symbols, steps = list(symbols), list(range(len(symbols))), []
        for index, symbol, token in model.steps(symbols):
            position = bisect_left(first_symbols, symbol)
            steps.append(Step(index + 1, position, ids[position], ids[position + 1], token))
            ids[position] = token
            del ids[position + 1], first_symbols[position + 1]
        if whole is not None and symbols != [whole]:
            step, skipped = Step(None, 0, None, None, whole), steps if ids == [whole] else []
            return TracedPiece(piece, start, end, symbols, [step], [whole], skipped)
        return TracedPiece(piece, start, end, symbols, steps, ids)


def recover_merges(tokens: Sequence[bytes | None]) -> list[tuple[int, int]]:
    """The merges that, with `ignore_merges`, encode as tiktoken does with these ranks."""
    try:
        return _kernel.recover_merges(tokens)
    except ValueError as error:
        raise inconsistent(error) from None


def inconsistent(cause: ValueError) -> InvalidInput:
    if isinstance(cause, _kernel.Unsupported):
        return InvalidInput("invalid_vocabulary", f"tokenry cannot run {cause}.")
    return InvalidInput("invalid_vocabulary", f"The vocabulary is inconsistent: {cause}.")


def translate_refusal(refusal: Exception) -> InvalidInput:
    if isinstance(refusal, _kernel.SearchTooLong):
        return search_too_long()
    number = int(str(refusal))
    if isinstance(refusal, _kernel.MissingByte):
        return byte_without_token(number)
    return InvalidInput(
        "lone_surrogate",
        f"The text holds the lone surrogate U+{number:04X}, which is half a character. "
        "Remove it, or send the whole character.",
    )


def _as_integers(packed: bytes | _kernel.Encoded) -> memoryview:
    return memoryview(packed).cast("I")


def _between(before: Sequence[int], packed: bytes, after: Sequence[int]) -> memoryview:
    return _as_integers(array("I", before).tobytes() + packed + array("I", after).tobytes())
