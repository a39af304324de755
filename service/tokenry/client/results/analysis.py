"""Explanations and previews."""

from dataclasses import dataclass, field

from tokenry.client.results.common import Notice, PlacedToken, Provenance, Token
from tokenry.client.results.registry import LedgerRow


@dataclass(frozen=True, kw_only=True)
class Piece:
    """A part of the text after the split, with its `symbols` before any merge."""

    text: str
    start: int
    end: int
    symbols: list[Token]
    ids: list[int]


@dataclass(frozen=True, kw_only=True)
class Step:
    """One merge applied while encoding the piece with index `piece`."""

    piece: int
    rank: int | None
    position: int
    left: Token | None
    right: Token | None
    token: Token


@dataclass(frozen=True, kw_only=True)
class PromptWarning(Notice):
    start: int
    end: int
    examples: list[Token]


@dataclass(frozen=True, kw_only=True)
class ScoredToken(PlacedToken):
    """`score` is a Unigram token's log probability. Other tokens have none."""

    score: float | None = None


@dataclass(frozen=True, kw_only=True)
class Explanation(Provenance):
    """How a text was encoded, step by step."""

    normalized: str
    pieces: list[Piece]
    steps: list[Step]
    skipped_steps: list[Step] = field(default_factory=list)  # of the pieces that are taken whole
    tokens: list[ScoredToken]
    warnings: list[PromptWarning]


@dataclass(frozen=True, kw_only=True)
class SplitText:
    pieces: list[Piece]


@dataclass(frozen=True, kw_only=True)
class BeforeMerges:
    corpus_tokens: int
    vocab_size: int
    bytes_per_token: float | None


@dataclass(frozen=True, kw_only=True)
class TrainingPreview:
    """The result of a small training that stored nothing."""

    merges: list[LedgerRow]
    stop_reason: str | None
    size: int
    base: Provenance | None
    initial: BeforeMerges
    documents: list[SplitText]
    probe: SplitText | None
    tokens: list[PlacedToken]
