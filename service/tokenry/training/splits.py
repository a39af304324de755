"""The patterns that training puts into a vocabulary: the user's own, digit groups, superwords."""

import re
from collections.abc import Mapping
from typing import Any

from tokenry import _kernel
from tokenry.contract.training import DigitGroups, SplitPattern
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.native.steps import pre_tokenizer_steps
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS, Vocabulary
from tokenry.tokenizer.vocabulary.plain import DIGIT

# The same class as DIGIT. Only a split with superwords spells it so, and that marks it.
SUPERWORD_DIGIT = r"[\p{N}]"

# The longest run of digits that each named split leaves whole, and its rule for them.
_DIGIT_RULES = {
    **dict.fromkeys(("o200k", "cl100k", "llama3"), (3, r"|\p{N}{1,3}|")),
    "qwen2": (1, r"|\p{N}|"),
}
_PLUS_AFTER_BOUNDS = re.compile(r"(?<!\\)(?<!\\x)\{\d*,?\d*\}\+")
_LETTERS = r"\p{L}\p{M}\x{200c}\x{200d}"
_LONG_NUMBER = "1234567890" * 4 + "1"  # no group size divides its length


def check_pattern(pattern: str) -> None:
    """Refuse a pattern that the kernel cannot run, or that leaves some text unmatched."""
    if _PLUS_AFTER_BOUNDS.search(pattern):
        raise _invalid(
            "has a `+` after bounds, as in `{1,3}+`. tiktoken reads that as possessive and "
            "`tokenizers` as a repeat, so they would disagree. Remove the `+`."
        )
    try:
        _splitter([pattern])
        unmatched = _kernel.find_unmatched_text(pattern)
    except _kernel.Unsupported as cause:
        raise _invalid(
            f"cannot be used: the kernel runs patterns in linear time, and not {cause}."
        ) from None
    if unmatched is not None:
        raise _invalid(
            f"would drop text: it matches nothing at the start of {unmatched!r:.60}. "
            r"Add a last alternative that matches any character, such as `|[\s\S]`.",
            unmatched=unmatched[:60],
        )


def patterns_of(split: str | SplitPattern, groups: DigitGroups | None) -> list[str]:
    """Return the patterns that cut a text, in order. Digit groups are cut out first."""
    pattern = SPLIT_PATTERNS[split] if isinstance(split, str) else split.pattern
    own = [] if split == "none" else [pattern]
    if groups is None:
        return own
    size = groups.size
    if isinstance(split, str) and split in _DIGIT_RULES:
        longest, rule = _DIGIT_RULES[split]
        own = [pattern.replace(rule, r"|\p{N}+|")] if size > longest else own
    if any(len(_pieces(_splitter(own), "1" * length)) > 1 for length in range(2, size + 1)):
        raise InvalidInput(
            "conflicting_fields",
            f"The pattern would cut a group of {size} digits again. "
            r"Let it match numbers whole, with `\p{N}+`.",
            "/digit_groups",
        )
    return [*_group_patterns(size, groups.side), *own]


def word_pattern(vocabulary: Vocabulary) -> str:
    """Return a split for a vocabulary that marks its spaces. Its tokens stay inside words."""
    lines = "" if vocabulary.mode == "unigram" else r"\n"
    mark = _escaped_mark(vocabulary)
    words = rf"{mark}+[^{mark}{lines}]*|[^{mark}{lines}]+"
    return rf"{words}|{lines}+" if lines else words


def token_pattern(vocabulary: Vocabulary, *, split_digits: bool) -> str:
    """Return what such a vocabulary's new tokens match: SentencePiece keeps letters apart."""
    mark = _escaped_mark(vocabulary)
    if vocabulary.mode != "unigram":  # published BPEs never merge digits
        return rf"{mark}*(?:[{_LETTERS}]+|[^{_LETTERS}\p{{N}}]+)"
    digits = DIGIT if split_digits else ""
    return rf"{mark}*(?:[{_LETTERS}]+|[^{_LETTERS}{mark}{digits}]+)|{mark}+|{DIGIT}"


def superword_patterns(splitter: _kernel.Splitter) -> list[str]:
    """Return the patterns that group digits as `splitter` does, and let words join."""
    pieces = [piece for piece in _pieces(splitter, f"a {_LONG_NUMBER}") if piece[-1].isdigit()]
    lengths = [len(piece.strip()) for piece in pieces]
    if len(pieces) <= 1:
        takes_space = bool(pieces) and pieces[0].startswith(" ")
        return [f" ?{SUPERWORD_DIGIT}+" if takes_space else f"{SUPERWORD_DIGIT}+"]
    side = "right" if lengths[0] < lengths[-1] else "left"
    return _group_patterns(max(lengths), side, SUPERWORD_DIGIT)


def is_superword_split(step: Mapping[str, Any]) -> bool:
    pattern = step.get("pattern", {}).get("Regex", "")
    return bool(re.fullmatch(rf"( \?)?{re.escape(SUPERWORD_DIGIT)}(\+|{{1,\d+}})?", pattern))


def _escaped_mark(vocabulary: Vocabulary) -> str:
    return rf"\x{{{ord(vocabulary.spelling.space_mark):x}}}"


def _group_patterns(size: int, side: str, digit: str = DIGIT) -> list[str]:
    if size == 1:
        return [digit]
    # The first pattern takes the longest end of a number that is whole groups. It needs no long
    # lookahead, so it is linear in `tokenizers` too.
    whole_groups = [rf"(?:{digit}{{{size}}})+(?!{digit})"] if side == "right" else []
    return [*whole_groups, rf"{digit}{{1,{size}}}"]


def _splitter(patterns: list[str]) -> _kernel.Splitter:
    splits = pre_tokenizer_steps(list(map(parts.split, patterns)), reads_bytes=True)
    return _kernel.Splitter([], _kernel.Normalizer([]), [], splits)


def _pieces(splitter: _kernel.Splitter, text: str) -> list[str]:
    return [piece for piece, *_ in splitter.pieces(text, False)]


def _invalid(reason: str, **parameters: Any) -> InvalidInput:
    return InvalidInput("invalid_pattern", f"The pattern {reason}", "/split/pattern", **parameters)
