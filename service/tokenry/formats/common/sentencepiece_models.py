"""What a SentencePiece model must hold, whether it comes from a .model, a GGUF or an export."""

import math
from collections import Counter
from collections.abc import Sequence

from tokenry.formats.common.refusals import bad_file
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES, SentencePiece, TokenType

BYTE_TOKENS = frozenset(f"<0x{byte:02X}>" for byte in range(256))


def user_defined_tokens(model: SentencePiece) -> list[str]:
    return _tokens_of_type(model, TokenType.USER_DEFINED)


def refuse_duplicates(name: str, tokens: Sequence[object]) -> None:
    if len(set(tokens)) < len(tokens):
        token, _ = Counter(tokens).most_common(1)[0]
        raise bad_file("duplicate_token", name, f"has the token {token!r:.40} more than once.")


def check_model(name: str, model: SentencePiece) -> None:
    refuse_duplicates(name, model.tokens)
    if fault := _fault(model):
        raise bad_file("invalid_vocabulary", name, f"is not a valid SentencePiece model: {fault}.")


def _fault(model: SentencePiece) -> str | None:
    if "" in model.tokens:
        return "a token is empty"
    if not set(model.types) <= set(TokenType):
        return "a token has an unknown type"
    if not all(map(math.isfinite, model.scores)):
        return "a score is not a number"
    if model.types.count(TokenType.UNKNOWN) != 1:
        return "it must have exactly one unknown token"
    if set(_tokens_of_type(model, TokenType.BYTE)) != (
        BYTE_TOKENS if model.byte_fallback else set()
    ):
        return "it must have a token for each of the 256 bytes, or for none"
    return _fault_in_added_tokens(model)


def _fault_in_added_tokens(model: SentencePiece) -> str | None:
    added, size = model.added_tokens, len(model.tokens)
    if not len({token.id for token in added}) == len({token.text for token in added}) == len(added):
        return "two added tokens share an id or a text"
    for token, text, _ in added:
        if not 0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES:
            return f"an added token must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes"
        if token < size and model.tokens[token] != text:
            return f"the id {token} stands for two tokens"
    return None


def _tokens_of_type(model: SentencePiece, wanted: TokenType) -> list[str]:
    return [token for token, kind in zip(model.tokens, model.types, strict=True) if kind == wanted]
