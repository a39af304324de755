"""The vocabularies that published models count with, and how to recognise a copy of one."""

from hashlib import sha256
from typing import NamedTuple

from tokenry.tokenizer.engines.interface import NoToken, Tokenizer

# Text on which splits, normalizers and added tokens differ.
_PROBE = (
    "We'LL see: it's 1234567.89 km, isn't it?\n\ndef getHTTPResponse(a/b):\r\n\treturn x+=1;\n/ "
    "<think>Ｆｕｌｌ ﬁne cafe\u0301 Größe ÉCOLE привет मराठी नमस्ते 你好，世界 こんにちは 한국어 "
    "مرحبا ไทย 👍🏽 \U00020000 don’t"
)
_ROOM_FOR_ADDED_TOKENS = 2_048


class Family(NamedTuple):
    name: str
    title: str
    source: str = ""  # what `tokenry import` takes to fetch it
    ordinary_ids: range = range(0)  # ids that are not added tokens in any published form of it
    size: int = 0  # every id from here on is an added token, or is not in use
    fingerprint: str = ""
    claude_version: str = ""  # for Claude, whose vocabulary is not published: ctok's name for it

    @property
    def sizes(self) -> range:
        """The sizes that a copy may have."""
        return range(self.size, self.size + _ROOM_FOR_ADDED_TOKENS if self.fingerprint else 0)


# fmt: off
FAMILIES = {family.name: family for family in (
    Family("o200k_base", "o200k_base", "o200k_base",
           range(199_998), 199_998, "5bc17de3cbcbf1ca"),
    Family("cl100k_base", "cl100k_base", "cl100k_base",
           range(100_256), 100_256, "3628834e49a0b815"),
    Family("p50k_base", "p50k_base", "p50k_base",
           range(50_281), 50_281, "4d866b904d2bee28"),
    Family("r50k_base", "r50k_base", "r50k_base",
           range(50_256), 50_256, "bf2487a1d1599551"),
    Family("claude3", "Claude 3 to 4.6", claude_version="3.0"),
    Family("claude4_7", "Claude 4.7 and later", claude_version="4.8"),
    Family("gemma3", "Gemma 3", "google/gemma-3-1b-it",
           range(494, 255_968), 262_144, "ba7fff0827b6cf05"),
    Family("llama3", "Llama 3", "meta-llama/Llama-3.1-8B-Instruct",
           range(128_000), 128_000, "9eed46f2c6691c2b"),
    Family("qwen3", "Qwen 3", "Qwen/Qwen3-8B",
           range(151_643), 151_643, "216a2cac31c0cfa5"),
    Family("deepseek_v3", "DeepSeek V3", "deepseek-ai/DeepSeek-V3",
           range(3, 128_000), 128_000, "8aab81024b60abc3"),
    Family("tekken", "Mistral's tekken", "mistralai/Mistral-Nemo-Instruct-2407",
           range(1_000, 131_072), 131_072, "2accba3914aa9351"),
    Family("mistral_v1", "Mistral v1", "mistralai/Mistral-7B-Instruct-v0.1",
           range(259, 32_000), 32_000, "3d978c78d52b2309"),
)}
# fmt: on


def is_copy_of(family: Family, tokenizer: Tokenizer) -> bool:
    """Whether it has the family's ordinary tokens and no others, and encodes a probe alike."""
    if tokenizer.size not in family.sizes:
        return False
    added = {token.id for token in tokenizer.added_tokens}
    later_ids = range(family.size, tokenizer.size)
    if any(token not in added and tokenizer.token_bytes(token) for token in later_ids):
        return False
    # OpenAI has no added tokens that match in plain text. The other makers have some.
    if family.name.endswith("k_base") and not all(each.special for each in tokenizer.added_tokens):
        return False
    try:
        return fingerprint(tokenizer, family.ordinary_ids) == family.fingerprint
    except NoToken:
        return False


def fingerprint(tokenizer: Tokenizer, ordinary_ids: range) -> str:
    digest = sha256(repr(tokenizer.encode(_PROBE)).encode())
    for token in ordinary_ids:
        digest.update(b"%b\0" % (tokenizer.token_bytes(token) or b""))
    return digest.hexdigest()[:16]
