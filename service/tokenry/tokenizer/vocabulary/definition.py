"""What a vocabulary is: all that decides ids and decoding, and nothing about who runs it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple, Self, get_args

from tokenry.contract.training import NormalForm
from tokenry.tokenizer.vocabulary.pipeline import Json, step_types, steps
from tokenry.tokenizer.vocabulary.spelling import Spelling

PLAIN_MODES = ("byte_bpe", "char_bpe", "char", "word")
NORMAL_FORMS: tuple[NormalForm, ...] = get_args(NormalForm)

MAX_ID = 1_000_000
UNKNOWN_BYTES = "\N{REPLACEMENT CHARACTER}".encode()
UNKNOWN_TEXT = "<unk>"
END_OF_WORD = "</w>"
MAX_ADDED_TOKEN_BYTES = 1024  # matching costs up to this much at each byte of a text

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"

# What each of the kernel's scanners does, as a pattern that tiktoken and `tokenizers` read alike.
# That rules out cl100k's own `\p{N}{1,3}+`, which `tokenizers` takes for a repeated group.
SPLIT_PATTERNS = {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "cl100k": rf"{_CONTRACTION}|{_PREFIX}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*"
    rf"|\s+\z|{_SPACES}",
    "llama3": rf"{_CONTRACTION}|{_PREFIX}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*"
    rf"|{_SPACES}",
    "qwen2": rf"{_CONTRACTION}|{_PREFIX}\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}",
    "o200k": rf"{_PREFIX}{_UPPER}*{_LOWER}+{_CONTRACTION}?"
    rf"|{_PREFIX}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}",
    "words": r"[\p{L}\p{M}\p{N}]+|[^\p{L}\p{M}\p{N}]",
    "none": r"[\s\S]+",
}


class CannotCarry(Exception):
    """A format would change a vocabulary's ids. The message is the reason, as a clause."""


class AddedToken(NamedTuple):
    """Text that is cut out before anything else. A special one matches only when asked to."""

    id: int
    text: str
    special: bool = True


class TokenType(IntEnum):
    """Numbered as in SentencePiece's own files, and in GGUF."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class FixedToken(NamedTuple):
    """A token of the model that training never makes, joins or removes: `<unk>`, `<0x0A>`."""

    spelling: str
    type: int  # a TokenType


# An ordinary token is its bytes as the model sees them, so with any `▁` for a space. None is a
# gap, or an id that is only an added token.
Token = bytes | FixedToken | None


@dataclass(frozen=True)
class Vocabulary:
    """Readers make one, training edits it, and the engines and exporters take it."""

    mode: str
    # The steps around the model, the model's settings and the added tokens' rules for matching, in
    # the notation of a tokenizer.json. Its lists of tokens and merges are empty.
    pipeline: Json
    # Whose ids and decoding it has, where libraries differ. It also decides the stored form.
    library: Literal["tokenry", "tokenizers", "sentencepiece"] = "tokenry"

    tokens: Sequence[Token] = ()  # by id
    # Pairs of ids, first applied first. `sentencepiece` has none: it merges by score.
    merges: Sequence[tuple[int, int]] = ()
    scores: Sequence[float] = ()  # by id, for Unigram and for `sentencepiece`
    word_ends: frozenset[int] = frozenset()  # the ids that carry </w>
    unknown_id: int | None = None
    added_tokens: Sequence[AddedToken] = ()

    # What `add_special` puts around a text.
    prefix_ids: Sequence[int] = ()
    suffix_ids: Sequence[int] = ()
    # Token texts by role, named as a chat template knows them: bos_token, eos_token, pad_token...
    roles: Mapping[str, str] = field(default_factory=dict)
    # Templates by name. The usual single one is "default".
    chat_templates: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.pipeline)

    @property
    def normalizers(self) -> list[Json]:
        return steps(self.pipeline.get("normalizer"))

    @property
    def pre_tokenizers(self) -> list[Json]:
        return steps(self.pipeline.get("pre_tokenizer"))

    @property
    def normal_form(self) -> NormalForm:
        """The one of NORMAL_FORMS that is among its steps."""
        kinds = step_types(self.pipeline.get("normalizer"))
        return next((form for form in NORMAL_FORMS if form.upper() in kinds), "none")

    @property
    def lowercases(self) -> bool:
        return any(s.get("type") == "Lowercase" or s.get("lowercase") for s in self.normalizers)

    @property
    def byte_fallback(self) -> bool:
        """Whether a character with no token is spelled in bytes."""
        return self.spelling.byte_fallback and not self.spelling.byte_level

    @property
    def ignore_merges(self) -> bool:
        """Whether a piece that is a token is taken whole, whatever the merges would make of it."""
        return bool(self.pipeline["model"].get("ignore_merges"))

    @property
    def size(self) -> int:
        """The highest id plus one."""
        return max([len(self.tokens), *(token.id + 1 for token in self.added_tokens)])

    def ordinary_tokens(self) -> list[bytes | None]:
        """Return each id's bytes, with None for all but ordinary tokens."""
        return [token if type(token) is bytes else None for token in self.tokens]

    def fixed_tokens(self) -> dict[int, FixedToken]:
        return {at: token for at, token in enumerate(self.tokens) if type(token) is FixedToken}

    def scores_by_id(self) -> list[float]:
        """Return a score for each id. It is 0 for one that the model does not list."""
        return [*self.scores, *[0.0] * (self.size - len(self.scores))]

    def with_tokens(self, tokens: Sequence[Token], word_ends: Collection[int] = ()) -> Self:
        """Add tokens after the last id."""
        padding = [None] * (self.size - len(self.tokens))
        return replace(
            self,
            tokens=[*self.tokens, *padding, *tokens],
            word_ends=self.word_ends.union(word_ends),
        )

    def with_merges(self, merges: Sequence[tuple[int, int]]) -> Self:
        """Add merges of ordinary tokens, each of which makes the next id."""
        tokens, word_ends = self.with_tokens([]).ordinary_tokens(), set[int]()
        prefix_size = len(self.spelling.prefix.encode())  # WordPiece's `##`
        for left, right in merges:
            if right in self.word_ends or right in word_ends:
                word_ends.add(len(tokens))
            tokens.append((tokens[left] or b"") + (tokens[right] or b"")[prefix_size:])
        grown = self.with_tokens(tokens[self.size :], word_ends)
        return replace(grown, merges=[*self.merges, *merges])

    def with_added_tokens(self, texts: Sequence[str], special: Collection[str]) -> Self:
        """Add these after the last id. `special` has those of them that are special."""
        new = [AddedToken(at, text, text in special) for at, text in enumerate(texts, self.size)]
        return replace(self, added_tokens=[*self.added_tokens, *new])
