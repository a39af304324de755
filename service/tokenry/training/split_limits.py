"""Where a base's split caps what an extension can gain, and how to lift that cap.

No token crosses a piece's ends, so a text needs at least as many tokens as it has pieces. The
splits of GPT-2, Llama 3 and Qwen 3 cut at each combining mark, and so at most vowels of Hindi.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokenry.errors import Notice
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import FALLBACK_TOKENS, empty_vocabulary
from tokenry.training.counting import PieceCounter, token_frequencies
from tokenry.training.ledger import Trained

# These make Qwen 3.5's pattern of Qwen 3's. Text with no mark is cut as before.
_WITH_MARKS = {r"\p{L}+": r"[\p{L}\p{M}]+", r"[^\s\p{L}\p{N}]": r"[^\s\p{L}\p{M}\p{N}]"}
_LITTLE_ROOM = 0.15  # the share of a corpus's tokens that any number of merges could still save
_MANY_MARKS = 0.1  # the share of its tokens that begin with a mark


def cuts_at_marks(vocabulary: Vocabulary) -> bool:
    return any(map(_pattern_with_marks, vocabulary.pre_tokenizers))


def with_marks_in_words(vocabulary: Vocabulary) -> Vocabulary:
    """Return the vocabulary with a split that keeps combining marks inside their words."""
    steps = []
    for step in vocabulary.pre_tokenizers:
        if pattern := _pattern_with_marks(step):
            steps.append(parts.split(pattern))
        if step["type"] == "ByteLevel":
            steps.append({**step, "use_regex": False} if pattern else dict(step))
        elif not pattern:
            steps.append(dict(step))
    pipeline = {**vocabulary.pipeline, "pre_tokenizer": parts.sequence("pretokenizers", steps)}
    return replace(vocabulary, pipeline=pipeline)


def count_pieces(counter: PieceCounter) -> int:
    """Count the pieces, repeats included. With no words, each is one unknown token."""
    no_words = replace(empty_vocabulary("word", []), tokens=FALLBACK_TOKENS[:1], unknown_id=0)
    return sum(token_frequencies(no_words, [counter.pieces(threads=1)], counter.unit))


def split_warnings(extended: Trained, pieces: int, superwords_from: int | None) -> Iterator[Notice]:
    """Warn if the corpus's `pieces` held the extension back.

    `superwords_from` is the base's size, or None if it cannot be continued with superwords.
    """
    frequencies = extended.frequencies or ()
    after = sum(frequencies)
    before = after + sum(row.replacements or 0 for row in extended.ledger)
    if not after or 1 - pieces / after > _LITTLE_ROOM:
        return
    if cuts_at_marks(extended.vocabulary) and _has_many_marks(extended.vocabulary, frequencies):
        cause = "cuts words at their combining marks"
        way_out = "Send `marks_in_words: true`, which changes no text that has no mark."
    elif 1 - pieces / before <= _LITTLE_ROOM and superwords_from:
        cause = "leaves little to merge"
        way_out = f"Send `superwords_from: {superwords_from}` to let merges join its pieces."
    else:
        return
    yield Notice(
        "split_caps_gain",
        f"The base's split {cause}. The corpus went from {before:,} tokens to {after:,}, and no "
        f"number of merges could take it below its {pieces:,} pieces. {way_out}",
    )


def _pattern_with_marks(step: Json) -> str | None:
    """Return the step's pattern with marks as letters, if it is one that cuts at them."""
    match step:
        case {"type": "ByteLevel", "add_prefix_space": False} if step.get("use_regex", True):
            pattern = SPLIT_PATTERNS["gpt2"]
        case {"type": "Split", "behavior": "Isolated", "invert": False}:
            pattern = step["pattern"].get("Regex", "")
        case _:
            return None
    if not all(pattern.count(part) == 1 for part in _WITH_MARKS):
        return None
    for part, with_marks in _WITH_MARKS.items():
        pattern = pattern.replace(part, with_marks)
    return pattern


def _has_many_marks(vocabulary: Vocabulary, frequencies: Sequence[int]) -> bool:
    tokens = zip(vocabulary.ordinary_tokens(), frequencies, strict=False)
    marked = sum(count for data, count in tokens if count and data and _begins_with_mark(data))
    return marked > _MANY_MARKS * sum(frequencies)


def _begins_with_mark(data: bytes) -> bool:
    return unicodedata.category(data.decode(errors="replace")[0]).startswith("M")
