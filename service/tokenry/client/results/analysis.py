"""Explanations, previews, comparisons and forecasts."""

from dataclasses import dataclass, field

from tokenry.client.results.common import Authorship, Notice, PlacedToken, Provenance, Token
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


@dataclass(frozen=True, kw_only=True)
class UnknownFragment:
    text: str
    count: int


@dataclass(frozen=True, kw_only=True)
class NumberCuts:
    """How a vocabulary cuts numbers. `digit_groups` is `{size, from}`, or None for no rule."""

    example: list[str]
    digit_groups: dict[str, int | str] | None
    whole_share: float | None


@dataclass(frozen=True, kw_only=True)
class Measures(Provenance):
    """How well one vocabulary encodes a sample. docs/choosing.md defines each measure."""

    token_count: int
    word_count: int
    unknown_count: int
    fertility: float | None
    coverage: float | None
    unknown_fragments: list[UnknownFragment]
    chars_per_token: float | None
    bytes_per_token: float | None
    attention_ratio: float | None
    round_trip: bool
    changed_characters: int
    # These come with `details`.
    renyi_efficiency: float | None = None
    crossing_token_count: int | None = None
    crossing_tokens: list[Token] | None = None
    crossing_share: float | None = None
    unreachable_token_count: int | None = None
    unreachable_tokens: list[Token] | None = None
    numbers: NumberCuts | None = None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    results: list[Measures]
    recommended: str | None
    tied: list[str]
    reason: str


@dataclass(frozen=True, kw_only=True)
class BigramModel(Authorship, Provenance):
    name: str
    corpus: str
    corpus_digest: str
    targets: int
    pairs: int
    observations: int
    job: str | None


@dataclass(frozen=True, kw_only=True)
class NextToken:
    id: int | None
    text: str
    hex: str
    count: int
    probability: float


@dataclass(frozen=True, kw_only=True)
class Forecast(Provenance):
    """The most likely tokens to follow `context`."""

    context: Token | None
    observations: int
    targets: int
    predictions: list[NextToken]
    remaining_probability: float
