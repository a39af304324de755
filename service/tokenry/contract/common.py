"""The parts that many requests and answers share."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from tokenry.contract import limits
from tokenry.contract.declaring import Answer, Details, Request, field, invalid
from tokenry.contract.names import Reference

Item = TypeVar("Item")
Converted = TypeVar("Converted")

DEFAULT_PAGE_SIZE = 100

JsonObject = dict[str, Any]
Ids = Annotated[list[int], Details(unchecked=True)]  # `Tokenizer.decode` checks them
OffsetUnit = Literal["code_points", "utf16", "bytes"]
Offsets = Annotated[
    OffsetUnit,
    Details(help="What `start` and `end` count: `utf16` for JavaScript, `bytes` for Go or Rust."),
]
Texts = Annotated[list[str], Details(help="A batch, in place of `text`.", limit=limits.BATCH)]


class VocabularyRequest(Request):
    vocabulary: Reference


class TokenizingRequest(VocabularyRequest):
    parse_special: bool = field("Read the text of a special token as that token.", default=False)
    add_special: bool = field("Apply the vocabulary's BOS and EOS template.", default=False)


class PageQuery(Request):
    limit: int = field(minimum=1, maximum=10_000, default=DEFAULT_PAGE_SIZE)
    cursor: str | None = field("The `next_cursor` of the page before.", default=None)


class DryRunQuery(Request):
    dry_run: bool = field("Give the answer, or the refusal, and change nothing.", default=False)


class FormatQuery(Request):
    """The query of a route that can also answer in CSV."""

    format: Literal["json", "csv"] = "json"
    bom: bool = field(
        "Begin the CSV with a byte order mark, which Excel needs to read it as UTF-8.",
        default=False,
    )

    def check(self) -> None:
        super().check()
        if self.bom and self.format != "csv":
            raise invalid("bom", "This goes only with `format=csv`.")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next_cursor: str | None

    def map(self, convert: Callable[[Item], Converted]) -> "Page[Converted]":
        return Page([convert(item) for item in self.items], self.next_cursor)


class Provenance(Answer):
    vocabulary: str = field("The version that answered, as `name@3`.")
    digest: str


class Authorship(Answer):
    created_at: datetime
    created_by: str | None = field("The name of a key.")


class Token(Answer):
    id: int
    text: str = field("Bytes that are not whole UTF-8 show as `\\xNN`.")
    hex: str = field("The exact bytes.")


class PlacedToken(Token):
    start: int = field("In the text as sent: in code points, or as `offsets` says.")
    end: int = field("Excluded.")


class CountedToken(Token):
    frequency: int | None = field("How often it occurs in the training text, if that is known.")
    score: float | None = field("A Unigram token's log probability.", default=None)


class FieldProblem(Answer):
    pointer: str = field("A JSON Pointer into the body, or `/` and the name of a query parameter.")
    detail: str
    parameters: JsonObject | None = field("What the field takes, and its `value`.", default=None)


class Problem(Answer):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = field("Stable, for programs.")
    detail: str = field("The cause and the way out, for people.")
    parameters: JsonObject | None = field(
        "The facts that `detail` states, such as `limit`, `value`, `setting` and `choices`.",
        default=None,
    )
    errors: list[FieldProblem] | None = None
    error: JsonObject | str | None = field("Under /compat: as that server words it.", default=None)
    error_type: str | None = field("Under /compat/tei.", default=None)
