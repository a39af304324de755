"""Baseline language models, which count pairs of tokens."""

from tokenry.contract.common import Authorship, PageQuery, Provenance, Token, VocabularyRequest
from tokenry.contract.declaring import Answer, Request, field
from tokenry.contract.names import Name


class BigramModelRequest(VocabularyRequest):
    name: Name
    corpus: str


class BigramModelQuery(PageQuery):
    vocabulary: str | None = field("Only the models fitted with this version.", default=None)


class PredictRequest(Request):
    prefix: str = field("Only its last token counts. Empty, it is a document's start.", default="")
    top: int = field(minimum=1, default=5)


class BigramCounts(Answer):
    targets: int = field("Every id in use, and the end marker.")
    pairs: int = field("Distinct pairs, which are all that is stored.")
    observations: int = field("The corpus's tokens, and an end marker for each document.")


class FittedBigrams(BigramCounts, Provenance):
    """The result of the job that fits a model."""

    name: str


class BigramModel(Authorship, FittedBigrams):
    corpus: str
    corpus_digest: str
    job: str | None


class NextToken(Answer):
    id: int | None = field("Null for the end marker.")
    text: str
    hex: str
    count: int = field("How often it followed the context.")
    probability: float = field("(count + 1) / (observations + targets)")


class Forecast(Provenance):
    context: Token | None = field("The prefix's last token.")
    observations: int = field("How often anything followed the context.")
    targets: int = field("Every id in use, and the end marker.")
    predictions: list[NextToken]
    remaining_probability: float = field("Of all the targets that are not listed.")
