"""A vocabulary as SentencePiece lists it: a spelling, a score and a type for each id.

Its pipeline has two steps that no tokenizer.json has, a normalizer and a decoder of the type
`SentencePiece`. Added tokens are cut out first, and each text between them is encoded.
"""

import re
from array import array
from base64 import b64encode
from collections.abc import Sequence

from tokenry.tokenizer.vocabulary.definition import FixedToken, Token, TokenType, Vocabulary

_NOT_NORMAL = re.compile(b"[^%c]" % TokenType.NORMAL)


def from_pieces(
    algorithm: str,
    spellings: Sequence[str],
    scores: Sequence[float],
    types: Sequence[int],
    *,
    byte_fallback: bool = False,
    precompiled_charsmap: bytes = b"",
    add_dummy_prefix: bool = True,
    remove_extra_whitespaces: bool = False,
    unknown_surface: str = " \u2047 ",
) -> Vocabulary:
    """`algorithm` is "bpe" or "unigram", and `unknown_surface` what <unk> decodes to."""
    tokens: list[Token] = list(map(str.encode, spellings))
    packed = bytes(types)
    for found in _NOT_NORMAL.finditer(packed):
        tokens[found.start()] = FixedToken(spellings[found.start()], packed[found.start()])
    pipeline = {
        "normalizer": {
            "type": "SentencePiece",
            "precompiled_charsmap": b64encode(precompiled_charsmap).decode(),
            "add_dummy_prefix": add_dummy_prefix,
            "remove_extra_whitespaces": remove_extra_whitespaces,
        },
        "model": {
            "type": "BPE" if algorithm == "bpe" else "Unigram",
            "byte_fallback": byte_fallback,
        },
        "decoder": {"type": "SentencePiece", "unknown_surface": unknown_surface},
    }
    return Vocabulary(
        "char_bpe" if algorithm == "bpe" else "unigram",
        pipeline,
        "sentencepiece",
        tokens=tokens,
        scores=array("f", scores),
        unknown_id=packed.index(TokenType.UNKNOWN) if TokenType.UNKNOWN in packed else None,
    )


def spellings_of(vocabulary: Vocabulary) -> list[str]:
    """Return each token as the model spells it: `▁the`, `<0x0A>`."""
    return [
        token.spelling if isinstance(token, FixedToken) else (token or b"").decode()
        for token in vocabulary.tokens
    ]


def types_of(vocabulary: Vocabulary) -> bytes:
    types = bytearray([TokenType.NORMAL]) * len(vocabulary.tokens)
    for token, fixed in vocabulary.fixed_tokens().items():
        types[token] = fixed.type
    return bytes(types)


def user_defined_tokens(vocabulary: Vocabulary) -> dict[int, str]:
    """Return the tokens that always match, after text is normalized."""
    if vocabulary.library != "sentencepiece":
        return {}
    fixed = vocabulary.fixed_tokens().items()
    return {token: text for token, (text, kind) in fixed if kind == TokenType.USER_DEFINED}
