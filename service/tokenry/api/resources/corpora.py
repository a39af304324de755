from collections.abc import Iterator
from typing import Any

from flask import request

from tokenry.api.http.answers import JSON_TYPE
from tokenry.api.http.blueprint import Blueprint, load_body
from tokenry.api.http.context import body_stream, caller, client_check, registry, settings
from tokenry.api.http.examples import EXAMPLE_AUTHORSHIP, EXAMPLE_DIGEST, example_page
from tokenry.api.http.multipart import MULTIPART_TYPE, read_parts
from tokenry.api.http.problems import Malformed
from tokenry.api.http.withholding import as_shown
from tokenry.api.resources.jobs.schemas import accepted, may_start_job, submitter
from tokenry.contract.common import Page, PageQuery
from tokenry.contract.corpora import (
    Corpus,
    CorpusRequest,
    Document,
    DocumentQuery,
    LinkedFile,
    UploadQuery,
)
from tokenry.contract.json_form import from_json
from tokenry.errors import Notice, TooLarge
from tokenry.intake import (
    Fragment,
    Intake,
    Upload,
    read_inline,
    read_inline_chats,
    read_inline_parallel,
    read_uploads,
)
from tokenry.registry.corpora.links import KIND as LINK_KIND
from tokenry.registry.corpora.store import STARTER
from tokenry.registry.database import models
from tokenry.validation.schemas import InvalidFields, schema_of

blueprint = Blueprint("corpora", "Named, immutable lists of documents")

UPLOAD_HINT = "To upload a file, name the corpus in the query: /corpora?name=NAME."
EXAMPLE_DOCUMENT = {"index": 0, "language": "en", "text": "low low low lower", "truncated": False}
EXAMPLE_CORPUS = {
    "name": "demo",
    "digest": EXAMPLE_DIGEST,
    "kind": "text",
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


_FILE = {"type": "string", "format": "binary"}
_BODIES = {
    JSON_TYPE: {
        "schema": schema_of(CorpusRequest, "body"),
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
def create_corpus(query: UploadQuery) -> tuple[Any, ...]:
    """Store or link a corpus

    With `?name=` the body is a file, or multipart files typed by their extensions. Any may be
    compressed, or a zip or tar archive. Without it the body is JSON.
    A name that holds other content is a 409. A JSON body with `source` starts a job that links
    outside files, and is answered with a 202.
    """
    if query.name is not None:
        name, intake = query.name, read_uploads(request_uploads(), query, settings())
        intake.fragments = _while_client_waits(intake.fragments)
    elif (body := _json_body()).source is not None:
        return accepted(registry().links.submit(body, **submitter()))
    else:
        name, intake = body.name, _inline(body)
    corpus, created = registry().corpora.store(name, intake, by=caller().name)
    return _describe(corpus), 201 if created else 200


@blueprint.get("/corpora", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, Page[Corpus], example=example_page(EXAMPLE_CORPUS))
def list_corpora(query: PageQuery) -> Page[Corpus]:
    """List the corpora"""
    return registry().corpora.page(query.limit, query.cursor).map(_describe)


@blueprint.get("/corpora/<name>", role="reader")
@blueprint.response(200, Corpus, example=EXAMPLE_CORPUS)
def get_corpus(name: str) -> Corpus:
    """Describe a corpus"""
    return _describe(registry().corpora.get(name))


@blueprint.get("/corpora/<name>/documents", role="reader")
@blueprint.query(DocumentQuery)
@blueprint.response(200, Page[Document], example=example_page(EXAMPLE_DOCUMENT))
def list_documents(query: DocumentQuery, name: str) -> Page[Document]:
    """Read a corpus's documents

    Any corpus but `starter` needs a writer.
    """
    if name != STARTER:
        caller().require("writer")
    corpus = registry().corpora.get(name)
    return registry().texts.documents(corpus, query.limit, query.cursor, query.language)


@blueprint.get("/corpora/<name>/files", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, Page[LinkedFile], example=example_page(EXAMPLE_LINKED_FILE))
def list_linked_files(query: PageQuery, name: str) -> Page[LinkedFile]:
    """List a linked corpus's files, in order

    An uploaded corpus has none.
    """
    corpus = registry().corpora.get(name)
    return registry().links.files(corpus, query.limit, query.cursor).map(LinkedFile.of)


@blueprint.delete("/corpora/<name>", role="admin")
@blueprint.response(204)
def delete_corpus(name: str) -> None:
    """Delete a corpus

    It is a 409 while a job needs the corpus. Vocabularies trained on it stay, and so do a linked
    corpus's files.
    """
    registry().corpora.delete(name)


def _describe(corpus: models.Corpus) -> Corpus:
    warnings = [from_json(Notice, as_shown(warning)) for warning in corpus.warnings]
    return Corpus.of(corpus, warnings=warnings)


def _json_body() -> CorpusRequest:
    if request.args or request.mimetype == MULTIPART_TYPE:
        raise InvalidFields({"name": [UPLOAD_HINT]})
    try:
        return load_body(CorpusRequest)
    except (Malformed, TooLarge) as error:
        raise type(error)(error.code, f"{error.detail} {UPLOAD_HINT}", **error.parameters) from None


def _inline(body: CorpusRequest) -> Intake:
    if body.documents is not None:
        return read_inline(body.documents, body.language)
    if body.chats is not None:
        return read_inline_chats(body.chats, body.language)
    return read_inline_parallel(body.parallel or {})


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
