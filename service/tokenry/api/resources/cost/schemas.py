"""The requests and answers of /cost-estimate, /cost-comparison and /models."""

import re
from decimal import Decimal
from typing import Any

from marshmallow import ValidationError, fields, validate, validates_schema

from tokenry.api.http.fields import (
    MAX_INTEGER,
    Array,
    Choice,
    Flag,
    Integer,
    Json,
    Number,
    Reference,
    Strings,
    Text,
)
from tokenry.api.http.schemas import (
    Answer,
    Notice,
    Request,
)
from tokenry.intake.documents import MAX_LANGUAGES
from tokenry.models.families import FAMILIES

MAX_MODELS = 20
MAX_TOKENS = 10**9
PROCESSING = ("standard", "batch")
_AMOUNT = r"([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})"
_SHORT = validate.Length(1, 200)


def _check_count(value: Any) -> Any:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not 0 <= value <= MAX_INTEGER
    ):
        raise ValidationError(f"Must be a number from 0 to {MAX_INTEGER:,}.")
    return int(value) if value == int(value) else value


def _check_by_language(value: Any, what: str) -> None:
    if not isinstance(value, dict) or not 0 < len(value) <= MAX_LANGUAGES:
        raise ValidationError(
            f"Must be an object with {what} for 1 to {MAX_LANGUAGES:,} languages."
        )


class Tokens(Integer):
    def __init__(self, description: str) -> None:
        super().__init__(description, maximum=MAX_TOKENS)


class Amount(Json):
    def __init__(self, description: str, **options: Any) -> None:
        forms = [{"type": "string", "pattern": f"^{_AMOUNT}$"}, {"type": "number", "minimum": 0}]
        super().__init__(description, {"oneOf": forms}, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Decimal:
        if type(value) in (int, float):
            value = f"{Decimal(repr(value)):f}"
        if not isinstance(value, str) or not re.fullmatch(_AMOUNT, value):
            raise ValidationError('Must be a decimal amount such as "2.50", with no sign or unit.')
        return Decimal(value)


class Translations(Json):
    def __init__(self) -> None:
        schema = {"type": "object", "additionalProperties": {"type": "string"}}
        super().__init__("One request's text in each language, the reference included.", schema)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, str]:
        _check_by_language(value, "a text")
        for language, text in value.items():
            if not isinstance(text, str) or not text:
                raise ValidationError({language: ["Must be a text that is not empty."]})
        return dict(value)


class Requests(Json):
    def __init__(self) -> None:
        number = {"type": "number", "minimum": 0}
        super().__init__(
            "In each language (1), or by language. A language that a mix leaves out has none.",
            {"oneOf": [number, {"type": "object", "additionalProperties": number}]},
        )

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(value, dict):
            return _check_count(value)
        _check_by_language(value, "a number")
        return {language: _check_count(number) for language, number in value.items()}


class Languages(Array):
    def __init__(self) -> None:
        super().__init__({"type": "string"}, "Which to estimate, in order. All by default.")

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[str]:
        labels = super()._deserialize(value)
        if len(labels) > MAX_LANGUAGES or not all(isinstance(label, str) for label in labels):
            raise ValidationError(f"Must be a list of at most {MAX_LANGUAGES:,} strings.")
        return labels


class PriceRequest(Request):
    input_per_million = Amount("Of input tokens.", required=True)
    output_per_million = Amount("Needed if there are output tokens.", allow_none=True)
    cached_per_million = Amount("The input rate by default.", allow_none=True)
    cache_write_per_million = Amount("The input rate by default.", allow_none=True)
    currency = Text("Only a label: nothing is converted. USD by default.", validate=_SHORT)


class Models(Strings):
    def __init__(self) -> None:
        super().__init__(
            "Token counts are in the first one's tokens. See /models.",
            required=True,
            metadata={"minItems": 1, "maxItems": MAX_MODELS},
        )

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[str]:
        if isinstance(value, list) and not 0 < len(value) <= MAX_MODELS:
            raise ValidationError(f"Must name 1 to {MAX_MODELS} models.")
        models = list(map(_SHORT, super()._deserialize(value)))
        if len(set(models)) < len(models):
            raise ValidationError("A model is named twice.")
        return models


class Families(Json):
    def __init__(self) -> None:
        schema = {"type": "object", "additionalProperties": {"enum": list(FAMILIES)}}
        super().__init__("The vocabulary family to assume, for any of `models`.", schema)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, str]:
        if not isinstance(value, dict) or len(value) > MAX_MODELS:
            raise ValidationError("Must be an object with a family for some of `models`.")
        if not all(isinstance(name, str) and name in FAMILIES for name in value.values()):
            raise ValidationError(f"A family must be one of {', '.join(FAMILIES)}.")
        return value


class WorkloadRequest(Request):
    """What an estimate and a comparison share."""

    one_of = ("translations", "text", "input_tokens")

    translations = Translations()
    text = Text("One request in the reference language.")
    input_tokens = Tokens("In place of `text`.")
    language = Text("The reference.", load_default="en")
    corpus = Text(
        "The parallel corpus that gives the premiums. By default, the built-in measurements of "
        "`flores200`, or `starter` with a `vocabulary`."
    )
    languages = Languages()
    output_tokens = Tokens("In the reference language.")
    cached_tokens = Tokens("The part of the input that is read from a cache.")
    cache_write_tokens = Tokens("The part of the input that is written to a cache.")
    fixed_tokens = Tokens("Further input that is the same in every language. It is never scaled.")
    fixed_cached_tokens = Tokens("The part of `fixed_tokens` that is read from a cache.")
    fixed_cache_write_tokens = Tokens("The part of `fixed_tokens` that is written to a cache.")
    requests = Requests()
    provider = Text(
        "Who sells the model. By default, the one in its name, or its maker.", validate=_SHORT
    )
    processing = Choice(PROCESSING, "Which of the model's rates apply. `standard` by default.")
    date = fields.Date(metadata={"description": "Of the model's price. Today (UTC) by default."})
    context_window = Integer("The model's by default.", minimum=1)

    @validates_schema
    def _refuse_two_sources(self, loaded: dict[str, Any], **_: Any) -> None:
        if "corpus" in loaded and "translations" in loaded:
            raise ValidationError("`translations` give their own premiums. Leave it out.", "corpus")


class CostRequest(WorkloadRequest):
    model = Text("A published model, also as gateways spell it. See /models.", validate=_SHORT)
    vocabulary = Reference("Counts with this stored one, in place of the model's own.")
    family = Choice(FAMILIES, "The vocabulary family to assume, in place of the model's own.")
    price = fields.Nested(PriceRequest)

    @validates_schema
    def _refuse_conflicts(self, loaded: dict[str, Any], **_: Any) -> None:
        if not loaded.keys() & {"model", "vocabulary", "family"}:
            raise ValidationError("Name a `model`, a `vocabulary` or a `family`.", "vocabulary")
        for one, other in (("price", "model"), ("family", "vocabulary")):
            if one in loaded and other in loaded:
                raise ValidationError(f"Send `{one}` or `{other}`, not both.", one)
        for option in ("provider", "date", "processing"):
            if option in loaded and "model" not in loaded:
                raise ValidationError("This goes only with `model`.", option)


class ComparisonRequest(WorkloadRequest):
    models = Models()
    families = Families()

    @validates_schema
    def _refuse_other_models(self, loaded: dict[str, Any], **_: Any) -> None:
        if not loaded.get("families", {}).keys() <= set(loaded["models"]):
            raise ValidationError("Each key must be one of `models`, spelled alike.", "families")


class TokenRates(Answer):
    input_per_million = Text()
    output_per_million = Text(allow_none=True)
    cached_per_million = Text(allow_none=True)
    cache_write_per_million = Text(allow_none=True)


class PriceTier(TokenRates):
    above_input_tokens = Integer("A request with more input than this pays these rates for all.")


class PriceAnswer(TokenRates):
    optional = (
        "per_request",
        "tiers",
        "model",
        "provider",
        "processing",
        "date",
        "source",
        "version",
    )

    currency = Text()
    per_request = Text("A fee on top of the tokens.", allow_none=True)
    tiers = fields.List(fields.Nested(PriceTier))
    model = Text("The model that was matched.")
    provider = Text()
    processing = Choice(PROCESSING, "Which rates these are.")
    date = Text("The day whose rates these are.")
    source = Text()
    version = Text("Of the source, whose data has no date of its own.")


class LanguageCost(Answer):
    language = Text("As stored.")
    name = Text()
    basis = Choice(("measured", "projected"))
    input_tokens = Integer("With the fixed ones.")
    cached_tokens = Integer("A part of the input.")
    output_tokens = Integer()
    cache_write_tokens = Integer("A part of the input.")
    premium = Number("Its tokens over the reference's, for the same sentences.")
    premium_interval = Array(
        {"type": "number"}, "95%, by bootstrap. Null for a single sentence.", allow_none=True
    )
    sentences = Integer("How many the premium rests on.")
    attention_ratio = Number("The premium, squared.")
    context_share = Number("Input and output over the context window.", allow_none=True)
    fits = Flag("Whether a request is within the window and the cap on input.", allow_none=True)
    requests = Number()
    cost_per_request = Text(allow_none=True)
    cost = Text(allow_none=True)


class CostAnswer(Answer):
    vocabulary = Text("The version that counted, as `name@3`, if one did.", allow_none=True)
    digest = Text(allow_none=True)
    family = Text("The vocabulary family. Null with a `vocabulary`.", allow_none=True)
    counter = Text("The library that counted text for Claude.", allow_none=True)
    corpus = Text("Null for `translations`.", allow_none=True)
    corpus_digest = Text(allow_none=True)
    price = fields.Nested(PriceAnswer, allow_none=True)
    context_window = Integer(allow_none=True)
    max_input_tokens = Integer("The provider's cap on the input alone.", allow_none=True)
    languages = fields.List(fields.Nested(LanguageCost))
    total_cost = Text(allow_none=True)
    gini = Number("Of the premiums: 0 when every language takes the same tokens.")
    warnings = fields.List(fields.Nested(Notice))


class ComparedEstimate(CostAnswer):
    model = Text("As it was asked for.")
    token_ratio = Number("Its tokens over the first model's, in the reference language.")


class ComparisonAnswer(Answer):
    estimates = fields.List(fields.Nested(ComparedEstimate))
    cheapest = Json(
        "By language. A model that the request does not fit loses to any that it does.",
        {"type": "object", "additionalProperties": {"type": "string"}},
    )
    warnings = fields.List(fields.Nested(Notice))
