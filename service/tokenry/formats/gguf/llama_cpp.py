"""Encoding as llama.cpp's build 9222 does, to check a GGUF where llama.cpp is not installed.

It covers only the files that tokenry writes. The tests hold it to the real program.
"""

import re
from collections.abc import Iterator
from math import inf
from typing import Any

from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from tokenry.formats.common.interface import Reference
from tokenry.formats.common.pieces import joined
from tokenry.formats.gguf.header import read_header
from tokenry.formats.gguf.metadata import CUT_OUT_BY_NAME, PREFIX
from tokenry.formats.gguf.pre_tokenizers import AS_RUN, NEW_IN_UNICODE_16, PRE_TOKENIZERS
from tokenry.tokenizer.vocabulary.definition import TokenType
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, SPACE_MARK, spell_bytes

_CUT_OUT = (TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED)
_UNASSIGNED = "\u0378"
_UNKNOWN_PENALTY = 10


def in_llama_cpp(data: bytes) -> Reference:
    """Return what `llama-tokenize` gives by default for this file."""
    entries = read_header("The export", data).metadata
    file = {key.removeprefix(PREFIX): value for key, value in entries.items()}
    kinds = {b"gpt2": _ByteBpe, b"llama": _ScoredBpe, b"t5": _Unigram}
    return Reference(kinds[file["model"]](file).encode, parse_special=True, add_special=True)


def pieces_of(text: str, splits: list[Split]) -> list[str]:
    """Split a text, with llama.cpp's idea of each character."""
    pieces = [text]
    for split in splits:
        seen = (NEW_IN_UNICODE_16.sub(_UNASSIGNED, each).replace("ſ", "ß") for each in pieces)
        pieces = [
            piece[start:end]
            for piece, stand_in in zip(pieces, seen, strict=True)
            for _, (start, end) in split.pre_tokenize_str(stand_in)
        ]
    return pieces


def splits_named(name: str) -> list[Split]:
    patterns = PRE_TOKENIZERS[name].patterns
    return [Split(Regex(AS_RUN.get(pattern, pattern)), "isolated") for pattern in patterns]


class _Model:
    def __init__(self, file: dict[str, Any]) -> None:
        self.file, self.tokens = file, [data.decode() for data in file["tokens"]]
        self.ids = {text: token for token, text in enumerate(self.tokens)}
        typed = zip(self.tokens, file["token_type"], strict=True)
        cut_out = [text for text, kind in typed if kind in _CUT_OUT or text in CUT_OUT_BY_NAME]
        self._cut_out = sorted(cut_out, key=lambda text: -len(text.encode()))

    def encode(self, text: str) -> list[int]:
        parts: list[str | int] = [text]
        for token in filter(text.__contains__, self._cut_out):
            parts = [each for part in parts for each in self._cut(part, token)]
        ids = self._added("bos")
        for part in parts:
            if isinstance(part, int):
                ids.append(part)
            elif part:
                ids += self.encode_part(part)
        return ids + self._added("eos")

    def encode_part(self, text: str) -> list[int]:
        raise NotImplementedError

    def _cut(self, part: str | int, token: str) -> list[str | int]:
        if isinstance(part, int):
            return [part]
        cuts = re.split(f"({re.escape(token)})", part)
        return [self.ids[token] if at % 2 else text for at, text in enumerate(cuts)]

    def _added(self, role: str) -> list[int]:
        return [self.file[f"{role}_token_id"]] if self.file[f"add_{role}_token"] else []


class _ByteBpe(_Model):
    def __init__(self, file: dict[str, Any]) -> None:
        super().__init__(file)
        name = file["pre"].decode()
        self._splits, self._ignores_merges = splits_named(name), PRE_TOKENIZERS[name].ignore_merges
        self._ranks = {line.decode(): rank for rank, line in enumerate(file["merges"])}

    def encode_part(self, text: str) -> list[int]:
        symbols = []
        for piece in pieces_of(text, self._splits):
            letters = spell_bytes(piece.encode())
            if self._ignores_merges and letters in self.ids:
                symbols.append(letters)
            else:
                symbols += joined(letters, lambda a, b: self._ranks.get(f"{a} {b}", inf))
        return [self.ids[symbol] for symbol in symbols if symbol in self.ids]


class _ScoredBpe(_Model):
    def encode_part(self, text: str) -> list[int]:
        prefix = SPACE_MARK if self.file["add_space_prefix"] else ""
        ids = []
        for symbol in joined(prefix + text.replace(" ", SPACE_MARK), self._rank):
            spelled = [symbol] if symbol in self.ids else [BYTE_TOKENS[b] for b in symbol.encode()]
            ids += [self.ids[each] for each in spelled]
        return ids

    def _rank(self, left: str, right: str) -> float:
        token = self.ids.get(left + right)
        return inf if token is None else -float(self.file["scores"][token])


class _Unigram(_Model):
    def __init__(self, file: dict[str, Any]) -> None:
        super().__init__(file)
        listed = zip(self.tokens, file["scores"], file["token_type"], strict=True)
        self._scores = {text: score for text, score, kind in listed if kind == TokenType.NORMAL}
        self._unknown_score = min(self._scores.values(), default=0) - _UNKNOWN_PENALTY
        typed = zip(self.tokens, file["token_type"], strict=True)
        self._scores |= {text: 0 for text, kind in typed if kind == TokenType.USER_DEFINED}
        self._longest = max(map(len, self._scores), default=1)

    def encode_part(self, text: str) -> list[int]:
        prefix = SPACE_MARK if self.file["add_space_prefix"] and text.strip(" ") else ""
        text, unknown = prefix + text.replace(" ", SPACE_MARK), self.file["unknown_token_id"]
        # For each end: the best sum, where its last token starts, and that token.
        best = [(0.0, 0, unknown), *[(-inf, 0, unknown)] * len(text)]
        for start in range(len(text)):
            for end, score, token in self._matches(text, start, unknown):
                if best[start][0] + score > best[end][0]:
                    best[end] = (best[start][0] + score, start, token)
        ids, end = list[int](), len(text)
        while end:
            _, end, token = best[end]
            if token != unknown or ids[-1:] != [unknown]:
                ids.append(token)
        return ids[::-1]

    def _matches(self, text: str, start: int, unknown: int) -> Iterator[tuple[int, float, int]]:
        for end in range(start + 1, min(start + self._longest, len(text)) + 1):
            if (token := text[start:end]) in self._scores:
                yield end, self._scores[token], self.ids[token]
        if text[start] not in self._scores:
            yield start + 1, self._unknown_score, unknown
