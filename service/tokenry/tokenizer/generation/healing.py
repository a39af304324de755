"""Healing a prompt: leaving out the final tokens that more text could change.

More text can move the boundary between two tokens in two ways. It can change how the text is
normalized or split, which is found by encoding the text's end with one continuation of each kind.
Or it can complete a token that spans the boundary. That cannot happen if the vocabulary has no such
token, or if the boundary lies between two pieces whatever follows.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import filterfalse
from typing import NamedTuple

from tokenry.cache import once_for_each
from tokenry.errors import Notice
from tokenry.tokenizer.engines.interface import NoToken, Spans, Tokenizer, withheld_tokens
from tokenry.tokenizer.generation.composing import composed_forms, last_cluster
from tokenry.tokenizer.generation.continuations import CONTINUATIONS, OVERLONG_WORD, completions_of
from tokenry.tokenizer.generation.token_index import TokenIndex

MAX_TOKENS, MAX_CHARACTERS = 32, 1024  # how far back healing tests each boundary
_CONTEXT_TOKENS, _CONTEXT_CHARACTERS = 8, 256  # what is encoded before the boundaries in question


@dataclass(frozen=True, slots=True)
class Healing:
    """A prompt's `ids`, the `remainder` of its text, and the ids that may come next."""

    ids: list[int]
    remainder: str
    allowed_ids: list[int]
    warnings: list[Notice]


class HealedSpans(NamedTuple):
    spans: Spans
    remainder: str
    allowed_ids: list[int]
    warnings: list[Notice]


def heal(
    tokenizer: Tokenizer, text: str, *, parse_special: bool = False, add_special: bool = False
) -> HealedSpans:
    """Encode all of the text that no continuation can change. `add_special` adds no EOS."""
    whole = tokenizer.encode_spans(text, parse_special=parse_special, add_special=add_special)
    before, after = _template_sizes(tokenizer) if add_special else (0, 0)
    own = _slice(whole, before, len(whole.ids) - after)
    ending = _Ending(tokenizer, text, own, parse_special)

    warnings = []
    dropped = next(filter(ending.is_stable, _boundaries(own, len(text))), None)
    if dropped is None or _may_match_from_afar(tokenizer, text, dropped, parse_special):
        dropped = len(own.ids) - bisect_right(own.ends, _late_safe_cut(tokenizer, text))
        detail = (
            "No boundary near the end of the text is sure to stay, so healing backed up "
            f"{dropped:,} tokens."
        )
        warnings.append(Notice("heal_limit", detail))
    kept = len(own.ids) - dropped
    return HealedSpans(
        _slice(whole, 0, before + kept),
        text[own.ends[kept - 1] if kept else 0 :],
        ending.allowed_ids(dropped),
        warnings,
    )


def _may_match_from_afar(
    tokenizer: Tokenizer, text: str, dropped: int, parse_special: bool
) -> bool:
    """Whether more text can finish a match that changes the ids before the last `dropped`.

    A pattern such as `"[^"]*"` can have begun its match before the part that `_Ending` looks at.
    """
    completions = _tables_of[parse_special](tokenizer).completions
    if not completions:
        return completions is None
    tail = text[_late_safe_cut(tokenizer, text) :]
    ids = tokenizer.encode_array(tail, parse_special=parse_special)
    kept = max(len(ids) - dropped, 0)
    for more in completions:
        with suppress(NoToken):
            if (
                tokenizer.encode_array(tail + more, parse_special=parse_special)[:kept]
                != ids[:kept]
            ):
                return True
    return False


def _late_safe_cut(tokenizer: Tokenizer, text: str) -> int:
    """Return the offset of one of the text's last safe cuts, or else 0."""
    data, length = text.encode(), 64
    while length < len(data):
        if cut := tokenizer.find_safe_cut(data[-length:]):
            return len(data[: len(data) - length + cut].decode())
        length *= 2
    return len(data[: tokenizer.find_safe_cut(data) or 0].decode())


def _slice(spans: Spans, start: int, end: int) -> Spans:
    return Spans(spans.ids[start:end], spans.starts[start:end], spans.ends[start:end])


def _template_sizes(tokenizer: Tokenizer) -> tuple[int, int]:
    """Return how many tokens `add_special` puts before a text, and how many after it."""
    after = sum(start == 1 for start in tokenizer.encode_spans("a", add_special=True).starts)
    return tokenizer.count("", add_special=True) - after, after


def _boundaries(spans: Spans, length: int) -> Iterator[int]:
    """Yield each number of final tokens that can be left out without dividing a character."""
    count = len(spans.ids)
    for kept in range(count, max(count - MAX_TOKENS, 0) - 1, -1):
        offset = spans.ends[kept - 1] if kept else 0
        if kept < count and length - offset > MAX_CHARACTERS:
            return
        if kept == count or spans.starts[kept] >= offset:
            yield count - kept


class _Tables:
    """What healing needs to know of a vocabulary, for one value of `parse_special`."""

    def __init__(self, tokenizer: Tokenizer, parse_special: bool) -> None:
        def encode(text: str) -> list[int]:
            with suppress(NoToken):
                return tokenizer.encode(text, parse_special=parse_special)
            return []

        def encodes_alike(one: str, other: str) -> bool:
            return encode(one) == encode(other) != []

        added = tokenizer.added_tokens
        self.added = {t.id: t.text for t in added if parse_special or not t.special}
        # Some added tokens match the text as it is sent, and some as it is normalized.
        texts = self.added.values()
        self.added_texts = sorted({*texts, *map(tokenizer.normalize, texts)})
        self.added_index = TokenIndex((text.encode(), n) for n, text in enumerate(self.added_texts))
        self.completions = completions_of(tokenizer)
        unused = {token.id for token in withheld_tokens(added, tokenizer.mode)} - self.added.keys()
        ids = [token for token in range(tokenizer.size) if token not in unused]
        self.index = TokenIndex((tokenizer.token_bytes(token) or b"", token) for token in ids)
        is_wordpiece = tokenizer.mode == "wordpiece"
        self.inside_words = {t for t in ids if is_wordpiece and _continues_word(tokenizer, t)}

        self.absorbing_spaces = [t for t in self.added.values() if encodes_alike(f"a {t}", f"a{t}")]
        # One that strips accents also encodes these alike, but leaves each letter as it was.
        self.composes = encodes_alike("e\u0301", "é") and not encodes_alike("e\u0301", "e")


_tables_of = {
    parse_special: once_for_each(partial(_Tables, parse_special=parse_special))
    for parse_special in (False, True)
}


class _Ending:
    """The end of a text. A boundary in it is named by the number of tokens after it."""

    def __init__(self, tokenizer: Tokenizer, text: str, spans: Spans, parse_special: bool) -> None:
        self._tokenizer, self._parse_special = tokenizer, parse_special
        self._tables = _tables_of[parse_special](tokenizer)
        self._continuations = [*CONTINUATIONS, *(self._tables.completions or ())]

        self._total = len(spans.ids)
        first = self._total - MAX_TOKENS - _CONTEXT_TOKENS
        start = spans.starts[first] if first > 0 else 0
        self._text = text[max(start, len(text) - MAX_CHARACTERS - _CONTEXT_CHARACTERS) :]
        self._spans = tokenizer.encode_spans(self._text, parse_special=parse_special)
        self._ids = self._spans.ids.tolist()
        self._bytes = self._bytes_of(self._text, self._spans)
        # The end by itself may begin with other tokens than it has in the whole text.
        self._whole_ids = spans.ids
        self._shared = _common_length(self._ids[::-1], spans.ids[-MAX_TOKENS - 1 :].tolist()[::-1])

        self._continued: dict[str, list[int]] = {}
        for more in (*self._continuations, OVERLONG_WORD, *self._added_token_completions()):
            with suppress(NoToken):
                ids = tokenizer.encode(self._text + more, parse_special=parse_special)
                self._continued[more] = ids
        self._unchanged = len(self._ids)
        for ids in self._continued.values():
            self._unchanged = _common_length(self._ids[: self._unchanged], ids)

    def is_stable(self, dropped: int) -> bool:
        kept = len(self._ids) - dropped
        if dropped == self._total:
            return True
        if kept > self._unchanged or dropped >= self._shared:
            return False
        cluster, forms = self._composed
        if forms and 0 < sum(map(len, self._bytes[kept:])) < len(cluster):
            return False
        # An unknown token takes in the next character, if a mark makes that one unknown too.
        may_grow = dropped > 0 and self._ids[kept - 1] == self._tokenizer.unknown_id
        may_move = may_grow or self._may_be_spanned(kept)
        return not may_move or self._is_always_between_pieces(kept)

    def allowed_ids(self, dropped: int) -> list[int]:
        """Return the tokens that agree with the last `dropped` tokens' bytes."""
        tokenizer, index = self._tokenizer, self._tables.index
        kept = len(self._ids) - dropped
        if dropped > self._shared:
            following = self._whole_ids[-dropped:][: index.longest]
            rest = b"".join(tokenizer.token_bytes(token) or b"" for token in following)
            unknown = {tokenizer.unknown_id} if tokenizer.unknown_id is not None else set()
            return sorted({following[0], *unknown, *index.agreeing_with(rest)})
        rest = b"".join(self._bytes[kept:])
        agreeing, allowed = index.agreeing_with(rest + self._unwritten), set[int]()
        cluster, forms = self._composed
        if forms and rest.endswith(cluster):
            for form in forms:
                allowed.update(index.agreeing_with(rest.removesuffix(cluster) + form))
            if rest == cluster and tokenizer.unknown_id is not None:
                allowed.add(tokenizer.unknown_id)
        if inside_words := self._tables.inside_words:  # in WordPiece, only a word's start stays
            agreeing = [*filterfalse(inside_words.__contains__, agreeing)]
            allowed -= inside_words
        if not dropped:
            allowed.update(self._tables.added)
            if tokenizer.unknown_id is not None:
                allowed.add(tokenizer.unknown_id)
        # These add the unknown token, and added tokens that are not normalized as the text is.
        continued = (ids for ids in self._continued.values() if ids[:kept] == self._ids[:kept])
        allowed.update(ids[kept] for ids in continued if len(ids) > kept)
        return _sorted_union(agreeing, allowed)

    def _added_token_completions(self) -> Iterator[str]:
        """Yield the rest of each added token that the text's end could be the start of."""
        tables = self._tables
        if self._text[-1:].isspace():
            yield from tables.absorbing_spaces
        for text in {self._text, self._tokenizer.normalize(self._text)}:
            for length in range(1, min(len(text), tables.added_index.longest) + 1):
                for found in tables.added_index.starting_with(text[-length:].encode()):
                    yield tables.added_texts[found][length:]

    def _may_be_spanned(self, kept: int) -> bool:
        offset = sum(map(len, self._bytes[:kept]))
        known = b"".join(self._bytes) + self._unwritten
        cluster, forms = self._composed
        if forms:
            known = known.removesuffix(cluster)
        return offset > len(known) or self._tables.index.may_span(known, offset)

    def _is_always_between_pieces(self, kept: int) -> bool:
        offset = self._spans.ends[kept - 1]
        starts = self._piece_starts(self._text)
        # No pattern looks behind, so the two pieces before the boundary are context enough.
        start = starts[max(bisect_left(starts, offset) - 2, 0)]
        for more in self._continuations:
            if more in self._continued:
                text = self._text[start:] + more
                pieces = self._tokenizer.trace(text, parse_special=self._parse_special).pieces
                # One character can make several pieces, as ½ does. The last of them must end here.
                ends = [start + piece.end for piece in pieces if start + piece.start < offset]
                if ends[-1:] != [offset]:
                    return False
        return True

    def _piece_starts(self, text: str) -> list[int]:
        pieces = self._tokenizer.trace(text, parse_special=self._parse_special).pieces
        return [piece.start for piece in pieces]

    @cached_property
    def _unwritten(self) -> bytes:
        """The space that a vocabulary trims from a text's end, or adds once there is more text."""
        if "a" not in self._continued:
            return b""
        text = self._text + "a"
        spans = self._tokenizer.encode_spans(text, parse_special=self._parse_special)
        is_spaced = b"".join(self._bytes_of(text, spans)) == b"".join(self._bytes) + b" a"
        return b" " if is_spaced else b""

    @cached_property
    def _composed(self) -> tuple[bytes, list[bytes]]:
        """The last character as normalized, and what more marks could turn it into."""
        if not self._tables.composes or self._text[-1:].isspace() or not self._ids:
            return b"", []
        cluster = last_cluster(b"".join(self._bytes).decode(errors="ignore"))
        return cluster.encode(), [form.encode() for form in composed_forms(cluster)]

    def _bytes_of(self, text: str, spans: Spans) -> list[bytes]:
        """Return each token's bytes. An unknown token has those of the text that it stands for."""
        tokenizer = self._tokenizer
        return [
            tokenizer.trace(text[start:end]).normalized.strip().encode()
            if token == tokenizer.unknown_id
            else tokenizer.token_bytes(token) or b""
            for token, start, end in zip(*spans, strict=True)
        ]


def _continues_word(tokenizer: Tokenizer, token: int) -> bool:
    data = tokenizer.token_bytes(token)
    return data is not None and tokenizer.token_spelling(token).encode() != data


def _sorted_union(many: Sequence[int], few: set[int]) -> list[int]:
    """`many` is sorted, and may be most of a vocabulary."""
    missing = [token for token in few if bisect_left(many, token) == bisect_right(many, token)]
    return sorted([*many, *missing]) if missing else list(many)


def _common_length(one: Sequence[int], other: Sequence[int]) -> int:
    length = min(len(one), len(other))
    if one[:length] == other[:length]:
        return length
    return next((at for at in range(length) if one[at] != other[at]), length)
