"""Comparing vocabularies on a text, or on stored corpora.

docs/reference/measures.md defines each measure.
"""

from collections.abc import Sequence
from typing import Annotated

from tokenry.contract.common import Provenance, Texts, Token
from tokenry.contract.declaring import Answer, Details, Request, field
from tokenry.contract.names import Reference
from tokenry.errors import Notice

MAX_COMPARED = 32
LISTED_TOKENS = 20
LONGEST_FRAGMENT = 200  # code points
RENYI_ORDER = 2.5  # as in Zouhar et al., "Tokenization and the Noiseless Channel", 2023


class SideBySideRequest(Request):
    vocabularies: list[Reference] = field(minimum=1, maximum=MAX_COMPARED)
    min_coverage: float = field(
        "The coverage that a vocabulary needs to be recommended.", maximum=1, default=0.995
    )


class CompareRequest(SideBySideRequest):
    one_of = ("text", "texts")

    text: str | None = None
    texts: Texts | None = field("Encoded one by one, and measured together.", default=None)
    details: bool = field("Add `renyi_efficiency`, `numbers` and the odd tokens.", default=False)


class EvaluationRequest(SideBySideRequest):
    one_of = ("corpus", "corpora")

    corpus: str | None = None
    corpora: list[str] | None = field(
        "In place of `corpus`. Measured together, and each apart.",
        minimum=1,
        maximum=MAX_COMPARED,
        default=None,
    )
    sizes: list[Annotated[int, Details(minimum=1)]] | None = field(
        "Each version that was trained here is also cut down to these sizes, for its `curve`.",
        minimum=1,
        maximum=MAX_COMPARED,
        default=None,
    )
    bigram_models: list[str] | None = field(
        "Each gets its bits per byte, with its own vocabulary.", maximum=MAX_COMPARED, default=None
    )
    max_glitch_candidates: int = field(maximum=10_000, default=100)

    @property
    def corpus_names(self) -> list[str]:
        return list(dict.fromkeys(self.corpora or [str(self.corpus)]))


class UnknownFragment(Answer):
    text: str = field(f"As spelled in the text, up to {LONGEST_FRAGMENT} code points.")
    count: int


class NumberCuts(Answer):
    example: list[str] = field("The tokens of 1234567.")
    digit_groups: dict[str, int | str] | None = field(
        "`{size, from}`, if no token spans two such groups. Otherwise null."
    )
    whole_share: float | None = field("The share of those groups that are one token.")


class TextMeasures(Answer):
    """How well one vocabulary encodes some text. A ratio is null where it would divide by zero."""

    token_count: int
    word_count: int = field("By ICU's word breaker: its segments that hold a letter or a number.")
    unknown_count: int
    fertility: float | None = field("Tokens per word.")
    coverage: float | None = field("The share of tokens that are not unknown.")
    unknown_fragments: list[UnknownFragment]
    chars_per_token: float | None
    bytes_per_token: float | None
    attention_ratio: float | None = field("(tokens / the fewest)²")
    round_trip: bool = field("Whether decoding gives the text back exactly.")
    changed_characters: int = field("Those that decoding drops or alters, as by lowering a case.")


class TokenUsage(Answer):
    renyi_efficiency: float | None = field(
        f"Of order {RENYI_ORDER}. It is 1 if every id is used equally often."
    )
    crossing_share: float | None = field("The share of the text's tokens that cross a character.")


class OddTokens(Answer):
    crossing_token_count: int | None = field(
        "Tokens that hold part of a character and some of another."
    )
    crossing_tokens: list[Token] | None = field(f"The first {LISTED_TOKENS}, by id.")
    unreachable_token_count: int | None = field(
        "Tokens that encoding never produces. It may miss some."
    )
    unreachable_tokens: list[Token] | None = field(f"The first {LISTED_TOKENS}, by id.")
    numbers: NumberCuts | None


class Measures(OddTokens, TokenUsage, TextMeasures, Provenance):
    """The fields from `renyi_efficiency` on are null unless `details` were asked for."""


class Recommendation(Answer):
    recommended: str | None = field(
        "Of those with enough coverage that change the text least, the one with the fewest tokens."
    )
    tied: list[str] = field("In a tie, all that are equally good. `recommended` is the first.")
    reason: str


class Comparison(Recommendation):
    results: Sequence[Measures]


# The result of an evaluation


class OfLanguage(Answer):
    language: str | None


class OfCorpus(Answer):
    corpus: str


class Leakage(Answer):
    """The documents that a vocabulary was trained on. Null where its training text is unknown."""

    documents: int | None
    share: float | None


class LanguageMeasures(TextMeasures, OfLanguage):
    pass


class CorpusMeasures(TokenUsage, TextMeasures, OfCorpus):
    gini: float | None
    leakage: Leakage


class Compression(Answer):
    token_count: int
    bytes_per_token: float | None


class LanguageCompression(Compression, OfLanguage):
    pass


class CorpusCompression(Compression, OfCorpus):
    gini: float | None


class CurvePoint(Compression):
    size: int
    gini: float | None
    corpora: list[CorpusCompression]
    languages: list[LanguageCompression]


class EvaluatedVocabulary(Measures):
    languages: list[LanguageMeasures]
    corpora: list[CorpusMeasures]
    gini: float | None
    used_share: float | None
    glitch_candidate_count: int
    glitch_candidates: list[Token]
    leakage: Leakage
    curve: list[CurvePoint]


class LanguageRecommendation(Recommendation, OfLanguage):
    pass


class CorpusRecommendation(Recommendation, OfCorpus):
    corpus_digest: str


class BitsPerByte(Answer):
    bits_per_byte: float | None
    reason: str | None = field("Why there is no figure.")


class LanguageBits(BitsPerByte, OfLanguage):
    pass


class BigramScore(BitsPerByte, Provenance):
    name: str
    round_trip: bool
    languages: list[LanguageBits]


class Evaluation(Comparison):
    results: Sequence[EvaluatedVocabulary]
    languages: list[LanguageRecommendation]
    corpora: list[CorpusRecommendation]
    bigram_models: list[BigramScore]
    corpus: str | None = field("Null for several.")
    corpus_digest: str | None
    warnings: list[Notice]
