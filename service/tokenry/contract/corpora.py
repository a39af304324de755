"""Corpora: uploaded, sent in a body, or linked where they lie."""

from typing import Annotated, Any, Literal

from tokenry.contract.common import Authorship, JsonObject, PageQuery
from tokenry.contract.declaring import Answer, Details, Request, field, fields_of, invalid
from tokenry.contract.names import Name
from tokenry.errors import Notice

CorpusKind = Literal["text", "chats"]

_LABELLED_TEXT = {
    "type": "object",
    "properties": {"text": {"type": "string"}, "language": {"type": ["string", "null"]}},
    "required": ["text"],
    "additionalProperties": False,
}


def check_document(document: Any, pointer: str) -> None:
    is_labelled_text = (
        isinstance(document, dict)
        and document.keys() <= {"text", "language"}
        and isinstance(document.get("text"), str)
        and isinstance(document.get("language"), str | None)
    )
    if not (isinstance(document, str) or is_labelled_text):
        raise invalid(pointer, "Must be a string, or an object with only `text` and `language`.")


def _checked_documents(documents: list[Any]) -> list[Any]:
    """Check them without marshmallow, which would take seconds over a long list."""
    for position, document in enumerate(documents):
        if not isinstance(document, str):
            check_document(document, str(position))
    return documents


Documents = Annotated[
    list[Any],
    Details(
        help="Each a text, or `{text, language}`.",
        unchecked=True,
        read=_checked_documents,
        schema={"items": {"oneOf": [{"type": "string"}, _LABELLED_TEXT]}},
    ),
]


class ReadingOptions(Request):
    """How files become documents."""

    language: str | None = field("The language of each document that names none.", default=None)
    document_per: Literal["file", "line", "paragraph"] | None = field(
        "What counts as a document in plain text. The file, by default.", default=None
    )
    format: Literal["text", "jsonl", "json", "csv", "tsv", "xlsx", "parquet"] | None = field(
        "The files' format, whatever their names and media types.", default=None
    )
    charset: str | None = field("The files' encoding. UTF-8 by default.", default=None)
    field: str | None = field(
        "The key, path (`meta.body`) or column that holds the text. By default it is `text`, or "
        "else the record's chat.",
        default=None,
    )

    @property
    def text_field(self) -> str:
        return self.field or "text"


class UploadQuery(ReadingOptions):
    name: Name | None = field("Names the corpus, and makes the body a file or files.", default=None)
    parallel: bool = field(
        "A column or a file for each language, a sentence a line.", default=False
    )


class CorpusRequest(ReadingOptions):
    one_of = ("documents", "chats", "parallel", "source")

    name: Name
    documents: Documents | None = None
    chats: list[JsonObject] | None = field(
        "Records such as `{messages, tools}`.", default=None, unchecked=True
    )
    parallel: dict[str, list[str]] | None = field(
        "The same sentences by language, in the same order.", default=None
    )
    source: str | None = field(
        "Links files where they lie: a `file://` or `s3://` pattern under one of "
        "TOKENRY_STORAGE_PREFIXES. `document_per`, `format`, `field` and `charset` go with it.",
        default=None,
    )

    def check(self) -> None:
        super().check()
        for option in fields_of(ReadingOptions):
            is_sent = getattr(self, option.name) is not None
            if is_sent and option.name != "language" and self.source is None:
                detail = "This says how to read files, so it needs `source`."
                raise invalid(option.name, detail, goes_with="source")
        if self.parallel is not None and self.language is not None:
            raise invalid("language", "The keys of `parallel` name its languages.")


class DocumentQuery(PageQuery):
    language: str | None = field(
        "Keep only the documents in this language. A page may then be short or empty.", default=None
    )


class Corpus(Authorship):
    name: str
    digest: str
    kind: CorpusKind
    document_count: int
    bytes: int = field("Of its text, or of its chats' JSON, as UTF-8.")
    languages: list[str]
    parallel: bool
    source: str | None = field("The pattern of a linked corpus's files.")
    warnings: list[Notice]


class Document(Answer):
    index: int = field("From 0.")
    language: str | None
    text: str = field("For a chat, the JSON of its `messages` and `tools`.")
    truncated: bool = field("Whether `text` is only the start of a very long document.")


class LinkedFile(Answer):
    url: str
    size: int = field("In bytes, as it lies.")
    sha256: str
    document_count: int
