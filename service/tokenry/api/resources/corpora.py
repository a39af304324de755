from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from flask import request
from marshmallow import ValidationError, fields, post_dump

from tokenry.api.http.answers import JSON_TYPE, json_answer
from tokenry.api.http.blueprint import Blueprint, load_body
from tokenry.api.http.context import body_stream, caller, client_check, registry, settings
from tokenry.api.http.fields import Array, Choice, Documents, Flag, Integer, Json, Name, Text, Texts
from tokenry.api.http.multipart import MULTIPART_TYPE, read_parts
from tokenry.api.http.problems import InvalidFields, Malformed
from tokenry.api.http.schemas import (
    EXAMPLE_AUTHORSHIP,
    EXAMPLE_DIGEST,
    Answer,
    Authorship,
    Notice,
    PageQuery,
    Request,
    example_page,
    page_of,
)
from tokenry.api.http.withholding import as_shown
from tokenry.api.resources.jobs.schemas import accepted, may_start_job, submitter
from tokenry.errors import TooLarge
from tokenry.intake import Fragment, Intake, Upload, read_inline, read_inline_parallel, read_uploads
from tokenry.intake.readers import FORMATS, plain_text
from tokenry.registry.corpora.links import KIND as LINK_KIND

blueprint = Blueprint("corpora", "Named, immutable lists of documents")

STARTER = "starter"
UPLOAD_HINT = "To upload a file, name the corpus in the query: /corpora?name=NAME."
EXAMPLE_DOCUMENT = {"index": 0, "language": "en", "text": "low low low lower", "truncated": False}
EXAMPLE_CORPUS = {
    "name": "demo",
    "digest": EXAMPLE_DIGEST,
    "document_count": 1,
    "bytes": 17,
    "languages": ["en"],
    "parallel": False,
    "source": None,
    "warnings": [],
    **EXAMPLE_AUTHORSHIP,
}
EXAMPLE_LINK = {"name": "web", "source": "s3://corpora/web/*.parquet"}
EXAMPLE_LINKED_FILE = {
    "url": "s3://corpora/web/000.parquet",
    "size": 2_147_000_000,
    "sha256": EXAMPLE_DIGEST.removeprefix("sha256:"),
    "document_count": 1_048_000,
}


class Sentences(Json):
    def __init__(self) -> None:
        schema = {"type": "object", "additionalProperties": Texts().metadata}
        super().__init__("The same sentences by language, in the same order.", schema)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, list[str]]:
        if not isinstance(value, dict):
            raise ValidationError("Must be an object with a list of sentences for each language.")
        for language, sentences in value.items():
            if not isinstance(sentences, list) or not all(isinstance(s, str) for s in sentences):
                raise ValidationError({language: ["Must be a list of strings."]})
        return value


class ReadingOptions(Request):
    language = Text("Of each document that names none.")
    document_per = Choice(plain_text.READERS, "For plain text. `file` by default.")
    format = Choice(FORMATS, "Overrides the files' names and media types.")
    field = Text("The key, path (`meta.body`) or column that holds the text. `text` by default.")
    charset = Text("UTF-8 by default. It is never guessed.")


class InlineCorpus(ReadingOptions):
    one_of = ("documents", "parallel", "source")

    name = Name(required=True)
    documents = Documents()
    parallel = Sentences()
    source = Text(
        "Links files where they lie: a `file://` or `s3://` pattern under one of "
        "TOKENRY_STORAGE_PREFIXES. `document_per`, `format`, `field` and `charset` go with it."
    )


class UploadQuery(ReadingOptions):
    name = Name("Names the corpus, and makes the body a file or files.")
    parallel = Flag("A column or a file for each language.", strict=False)


class DocumentQuery(PageQuery):
    language = Text("Keep only the documents in this language. A page may then be short or empty.")


class Corpus(Authorship):
    name = Text()
    digest = Text()
    document_count = Integer()
    bytes = Integer("Of its text, as UTF-8.")
    languages = Array({"type": "string"})
    parallel = Flag()
    source = Text("The pattern of a linked corpus's files.", allow_none=True)
    warnings = fields.List(fields.Nested(Notice))

    @post_dump
    def _keep_text_from_readers(self, corpus: dict[str, Any], **_: Any) -> dict[str, Any]:
        return corpus | {"warnings": [as_shown(warning) for warning in corpus["warnings"]]}


class Document(Answer):
    index = Integer("From 0.")
    language = Text(allow_none=True)
    text = Text()
    truncated = Flag("Whether `text` is only the start of a very long document.")


class LinkedFile(Answer):
    url = Text()
    size = Integer("In bytes, as it lies.")
    sha256 = Text()
    document_count = Integer()


_FILE = {"type": "string", "format": "binary"}
_BODIES = {
    JSON_TYPE: {
        "schema": InlineCorpus,
        "example": {"name": "demo", "documents": ["low low low lower"], "language": "en"},
    },
    "text/plain": {"schema": _FILE, "example": "low low low lower"},
    "application/jsonl": {"schema": _FILE},
    "text/csv": {"schema": _FILE},
    "text/tab-separated-values": {"schema": _FILE},
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": {"schema": _FILE},
    "application/vnd.apache.parquet": {"schema": _FILE},
    MULTIPART_TYPE: {
        "schema": {"type": "object", "properties": {"files": {"type": "array", "items": _FILE}}}
    },
}


@blueprint.post("/corpora", role="writer")
@blueprint.query(UploadQuery)
@blueprint.doc(requestBody={"required": True, "content": _BODIES})
@blueprint.response(201, Corpus, example=EXAMPLE_CORPUS)
@blueprint.alt_response(200, schema=Corpus, description="It was there", example=EXAMPLE_CORPUS)
@may_start_job(blueprint, LINK_KIND, EXAMPLE_LINK)
def create_corpus(query: dict[str, Any]) -> object:
    """Store or link a corpus

    With `?name=` the body is a file, or multipart files typed by their extensions. Any may be
    compressed, or a zip or tar archive. Without it the body is JSON.
    A name that holds other content is a 409. A JSON body with `source` starts a job that links
    outside files, and is answered with a 202.
    """
    if "name" in query:
        name, intake = _uploaded(**query)
    elif "source" in (body := _json_body(query)):
        answer, status, headers = accepted(registry().links.submit(body, **submitter()))
        return json_answer(answer), status, headers
    else:
        name, intake = body["name"], _inline(body)
    corpus, created = registry().corpora.store(name, intake, by=caller().name)
    return corpus, 201 if created else 200


@blueprint.get("/corpora", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, page_of(Corpus), example=example_page(EXAMPLE_CORPUS))
def list_corpora(query: dict[str, Any]) -> object:
    """List the corpora"""
    return registry().corpora.page(**query)


@blueprint.get("/corpora/<name>", role="reader")
@blueprint.response(200, Corpus, example=EXAMPLE_CORPUS)
def get_corpus(name: str) -> object:
    """Describe a corpus"""
    return registry().corpora.get(name)


@blueprint.get("/corpora/<name>/documents", role="reader")
@blueprint.query(DocumentQuery)
@blueprint.response(200, page_of(Document), example=example_page(EXAMPLE_DOCUMENT))
def list_documents(query: dict[str, Any], name: str) -> object:
    """Read a corpus's documents

    Any corpus but `starter` needs a writer.
    """
    if name != STARTER:
        caller().require("writer")
    return registry().texts.documents(registry().corpora.get(name), **query)


@blueprint.get("/corpora/<name>/files", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, page_of(LinkedFile), example=example_page(EXAMPLE_LINKED_FILE))
def list_linked_files(query: dict[str, Any], name: str) -> object:
    """List a linked corpus's files, in order

    An uploaded corpus has none.
    """
    return registry().links.files(registry().corpora.get(name), **query)


@blueprint.delete("/corpora/<name>", role="admin")
@blueprint.response(204)
def delete_corpus(name: str) -> None:
    """Delete a corpus

    It is a 409 while a job needs the corpus. Vocabularies trained on it stay, and so do a linked
    corpus's files.
    """
    registry().corpora.delete(name)


def _json_body(query: dict[str, Any]) -> dict[str, Any]:
    if query or request.mimetype == MULTIPART_TYPE:
        raise InvalidFields({"name": [UPLOAD_HINT]})
    try:
        return load_body(InlineCorpus)
    except (Malformed, TooLarge) as error:
        raise type(error)(error.code, f"{error.detail} {UPLOAD_HINT}") from None


def _inline(body: dict[str, Any]) -> Intake:
    for option in sorted(body.keys() - {"name", "documents", "parallel", "language"}):
        raise InvalidFields({option: ["This says how to read files, so it needs `source`."]})
    if "documents" in body:
        return read_inline(body["documents"], body.get("language"))
    if "language" in body:
        raise InvalidFields({"language": ["The keys of `parallel` name its languages."]})
    return read_inline_parallel(body["parallel"])


def _uploaded(name: str, **options: Any) -> tuple[str, Intake]:
    intake = read_uploads(
        request_uploads(),
        max_bytes=settings().max_corpus_bytes,
        max_workbook_bytes=settings().max_workbook_bytes,
        **options,
    )
    return name, replace(intake, fragments=_while_client_waits(intake.fragments))


def _while_client_waits(fragments: Iterator[Fragment]) -> Iterator[Fragment]:
    """A small compressed body can take minutes to read after it has arrived."""
    check = client_check()
    for fragment in fragments:
        check()
        yield fragment


def request_uploads(limit_setting: str = "max_corpus_bytes") -> Iterator[Upload]:
    """The request's body as a file, or its multipart files."""
    body = body_stream(limit_setting)
    if request.mimetype != MULTIPART_TYPE:
        yield Upload(body, None, request.content_type)
        return
    for part in read_parts(body, request.content_type):
        if part.filename is None:
            detail = "A part must be a file, as in `-F files=@FILE`. Options go in the query."
            raise InvalidFields({part.name: [detail]})
        yield Upload(part, part.filename, part.media_type)
