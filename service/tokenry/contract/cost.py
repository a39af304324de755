"""Estimates of what each language costs, comparisons of models, and reports of what was spent."""

import datetime
from decimal import Decimal
from typing import Annotated, ClassVar, Literal

from tokenry.contract.common import FormatQuery
from tokenry.contract.declaring import Answer, Details, Request, field, invalid
from tokenry.contract.models import ModelName, Price, Processing
from tokenry.errors import Notice

MAX_MODELS = 20
MAX_LANGUAGES = 1_000  # of a corpus, and so of an estimate
MAX_GROUP_KEYS = 8
MAX_KEY_LENGTH = 200

Tokens = Annotated[int, Details(maximum=10**9)]
Label = Annotated[str, Details(minimum=1, maximum=MAX_KEY_LENGTH)]
Translation = Annotated[str, Details(minimum=1)]
TrafficMix = Annotated[dict[str, float], Details(minimum=1, maximum=MAX_LANGUAGES)]
FamilyName = Literal[
    "o200k_base",
    "cl100k_base",
    "p50k_base",
    "r50k_base",
    "claude3",
    "claude4_7",
    "gemma3",
    "llama3",
    "qwen3",
    "deepseek_v3",
    "tekken",
    "mistral_v1",
]
Basis = Literal["measured", "projected", "assumed"]


class GivenPrice(Request):
    input_per_million: Decimal = field("For a million input tokens.", flag="--input-price")
    output_per_million: Decimal | None = field(
        "Needed if there are output tokens.", default=None, nullable=True, flag="--output-price"
    )
    cached_per_million: Decimal | None = field(
        "The input's by default.", default=None, nullable=True, flag="--cached-price"
    )
    cache_write_per_million: Decimal | None = field(
        "The input's by default.", default=None, nullable=True, flag="--cache-write-price"
    )
    currency: Label = field("Only a label for these rates: nothing is converted.", default="USD")


class Workload(Request):
    """One request in the reference language, and how many there are of it."""

    one_of: ClassVar[tuple[str, ...]] = ("translations", "text", "input_tokens")

    translations: dict[str, Translation] | None = field(
        "One request's text in each language, the reference included.",
        default=None,
        minimum=1,
        maximum=MAX_LANGUAGES,
    )
    text: str | None = field("One request in the reference language.", default=None)
    input_tokens: Tokens | None = field("In place of `text`.", default=None)
    language: str = field("The reference.", default="en")
    languages: list[str] | None = field(
        "Which to estimate, in order. All by default.", default=None, maximum=MAX_LANGUAGES
    )
    corpus: str | None = field(
        "The parallel corpus that gives the premiums. By default `flores200`, the built-in "
        "measurements, or `starter` for a vocabulary that they do not cover.",
        default=None,
    )
    output_tokens: Tokens = field("Of a request, in the reference language.", default=0)
    cached_tokens: Tokens = field("The part of the input that is read from a cache.", default=0)
    cache_write_tokens: Tokens = field("The part of it that is written to a cache.", default=0)
    fixed_tokens: Tokens = field("Further input that is the same in every language.", default=0)
    fixed_cached_tokens: Tokens = field("The cached part of `fixed_tokens`.", default=0)
    fixed_cache_write_tokens: Tokens = field("The part of it that is written.", default=0)
    requests: float | TrafficMix = field(
        "In each language, or by language. A language that a mix leaves out has none.", default=1
    )
    provider: ModelName | None = field(
        "Who sells the model. By default, the one in its name, or its maker.", default=None
    )
    processing: Processing | None = field("Which of the model's rates apply.", default=None)
    date: datetime.date | None = field("Of the model's price. Today by default.", default=None)
    context_window: int | None = field("The model's by default.", default=None, minimum=1)

    def check(self) -> None:
        super().check()
        if self.corpus is not None and self.translations:
            raise invalid("corpus", "`translations` give their own premiums. Leave it out.")


class EstimateRequest(Workload):
    model: ModelName | None = field("Also as gateways spell it. See /models.", default=None)
    vocabulary: str | None = field("A stored one, in place of the model's own.", default=None)
    family: FamilyName | None = field("The one to assume, in place of the model's.", default=None)
    price: GivenPrice | None = None

    def check(self) -> None:
        super().check()
        sent = {name for name, value in vars(self).items() if value is not None}
        if sent.isdisjoint({"model", "vocabulary", "family"}):
            raise invalid("vocabulary", "Name a `model`, a `vocabulary` or a `family`.")
        for one, other in (("price", "model"), ("family", "vocabulary")):
            if {one, other} <= sent:
                raise invalid(one, f"Send `{one}` or `{other}`, not both.", one_of=[one, other])
        for option in ("provider", "date", "processing"):
            if option in sent and self.model is None:
                raise invalid(option, "This goes only with `model`.", goes_with="model")


class CostComparisonRequest(Workload):
    models: list[ModelName] = field(
        "Token counts are in the first one's tokens. See /models.", minimum=1, maximum=MAX_MODELS
    )
    families: dict[str, FamilyName] = field(
        "The vocabulary family to assume, for any of `models`.",
        default_factory=dict,
        maximum=MAX_MODELS,
    )

    def check(self) -> None:
        super().check()
        if len(set(self.models)) < len(self.models):
            raise invalid("models", "A model is named twice.")
        if not self.families.keys() <= set(self.models):
            detail = "Each key must be one of `models`, spelled alike."
            raise invalid("families", detail, choices=self.models)


class LanguageCost(Answer):
    language: str = field("As stored.")
    name: str
    basis: Basis = field("`assumed` where the counts rest on a vocabulary that is not known.")
    input_tokens: int = field("With the fixed ones.")
    cached_tokens: int = field("A part of the input.")
    output_tokens: int
    cache_write_tokens: int = field("A part of the input.")
    premium: float = field("Its tokens over the reference's, for the same sentences.")
    premium_interval: list[float] | None = field(
        "95%, by bootstrap, or all that an assumed one could be. Null for a single sentence."
    )
    sentences: int = field("How many the premium rests on.")
    attention_ratio: float = field("The premium, squared.")
    context_share: float | None = field("Input and output over the context window.")
    fits: bool | None = field("Within the window and the cap on input. Null if that is not known.")
    requests: float
    cost_per_request: Decimal | None
    cost: Decimal | None
    cost_interval: list[Decimal] | None = field("The least and the most that `cost` could be.")


class CostEstimate(Answer):
    vocabulary: str | None = field("The stored version that was used, as `name@3`.")
    digest: str | None
    family: str | None = field("The vocabulary family, where that is known or was stated.")
    counter: str | None = field("The library that counted text for Claude.")
    corpus: str | None = field("Null for `translations`.")
    corpus_digest: str | None
    price: Price | None
    context_window: int | None
    max_input_tokens: int | None = field("The provider's cap on the input alone.")
    languages: list[LanguageCost]
    total_cost: Decimal | None
    total_cost_interval: list[Decimal] | None = field("The sums of the languages' intervals.")
    gini: float = field("Of the premiums: 0 when every language takes the same tokens.")
    warnings: list[Notice]


class ComparedEstimate(CostEstimate):
    model: str = field("As it was asked for.")
    token_ratio: float = field("Its tokens over the first model's, in the reference language.")


class CostComparison(Answer):
    estimates: list[ComparedEstimate]
    cheapest: dict[str, str | None] = field(
        "By language, among the models that the request may fit. Null where the ranges overlap, "
        "or the cheapest is not known to fit."
    )
    warnings: list[Notice]


class ReportQuery(FormatQuery):
    group_by: str = field(
        "Any of `model`, `provider`, `processing`, `day`, `month` and the records' own keys, "
        "separated by commas.",
        default="model",
    )
    model: ModelName | None = field("Of each record that names none.", default=None)
    provider: ModelName | None = field(
        "Of each record that names none, if it sells the record's model.", default=None
    )
    processing: Processing | None = field("Of each record that states none.", default=None)
    date: datetime.date | None = field(
        "Whose prices apply to each record that has no time. Today by default.", default=None
    )
    charset: Label | None = field("UTF-8 by default. It is never guessed.", default=None)

    @property
    def group_keys(self) -> list[str]:
        return [name.strip() for name in self.group_by.split(",") if name.strip()]

    def check(self) -> None:
        super().check()
        keys = self.group_keys
        if len(keys) > MAX_GROUP_KEYS or len(set(keys)) < len(keys):
            detail = f"Must name at most {MAX_GROUP_KEYS} keys, each of them once."
            raise invalid("group_by", detail, maximum=MAX_GROUP_KEYS)
        if any(len(key) > MAX_KEY_LENGTH for key in keys):
            detail = f"A key has at most {MAX_KEY_LENGTH} characters."
            raise invalid("group_by", detail, maximum_length=MAX_KEY_LENGTH)


GroupKeys = Annotated[
    dict[str, str | None],
    Details(help="A value for each of `group_by`, as text. Null where the records have none."),
]


class CostGroup(Answer):
    keys: GroupKeys
    requests: int
    input_tokens: int = field("With those read from and written to a cache.")
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int = field("With those of reasoning.")
    cost: Decimal


class UnpricedRecords(Answer):
    keys: GroupKeys
    model: str | None
    code: str = field("The kind of reason, for programs.")
    reason: str = field("That of the first of these records.")
    requests: int = field("The number of records.")
    first_line: int
    file: str = field("The file that `first_line` is in, as messages name it.")


class CostReport(Answer):
    groups: list[CostGroup]
    total_cost: Decimal = field("Of the records that were priced.")
    stated_cost: Decimal | None = field("The sum of the log's own costs, where it has them.")
    currency: str
    requests: int = field("Those that were priced.")
    repeats: int = field("The lines that repeated a response, which is counted once.")
    unpriced: list[UnpricedRecords]
    source: str = field("Of the published prices.")
    version: str = field("Of the source.")
    warnings: list[Notice]
