"""A vocabulary as SentencePiece lists it, which is also how llama.cpp takes one over characters.

Such a BPE has no merges: it joins any two neighbours that spell a token, best score first. Two
neighbours that spell a token have met as they do in that token's own text. So a list of merges
encodes alike if each token scores by the last merge of its own text, and no other token's text
ends as two parts.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from tokenry.formats.checks.doubts import Doubt
from tokenry.formats.common.added_tokens import doubts_about_rules, in_contexts
from tokenry.formats.common.merges import last_merges, require_kernel
from tokenry.tokenizer.engines.interface import Tokenizer, withheld_tokens
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import (
    CannotCarry,
    FixedToken,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.sentencepiece import from_pieces, spellings_of, types_of
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, SPACE_MARK
from tokenry.tokenizer.vocabulary.tokenizer_json import spelled_ids

# A float32 sums multiples of this exactly, up to where `sentencepiece` starts again from 0.
_SCORE_STEP, _LOWEST_SCORE = 1 / 128, -30_000
_MARK_SPACES = parts.replace(" ", SPACE_MARK)
_PREPEND_MARK = {"type": "Prepend", "prepend": SPACE_MARK}


class Pieces(NamedTuple):
    """Parallel lists by id, with no gap. Added tokens are control or user-defined ones."""

    spellings: list[str]
    scores: list[float]
    types: list[int]
    rules: Json  # a normalizer of the type SentencePiece
    doubts: list[Doubt]

    def ranks(self) -> dict[str, float]:
        """Return the ordinary tokens, each with a rank that is lowest for the best score."""
        listed = zip(self.spellings, self.scores, self.types, strict=True)
        return {text: -score for text, score, kind in listed if kind == TokenType.NORMAL}


def as_pieces(tokenizer: Tokenizer) -> Pieces:
    """Raises `CannotCarry` if it is no BPE over characters, and no SentencePiece Unigram."""
    vocabulary, doubts = tokenizer.vocabulary, list[Doubt]()
    if vocabulary.library != "sentencepiece":
        vocabulary, doubts = _scored_by_merges(tokenizer)

    gaps = range(len(vocabulary.tokens), vocabulary.size)
    spellings = [*spellings_of(vocabulary), *map(unused_spelling, gaps)]
    types = [*types_of(vocabulary), *[TokenType.UNUSED] * len(gaps)]
    withheld = set(withheld_tokens(vocabulary.added_tokens, vocabulary.mode))
    for token in vocabulary.added_tokens:
        spellings[token.id] = token.text
        if not token.special:
            types[token.id] = TokenType.USER_DEFINED
        elif token.id != vocabulary.unknown_id:
            is_absent = types[token.id] == TokenType.UNUSED
            types[token.id] = (
                TokenType.CONTROL if token in withheld or is_absent else types[token.id]
            )
        if SPACE_MARK in token.text and not token.special:
            reason = (
                f"the format cannot match {token.text!r:.40} as spelled and decode it as spaces"
            )
            doubts.append(Doubt(reason, in_contexts(token.text.replace(SPACE_MARK, " "))))
    spelled_ids(dict(enumerate(spellings)), [])
    if any("\0" in text for text in spellings):
        raise CannotCarry("a token holds the character NUL, which ends a text in that program")
    scores = [*vocabulary.scores, *[0.0] * (vocabulary.size - len(vocabulary.scores))]
    return Pieces(spellings, scores, types, vocabulary.pipeline["normalizer"], doubts)


def unused_spelling(token: int) -> str:
    """Return a spelling for a gap. No text reaches it, since a model never sees a bare space."""
    return f"<unused id {token}>"


def sums_exactly(scores: Iterable[float]) -> bool:
    """Whether a Unigram's ties fall alike in programs that add its scores at other precisions."""
    return all(score % _SCORE_STEP == 0 and _LOWEST_SCORE < score <= 0 for score in scores)


def doubts_about_joining(texts: Iterable[str], ranks: Mapping[str, float]) -> Iterator[Doubt]:
    """Yield those of these tokens, which are never made here, that joining by score would make."""
    for text in texts:
        if " " not in text and len(joined(text, lambda a, b: ranks.get(a + b, inf))) <= 2:
            typed = text.replace(SPACE_MARK, " ")
            reason = f"the format has no merges, and would join two tokens into {text!r:.40}"
            yield Doubt(reason, [typed, *in_contexts(typed), f"\n{typed}\n"])


def joined(letters: Sequence[str], rank_of: Callable[[str, str], float]) -> list[str]:
    """Join the neighbours of the lowest rank, leftmost first, until every rank is infinite."""
    symbols = list(letters)
    ranks = list(map(rank_of, symbols, symbols[1:]))
    while (best := min(ranks, default=inf)) < inf:
        at = ranks.index(best)
        symbols[at : at + 2] = [symbols[at] + symbols[at + 1]]
        del ranks[at]
        for left in range(max(at - 1, 0), min(at + 1, len(ranks))):
            ranks[left] = rank_of(symbols[left], symbols[left + 1])
    return symbols


def _scored_by_merges(tokenizer: Tokenizer) -> tuple[Vocabulary, list[Doubt]]:
    vocabulary = tokenizer.vocabulary
    if vocabulary.mode == "unigram":
        raise CannotCarry(
            "this Unigram has the steps of a tokenizer.json, which the format has no place for"
        )
    if vocabulary.mode != "char_bpe":
        raise CannotCarry(f"the format holds no {vocabulary.mode}")
    require_kernel(tokenizer)
    if vocabulary.word_ends:
        raise CannotCarry("the format has no place for end_of_word")
    fixed, tokens = vocabulary.fixed_tokens(), list(vocabulary.tokens)
    byte_tokens = {token.spelling for token in fixed.values() if token.type == TokenType.BYTE}
    if vocabulary.unknown_id is None or byte_tokens not in (set(), set(BYTE_TOKENS)):
        raise CannotCarry("the format needs an unknown token, and a token for each byte or none")
    merges = tokenizer.merges()
    if any(token in fixed for merge in merges for token in merge):
        raise CannotCarry("it merges a byte's token or the unknown token")

    spellings, types = [], []
    for token, data in enumerate(tokens):
        if isinstance(data, bytes):
            data = FixedToken(data.decode().replace(" ", SPACE_MARK), TokenType.NORMAL)
        spelling, kind = data or FixedToken(unused_spelling(token), TokenType.UNUSED)
        spellings.append(spelling)
        types.append(kind)
    order = {merge: rank for rank, merge in enumerate(merges, 1)}
    ranks = {spellings[merge.token]: order[merge] for merge in last_merges(tokenizer)}
    added = {token.id for token in vocabulary.added_tokens}
    never_made = [
        text
        for token, text in enumerate(spellings)
        if types[token] == TokenType.NORMAL and token not in added
        if len(text) > 1 and text not in ranks
    ]
    adds_prefix, doubts = _prefix_and_doubts(vocabulary)
    doubts += doubts_about_rules(vocabulary)
    doubts += doubts_about_joining(never_made, ranks)
    for text in ranks.keys() & tokenizer.special_tokens.keys():
        doubts.append(Doubt(f"its merges lead through the special token {text!r:.40}", [text]))
    if vocabulary.ignore_merges and never_made:
        doubts.append(Doubt("it takes some tokens whole that its merges do not make", never_made))
    if not (byte_tokens or vocabulary.pipeline["model"].get("fuse_unk")):
        reason = "the format has one unknown token for a run of unknown characters"
        doubts.append(Doubt(reason, ["\U0010fffd" * 2]))

    model = from_pieces(
        "bpe",
        spellings,
        [-ranks.get(text, len(merges) + 1) for text in spellings],
        types,
        add_dummy_prefix=adds_prefix,
    )
    return replace(model, added_tokens=vocabulary.added_tokens), doubts


def _prefix_and_doubts(vocabulary: Vocabulary) -> tuple[bool, list[Doubt]]:
    """Return whether a `▁` goes before a text, and what its steps do besides marking spaces."""
    normalizers, splits = vocabulary.normalizers, vocabulary.pre_tokenizers
    # Gemma goes on to split at spaces, of which none is left.
    are_idle = all(step.get("pattern") == {"String": " "} and not step["invert"] for step in splits)
    if are_idle and normalizers in ([_MARK_SPACES], [_PREPEND_MARK, _MARK_SPACES]):
        return _PREPEND_MARK in normalizers, []
    match normalizers, splits:
        case [], [{"type": "Metaspace", "replacement": "▁", "split": False} as step]:
            if step.get("prepend_scheme") == "never":
                return False, []
            reason = "the format puts `▁` before every text, even one that begins with a space"
            return True, [Doubt(reason, [" Hello"])]
        case _, [_, *_]:
            return False, [Doubt("it splits text before merging, and the format has no split")]
    return False, [Doubt("the format only turns each space into `▁`", [f"a{SPACE_MARK}b"])]
