"""A SentencePiece model in the kernel, with the ids and decoding of `sentencepiece` 0.2."""

from tokenry import _kernel
from tokenry._kernel import DecodeStep
from tokenry.tokenizer.engines.interface import withheld_tokens
from tokenry.tokenizer.engines.native.decoders import DecodeRules, TokenStep, token_byte_rules
from tokenry.tokenizer.engines.native.spelled import SpelledTokenizer
from tokenry.tokenizer.engines.native.splitter import plain_matches
from tokenry.tokenizer.engines.native.steps import require
from tokenry.tokenizer.engines.native.tokenizer import Parts, inconsistent
from tokenry.tokenizer.vocabulary.definition import (
    MAX_ADDED_TOKEN_BYTES,
    AddedToken,
    SentencePiece,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.spelling import Spelling

_MARK = "▁"
_BYTES_PER_TOKEN = 100  # what Python holds for the definition


class NativeSentencePiece(SpelledTokenizer):
    _added_verbatim = True

    def __init__(self, vocabulary: Vocabulary, model: SentencePiece, threads: int = 0) -> None:
        self.vocabulary, self.added_tokens = vocabulary, model.added_tokens
        self.mode = "char_bpe" if model.algorithm == "bpe" else "unigram"
        self.size = max([len(model.tokens), *(token.id + 1 for token in model.added_tokens)])
        self._spelling = Spelling(
            {
                "model": {"type": "Unigram", "byte_fallback": model.byte_fallback},
                "decoder": {"type": "Metaspace", "replacement": _MARK},
            }
        )
        try:
            super().__init__(self._build(model), threads)
        except ValueError as error:
            raise inconsistent(error) from None

    def _build(self, model: SentencePiece) -> Parts:
        types, is_bpe = bytes(model.types), model.algorithm == "bpe"
        self._tokens = _kernel.listed_tokens(model.tokens, model.scores)
        core = _kernel.sentencepiece_model(self._tokens, types, is_bpe, model.byte_fallback)
        self.unknown_id = types.index(TokenType.UNKNOWN) if TokenType.UNKNOWN in types else None
        withheld = {token.id for token in withheld_tokens(model.added_tokens, self.mode)}
        user_defined = [
            AddedToken(token, model.tokens[token], special=False)
            for token, kind in enumerate(types)
            if kind == TokenType.USER_DEFINED and token not in withheld
        ]
        require(
            all(len(token.text.encode()) <= MAX_ADDED_TOKEN_BYTES for token in user_defined),
            f"a user-defined token of more than {MAX_ADDED_TOKEN_BYTES:,} bytes",
        )
        self._normalizer = _normalizer(model, [token.text for token in user_defined])
        splitter = _kernel.Splitter(
            plain_matches(model.added_tokens),
            self._normalizer,
            plain_matches(user_defined if is_bpe else []),
            [],
        )
        # A GGUF lists user-defined tokens as added ones, and `▁` is a space in them too.
        self._added_spellings = [
            token for token in model.added_tokens if token.special or token.id >= len(model.tokens)
        ]
        return Parts(
            splitter,
            core,
            self._decoder(model),
            model.prefix_ids,
            model.suffix_ids,
            adds_own_split=True,
            user_defined=user_defined,
        )

    def _decoder(self, model: SentencePiece) -> _kernel.Decoder:
        steps = token_byte_rules(self._spelling).steps
        rules = DecodeRules(steps, first_until_text=model.remove_extra_whitespaces)
        if model.add_dummy_prefix or model.remove_extra_whitespaces:
            rules.first_steps = [*steps[:-1], TokenStep(DecodeStep.drop_prefix, _MARK), steps[-1]]
        added = {token.id: token for token in self._added_spellings}
        if (unknown := self.unknown_id) is not None:
            is_special = unknown in added and added[unknown].special
            added[unknown] = AddedToken(unknown, model.unknown_surface, is_special)
        return rules.decoder(self._tokens, list(added.values()))

    @property
    def memory_bytes(self) -> int:
        return super().memory_bytes + _BYTES_PER_TOKEN * self.size


def _normalizer(model: SentencePiece, user_defined: list[str]) -> _kernel.Normalizer:
    if model.precompiled_charsmap or model.remove_extra_whitespaces:
        whole = _kernel.sentencepiece_normalizer(
            model.precompiled_charsmap,
            user_defined,
            model.add_dummy_prefix,
            model.remove_extra_whitespaces,
        )
        return _kernel.Normalizer([whole])
    # These simpler steps are faster, and let a long text be cut for threads.
    prefix = [_kernel.prepend(_MARK, False)] if model.add_dummy_prefix else []
    return _kernel.Normalizer([*prefix, _kernel.replace_character(ord(" "), _MARK)])
