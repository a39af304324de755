"""A vocabulary in the kernel, with the ids, offsets and decoding of its own library."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from tokenry import _kernel
from tokenry.blocking import WouldBlock, may_block
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import (
    FlatIds,
    Merge,
    Ranges,
    Spans,
    Step,
    Tokenizer,
    Trace,
    TracedPiece,
    byte_without_token,
    search_too_long,
    show_bytes,
    unknown_id,
    usable_threads,
    withheld_tokens,
)
from tokenry.tokenizer.engines.native import decoders
from tokenry.tokenizer.engines.native.models import load_model, reads_bytes
from tokenry.tokenizer.engines.native.splitter import Preparation
from tokenry.tokenizer.engines.native.steps import makes_words, require
from tokenry.tokenizer.vocabulary.definition import (
    END_OF_WORD,
    UNKNOWN_TEXT,
    FixedToken,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import template_ids
from tokenry.tokenizer.vocabulary.plain import has_plain_steps
from tokenry.tokenizer.vocabulary.spelling import read_bytes, spell_bytes
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

REFUSALS = (_kernel.MissingByte, _kernel.LoneSurrogate, _kernel.SearchTooLong, _kernel.OutOfWork)

_IDS_AT_ONCE = 1 << 16  # the kernel holds the GIL while it reads a list
_QUICK_BYTES = 128 * 1024  # of known pieces, which take about a millisecond in two steps
_QUICK_LOOKAHEAD = 64  # characters that a search may read from each position of a text
_ORDINARY_TEXT = b"one two three " * 300  # longer than any added token, on both sides of a cut
# What Python holds for each id: of a plain vocabulary once it is parsed, and of SentencePiece's.
_PLAIN_BYTES, _PIECE_BYTES = 184, 100


class NativeTokenizer(Tokenizer):
    engine = "native"

    def __init__(self, vocabulary: Vocabulary, threads: int = 0) -> None:
        """Raises `Unsupported` for what the kernel might not reproduce, or another ValueError."""
        self.vocabulary, self.mode = vocabulary, vocabulary.mode
        self.added_tokens, self._is_plain = vocabulary.added_tokens, vocabulary.library == "tokenry"
        self._added_texts = {token.id: token.text for token in self.added_tokens}
        require(len(self._added_texts) == len(self.added_tokens), "two added tokens with one id")
        template_ids(vocabulary.pipeline.get("post_processor"))  # it refuses an unusual one
        self._reads_bytes = reads_bytes(vocabulary)
        self.unknown_id = None if self._reads_bytes else vocabulary.unknown_id

        try:
            self.preparation = Preparation(vocabulary, reads_bytes=self._reads_bytes)
        except REFUSALS as refusal:  # from normalizing an added token
            raise translate_refusal(refusal) from None
        self.model, self._tokens = load_model(vocabulary)
        self.model.withhold([token.id for token in withheld_tokens(self.added_tokens, self.mode)])
        self.size = max([self._tokens.size, *(token + 1 for token in self._added_texts)])

        self._added_spellings = self.preparation.added_tokens
        if vocabulary.library == "sentencepiece":
            # A GGUF lists user-defined tokens as added ones, and `▁` is a space in them too.
            own = self._tokens.size
            self._added_spellings = [t for t in self.added_tokens if t.special or t.id >= own]
        self._decoder = decoders.text_decoder(vocabulary, self._tokens, self._added_spellings)
        for token in (*vocabulary.prefix_ids, *vocabulary.suffix_ids):
            is_id = self._decoder.token_bytes(token) is not None
            require(is_id, f"a template that adds {token}, not one of its ids")

        # With no split, a BPE is cut wherever no merge joins its text, so that the cache helps.
        adds_own_split = not (self._is_plain or any(map(makes_words, vocabulary.pre_tokenizers)))
        closes_gaps = vocabulary.library == "tokenizers"  # see kernel/encode/offsets.hpp
        self.kernel = _kernel.Tokenizer(
            self.preparation.splitter,
            self.model,
            vocabulary.prefix_ids,
            vocabulary.suffix_ids,
            usable_threads(threads),
            adds_own_split,
            closes_gaps,
        )
        self.decodes_without_context = decoders.decodes_without_context(vocabulary)
        self.has_safe_cuts = self.find_safe_cut(_ORDINARY_TEXT) is not None
        matched = [*self.added_tokens, *self.preparation.user_defined]
        lookahead = max([self.model.lookahead, *(len(token.text) for token in matched)])
        added = len(vocabulary.prefix_ids) + len(vocabulary.suffix_ids)
        if max(lookahead, added) <= _QUICK_LOOKAHEAD and not self.has_long_replacements:
            steps = len(self.preparation.normalizer_steps) + len(self.preparation.split_steps)
            self.quick_bytes = _QUICK_BYTES // max(steps - 1, 1)

    @property
    def memory_bytes(self) -> int:
        in_kernel = self.kernel.memory_bytes() + 2 * self._decoder.memory_bytes()
        vocabulary, in_python = self.vocabulary, 0
        if vocabulary.library == "sentencepiece":
            in_python = _PIECE_BYTES * self.size
        elif self._is_plain or has_plain_steps(vocabulary):
            in_python = _PLAIN_BYTES * self.size
        if vocabulary.library == "tokenizers":
            in_python += file_of(vocabulary).memory_bytes
        return in_kernel + self._tokens.memory_bytes() + in_python

    def encode_array(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> memoryview:
        try:
            return self.kernel.encode(text, parse_special, add_special)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def count(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> int:
        try:
            return self.kernel.count(text, parse_special, add_special)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def encode_flat(
        self, texts: Sequence[str], *, parse_special: bool = False, add_special: bool = False
    ) -> FlatIds:
        return self._encode_flat(texts, parse_special, add_special, takes_bytes=False)

    def encode_utf8(self, texts: Sequence[bytes]) -> list[memoryview]:
        return self._encode_flat(texts, False, False, takes_bytes=True).arrays()

    def _encode_flat(
        self,
        texts: Sequence[str | bytes],
        parse_special: bool,
        add_special: bool,
        takes_bytes: bool,
    ) -> FlatIds:
        try:
            flat = self.kernel.encode_flat(tuple(texts), parse_special, add_special, takes_bytes)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None
        return FlatIds(*flat)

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
        prefix, suffix = self.vocabulary.prefix_ids, self.vocabulary.suffix_ids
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
                blocks.append(self._decoder.decode(listed, skip_special, any(blocks)))
            except _kernel.UnknownId as position:
                raise unknown_id(ids, at + int(str(position))) from None
        return b"".join(blocks)

    def find_safe_cut(self, data: bytes) -> int | None:
        return self.kernel.find_safe_cut(data)

    def normalize(self, text: str) -> str:
        try:
            return self.preparation.normalizer.apply(text)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def token_bytes(self, token: int) -> bytes | None:
        return self._byte_decoder.token_bytes(token) if 0 <= token < self.size else None

    def token_text(self, token: int) -> str:
        """With the `##` or `</w>` that tells it from another token of the same bytes."""
        if self._is_plain and token == self.unknown_id:
            return UNKNOWN_TEXT
        text, spelling = super().token_text(token), self.vocabulary.spelling
        if token in self.vocabulary.word_ends:
            return text + END_OF_WORD
        if not (spelling.prefix and text) or (spelling.byte_level and token in self._added_texts):
            return text
        return spelling.split_affixes(self.token_spelling(token))[0] + text

    def token_spelling(self, token: int) -> str:
        if not self._is_plain or token in self._added_texts:
            return self._spelling_of_added.get(token) or self._tokens.spelling(token) or ""
        if self._reads_bytes:
            return spell_bytes(self.token_bytes(token) or b"")
        listed = self.vocabulary.tokens[token]
        return listed.spelling if isinstance(listed, FixedToken) else self.token_text(token)

    def token_score(self, token: int) -> float | None:
        is_scored = self.mode == "unigram" and token not in self._added_texts
        return self._tokens.score(token) if is_scored and token != self.unknown_id else None

    def merges(self) -> Sequence[Merge]:
        return list(map(Merge._make, self.model.merges())) if self._merges_pairs else []

    def unreachable_ids(self) -> list[int]:
        has_words = self.mode in ("word", "wordpiece") and not self.vocabulary.spelling.byte_level
        if has_words and not self._is_plain:
            unreachable = self._words_that_are_split()
        else:
            unreachable = self.model.unreachable_ids() if self._merges_pairs else []
        return [token for token in unreachable if token not in self._added_texts]

    def trace(self, text: str, *, parse_special: bool = False) -> Trace:
        pieces = self._trace_pieces(text, parse_special)
        spans = self.encode_spans(text, parse_special=parse_special)
        shown, normalized, done, first = [], [], 0, 0
        for piece in pieces:
            start, end = spans.starts[first], spans.ends[first + len(piece.ids) - 1]
            first += len(piece.ids)
            is_one_token = len(piece.ids) == 1 and not piece.steps
            added = self._added_texts.get(piece.ids[0]) if is_one_token else None
            if added and piece.text in (added, self.normalize(added)):
                normalized += [self._normalized(text[done:start]), added]
                shown.append(piece._replace(text=added, start=start, end=end))
                done = end
            else:
                shown.append(piece._replace(text=self._readable(piece.text), start=start, end=end))
        return Trace("".join([*normalized, self._normalized(text[done:])]), shown)

    @cached_property
    def _byte_decoder(self) -> _kernel.Decoder:
        if self.decodes_without_context:
            return self._decoder
        may_block()
        rules = decoders.token_byte_rules(self.vocabulary)
        return rules.decoder(self._tokens, self._added_spellings)

    @cached_property
    def _spelling_of_added(self) -> dict[int, str]:
        return {token.id: token.text for token in self._added_spellings}

    def _words_that_are_split(self) -> list[int]:
        normalizer, split_steps = self.preparation.normalizer, self.preparation.split_steps
        splitter = _kernel.Splitter([], normalizer, [], split_steps)
        return [
            token
            for token in range(self.size)
            if token != self.unknown_id and (spelling := self._tokens.spelling(token)) is not None
            for stem in [self.vocabulary.spelling.split_affixes(spelling)[1]]
            if not any(stem in piece for piece, *_ in splitter.pieces(stem, False))
        ]

    def _normalized(self, text: str) -> str:
        return self.vocabulary.spelling.restore_spaces(self.normalize(text))

    def _readable(self, piece: str) -> str:
        spelling = self.vocabulary.spelling
        data = read_bytes(piece) if spelling.byte_level and not self._reads_bytes else None
        return show_bytes(data) if data else spelling.restore_spaces(piece)

    @property
    def _merges_pairs(self) -> bool:
        return self.mode not in ("wordpiece", "unigram")

    def _trace_pieces(self, text: str, parse_special: bool) -> list[TracedPiece]:
        try:
            return [
                self._trace_piece(piece, start, end)
                if added is None
                else TracedPiece(piece, start, end, [added], [], [added])
                for piece, start, end, added in self.preparation.splitter.pieces(
                    text, parse_special
                )
            ]
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def _trace_piece(self, piece: str, start: int, end: int) -> TracedPiece:
        model = self.model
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


def translate_refusal(refusal: Exception) -> InvalidInput | WouldBlock:
    if isinstance(refusal, _kernel.OutOfWork):
        return WouldBlock()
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


def _as_integers(packed: bytes) -> memoryview:
    return memoryview(packed).cast("I")


def _between(before: Sequence[int], packed: bytes, after: Sequence[int]) -> memoryview:
    return _as_integers(array("I", before).tobytes() + packed + array("I", after).tobytes())
