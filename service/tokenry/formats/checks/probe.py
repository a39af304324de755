"""Comparing ids with another library's, on model-written texts where tokenizers tend to differ."""

from tokenry.formats.common.interface import Reference
from tokenry.tokenizer.engines.huggingface.library import library_errors
from tokenry.tokenizer.engines.interface import NoToken, Tokenizer

PROBES = (
    "Hello, World!",
    "cafe\u0301 caf\u00e9 \u1100\u1161\u11a8",
    "\ufb01ne \u2460 \uff21\u00b2",
    "  two  spaces \t and a tab  ",
    "lines\r\n\r\n  end \n \n",
    "It's what they'LL say, and it'\u017f 'odd'.",
    "1 22 333 4444 20261225 3.14159 a1b2  7 \u0663\u0664\u0665\u0666",
    "def camelCase(XMLHttp):\n\treturn a/b//c;\n/* ok */",
    "ΟΔΟΣ İstanbul Straße ǅ",
    "今日は晴れです。 你好，世界 안녕하세요",
    "Привет, мир! مرحبا بالعالم नमस्ते दुनिया สวัสดี",
    "\U0001f469\u200d\U0001f469\u200d\U0001f467 \U0001f1ef\U0001f1f5 \U000323b0's",
    "\u00a0\u3000\u2028\x85\ufeff\ufffd",
    "\x00\x01\x1c\x7f",
    "<unk> </w> ##ing <0x41> \u0120 \u2581",
    "a" * 300 + " " * 300 + "9" * 300 + "!" * 300,
    " ",
    "",
)
_SAMPLED_TOKENS = 4_000
_TOKENS_PER_TEXT = 8
_MAX_TOKEN_BYTES = 1_000


def first_difference(tokenizer: Tokenizer, reference: Reference) -> str | None:
    """Describe the first probe text for which `reference` gives other ids, if there is one."""
    flags = {"parse_special": reference.parse_special, "add_special": reference.add_special}
    for text in _probes_for(tokenizer):
        try:
            expected = tokenizer.encode(text, **flags)
        except NoToken:
            continue
        with library_errors():
            ids = reference.encode(text)
        if ids != expected:
            return f"{text!r:.60} would be {ids!s:.60} in place of {expected!s:.60}"
    return None


def _probes_for(tokenizer: Tokenizer) -> list[str]:
    """The fixed texts, and texts made of the vocabulary's own tokens, from first to last."""
    stride = max(1, tokenizer.size // _SAMPLED_TOKENS)
    sampled = (tokenizer.token_bytes(token) for token in range(0, tokenizer.size, stride))
    tokens = [data[:_MAX_TOKEN_BYTES].decode(errors="ignore") for data in sampled if data]
    runs = [tokens[at : at + _TOKENS_PER_TEXT] for at in range(0, len(tokens), _TOKENS_PER_TEXT)]
    added = [token.text for token in tokenizer.added_tokens[:_SAMPLED_TOKENS]]
    return [
        *PROBES,
        *tokens,
        *(joint.join(run) for run in runs for joint in ("", " ")),
        *(f"a{text}b {text} {text}{text}" for text in added),
    ]
