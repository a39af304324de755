"""What a SentencePiece model must hold, whether it comes from a .model, a GGUF or an export."""

import math
from collections.abc import Sequence

from tokenry.formats.common.refusals import bad_file, refuse_duplicates
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES, TokenType, Vocabulary
from tokenry.tokenizer.vocabulary.sentencepiece import spellings_of
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS


def check_model(name: str, model: Vocabulary) -> None:
    spellings = spellings_of(model)
    refuse_duplicates(name, spellings)
    if fault := _fault(model, spellings) or _fault_in_added_tokens(model, spellings):
        raise bad_file("invalid_vocabulary", name, f"is not a valid SentencePiece model: {fault}.")


def _fault(model: Vocabulary, spellings: Sequence[str]) -> str | None:
    fixed = model.fixed_tokens().values()
    types = [token.type for token in fixed]
    if "" in spellings:
        return "a token is empty"
    if not set(types) <= set(TokenType):
        return "a token has an unknown type"
    if not all(map(math.isfinite, model.scores)):
        return "a score is not a number"
    if types.count(TokenType.UNKNOWN) != 1:
        return "it must have exactly one unknown token"
    byte_tokens = {token.spelling for token in fixed if token.type == TokenType.BYTE}
    if byte_tokens != set(BYTE_TOKENS if model.byte_fallback else ()):
        return "it must have a token for each of the 256 bytes, or for none"
    return None


def _fault_in_added_tokens(model: Vocabulary, spellings: Sequence[str]) -> str | None:
    added = model.added_tokens
    if not len({token.id for token in added}) == len({token.text for token in added}) == len(added):
        return "two added tokens share an id or a text"
    for token, text, _ in added:
        if not 0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES:
            return f"an added token must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes"
        if token < len(spellings) and spellings[token] != text:
            return f"the id {token} stands for two tokens"
    return None
