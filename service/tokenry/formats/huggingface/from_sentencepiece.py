"""A SentencePiece model as the vocabulary that gives the same ids in `tokenizers`."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from math import inf

from tokenry.formats.common.pieces import sums_exactly
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import AddedToken, CannotCarry, Vocabulary
from tokenry.tokenizer.vocabulary.parts import Part
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.sentencepiece import spellings_of, user_defined_tokens
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK


def for_tokenizers(model: Vocabulary) -> Vocabulary:
    rules, spellings = model.pipeline["normalizer"], spellings_of(model)
    if rules["precompiled_charsmap"]:
        raise CannotCarry(
            "`tokenizers` applies its normalization rules a grapheme at a time, and so treats "
            "combining marks and Hangul jamo otherwise than SentencePiece does"
        )
    ordinary = (token for token, data in enumerate(model.ordinary_tokens()) if data)
    scored = {spellings[token]: model.scores[token] for token in ordinary}
    if lacking := set("".join(scored)).difference(spellings):
        raise CannotCarry(f"{min(lacking)!r} is in its tokens, and has no token of its own")
    if model.mode == "unigram":
        _check_unigram(model, scored)
        settings = {"type": "Unigram", "vocab": [], "byte_fallback": model.byte_fallback}
        merges = []
    else:
        _refuse_ties(scored)
        unknown = spellings[model.unknown_id or 0]
        settings = parts.bpe(
            {}, [], unk_token=unknown, fuse_unk=True, byte_fallback=model.byte_fallback
        )
        merges = _merges_by_score(model, spellings)
    user_defined = _user_defined(model)
    pipeline = parts.tokenizer_json(
        settings,
        # They match the normalized text, and no prefix space follows them.
        [parts.added_token(token, normalized=True) for token in user_defined],
        normalizer=_normalizer(rules),
        decoder=parts.space_mark_decoder(strip_prefix=rules["add_dummy_prefix"]),
    )
    added = {token.id: token for token in [*model.added_tokens, *user_defined]}
    return replace(
        model,
        pipeline=pipeline,
        library="tokenizers",
        merges=merges,
        added_tokens=sorted(added.values()),
    )


def merges_of(tokens: Iterable[str], halves: Container[str]) -> list[list[str]]:
    """Return every way to make one of `tokens` from two of `halves`."""
    return [
        [token[:cut], token[cut:]]
        for token in tokens
        for cut in range(1, len(token))
        if token[:cut] in halves and token[cut:] in halves
    ]


def _merges_by_score(model: Vocabulary, spellings: list[str]) -> list[tuple[int, int]]:
    ids = {spellings[token]: token for token, data in enumerate(model.ordinary_tokens()) if data}

    def rank(pair: list[str]) -> tuple[float, int, int]:
        # Of equal scores SentencePiece takes the leftmost pair, so a run grows from its left end.
        return -model.scores[ids[pair[0] + pair[1]]], -len(pair[0]), -len(pair[1])

    return [(ids[left], ids[right]) for left, right in sorted(merges_of(ids, ids), key=rank)]


def _check_unigram(model: Vocabulary, scores: Mapping[str, float]) -> None:
    if not sums_exactly(scores.values()):
        raise CannotCarry(
            "`tokenizers` adds scores at another precision, and so breaks ties otherwise"
        )
    # It also finds `<0x41>` in a text, unless its characters score higher one by one.
    cut_out = {token.id for token in model.added_tokens}.union(user_defined_tokens(model))
    for token, (text, _) in model.fixed_tokens().items():
        spelled = sum(scores.get(letter, -inf) for letter in text)
        if token not in cut_out and " " not in text and model.scores[token] >= spelled:
            raise CannotCarry(f"`tokenizers` would read the text {text!r:.40} as that token")


def _refuse_ties(scores: Mapping[str, float]) -> None:
    """A list has no ties. Only runs of one character, as Llama has of spaces, do without them."""
    tied: dict[str, str] = {}
    for text, score in scores.items():
        if len(text) > 1:
            other = tied.setdefault(score.hex(), text)  # to SentencePiece, -0 is below 0
            if other != text and len({*other, *text}) > 1:
                raise CannotCarry(
                    f"{other!r:.40} and {text!r:.40} have one score, and `tokenizers` would not "
                    "merge the leftmost first"
                )


def _user_defined(model: Vocabulary) -> list[AddedToken]:
    """Return the user-defined tokens that no added token stands for already."""
    rules, added = model.pipeline["normalizer"], {token.text for token in model.added_tokens}
    tokens = [
        AddedToken(token, text, special=False)
        for token, text in user_defined_tokens(model).items()
        if text not in added or SPACE_MARK in text
    ]
    changes_spaces = rules["add_dummy_prefix"] or rules["remove_extra_whitespaces"]
    if tokens and (changes_spaces or model.mode == "unigram"):
        raise CannotCarry(
            f"`tokenizers` cannot match the user-defined token {tokens[0].text!r:.40} without "
            "changing the spaces around it"
        )
    return tokens


def _normalizer(rules: Json) -> Part | None:
    trims = rules["remove_extra_whitespaces"]
    normalizers = [
        *([parts.replace(r"\A +|(?<= ) +", "", "Regex")] if trims else []),
        *([{"type": "Prepend", "prepend": SPACE_MARK}] if rules["add_dummy_prefix"] else []),
        parts.replace(" ", SPACE_MARK),
        *([parts.replace(rf"{SPACE_MARK}+\z", "", "Regex")] if trims else []),
    ]
    return parts.sequence("normalizers", normalizers)
