"""Where a program that only looks for added tokens' texts would not cut them out as we do.

Here the leftmost match wins, and of those the longest. A tokenizer.json may add rules to that.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise, takewhile

from tokenry.formats.checks.doubts import Doubt
from tokenry.tokenizer.vocabulary.definition import Vocabulary

_RULES = ("lstrip", "rstrip", "single_word")
_MOST_OVERLAPS = 200_000  # Gemma's runs of spaces, tabs and newlines overlap in 30,000 ways


def doubts_about_rules(vocabulary: Vocabulary) -> Iterator[Doubt]:
    """Yield the tokenizer.json's rules that make a token match more or less than its own text."""
    entries = vocabulary.pipeline.get("added_tokens", ())
    late = {entry["content"] for entry in entries if entry.get("normalized")}
    for entry in entries:
        text = entry["content"]
        rules = [rule for rule in _RULES if entry.get(rule)]
        rules += ["normalized"] if text in late and vocabulary.normalizers else []
        if rules:
            reason = f"the format has no place for the rule {rules[0]} of the token {text!r:.40}"
            yield Doubt(reason, in_contexts(text))
    early = {token.text for token in vocabulary.added_tokens} - late
    yield from doubts_about_passes(early, late)


def doubts_about_passes(early: Collection[str], late: Collection[str]) -> Iterator[Doubt]:
    """One search finds what two in turn do, unless a token can begin inside one of the others."""
    for outer, inner in ((early, sorted(late)), (late, sorted(early))):
        initials, whole = {text[0] for text in inner}, set(inner)
        for text in sorted(outer):
            for start in (at for at, letter in enumerate(text) if letter in initials):
                rest = text[start:]
                inside = any(rest[:end] in whole for end in range(1, len(rest)))
                longer = next(_starting_with(rest, inner), None)
                if inside or longer:
                    reason = f"the added token {text!r:.40} can overlap another"
                    yield Doubt(reason, [text, text[:start] + (longer or "")])


def doubts_about_longest_first(texts: Collection[str]) -> Iterator[Doubt]:
    """llama.cpp cuts out the longest token first, even where another begins further left."""
    ordered, known = sorted(texts), set(texts)
    overlaps = _overlaps(ordered)
    for first, both in islice(overlaps, _MOST_OVERLAPS):
        if not any(both[:end] in known for end in range(len(first) + 1, len(both) + 1)):
            reason = f"llama.cpp lets a later token take the end of the added token {first!r:.40}"
            yield Doubt(reason, [both])
    if next(overlaps, None):
        yield Doubt("its added tokens overlap in too many ways to check")


def doubts_about_any_order(texts: Collection[str]) -> Iterator[Doubt]:
    """Of two special tokens that begin at one place, tiktoken may take the shorter."""
    for text, following in pairwise(sorted(texts)):
        if following.startswith(text):
            yield Doubt(f"tiktoken may read {following!r:.40} as {text!r:.40}", [following])


def in_contexts(text: str) -> list[str]:
    return [f"a{text}b", f"a {text} b", text]


def _overlaps(ordered: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield a token, and a text in which another that is as long begins inside it."""
    initials = {text[0] for text in ordered}
    for first in ordered:
        for start in (at for at in range(1, len(first)) if first[at] in initials):
            for second in _starting_with(first[start:], ordered):
                if second != first and len(second.encode()) >= len(first.encode()):
                    yield first, first[:start] + second


def _starting_with(prefix: str, ordered: Sequence[str]) -> Iterator[str]:
    following = (ordered[at] for at in range(bisect_left(ordered, prefix), len(ordered)))
    return takewhile(lambda text: text.startswith(prefix), following)
