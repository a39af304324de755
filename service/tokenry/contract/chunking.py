"""/truncate and /chunk, and their options in process."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from tokenry.contract.common import Offsets, Provenance, Texts, VocabularyRequest
from tokenry.contract.declaring import Answer, Details, Request, field, fields_of, invalid

Structure = Literal["text", "markdown", "code"]
CodeLanguage = Literal[
    "python", "javascript", "typescript", "tsx", "go", "rust", "java", "c", "cpp"
]

_COUNT = "What `text` encodes to by itself, with BOS and EOS unless `add_special` is false."
_PATH = "For `markdown` and `code`: its headings or definitions, outermost first."


class CuttingOptions(Request):
    max_tokens: int = field(minimum=1)
    parse_special: bool = field("Read the text of a special token as that token.", default=False)
    add_special: bool = field("Leave room for the vocabulary's BOS and EOS.", default=True)

    def check(self) -> None:
        """This checks the choices too, since no schema has read a caller's options in process."""
        super().check()
        for declared in fields_of(type(self)):
            choices, value = declared.details.get("choices"), getattr(self, declared.name)
            if choices and value not in (*choices, declared.default):
                detail = f"{declared.name} must be one of {', '.join(choices)}, not {value!r}."
                raise invalid(declared.name, detail, choices=list(choices))


class TruncationOptions(CuttingOptions):
    keep: Literal["start", "end"] = "start"


class ChunkOptions(CuttingOptions):
    overlap: int = field("The most tokens that a chunk repeats of the one before.", default=0)
    structure: Structure = field("How to read the text.", default="text")
    language: CodeLanguage | None = field("Required for `code`, and only for it.", default=None)
    offsets: Offsets = "code_points"

    def check(self) -> None:
        super().check()
        if self.structure == "code" and self.language is None:
            choices = list(get_args(CodeLanguage))
            detail = f"With structure `code`, language must be one of {', '.join(choices)}."
            raise invalid("language", detail, choices=choices)
        if self.structure != "code" and self.language is not None:
            raise invalid("language", "language goes only with structure `code`.")


class TruncateRequest(TruncationOptions, VocabularyRequest):
    text: str


class ChunkRequest(ChunkOptions, VocabularyRequest):
    one_of = ("text", "texts")

    text: str | None = None
    texts: Texts | None = None


class Truncation(Answer):
    text: str = field("The part that was kept.")
    count: int = field(_COUNT)
    truncated: bool


class Truncated(Truncation, Provenance):
    pass


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    start: int = field("In the text as sent: in code points, or as `offsets` says.")
    end: int = field("Excluded.")
    count: int = field(_COUNT)
    path: Annotated[list[str], Details(help=_PATH)] | None = None


class ChunkedText(Answer):
    chunks: list[Chunk]


class Chunks(ChunkedText, Provenance):
    pass


class ChunkedBatch(Provenance):
    results: list[ChunkedText] = field("For `texts`.")
