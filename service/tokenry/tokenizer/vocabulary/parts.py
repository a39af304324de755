"""The parts from which a tokenizer.json is put together.

Digests rest on what these functions return, so their output must never change.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK

Part = dict[str, Any]


def tokenizer_json(
    model: Part,
    added_tokens: Sequence[Part] = (),
    *,
    normalizer: Part | None = None,
    pre_tokenizer: Part | None = None,
    post_processor: Part | None = None,
    decoder: Part | None = None,
) -> Part:
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": list(added_tokens),
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": post_processor,
        "decoder": decoder,
        "model": model,
    }


def bpe(vocab: Mapping[str, int], merges: Sequence[Sequence[str]], **settings: Any) -> Part:
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": None,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": None,
        "fuse_unk": False,
        "byte_fallback": False,
        "ignore_merges": False,
        **settings,
        "vocab": vocab,
        "merges": merges,
    }


def bert(
    vocab: Mapping[str, int],
    added_tokens: Sequence[Part],
    roles: Mapping[str, str],
    *,
    lowercase: bool,
    strip_accents: bool | None,
    handle_chinese_chars: bool = True,
) -> Part:
    """BERT's whole tokenizer.json. `roles` names its unk_token, cls_token and sep_token."""
    first, last = (AddedToken(vocab[roles[r]], roles[r]) for r in ("cls_token", "sep_token"))
    model = {
        "type": "WordPiece",
        "unk_token": roles["unk_token"],
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": vocab,
    }
    return tokenizer_json(
        model,
        added_tokens,
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": handle_chinese_chars,
            "strip_accents": strip_accents,
            "lowercase": lowercase,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor=template([first], [last]),
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )


def added_token(token: AddedToken, **rules: bool) -> Part:
    unset = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token.id, "content": token.text, **unset, **rules, "special": token.special}


def template(prefix: Sequence[AddedToken], suffix: Sequence[AddedToken]) -> Part | None:
    """The post-processor that puts these tokens around a text."""
    if not (prefix or suffix):
        return None

    def around(sequence: str, type_id: int) -> list[Part]:
        before, after = (
            [{"SpecialToken": {"id": token.text, "type_id": type_id}} for token in side]
            for side in (prefix, suffix)
        )
        return [*before, {"Sequence": {"id": sequence, "type_id": type_id}}, *after]

    return {
        "type": "TemplateProcessing",
        "single": around("A", 0),
        "pair": around("A", 0) + around("B", 1),
        "special_tokens": {
            text: {"id": text, "ids": [token], "tokens": [text]}
            for token, text, _ in sorted([*prefix, *suffix])
        },
    }


def template_of_ids(
    ids: Mapping[str, int], prefix_ids: Sequence[int], suffix_ids: Sequence[int]
) -> Part | None:
    wanted = {*prefix_ids, *suffix_ids}
    named = {token: AddedToken(token, text) for text, token in ids.items() if token in wanted}
    return template([named[token] for token in prefix_ids], [named[token] for token in suffix_ids])


def split(pattern: str) -> Part:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def replace(old: str, new: str, kind: str = "String") -> Part:
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def byte_level(*, use_regex: bool = False) -> Part:
    """`use_regex` also splits by GPT-2's pattern."""
    flags = {"add_prefix_space": False, "trim_offsets": False, "use_regex": use_regex}
    return {"type": "ByteLevel", **flags}


def space_mark_decoder(*, strip_prefix: bool) -> Part | None:
    """The decoder for tokens that are spelled as SentencePiece spells them."""
    steps = [replace(SPACE_MARK, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    return sequence("decoders", [*steps, strip] if strip_prefix else steps)


def sequence(key: str, steps: Sequence[Part]) -> Part | None:
    if len(steps) > 1:
        return {"type": "Sequence", key: steps}
    return steps[0] if steps else None
