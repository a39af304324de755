"""The texts that healing tries after a prompt: one of each kind that could move a boundary."""

from tokenry import _kernel
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.steps import pattern_completions

# The built-in splits tell characters apart only by these classes and by contractions' endings.
CONTINUATIONS = (
    *("", "a", "A", "Aa", "中", "0", "00", ".", "/", "_", " ", " a", "\n", "\r", "\t"),
    *("'", "'s", "s", "e", "l", "ll"),
    *("\u0301", "\u0323", "\u0338", "\u093c", "\u3099", "\u1161", "\u11a8"),
)
OVERLONG_WORD = "x" * 256  # WordPiece gives the unknown token for all of a word that is too long
_MAX_COMPLETIONS = 100


def completions_of(tokenizer: Tokenizer) -> list[str] | None:
    """Return texts that finish the matches of the vocabulary's own patterns, such as `!` for `!!`.

    None means that a pattern is beyond the kernel, or can be finished in too many ways to try.
    """
    try:
        texts = {text for pattern in tokenizer.patterns for text in pattern_completions(pattern)}
    except _kernel.Unsupported:
        return None
    return sorted(texts - {""}) if len(texts) <= _MAX_COMPLETIONS else None
