"""Comparing ids with another library's, on model-written texts where tokenizers tend to differ."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple
from unicodedata import is_normalized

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
_SHORT_TEXT = 6  # characters, few enough for a message to show all their ids


class Difference(NamedTuple):
    text: str
    theirs: list[int]
    ours: list[int]

    def __str__(self) -> str:
        shown = repr(self.text) if is_normalized("NFC", self.text) else ascii(self.text)
        return f"{shown:.60} would be {self.theirs!s:.60} in place of {self.ours!s:.60}"


def first_difference(
    tokenizer: Tokenizer, reference: Reference, texts: Iterable[str] | None = None
) -> Difference | None:
    """Find the first text, or probe, for which `reference` gives other ids, and shorten it."""
    compare = partial(_difference, tokenizer, reference)
    differences = map(compare, _probes_for(tokenizer) if texts is None else texts)
    found = next(filter(None, differences), None)
    while found and len(found.text) > _SHORT_TEXT:
        cuts = (len(found.text) >> shift or 1 for shift in range(1, 6))
        shorter = [text for cut in cuts for text in (found.text[cut:], found.text[:-cut])]
        if not (smaller := next(filter(None, map(compare, shorter)), None)):
            break
        found = smaller
    return found


def _difference(tokenizer: Tokenizer, reference: Reference, text: str) -> Difference | None:
    flags = {"parse_special": reference.parse_special, "add_special": reference.add_special}
    try:
        ours = tokenizer.encode(text, **flags)
    except NoToken:
        return None
    with library_errors():
        theirs = reference.encode(text)
    return None if theirs == ours else Difference(text, theirs, ours)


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
