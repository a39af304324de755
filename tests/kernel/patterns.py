"""The splits as their publishers write them, for regular expression engines to act as oracles."""

from unittest.mock import patch

import tiktoken
from tiktoken_ext import openai_public

with patch.object(openai_public, "load_tiktoken_bpe"):
    PATTERNS = {
        "gpt2": openai_public.r50k_base()["pat_str"],
        "cl100k": openai_public.cl100k_base()["pat_str"],
        "o200k": openai_public.o200k_base()["pat_str"],
    }
PATTERNS["llama3"] = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
PATTERNS["qwen2"] = PATTERNS["llama3"].replace("{1,3}", "")
PATTERNS["words"] = r"[\p{L}\p{M}\p{N}]+|(?s:.)"
PATTERNS["none"] = r"(?s:.+)"

BYTES = [bytes([byte]) for byte in range(256)]

# One of each kind of character, and the sequences that some pattern treats specially.
ASCII_PARTS = [*"aZsStdm19 '/.!\n\r\t\v\0\x1c", "'s", "'LL", "'re", "'ve", "  ", "word", "2026"]
OTHER_PARTS = [*"’«éÉǅʰ語٣½\u0301\u0323\u093e\u00a0\u2028\x85ſ😀İﬁ한\u1161"]


def encoding(pattern, tokens=()):
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys([*BYTES, *tokens]))}
    return tiktoken.Encoding("oracle", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def tiktoken_pieces(pattern, texts):
    """With every substring a token, tiktoken's tokens are its pieces."""
    substrings = (
        text[start:end].encode()
        for text in texts
        for end in range(len(text) + 1)
        for start in range(end)
    )
    oracle = encoding(pattern, substrings)
    return [[oracle.decode([token]) for token in oracle.encode_ordinary(text)] for text in texts]


def random_text(chance, length, parts=(*ASCII_PARTS, *OTHER_PARTS)):
    """Drawn from a few parts each time, so that runs and rare neighbours are common."""
    return "".join(chance.choices(chance.sample(parts, chance.randint(1, 9)), k=length))
