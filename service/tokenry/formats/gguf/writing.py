"""A vocabulary as a GGUF with no weights, if llama.cpp gives its ids for every text.

The ids meant are those of `llama-tokenize`, which parses special tokens and adds BOS and EOS.
"""

import re
from collections.abc import Iterator, Sequence
from math import copysign
from typing import NamedTuple

from tokenry.formats.checks.doubts import Doubt, refuse_if_any
from tokenry.formats.common.added_tokens import (
    doubts_about_longest_first,
    doubts_about_passes,
    in_contexts,
)
from tokenry.formats.common.byte_bpe import BareBpe, bare_bpe, taken_whole
from tokenry.formats.common.interface import BINARY_TYPE, Exporter, Files
from tokenry.formats.common.pieces import (
    Pieces,
    as_pieces,
    doubts_about_joining,
    sums_exactly,
    unused_spelling,
)
from tokenry.formats.gguf.header import Entries, write_header
from tokenry.formats.gguf.llama_cpp import in_llama_cpp, pieces_of, splits_named
from tokenry.formats.gguf.metadata import CUT_OUT_BY_NAME, PREFIX, ROLE_KEYS, TEMPLATE_KEY
from tokenry.formats.gguf.pre_tokenizers import (
    APPROXIMATED,
    NEW_IN_UNICODE_16,
    PRE_TOKENIZERS,
    names_for,
)
from tokenry.formats.huggingface.tokenizer_config import roles_of
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import (
    SPLIT_PATTERNS,
    CannotCarry,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.sentencepiece import user_defined_tokens
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK, read_bytes, spell_bytes
from tokenry.tokenizer.vocabulary.tokenizer_json import spelled_ids

_FILENAME = "vocabulary.gguf"
# llama.cpp reads a model's kind and sizes even when it loads only the vocabulary.
_NO_MODEL = {
    "general.architecture": "llama",
    "llama.context_length": 1,
    "llama.embedding_length": 1,
    "llama.block_count": 1,
    "llama.attention.head_count": 1,
}
_JUST_BELOW_ZERO = -1e-30
_SPACES_AFTER_NEWLINE = re.compile(r"[\r\n][^\r\n]+\Z")


class _Model(NamedTuple):
    tokens: list[str]
    types: list[int]
    settings: Entries
    doubts: list[Doubt]
    idle_id: int | None  # a token that no text has


def _write(tokenizer: Tokenizer, source_settings: Json) -> Files:
    vocabulary = tokenizer.vocabulary
    if vocabulary.mode == "wordpiece":
        raise CannotCarry(
            "llama.cpp only approximates WordPiece, and can give other ids for "
            + APPROXIMATED["bert"]
        )
    model = _byte_bpe(tokenizer) if vocabulary.mode == "byte_bpe" else _scored(tokenizer)
    for token, text, special in vocabulary.added_tokens:
        if "\0" in text:
            raise CannotCarry("an added token holds the character NUL, which ends a text there")
        if model.types[token] != TokenType.UNKNOWN:
            model.types[token] = TokenType.CONTROL if special else TokenType.USER_DEFINED
    settings = {"tokens": model.tokens, "token_type": model.types, **model.settings}
    settings |= _roles(vocabulary, model, source_settings)
    entries = {PREFIX + key: value for key, value in settings.items()}
    data = write_header({**_NO_MODEL, **entries, **_chat_templates(vocabulary)})

    added = {token.text for token in vocabulary.added_tokens}
    late = {*user_defined_tokens(vocabulary).values()} - added
    doubts = [*model.doubts, *doubts_about_passes(added, late)]
    doubts += doubts_about_longest_first(added | late)
    for text in sorted(CUT_OUT_BY_NAME.intersection(model.tokens) - added - late):
        doubts.append(Doubt(f"llama.cpp takes {text!r} for a special token", in_contexts(text)))
    refuse_if_any(doubts, tokenizer, lambda: in_llama_cpp(data))
    return {_FILENAME: data}


def _byte_bpe(tokenizer: Tokenizer) -> _Model:
    bare, vocabulary = bare_bpe(tokenizer), tokenizer.vocabulary
    if not (names := names_for(bare.patterns)):
        raise CannotCarry("a GGUF only names a split, and llama.cpp runs none exactly like its own")
    whole, doubts = taken_whole(tokenizer, bare), list(bare.doubts)
    agreeing = [n for n in names if PRE_TOKENIZERS[n].ignore_merges == vocabulary.ignore_merges]
    name = agreeing[0] if whole and agreeing else names[0]
    if whole and not agreeing:
        reason = "it and llama.cpp disagree on whether to take whole the tokens that no merge makes"
        doubts.append(Doubt(reason, whole))
    doubts += _doubts_about_split(bare, whole)

    added = {token.id: token.text for token in vocabulary.added_tokens}
    spellings = {at: spell_bytes(data) for at, data in enumerate(bare.tokens) if data}
    splits = splits_named(name)
    for token, text in list(spellings.items()):
        # Qwen's `</s>` would become special there. The split always cuts it, so it is never used.
        if text in CUT_OUT_BY_NAME and token not in added and len(pieces_of(text, splits)) > 1:
            del spellings[token]
    # Merges through an added token never apply, since its text is cut out first.
    usable = {token for token, text in spellings.items() if added.get(token, text) == text}
    merges = [
        f"{spellings[merge.left]} {spellings[merge.right]}"
        for merge in tokenizer.merges()
        if usable.issuperset(merge)
    ]
    if len(set(merges)) < len(merges):
        raise CannotCarry("it lists a merge twice, and llama.cpp would rank it otherwise")
    if PRE_TOKENIZERS[name].ignore_merges:
        for token, text in added.items():
            if spellings.get(token) != text and read_bytes(text) not in (None, text.encode()):
                typed = (read_bytes(text) or b"").decode(errors="ignore")
                doubts.append(Doubt(f"llama.cpp spells other text as {text!r:.40}", [typed]))

    spellings |= added
    tokens = [spellings.get(at) or unused_spelling(at) for at in range(vocabulary.size)]
    types = [TokenType.NORMAL if at in spellings else TokenType.UNUSED for at in range(len(tokens))]
    ids = spelled_ids(dict(enumerate(tokens)), [])
    settings = {"model": "gpt2", "pre": name, "merges": merges}
    return _Model(tokens, [*types], settings, doubts, ids.get(spell_bytes(b"\xff")))


def _doubts_about_split(bare: BareBpe, whole: Sequence[str]) -> Iterator[Doubt]:
    texts = [data.decode(errors="replace") for data in bare.tokens if data and len(data) > 1]
    if where := next(filter(None, map(APPROXIMATED.get, bare.patterns)), None):
        reason = f"llama.cpp only approximates its split, and differs for {where}"
        yield Doubt(reason, _around_cuts(texts))
    if bare.patterns == [SPLIT_PATTERNS["cl100k"]]:
        # It is Llama 3's split, but for leaving a text's last newline and spaces in one piece.
        spanning = [text for text in texts if _SPACES_AFTER_NEWLINE.search(text)]
        if spanning or whole:
            yield Doubt("llama.cpp cuts after a newline even at the end of a text", spanning)
    for text in filter(NEW_IN_UNICODE_16.search, texts):
        reason = f"llama.cpp does not know every character of the token {text!r:.40}"
        yield Doubt(reason, [*in_contexts(text), f"{text}'s"])


def _around_cuts(tokens: Sequence[str]) -> Iterator[str]:
    """Yield texts in which llama.cpp's approximations cut at other places."""
    yield from ("नमस्ते दुनिया", "ÉTÉ", "AÇÃO", "a~~b", "a ~/b")
    for text in tokens:
        yield from (text, f"a\u0301{text}", f"É{text}")


def _scored(tokenizer: Tokenizer) -> _Model:
    pieces, vocabulary = as_pieces(tokenizer), tokenizer.vocabulary
    if pieces.rules["precompiled_charsmap"] or pieces.rules["remove_extra_whitespaces"]:
        raise CannotCarry("it normalizes text or trims spaces, which llama.cpp does not do alike")
    is_bpe, doubts = vocabulary.mode == "char_bpe", list(pieces.doubts)
    if is_bpe and TokenType.BYTE not in pieces.types:
        raise CannotCarry("llama.cpp needs byte_fallback, and fails on a character with no token")

    added = {token.id for token in vocabulary.added_tokens}
    types, unmade = list(pieces.types), []
    for token, (text, kind) in enumerate(zip(pieces.spellings, pieces.types, strict=True)):
        if kind == TokenType.USER_DEFINED and token not in added:
            doubts += _doubts_about_user_defined(text, pieces, vocabulary)
        elif kind != TokenType.NORMAL and (token not in added or SPACE_MARK in text):
            unmade.append(text)
            if token not in added and kind != TokenType.BYTE:
                types[token] = TokenType.UNUSED  # or llama.cpp would cut its text out
    if is_bpe:
        doubts += doubts_about_joining(unmade, pieces.ranks())
    else:
        doubts += _doubts_about_unigram(pieces, types)

    settings = {
        "model": "llama" if is_bpe else "t5",
        "pre": "default",
        # To `sentencepiece`, -0 is a lower score than 0.
        "scores": [s or (_JUST_BELOW_ZERO if copysign(1, s) < 0 else 0.0) for s in pieces.scores],
        "add_space_prefix": bool(pieces.rules["add_dummy_prefix"]),
        "unknown_token_id": vocabulary.unknown_id or 0,
    }
    return _Model(pieces.spellings, types, settings, doubts, vocabulary.unknown_id)


def _doubts_about_user_defined(text: str, pieces: Pieces, model: Vocabulary) -> Iterator[Doubt]:
    """SentencePiece finds these in the prepared text, and llama.cpp cuts them out before."""
    typed = text.replace(SPACE_MARK, " ")
    if pieces.rules["add_dummy_prefix"] or " " in typed or model.mode == "unigram":
        reason = f"llama.cpp cuts out the user-defined token {text!r:.40} before it marks spaces"
        yield Doubt(reason, in_contexts(typed))


def _doubts_about_unigram(pieces: Pieces, types: Sequence[int]) -> Iterator[Doubt]:
    if TokenType.BYTE in types:
        yield Doubt("llama.cpp's Unigram has no byte fallback", ["🦙", "\U0010fffd"])
    if pieces.rules["add_dummy_prefix"]:
        yield Doubt("llama.cpp's Unigram puts no `▁` before a text that is all spaces", [" "])
    if not sums_exactly(-rank for rank in pieces.ranks().values()):
        yield Doubt("llama.cpp adds scores at another precision, and so breaks ties otherwise")
    for text, kind in zip(pieces.spellings, types, strict=True):
        if kind == TokenType.UNUSED and " " not in text:
            yield Doubt(f"llama.cpp would make {text!r:.40} of ordinary text")


def _roles(vocabulary: Vocabulary, model: _Model, source_settings: Json) -> Entries:
    ids = {token.text: token.id for token in vocabulary.added_tokens}
    texts = roles_of(vocabulary, source_settings)
    roles = {role: ids[text] for role, text in texts.items() if text in ids}
    around = {"bos_token": vocabulary.prefix_ids, "eos_token": vocabulary.suffix_ids}
    for role, added in around.items():
        if added and list(added) != [roles.setdefault(role, added[0])]:
            raise CannotCarry("add_special adds other tokens than its BOS and EOS")
    if model.idle_id is not None:
        roles.setdefault("eos_token", model.idle_id)  # or llama.cpp would stop at an ordinary token
    return {
        **{f"{key}_token_id": roles[role] for role, key in ROLE_KEYS.items() if role in roles},
        **{f"add_{role}": bool(added) for role, added in around.items()},
    }


def _chat_templates(vocabulary: Vocabulary) -> Entries:
    named = dict(sorted(vocabulary.chat_templates.items()))
    default = {TEMPLATE_KEY: named.pop("default")} if "default" in named else {}
    listed = {f"{TEMPLATE_KEY}s": list(named)} if named else {}
    return {**default, **{f"{TEMPLATE_KEY}.{name}": text for name, text in named.items()}, **listed}


def exceptions(tokenizer: Tokenizer) -> str:
    """Return a sentence on the characters that llama.cpp's split, if there is one, misjudges."""
    if tokenizer.mode != "byte_bpe":
        return ""
    folds_case = any("(?i:" in pattern for pattern in bare_bpe(tokenizer).patterns)
    long_s = ", and no long s (ſ) after an apostrophe" if folds_case else ""
    return f"That holds for all text with no character newer than Unicode 15.1{long_s}."


EXPORTER = Exporter(
    _FILENAME,
    BINARY_TYPE,
    _write,
    lambda _, files: in_llama_cpp(files[_FILENAME]),
    "huggingface or tokenry",
)
