"""A SentencePiece model, written as the tokenizer.json that gives the same ids."""

from collections.abc import Container, Iterable

from tokenry.formats.common import steps
from tokenry.formats.common.refusals import CannotCarry
from tokenry.formats.common.sentencepiece_models import user_defined_tokens
from tokenry.formats.common.steps import SPACE_MARK, Part
from tokenry.formats.huggingface.from_table import post_processor, spelled_ids
from tokenry.tokenizer.vocabulary.definition import AddedToken, SentencePiece, TokenType


def sentencepiece_as_json(model: SentencePiece) -> Part:
    if model.precompiled_charsmap:
        raise CannotCarry(
            "`tokenizers` applies its normalization rules a grapheme at a time, and so treats "
            "combining marks and Hangul jamo otherwise than SentencePiece does"
        )
    vocab = vocab_of(model)
    return steps.tokenizer_json(
        _bpe(model, vocab) if model.algorithm == "bpe" else _unigram(model),
        _added_tokens(model, vocab),
        normalizer=_normalizer(model),
        post_processor=post_processor(vocab, model.prefix_ids, model.suffix_ids),
        decoder=steps.space_mark_decoder(strip_prefix=model.add_dummy_prefix),
    )


def vocab_of(model: SentencePiece) -> dict[str, int]:
    return spelled_ids(model.tokens, model.added_tokens)


def merges_of(tokens: Iterable[str], parts: Container[str]) -> list[list[str]]:
    """Return every way to make one of `tokens` from two of `parts`."""
    return [
        [token[:cut], token[cut:]]
        for token in tokens
        for cut in range(1, len(token))
        if token[:cut] in parts and token[cut:] in parts
    ]


def _bpe(model: SentencePiece, vocab: dict[str, int]) -> Part:
    scores = {
        token: score
        for token, score, kind in zip(model.tokens, model.scores, model.types, strict=True)
        if kind == TokenType.NORMAL
    }
    if lacking := set("".join(scores)) - vocab.keys():
        raise CannotCarry(f"it merges {min(lacking)!r}, which has no token of its own")
    merges = merges_of(scores, scores)
    # Of equal scores SentencePiece takes the leftmost pair, so a run grows from its left end.
    merges.sort(key=lambda pair: (-scores[pair[0] + pair[1]], -len(pair[0]), -len(pair[1])))
    unknown = model.tokens[model.types.index(TokenType.UNKNOWN)]
    return steps.bpe(
        vocab, merges, unk_token=unknown, fuse_unk=True, byte_fallback=model.byte_fallback
    )


def _unigram(model: SentencePiece) -> Part:
    return {
        "type": "Unigram",
        "unk_id": model.types.index(TokenType.UNKNOWN),
        "vocab": [list(entry) for entry in zip(model.tokens, model.scores, strict=True)],
        "byte_fallback": model.byte_fallback,
    }


def _added_tokens(model: SentencePiece, vocab: dict[str, int]) -> list[Part]:
    """A user-defined token matches the normalized text, and no prefix space follows it."""
    added = {token.text: steps.added_token(token) for token in model.added_tokens}
    for text in user_defined_tokens(model):
        if text in added and SPACE_MARK not in text:
            continue
        if model.add_dummy_prefix or model.remove_extra_whitespaces or model.algorithm != "bpe":
            raise CannotCarry(
                f"`tokenizers` cannot match the user-defined token {text!r:.40} without changing "
                "the spaces around it"
            )
        added[text] = steps.added_token(AddedToken(vocab[text], text, False), normalized=True)
    return sorted(added.values(), key=lambda entry: entry["id"])


def _normalizer(model: SentencePiece) -> Part | None:
    trims = model.remove_extra_whitespaces
    normalizers = [
        *([steps.replace(r"\A +|(?<= ) +", "", "Regex")] if trims else []),
        *([{"type": "Prepend", "prepend": SPACE_MARK}] if model.add_dummy_prefix else []),
        steps.replace(" ", SPACE_MARK),
        *([steps.replace(rf"{SPACE_MARK}+\z", "", "Regex")] if trims else []),
    ]
    return steps.sequence("normalizers", normalizers)
