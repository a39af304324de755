"""The vocabulary that training starts from, new or a base, and what its library allows.

Digests rest on which library a trained vocabulary follows, since that decides its stored form.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from string import hexdigits

from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.splitter import Preparation
from tokenry.tokenizer.engines.native.steps import makes_words
from tokenry.tokenizer.vocabulary import parts, plain
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json, step_types
from tokenry.tokenizer.vocabulary.tokenizer_json import as_saved, respells_unknown
from tokenry.training.splits import is_superword_split, patterns_of, superword_patterns
from tokenry.training.unigram import empty_sentencepiece
from tokenry.training.wordpiece import empty_wordpiece

# The ByteFallback decoder of `tokenizers` reads all of these as bytes.
_READ_AS_BYTES = [f"<0x{high}{low}>".encode() for high, low in product(hexdigits + "+", hexdigits)]
_SPLITS = ("Split", "Digits", "Punctuation", "ByteLevel")  # the steps that drop and add no text


def new_vocabulary(options: TrainingOptions) -> Vocabulary:
    """Return the vocabulary that the options describe, with no tokens yet."""
    if options.marks_spaces:
        return empty_sentencepiece(options)
    if options.mode == "wordpiece":
        return empty_wordpiece(options)
    split = options.split or options.default_split
    patterns = patterns_of(split, options.digit_groups)
    vocabulary = plain.empty_vocabulary(
        options.mode,
        [*patterns, plain.DIGIT] if options.split_digits else patterns,
        normalize=options.normalize,
        lowercase=options.lowercase,
        byte_fallback=options.byte_fallback,
    )
    moves_unknown = options.special_tokens_first and options.mode != "byte_bpe"
    if not isinstance(split, str) or options.digit_groups or options.byte_fallback or moves_unknown:
        return _of_tokenizers_if_possible(vocabulary, options, options.special_tokens)
    return vocabulary


def base_vocabulary(base: Tokenizer) -> Vocabulary:
    """Return the base's vocabulary, as a plain one if it is that, or refuse it."""
    if base.mode in ("char", "word"):
        raise unsuitable_base(
            f"its mode is {base.mode}, and a base must be BPE, Unigram or WordPiece"
        )
    if base.engine_reason:
        raise unsuitable_base(f"training needs the kernel. {base.engine_reason}".rstrip("."))
    # Read afresh, so that the base does not keep its tokens once they are parsed.
    vocabulary = base.plain_vocabulary or as_saved(base.vocabulary)
    kinds = step_types(vocabulary.pipeline.get("pre_tokenizer"))
    if vocabulary.mode == "byte_bpe" and ("ByteLevel" in kinds[:-1] or kinds[-1:] != ["ByteLevel"]):
        raise unsuitable_base("its ByteLevel step is not the last of its pre-tokenizer")
    if not base.mode.endswith("bpe") and vocabulary.spelling.byte_level:
        raise unsuitable_base(f"it is a {base.mode} over bytes, and training needs characters")
    if base.mode == "unigram" and vocabulary.unknown_id is None:
        raise unsuitable_base("it is a Unigram with no unknown token")
    return vocabulary


def has_superwords(vocabulary: Vocabulary) -> bool:
    return any(map(is_superword_split, vocabulary.pre_tokenizers))


def with_superwords(
    vocabulary: Vocabulary, options: TrainingOptions, specials: Sequence[str]
) -> Vocabulary:
    """Return the vocabulary with a split under which merges may join words."""
    if vocabulary.library == "sentencepiece" or has_superwords(vocabulary):
        return vocabulary
    named = plain.named_split(vocabulary) if vocabulary.library == "tokenry" else None
    if named and named[0] == "none":
        raise InvalidInput(
            "conflicting_fields",
            "With the split `none`, merges join words from the start. "
            "Choose another split, or leave `superwords_from` out.",
            "/superwords_from",
        )
    pipeline = {
        **vocabulary.pipeline,
        "pre_tokenizer": parts.sequence("pretokenizers", [*map(dict, _across_words(vocabulary))]),
        "model": {**vocabulary.pipeline["model"], "ignore_merges": False},
    }
    return _of_tokenizers_if_possible(replace(vocabulary, pipeline=pipeline), options, specials)


def reserved_tokens(vocabulary: Vocabulary, specials: Sequence[str]) -> list[bytes]:
    """Return what no merge may make, because it would be confused with another token."""
    added = [*(token.text for token in vocabulary.added_tokens), *specials]
    spelled = [] if vocabulary.library == "tokenry" else _spelled_as_fixed(vocabulary, added)
    return [*map(str.encode, added), *spelled]


def spelled_like_tokens(vocabulary: Vocabulary, specials: Sequence[str]) -> list[str]:
    """Return the new special tokens that the vocabulary's library would take for other tokens."""
    if vocabulary.library == "tokenry" or not specials:
        return []
    taken = {*vocabulary.ordinary_tokens(), *_spelled_as_fixed(vocabulary, [])}
    # In a tokenizer.json, a single letter could come to be a token of the alphabet.
    takes_letters = vocabulary.library == "tokenizers" or vocabulary.mode == "unigram"
    return [
        text
        for text in specials
        if (data := vocabulary.spelling.read(text))
        if data in taken
        or (takes_letters and len(text.removeprefix(vocabulary.spelling.prefix)) == 1)
    ]


def unsuitable_base(reason: str) -> InvalidInput:
    return InvalidInput("unsuitable_base", f"This vocabulary cannot be a base: {reason}.", "/base")


def _of_tokenizers_if_possible(
    vocabulary: Vocabulary, options: TrainingOptions, specials: Sequence[str]
) -> Vocabulary:
    """What a stored `table` cannot hold follows `tokenizers`, where that library can run it."""
    changed = replace(vocabulary, library="tokenizers")
    if options.end_of_word or spelled_like_tokens(changed, specials):
        return vocabulary
    ids = {data: token for token, data in enumerate(vocabulary.ordinary_tokens()) if data}
    read = vocabulary.spelling.read
    clashes = (
        ids.get(read(text) or b"", token) != token for token, text, _ in vocabulary.added_tokens
    )
    return vocabulary if any(clashes) else changed


def _spelled_as_fixed(vocabulary: Vocabulary, others: Sequence[str]) -> list[bytes]:
    """Return the ordinary tokens that would be spelled as a fixed token is, or as `others` are."""
    fixed = vocabulary.fixed_tokens()
    if respells_unknown(vocabulary.pipeline) and vocabulary.unknown_id is not None:
        del fixed[vocabulary.unknown_id]
    spellings = [*others, *(token.spelling for token in fixed.values())]
    as_bytes = vocabulary.library == "tokenizers" and vocabulary.byte_fallback
    return [
        *filter(None, map(vocabulary.spelling.read, spellings)),
        *(_READ_AS_BYTES if as_bytes else ()),
    ]


def _across_words(vocabulary: Vocabulary) -> list[Json]:
    """Return the pre-tokenizer's steps without their cuts between words."""
    steps = vocabulary.pre_tokenizers
    if vocabulary.spelling.space_mark != " ":
        if not any(map(makes_words, steps)):
            return steps
        if any(step["type"] != "Metaspace" for step in steps):
            raise unsuitable_base("superwords cannot replace its pre-tokenizer")
        return [{**step, "split": False} for step in steps]
    if not all(map(_only_cuts, steps)):
        raise unsuitable_base(
            "its pre-tokenizer adds or drops spaces, so superwords cannot replace it"
        )
    splits = map(parts.split, superword_patterns(Preparation(vocabulary).splitter))
    return [*splits, parts.byte_level()] if vocabulary.spelling.byte_level else [*splits]


def _only_cuts(step: Json) -> bool:
    changes_text = step.get("behavior") == "Removed" or step.get("add_prefix_space")
    return step["type"] in _SPLITS and not changes_text
