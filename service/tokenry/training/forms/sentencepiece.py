"""A BPE vocabulary that is stored as a SentencePiece model, which merges by score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tokenry import _kernel
from tokenry.formats.common.steps import SPACE_MARK
from tokenry.tokenizer.engines.native.from_sentencepiece import NativeSentencePiece
from tokenry.tokenizer.engines.native.tokenizer import NativeTokenizer
from tokenry.tokenizer.vocabulary.definition import AddedToken, SentencePiece, TokenType, Vocabulary
from tokenry.training.forms.draft import Draft, Form


class SentencePieceForm(Form):
    mode = "char_bpe"
    space_mark = SPACE_MARK

    def __init__(self, model: SentencePiece) -> None:
        self._model, self.byte_fallback = model, model.byte_fallback

    def text_options(self) -> dict[str, object]:
        return {}

    def read(self, tokenizer: NativeTokenizer) -> Draft:
        model = self._model
        typed = list(zip(model.tokens, model.types, strict=True))
        return Draft(
            [text.encode() if kind == TokenType.NORMAL else None for text, kind in typed],
            tokenizer.merges(),
            model.added_tokens,
            {token: text for token, (text, kind) in enumerate(typed) if kind != TokenType.NORMAL},
            tokenizer.unknown_id,
            prefix_ids=model.prefix_ids,
            suffix_ids=model.suffix_ids,
        )

    def write(self, draft: Draft) -> SentencePiece:
        """Each new token scores just below the one before, so it is merged after it."""
        model = self._model
        known = dict(zip(model.tokens, zip(model.scores, model.types, strict=True), strict=True))
        added = {token.id: token.text for token in draft.added_tokens}
        lowest = np.float32(min(*model.scores, -1))
        rows: list[tuple[str, float, int]] = []
        for token, data in enumerate(draft.with_tokens([]).tokens):
            text = data.decode() if data else draft.unmergeable.get(token, added.get(token))
            if text is None:
                rows.append((f"<unused id {token}>", 0.0, TokenType.UNUSED))
            elif text in known:
                rows.append((text, *known[text]))
            elif data:
                lowest = np.nextafter(lowest, np.float32("-inf"))
                rows.append((text, float(lowest), TokenType.NORMAL))
            else:
                rows.append((text, 0.0, TokenType.CONTROL))
        tokens, scores, types = zip(*rows, strict=True)
        return replace(
            model,
            tokens=tokens,
            scores=scores,
            types=types,
            added_tokens=draft.added_tokens,
            prefix_ids=draft.prefix_ids,
            suffix_ids=draft.suffix_ids,
        )

    def splitter(self, new_special_tokens: Sequence[str]) -> _kernel.Splitter:
        new = [AddedToken(*each) for each in enumerate(new_special_tokens, self._size)]
        model = replace(self._model, added_tokens=[*self._model.added_tokens, *new])
        return NativeSentencePiece(Vocabulary(model), model).parts.splitter

    def with_superwords(self) -> Form:
        return self  # it has no split

    def reserved_tokens(self, draft: Draft, added_texts: Sequence[str]) -> list[bytes]:
        return super().reserved_tokens(draft, [*added_texts, *draft.unmergeable.values()])

    def spelled_like_tokens(self, special_tokens: Sequence[str], draft: Draft) -> list[str]:
        return sorted({*special_tokens}.intersection(self._model.tokens))

    @property
    def _size(self) -> int:
        return max([len(self._model.tokens), *(t.id + 1 for t in self._model.added_tokens)])
