"""A vocabulary's tokens and merges, apart from how it prepares text and how it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from tokenry import _kernel
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Merge, Tokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.engines.native.tokenizer import NativeTokenizer
from tokenry.tokenizer.vocabulary.definition import (
    AddedToken,
    Pipeline,
    SentencePiece,
    Table,
    Vocabulary,
)

NewIds = Sequence[int | None]  # each id's new id, or None if its token is removed


@dataclass(frozen=True)
class Draft:
    # Each id's bytes as merges see them, so with `▁` for a space in a SentencePiece model.
    # None stands for a gap, an `unmergeable` token, or an id that is only an added token.
    tokens: Sequence[bytes | None] = ()
    merges: Sequence[Merge] = ()
    added_tokens: Sequence[AddedToken] = ()
    unmergeable: Mapping[int, str] = field(default_factory=dict)  # such as <unk> and <0x0A>
    unknown_id: int | None = None
    word_ends: frozenset[int] = frozenset()
    prefix_ids: Sequence[int] = ()
    suffix_ids: Sequence[int] = ()

    @property
    def size(self) -> int:
        return max([len(self.tokens), *(token.id + 1 for token in self.added_tokens)])

    def with_tokens(self, tokens: Sequence[bytes | None], word_ends: Collection[int] = ()) -> Self:
        """Add tokens after the last id."""
        padding = [None] * (self.size - len(self.tokens))
        return replace(
            self,
            tokens=[*self.tokens, *padding, *tokens],
            word_ends=self.word_ends.union(word_ends),
        )

    def with_merges(self, merges: Sequence[Merge]) -> Self:
        """Add merges, each of which makes the next id."""
        tokens, word_ends = list(self.with_tokens([]).tokens), set(self.word_ends)
        for left, right, token in merges:
            tokens.append((tokens[left] or b"") + (tokens[right] or b""))
            if right in word_ends:
                word_ends.add(token)
        return replace(
            self, tokens=tokens, merges=[*self.merges, *merges], word_ends=frozenset(word_ends)
        )

    def with_special_tokens(self, texts: Sequence[str]) -> Self:
        """Add special tokens after the last id."""
        specials = [AddedToken(*each) for each in enumerate(texts, self.size)]
        return replace(self, added_tokens=[*self.added_tokens, *specials])

    def renumbered(self, new_ids: NewIds) -> Self:
        """Move or remove tokens. A merge goes if any of its three tokens does."""
        moved = {old: new for old, new in enumerate(new_ids) if new is not None}
        kept = {moved[old]: data for old, data in enumerate(self.tokens) if old in moved}
        return replace(
            self,
            tokens=list(map(kept.get, range(max(kept, default=-1) + 1))),
            merges=[
                Merge(moved[left], moved[right], moved[token])
                for left, right, token in self.merges
                if token in moved and left in moved and right in moved
            ],
            added_tokens=sorted(token._replace(id=moved[token.id]) for token in self.added_tokens),
            unmergeable={moved[old]: text for old, text in self.unmergeable.items()},
            unknown_id=None if self.unknown_id is None else moved[self.unknown_id],
            word_ends=frozenset(moved[old] for old in self.word_ends if old in moved),
            prefix_ids=[moved[old] for old in self.prefix_ids],
            suffix_ids=[moved[old] for old in self.suffix_ids],
        )


def ids_without(size: int, removed: Collection[int]) -> NewIds:
    """Number the remaining ids from 0, in their order."""
    remaining = iter(range(size))
    return [None if token in removed else next(remaining) for token in range(size)]


class Form(ABC):
    """The rest of a vocabulary: how it prepares text, and what it is stored as."""

    mode: str
    byte_fallback = False
    space_mark = " "  # `▁` in the SentencePiece style
    has_superwords = False

    @abstractmethod
    def text_options(self) -> dict[str, object]:
        """The values of the training options that describe it. None is for what they cannot."""

    @abstractmethod
    def read(self, tokenizer: NativeTokenizer) -> Draft:
        """Return the tokens and merges of the vocabulary that this form came from."""

    @abstractmethod
    def write(self, draft: Draft) -> Table | Pipeline | SentencePiece: ...

    @abstractmethod
    def splitter(self, new_special_tokens: Sequence[str]) -> _kernel.Splitter: ...

    @abstractmethod
    def with_superwords(self) -> "Form":
        """Return the form in which merges may join words."""

    def model(self, draft: Draft) -> _kernel.Model:
        """Return what encodes a piece with the draft's tokens and merges."""
        bare = replace(draft, prefix_ids=(), suffix_ids=())
        return in_kernel(load_tokenizer(Vocabulary(self.write(bare)), threads=1)).parts.model

    def reserved_tokens(self, draft: Draft, added_texts: Sequence[str]) -> list[bytes]:
        """What no merge may make, because it would be confused with another token."""
        return [text.encode() for text in added_texts]

    def spelled_like_tokens(self, special_tokens: Sequence[str], draft: Draft) -> list[str]:
        """The special tokens that the stored form could not tell from ordinary ones."""
        return []


def unsuitable_base(reason: str) -> InvalidInput:
    return InvalidInput("unsuitable_base", f"This vocabulary cannot be a base: {reason}.", "/base")


def spelled_like_a_token(text: str) -> InvalidInput:
    return InvalidInput(
        "invalid_special_token",
        f"The special token {text!r:.60} is spelled like an ordinary token, and this vocabulary's "
        "file could not tell the two apart. Choose another text.",
        "/special_tokens",
    )


def in_kernel(tokenizer: Tokenizer) -> NativeTokenizer:
    if not isinstance(tokenizer, NativeTokenizer):
        raise unsuitable_base(f"training needs the kernel. {tokenizer.engine_reason}".rstrip("."))
    return tokenizer
