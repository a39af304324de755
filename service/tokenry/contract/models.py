"""Models and their prices: the published ones, and the registry's own."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from tokenry.contract.common import Authorship, PageQuery
from tokenry.contract.declaring import Answer, Details, Request, field, invalid
from tokenry.contract.names import quoted
from tokenry.errors import InvalidInput

MAX_MODEL_NAME = 256
# No step of it is empty or only dots, since a client would drop that from the URL.
_ENTRY_NAME = re.compile(r"(?!(?:.*/)?\.*(?:/|$))[a-z0-9._:@+/-]*\*?")

ModelName = Annotated[str, Details(minimum=1, maximum=MAX_MODEL_NAME)]
Processing = Literal["standard", "batch"]


def entry_name(name: str) -> str:
    """Return the name of a registry's model as it is stored, or refuse it."""
    if len(name) > MAX_MODEL_NAME or not _ENTRY_NAME.fullmatch(name.lower()):
        raise InvalidInput(
            "invalid_name",
            f"{quoted(name)} cannot name a model. Use up to {MAX_MODEL_NAME} letters, digits and "
            "'._:@+-', with '/' between its parts. A final '*' covers every name that starts so.",
            limit=MAX_MODEL_NAME,
        )
    return name.lower()


class TokenRates(Answer):
    input_per_million: Decimal | None = field("Null only for a registry's model with no price.")
    output_per_million: Decimal | None
    cached_per_million: Decimal | None
    cache_write_per_million: Decimal | None


class PriceTier(TokenRates):
    above_input_tokens: int = field("A request with more input than this pays these rates for all.")


class Price(TokenRates):
    currency: str
    per_request: Decimal | None = field("A fee on top of the tokens.")
    tiers: list[PriceTier]
    model: str | None = field("The model that was matched.", default=None)
    provider: str | None = None
    processing: Processing | None = field("Which rates these are.", default=None)
    date: str | None = field("The day whose rates these are.", default=None)
    source: str | None = field("`genai-prices` or `registry`.", default=None)
    version: str | None = field("Of genai-prices, whose data has no date.", default=None)


class DatedRates(Request):
    """In US dollars."""

    from_: date | None = field("The first day, in UTC.", default=None, json_name="from")
    input_per_million: Decimal = field("US dollars for a million input tokens.")
    output_per_million: Decimal | None = field("Likewise, for output.", default=None)
    cached_per_million: Decimal | None = field("For input read from a cache.", default=None)
    cache_write_per_million: Decimal | None = field("For input written to one.", default=None)


class ModelEntry(Request):
    like: ModelName | None = field(
        "The published model whose rules, window and prices it takes.", default=None
    )
    vocabulary: str | None = field(
        "A stored vocabulary, which counts for it with its own chat template.", default=None
    )
    context_window: int | None = field("Input and output together.", default=None, minimum=1)
    max_input_tokens: int | None = field("A cap on the input alone.", default=None, minimum=1)
    prices: list[DatedRates] | None = field(
        "Each holds from its day until the next one's.", default=None, minimum=1, maximum=1_000
    )
    discount: Decimal | None = field("From 0 to 1, taken off its prices.", default=None)

    def check(self) -> None:
        super().check()
        if all(value is None for value in vars(self).values()):
            raise invalid("like", "Send at least one field, such as `like` or `prices`.")
        if self.discount is not None and self.discount > 1:
            raise invalid("discount", 'Must be from 0 to 1, as "0.2" for 20%.', maximum=1)
        if self.context_window and (self.max_input_tokens or 0) > self.context_window:
            detail = "Must be at most `context_window`."
            raise invalid("max_input_tokens", detail, maximum=self.context_window)
        days = [price.from_ for price in self.prices or ()]
        if len(set(days)) < len(days):
            raise invalid("prices", "Two of these start together. Give each its own `from`.")


class RegistryModel(ModelEntry, Authorship):
    name: str


class ModelQuery(PageQuery):
    search: str = field("Words in the id, name or provider.", default="", maximum=200)
    provider: ModelName | None = field("Only this provider's.", default=None)


class PricedModel(Price):
    name: str
    context_window: int | None
    max_input_tokens: int | None = field("A cap on the input alone, where that is lower.")
    family: str | None = field("Its vocabulary family, where that is known.")
