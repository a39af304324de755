"""A vocabulary's canonical document: what is stored, digested, and exported as `tokenry`.

| Field            | Version | Holds                                                  |
|------------------|---------|--------------------------------------------------------|
| `table`          | 1       | A plain vocabulary with a named split, and <unk> first |
| `tokenizer_json` | 1       | One of `tokenizers`                                    |
| `sentencepiece`  | 2       | One of `sentencepiece`                                 |
| `custom_table`   | 3       | Any other plain vocabulary                             |

Digests rest on the exact bytes, so each form is written out field by field and never changes.
Whatever they cannot say needs a new one.
"""

import hashlib
import json
import struct
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import orjson

from tokenry import _kernel
from tokenry.errors import InvalidInput
from tokenry.tokenizer.vocabulary import plain, sentencepiece
from tokenry.tokenizer.vocabulary.definition import (
    MAX_ADDED_TOKEN_BYTES,
    MAX_ID,
    NORMAL_FORMS,
    PLAIN_MODES,
    SPLIT_PATTERNS,
    AddedToken,
    Token,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.tokenizer_json import TokenizerFile, file_of
from tokenry.tokenizer.vocabulary.unparsed import LazyList, parse_in_parts, without_lists

DOCUMENT_FORMAT = "tokenry-vocabulary"
_VERSIONS = {"table": 1, "tokenizer_json": 1, "sentencepiece": 2, "custom_table": 3}

_ENVELOPE = {"format": str, "version": int, "roles": dict, "chat_templates": dict}
_ADDED_TOKEN = {"id": int, "text": str, "special": bool}
_AROUND_THE_MODEL = {"added_tokens": list, "prefix_ids": list, "suffix_ids": list}
_NORMALIZING = {"normalize": str, "lowercase": bool}
_PREPARATION = {"split": str, "split_digits": bool, **_NORMALIZING}
_LISTS = {
    "mode": str,
    "tokens": list,  # in hexadecimal, and null for all but ordinary ones
    "merges": list,
    "word_ends": list,
    "ignore_merges": bool,
    **_AROUND_THE_MODEL,
}
_TABLE = {**_LISTS, "preparation": dict}
# `fallback_ids` has the ids of <unk> and of any byte tokens, in that order.
_CUSTOM_TABLE = {**_LISTS, **_NORMALIZING, "patterns": list, "fallback_ids": list}
_SENTENCEPIECE = {
    "algorithm": str,
    "tokens": list,
    "scores": str,  # little-endian 32-bit floats, in base64
    "types": str,  # a byte for each token, in base64
    "byte_fallback": bool,
    "precompiled_charsmap": str,  # in base64
    "add_dummy_prefix": bool,
    "remove_extra_whitespaces": bool,
    "unknown_surface": str,
    **_AROUND_THE_MODEL,
}

Fields = dict[str, Any]


def digest_of(document: bytes) -> str:
    return f"sha256:{hashlib.sha256(document).hexdigest()}"


def dump_document(vocabulary: Vocabulary) -> bytes:
    body: Mapping[str, Any]
    if vocabulary.library == "tokenizers":
        kind, body = "tokenizer_json", file_of(vocabulary).whole()
    elif vocabulary.library == "sentencepiece":
        kind, body = "sentencepiece", _dump_sentencepiece(vocabulary)
    else:
        kind, body = _dump_table(vocabulary)
    content = {
        "format": DOCUMENT_FORMAT,
        "version": _VERSIONS[kind],
        "roles": dict(vocabulary.roles),
        "chat_templates": dict(vocabulary.chat_templates),
        kind: body,
    }
    return _canonical_json(content)


def load_document(document: bytes) -> Vocabulary:
    """Open a document that tokenry wrote. Its long lists stay JSON, which the kernel reads."""
    try:
        mode = _kernel.find_json_value(document, ["table", "mode"])
        if mode and document[slice(*mode)] == b'"byte_bpe"':
            rest, lists = without_lists(document, ["table"], ("merges", "tokens"))
        else:
            rest, lists = without_lists(document, ["tokenizer_json", "model"], ("merges", "vocab"))
    except _kernel.Unsupported:
        rest, lists = document, {}
    try:
        content = orjson.loads(rest)
    except orjson.JSONDecodeError as error:
        raise _invalid(f"it is not whole JSON ({error})") from None
    return read_document(content, lists)


def read_document(content: Any, unparsed: Mapping[str, memoryview] | None = None) -> Vocabulary:
    """Check a parsed document, and return its vocabulary. `unparsed` has lists left out of it."""
    _require(
        isinstance(content, dict) and content.get("format") == DOCUMENT_FORMAT,
        f"its `format` is not {DOCUMENT_FORMAT!r}",
    )
    kinds = [kind for kind, version in _VERSIONS.items() if version == content.get("version")]
    _require(bool(kinds), "this release reads versions 1 to 3; a later one needs a newer tokenry")
    kind = next((kind for kind in kinds if kind in content), kinds[-1])
    _check_fields(content, _ENVELOPE | {kind: dict}, "the document")
    for name in ("roles", "chat_templates"):
        _require(_are_all(content[name].values(), str), f"`{name}` must hold strings")

    body = content[kind]
    if kind == "tokenizer_json":
        vocabulary = TokenizerFile(body, unparsed).vocabulary()
    elif kind == "sentencepiece":
        vocabulary = _load_sentencepiece(body)
    else:
        vocabulary = _load_table(_as_custom_table(body) if kind == "table" else body)
        if unparsed:
            tokens = LazyList(bytes(unparsed["tokens"]), _parse_tokens)
            merges = LazyList(bytes(unparsed["merges"]), _parse_merges)
            vocabulary = replace(vocabulary, tokens=tokens, merges=merges)
    return replace(vocabulary, roles=content["roles"], chat_templates=content["chat_templates"])


def _canonical_json(value: Any, field: str = "") -> bytes:
    """Compact JSON with sorted keys, exactly as the standard library writes it.

    orjson is ten times as fast, but its spelling of floats has changed between releases. So it
    writes only the two large fields, and only if they hold no float.
    """
    if field in ("vocab", "merges") and _holds_only_texts_and_ids(value):
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    if field in ("", "model", *_VERSIONS) and isinstance(value, dict):
        members = (
            _canonical_json(key) + b":" + _canonical_json(value[key], key) for key in sorted(value)
        )
        return b"{%b}" % b",".join(members)
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()


def _holds_only_texts_and_ids(value: Any) -> bool:
    if isinstance(value, dict):
        return _are_all(value.values(), int)
    is_nested = isinstance(value, list) and set(map(type, value)) <= {list, tuple}
    return is_nested and set(map(type, chain.from_iterable(value))) <= {str, int}


def _dump_table(vocabulary: Vocabulary) -> tuple[str, Fields]:
    tokens = [token.hex() if type(token) is bytes else None for token in vocabulary.tokens]
    while len(tokens) > 1 and tokens[-1] is None:
        tokens.pop()
    lists = {
        "mode": vocabulary.mode,
        "tokens": tokens,
        "merges": list(vocabulary.merges),
        "word_ends": sorted(vocabulary.word_ends),
        "ignore_merges": vocabulary.ignore_merges,
        **_dump_around_the_model(vocabulary),
    }
    normalizing = {"normalize": vocabulary.normal_form, "lowercase": vocabulary.lowercases}
    fallback_ids, named = list(vocabulary.fixed_tokens()), plain.named_split(vocabulary)
    if named and fallback_ids in ([], [0]):
        preparation = {"split": named[0], "split_digits": named[1], **normalizing}
        return "table", {**lists, "preparation": preparation}
    custom = {"patterns": plain.patterns_of(vocabulary), "fallback_ids": fallback_ids}
    return "custom_table", lists | normalizing | custom


def _dump_sentencepiece(vocabulary: Vocabulary) -> Fields:
    normalizer, scores = vocabulary.pipeline["normalizer"], vocabulary.scores
    return {
        "algorithm": "unigram" if vocabulary.mode == "unigram" else "bpe",
        "tokens": sentencepiece.spellings_of(vocabulary),
        "scores": b64encode(struct.pack(f"<{len(scores)}f", *scores)).decode(),
        "types": b64encode(sentencepiece.types_of(vocabulary)).decode(),
        "byte_fallback": vocabulary.byte_fallback,
        "precompiled_charsmap": normalizer["precompiled_charsmap"],
        "add_dummy_prefix": normalizer["add_dummy_prefix"],
        "remove_extra_whitespaces": normalizer["remove_extra_whitespaces"],
        "unknown_surface": vocabulary.pipeline["decoder"]["unknown_surface"],
        **_dump_around_the_model(vocabulary),
    }


def _dump_around_the_model(vocabulary: Vocabulary) -> Fields:
    added = sorted(vocabulary.added_tokens)
    return {
        "added_tokens": [{"id": t.id, "text": t.text, "special": t.special} for t in added],
        "prefix_ids": list(vocabulary.prefix_ids),
        "suffix_ids": list(vocabulary.suffix_ids),
    }


def _load_sentencepiece(content: Fields) -> Vocabulary:
    """Check only the shape, to load quickly. An import checks that the model is consistent."""
    _check_fields(content, _SENTENCEPIECE, "`sentencepiece`")
    _check_choice("algorithm", content["algorithm"], ("bpe", "unigram"))
    tokens = content["tokens"]
    try:
        scores = struct.unpack(f"<{len(tokens)}f", b64decode(content["scores"]))
        types, charsmap = b64decode(content["types"]), b64decode(content["precompiled_charsmap"])
    except (ValueError, struct.error):
        raise _invalid("its base64 is damaged, or `scores` has the wrong length") from None
    _require(
        _are_all(tokens, str) and len(types) == len(tokens),
        "each token must be a string, and have a type",
    )
    model = sentencepiece.from_pieces(
        content["algorithm"],
        tokens,
        scores,
        types,
        byte_fallback=content["byte_fallback"],
        precompiled_charsmap=charsmap,
        add_dummy_prefix=content["add_dummy_prefix"],
        remove_extra_whitespaces=content["remove_extra_whitespaces"],
        unknown_surface=content["unknown_surface"],
    )
    return _load_around_the_model(model, content)


def _as_custom_table(content: Fields) -> Fields:
    _check_fields(content, _TABLE, "`table`")
    preparation = content["preparation"]
    _check_fields(preparation, _PREPARATION, "`preparation`")
    _check_choice("split", preparation["split"], SPLIT_PATTERNS)
    return {
        **{name: content[name] for name in _LISTS},
        **{name: preparation[name] for name in _NORMALIZING},
        "patterns": plain.split_patterns(preparation["split"], preparation["split_digits"]),
        "fallback_ids": [] if content["mode"] == "byte_bpe" else [0],
    }


def _load_table(content: Fields) -> Vocabulary:
    _check_fields(content, _CUSTOM_TABLE, "`custom_table`")
    _check_choice("mode", content["mode"], PLAIN_MODES)
    _check_choice("normalize", content["normalize"], NORMAL_FORMS)
    _require(_are_all(content["patterns"], str), "`patterns` must hold strings")
    try:
        tokens = _read_tokens(content["tokens"])
        merges = [(left, right) for left, right in content["merges"]]
    except (TypeError, ValueError):
        raise _invalid("`tokens` must be hexadecimal or null, and `merges` pairs") from None
    fallback_ids = content["fallback_ids"]
    _check_ids([*chain.from_iterable(merges), *content["word_ends"], *fallback_ids])
    _check_mode(content, tokens)
    for token, fixed in zip(fallback_ids, plain.FALLBACK_TOKENS, strict=False):
        tokens += [None] * (token + 1 - len(tokens))
        _require(tokens[token] is None, f"id {token} must be left for {fixed.spelling}")
        tokens[token] = fixed
    empty = plain.empty_vocabulary(
        content["mode"],
        content["patterns"],
        normalize=content["normalize"],
        lowercase=content["lowercase"],
        byte_fallback=len(fallback_ids) > 1,
        ignore_merges=content["ignore_merges"],
    )
    model = replace(
        empty,
        tokens=tokens,
        merges=merges,
        word_ends=frozenset(content["word_ends"]),
        unknown_id=fallback_ids[0] if fallback_ids else None,
    )
    vocabulary = _load_around_the_model(model, content)
    _check_added_tokens(vocabulary)
    return vocabulary


def _read_tokens(listed: Sequence[str | None]) -> list[Token]:
    return [None if token is None else bytes.fromhex(token) for token in listed]


def _parse_tokens(json: bytes) -> list[Token]:
    return _read_tokens(parse_in_parts(json))


def _parse_merges(json: bytes) -> list[tuple[int, int]]:
    return list(map(tuple, parse_in_parts(json)))


def _load_around_the_model(model: Vocabulary, content: Fields) -> Vocabulary:
    for entry in content["added_tokens"]:
        _check_fields(entry, _ADDED_TOKEN, "an added token")
    added = [AddedToken(**entry) for entry in content["added_tokens"]]
    prefix_ids, suffix_ids = content["prefix_ids"], content["suffix_ids"]
    last_id = max(len(model.tokens) - 1, 0)
    _check_ids([*prefix_ids, *suffix_ids, *(token.id for token in added), last_id])
    return replace(model, added_tokens=added, prefix_ids=prefix_ids, suffix_ids=suffix_ids)


def _check_ids(ids: list[Any]) -> None:
    _require(
        _are_all(ids, int) and min(ids, default=0) >= 0 and max(ids, default=0) <= MAX_ID,
        f"every id must be a whole number from 0 to {MAX_ID:,}",
    )


def _check_added_tokens(vocabulary: Vocabulary) -> None:
    added, tokens = vocabulary.added_tokens, vocabulary.tokens
    _require(
        len({token.id for token in added}) == len({token.text for token in added}) == len(added),
        "two added tokens share an id or a text",
    )
    for token in added:
        spelled = token.text.encode()
        _require(
            0 < len(spelled) <= MAX_ADDED_TOKEN_BYTES,
            f"an added token must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes",
        )
        listed = tokens[token.id] if token.id < len(tokens) else None
        _require(listed in (None, spelled), f"the id {token.id} stands for two tokens")


def _check_mode(content: Fields, tokens: Sequence[Any]) -> None:
    mode, word_ends = content["mode"], content["word_ends"]
    _require(b"" not in tokens, "a token is empty")
    _require(mode == "char_bpe" or not word_ends, "only char_bpe has `word_ends`")
    _require(mode.endswith("bpe") or not content["merges"], f"{mode} has no merges")
    _require(
        all(token < len(tokens) and tokens[token] for token in word_ends),
        "`word_ends` names a token that is missing",
    )
    lengths = {"byte_bpe": [0], "char_bpe": [1, len(plain.FALLBACK_TOKENS)]}.get(mode, [1])
    _require(len(content["fallback_ids"]) in lengths, f"`fallback_ids` does not fit {mode}")
    if mode == "byte_bpe":
        return
    _require(not content["ignore_merges"], "only byte_bpe has `ignore_merges`")
    try:
        for token in filter(None, tokens):
            token.decode()
    except UnicodeDecodeError:
        raise _invalid(f"every token of {mode} must be whole UTF-8") from None


def _check_fields(content: Any, kinds: Mapping[str, type], name: str) -> None:
    _require(
        isinstance(content, dict) and content.keys() == kinds.keys(),
        f"{name} must have exactly the fields {', '.join(kinds)}",
    )
    for field, kind in kinds.items():
        _require(type(content[field]) is kind, f"`{field}` has the wrong type")


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    _require(value in choices, f"`{name}` must be one of {', '.join(choices)}")


def _are_all(values: Iterable[object], kind: type) -> bool:
    return set(map(type, values)) <= {kind}


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise _invalid(cause)


def _invalid(cause: str) -> InvalidInput:
    return InvalidInput("invalid_vocabulary", f"This is not a valid tokenry vocabulary: {cause}.")
