"""What tokenizer.json and SentencePiece share: tokens that are spelled, as in `▁the` or `##ing`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from tokenry import _kernel
from tokenry.tokenizer.engines.interface import Trace, show_bytes
from tokenry.tokenizer.engines.native.decoders import token_byte_rules
from tokenry.tokenizer.engines.native.tokenizer import REFUSALS, NativeTokenizer, translate_refusal
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.spelling import Spelling, read_bytes


class SpelledTokenizer(NativeTokenizer):
    _tokens: _kernel.TokenList
    _spelling: Spelling
    _normalizer: _kernel.Normalizer
    _added_spellings: Sequence[AddedToken]  # the added tokens, as the decoder is given them
    _added_verbatim: bool  # whether their spellings are their bytes
    _pieces_are_letters = False  # the model is given byte-level letters, and not bytes

    @property
    def memory_bytes(self) -> int:
        return (
            super().memory_bytes + self.parts.decoder.memory_bytes() + self._tokens.memory_bytes()
        )

    def normalize(self, text: str) -> str:
        try:
            return self._normalizer.apply(text)
        except REFUSALS as refusal:
            raise translate_refusal(refusal) from None

    def token_bytes(self, token: int) -> bytes | None:
        return self._byte_table.token_bytes(token) if 0 <= token < self.size else None

    def token_text(self, token: int) -> str:
        """With the `##` that tells it from another token of the same bytes."""
        text = super().token_text(token)
        if (
            not self._spelling.prefix
            or not text
            or (self._added_verbatim and token in self._added_ids)
        ):
            return text
        return self._spelling.split_affixes(self.token_spelling(token))[0] + text

    def token_spelling(self, token: int) -> str:
        return self._spelling_of_added.get(token) or self._tokens.spelling(token) or ""

    def token_score(self, token: int) -> float | None:
        is_scored = self.mode == "unigram" and token not in self._added_ids
        return self._tokens.score(token) if is_scored and token != self.unknown_id else None

    def trace(self, text: str, *, parse_special: bool = False) -> Trace:
        pieces = self._trace_pieces(text, parse_special)
        spans = self.encode_spans(text, parse_special=parse_special)
        shown, normalized, done, first = [], [], 0, 0
        for piece in pieces:
            start, end = spans.starts[first], spans.ends[first + len(piece.ids) - 1]
            first += len(piece.ids)
            added = self._added_texts.get(piece.ids[0]) if not piece.steps else None
            if (
                added
                and len(piece.ids) == 1
                and piece.text in (added, self._normalizer.apply(added))
            ):
                normalized += [self._normalized(text[done:start]), added]
                shown.append(piece._replace(text=added, start=start, end=end))
                done = end
            else:
                shown.append(piece._replace(text=self._readable(piece.text), start=start, end=end))
        return Trace("".join([*normalized, self._normalized(text[done:])]), shown)

    @cached_property
    def _byte_table(self) -> _kernel.Decoder:
        if self.decodes_without_context:
            return self.parts.decoder
        rules = replace(token_byte_rules(self._spelling), added_verbatim=self._added_verbatim)
        return rules.decoder(self._tokens, self._added_spellings)

    @cached_property
    def _spelling_of_added(self) -> dict[int, str]:
        return {token.id: token.text for token in self._added_spellings}

    @cached_property
    def _added_texts(self) -> dict[int, str]:
        return {token.id: token.text for token in self.added_tokens}

    def _normalized(self, text: str) -> str:
        return self._spelling.restore_spaces(self.normalize(text))

    def _readable(self, piece: str) -> str:
        data = read_bytes(piece) if self._pieces_are_letters else None
        return show_bytes(data) if data else self._spelling.restore_spaces(piece)
