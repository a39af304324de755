"""Looking inside a vocabulary: its merges and tokens, /diff, /explain and /preview's answer."""

import re
from typing import Literal

from tokenry.contract.common import (
    CountedToken,
    FormatQuery,
    PageQuery,
    PlacedToken,
    Provenance,
    Token,
    VocabularyRequest,
)
from tokenry.contract.declaring import Answer, Request, field, invalid
from tokenry.contract.names import Reference
from tokenry.errors import Notice

_IDS_PATTERN = r"^[0-9]{1,9}(,[0-9]{1,9})*$"


class SearchQuery(PageQuery):
    contains: str | None = field("Keep only tokens that hold this text.", default=None)


class MergeQuery(SearchQuery, FormatQuery):
    format: Literal["json", "csv"] = field("`csv` streams every row, unpaged.", default="json")


class TokenQuery(SearchQuery):
    ids: str | None = field(
        "Keep only these ids, separated by commas.", default=None, schema={"pattern": _IDS_PATTERN}
    )
    max_frequency: int | None = field(
        "Keep only tokens this rare. It needs an admin.", default=None
    )

    def check(self) -> None:
        super().check()
        if self.ids is not None and not re.fullmatch(_IDS_PATTERN, self.ids):
            raise invalid("ids", "Must be ids such as 1,2,3.")


class CurveQuery(Request):
    points: int = field(minimum=2, maximum=10_000, default=200)


class LedgerRow(Answer):
    """The counts are null for a merge that was imported, or taken from a base."""

    rank: int = field("From 1.")
    left: Token
    right: Token
    token: Token
    pair_count: int | None = field("How often the pair stood, overlaps included.")
    replacements: int | None
    corpus_tokens: int | None = field("After the merge.")
    vocab_size: int | None = field("After the merge.")
    bytes_per_token: float | None = field("After the merge.")
    language: str | None = field("Whose turn it was, under the parity objective.")
    superword: bool = field(
        "Whether it was learned after `superwords_from`, when words could join."
    )


class Curve(Provenance):
    items: list[LedgerRow]
    warnings: list[Notice] = field("`no_ledger` for a Unigram, whose tokens have scores instead.")


class LedgerRowPage(Curve):
    next_cursor: str | None


class CountedTokenPage(Provenance):
    items: list[CountedToken] = field("Only an admin gets each `frequency`.")
    next_cursor: str | None


# /diff


class DiffQuery(Request):
    old: Reference = field(
        "The vocabulary that the model has now.", json_name="from", schema={"example": "demo@1"}
    )


class IdMapping(Answer):
    kept: int = field("The number of tokens that both have.")
    added: int
    removed: int
    old_ids: list[int | None] = field(
        "By id, the id that the token had. Null for an added token, and for an id not in use."
    )
    spellings: dict[int, list[int]] = field(
        "For each added token's id, the old vocabulary's ids for its bytes."
    )


ChangeKind = Literal[
    "model",
    "normalizer",
    "split",
    "tokens",
    "merges",
    "scores",
    "added_tokens",
    "add_special",
    "pair_template",
    "decoder",
    "roles",
    "chat_template",
    "settings",
]


class Change(Answer):
    kind: ChangeKind
    detail: str
    affects_ids: bool = field("Whether it can change a text's ids.")


class Diff(IdMapping, Provenance):
    old: Provenance = field("What `from` resolved to.")
    changes: list[Change] = field("Each part that differs.")
    same_ids: bool = field(
        "True only if no text can encode differently, whatever `parse_special` and `add_special`."
    )


# /explain


class ExplainRequest(VocabularyRequest):
    text: str
    parse_special: bool = field("Read the text of a special token as that token.", default=False)


class Piece(Answer):
    """A part of the text after the split."""

    text: str = field("As prepared.")
    start: int = field("In code points of the text as sent.")
    end: int = field("Excluded.")
    symbols: list[Token] = field("Before any merge.")
    ids: list[int] = field("After every merge.")


class Step(Answer):
    """One merge. A piece taken whole has one step, with null `rank`, `left` and `right`."""

    piece: int = field("Its index in `pieces`.")
    rank: int | None
    position: int = field("The index of `left` among the piece's tokens as they then stand.")
    left: Token | None
    right: Token | None
    token: Token


class PromptWarning(Notice, Answer):
    start: int = field("The first place that it applies to.")
    end: int
    examples: list[Token]


class ScoredToken(PlacedToken):
    score: float | None = field(
        "A Unigram token's log probability. The chosen tokens have the highest sum.", default=None
    )


class TextExplanation(Answer):
    normalized: str
    pieces: list[Piece]
    steps: list[Step]
    skipped_steps: list[Step] = field("For each piece taken whole, the merges that make its token.")
    tokens: list[ScoredToken]
    warnings: list[PromptWarning]


class Explanation(TextExplanation, Provenance):
    pass


# /preview


class SplitText(Answer):
    pieces: list[Piece]


class BeforeMerges(Answer):
    corpus_tokens: int
    vocab_size: int
    bytes_per_token: float | None


class TrainingPreview(Answer):
    merges: list[LedgerRow]
    stop_reason: str | None
    size: int
    base: Provenance | None
    initial: BeforeMerges
    documents: list[SplitText] = field(
        "As counted: with no special tokens, and once if deduplicated."
    )
    probe: SplitText | None
    tokens: list[PlacedToken] = field("The probe's.")
