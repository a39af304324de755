"""What each name in `tokenizer.ggml.pre` stands for. A GGUF holds only the name, and no pattern.

The names and their flags are llama.cpp's. The patterns are the models' own, of which llama.cpp
runs approximations where its regular expressions lack a feature.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tokenry.tokenizer.engines.native.steps import DEEPSEEK_PATTERNS
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS


class PreTokenizer(NamedTuple):
    patterns: Sequence[str]  # each cuts the pieces that the one before it made
    ignore_merges: bool = False
    add_bos: bool = False  # unless the file says
    forces_bos: bool = False  # whatever the file says: Gemma 4's first files say no, and need it
    byte_level: bool = True  # else tokens are characters, with `▁` for a space


_GPT2, _LLAMA3, _QWEN2, _O200K = (
    SPLIT_PATTERNS[split] for split in ("gpt2", "llama3", "qwen2", "o200k")
)
_DIGIT = r"\p{N}"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}", r"\p{Ll}\p{Lm}\p{Lo}\p{M}"

_QWEN35 = (
    rf"{_CONTRACTION}|{_PREFIX}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*"
    rf"|{_SPACES}"
)
# The split for a vocabulary that is to run in llama.cpp: of those that it runs exactly, the one
# that keeps a word's combining marks with it. `(?i:'s)` would also match 'ſ, which it does not.
PORTABLE_PATTERN = _QWEN35.replace(_CONTRACTION, "'(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])")
_TEKKEN = (
    rf"{_PREFIX}[{_UPPER}]*[{_LOWER}]+|{_PREFIX}[{_UPPER}]+[{_LOWER}]*"
    rf"|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"
)
_KIMI = (
    rf"[\p{{Han}}]+"
    rf"|{_PREFIX}[{_UPPER}&&[^\p{{Han}}]]*[{_LOWER}&&[^\p{{Han}}]]+{_CONTRACTION}?"
    rf"|{_PREFIX}[{_UPPER}&&[^\p{{Han}}]]+[{_LOWER}&&[^\p{{Han}}]]*{_CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
)
_SEED = rf"{_CONTRACTION}|{_PREFIX}\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}\r\n]+|{_SPACES}"
_BLOOM = " ?[^(\\s|.,!?\u2026\u3002\uff0c\u3001\u0964\u06d4\u060c)]+"
_FALCON = (r"[\p{P}$+<=>^~|`]+", _GPT2, "[0-9][0-9][0-9]")

_DEEPSEEK_SCRIPTS = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"
_DEEPSEEK_CODER = (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_SCRIPTS, _DIGIT)
_DEEPSEEK_LETTERS = (
    "A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373"
    "\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5"
    "\u03f7-\u0481\u048a-\u052f\u0531-\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba"
    "\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45"
    "\u1f48-\u1f4d\u1f50-\u1f57\u1f59\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe"
    "\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc"
    "\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134"
    "\u2139\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee"
    "\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf"
    "\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a\U00010400-\U0001044f"
    "\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2\U00010cc0-\U00010cf2"
    "\U000118a0-\U000118df\U0001e900-\U0001e943"
)
_DEEPSEEK_LLM = (
    r"[\r\n]",
    rf"\s?[{_DEEPSEEK_LETTERS}]+",
    "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3000-\u3002]+",
    r"\s+\z",
    _DEEPSEEK_SCRIPTS,
    r"\p{N}+",
)

_NAMES = {
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling gigachat a.x-4.0 mellum modern-bert "
    "exaone4 roberta-bpe jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": (
        PreTokenizer([_GPT2])
    ),
    "smollm starcoder refact command-r codeshell exaone minerva-7b mellum2": (
        PreTokenizer([_DIGIT, _GPT2])
    ),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano": (
        PreTokenizer([_LLAMA3], ignore_merges=True, add_bos=True)
    ),
    "dbrx smaug-bpe chatglm-bpe": PreTokenizer([_LLAMA3]),
    "glm4 glm5": PreTokenizer([_LLAMA3], ignore_merges=True),
    "qwen2 deepseek-r1-qwen megrez kormo f2llmv2 domyn-edge stablelm2 hunyuan solar-open grok-2 "
    "bailingmoe bailingmoe2 llada-moe": PreTokenizer([_QWEN2]),
    "qwen35": PreTokenizer([_QWEN35]),
    "gpt-4o llama4 kanana2 talkie minimax-m2": PreTokenizer([_O200K]),
    "inkling2 granite-embed-multi-97m": PreTokenizer([_O200K], ignore_merges=True),
    "tekken pixtral": PreTokenizer([_TEKKEN], ignore_merges=True, add_bos=True),
    "kimi-k2": PreTokenizer([_KIMI]),
    "seed-coder": PreTokenizer([_SEED]),
    "deepseek-v3 hunyuan-dense hy_v4 joyai-llm": PreTokenizer(DEEPSEEK_PATTERNS),
    "deepseek-coder": PreTokenizer(_DEEPSEEK_CODER),
    "deepseek-llm": PreTokenizer(_DEEPSEEK_LLM),
    "falcon": PreTokenizer(_FALCON),
    "bloom poro-chat gpt3-finnish": PreTokenizer([_BLOOM]),
    "viking": PreTokenizer([_BLOOM, _DIGIT]),
    "gemma4 granite-embed-multi-311m": PreTokenizer([], forces_bos=True, byte_level=False),
    "sarvam-moe domyn-small": PreTokenizer([r"\n+"], byte_level=False),
}
PRE_TOKENIZERS = {name: rules for names, rules in _NAMES.items() for name in names.split()}

# The patterns and models that llama.cpp only approximates, and where its ids can differ.
APPROXIMATED = {
    **dict.fromkeys((_O200K, _TEKKEN, _KIMI), "combining marks and mixed case outside ASCII"),
    DEEPSEEK_PATTERNS[-1]: "a ~ beside other punctuation",
    "bert": "combining marks, Hangul and some rare characters",
}
# What it runs in their place. It tells the case of ASCII letters only.
AS_RUN = {
    DEEPSEEK_PATTERNS[-1]: DEEPSEEK_PATTERNS[-1].replace(r"\p{S}", r"[\p{S}&&[^~]]"),
    **{
        pattern: pattern.replace(_UPPER, r"\p{L}&&[^a-z]").replace(_LOWER, r"\p{L}&&[^A-Z]")
        for pattern in (_O200K, _TEKKEN)
    },
}
# llama.cpp has Unicode 15.1, and takes these letters, marks, digits and punctuation for none.
NEW_IN_UNICODE_16 = re.compile(
    "[\u0897\u1b4e\u1b4f\u1b7f\u1c89\u1c8a\ua7cb-\ua7cd\ua7da-\ua7dc\U000105c0-\U000105f3"
    "\U00010d40-\U00010d85\U00010ec2-\U00010ec4\U00010efc\U00011380-\U000113e2"
    "\U000116d0-\U000116e3\U00011bc0-\U00011bf9\U00011f5a\U00013460-\U000143fa"
    "\U00016100-\U00016139\U00016d40-\U00016d79\U00018cff\U0001ccf0-\U0001ccf9"
    "\U0001e5d0-\U0001e5ff]"
)

# The names that an export may have, best known first. The tests run each in llama.cpp. It runs
# DeepSeek's older splits otherwise around U+3000.
WRITTEN_NAMES = (
    *("gpt-2", "smollm", "llama-bpe", "dbrx", "qwen2", "qwen35", "seed-coder", "falcon", "bloom"),
    *("viking", "gpt-4o", "tekken", "deepseek-v3"),
)
_NEAREST = {PORTABLE_PATTERN: _QWEN35, SPLIT_PATTERNS["cl100k"]: _LLAMA3}
# The one pattern that cuts as each of these does with `split_digits`.
WITH_SINGLE_DIGITS = {_LLAMA3: _QWEN2} | {p: p for p in (_QWEN2, _QWEN35, PORTABLE_PATTERN)}


def names_for(patterns: Sequence[str]) -> list[str]:
    """Return the names under which llama.cpp runs these patterns, or approximates them."""
    nearest = [_NEAREST.get(pattern, pattern) for pattern in patterns]
    return [name for name in WRITTEN_NAMES if list(PRE_TOKENIZERS[name].patterns) == nearest]
