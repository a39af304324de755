from typing import Any

from flask import Response, request
from marshmallow import ValidationError, fields, validate
from werkzeug.datastructures import ContentRange

from tokenry.api.http.answers import file_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry, settings
from tokenry.api.http.fields import Choice, Flag, Integer, Name, Number, Strings, Text
from tokenry.api.http.problems import problem_for
from tokenry.api.http.schemas import (
    EXAMPLE_AUTHORSHIP,
    EXAMPLE_DIGEST,
    EXAMPLE_PROVENANCE,
    Answer,
    Authorship,
    PageQuery,
    Provenance,
    VocabularyRequest,
    example_page,
    page_of,
)
from tokenry.api.http.streaming import stream_json
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.datasets.formats import FORMATS
from tokenry.datasets.layout import MAX_TOKENS_PER_FILE
from tokenry.errors import TokenryError
from tokenry.registry.database import models
from tokenry.registry.datasets.files import DatasetFiles
from tokenry.registry.datasets.store import KIND, describe_file

blueprint = Blueprint("datasets", "Corpora encoded into token files for training")

MAX_CORPORA = 1_000
_BINARY_TYPE = "application/octet-stream"
EXAMPLE_REQUEST = {
    "name": "demo",
    "vocabulary": "demo",
    "corpora": ["demo"],
    "format": "npy",
    "separator": "",
}
EXAMPLE_DATASET = {
    "name": "demo",
    **EXAMPLE_PROVENANCE,
    "corpora": [{"name": "demo", "digest": EXAMPLE_DIGEST}],
    "format": "npy",
    "dtype": "uint16",
    "separator": "",
    "add_bos": False,
    "tokens_per_file": None,
    "validation_share": 0,
    "destination": None,
    "documents": 1,
    "tokens": 9,
    "bytes": 146,
    "file_count": 1,
    "job": "0f8c1d6e52b94a37a1c0d4e7b2f96358",
    **EXAMPLE_AUTHORSHIP,
}
EXAMPLE_FILE = {
    "name": "train-000000-00000.npy",
    "split": "train",
    "bytes": 146,
    "sha256": EXAMPLE_DIGEST.removeprefix("sha256:"),
    "documents": 1,
    "tokens": 9,
}


class RangeNotSatisfiable(TokenryError):
    status = 416


def _check_corpus_count(names: list[str]) -> None:
    if not 0 < len(names) <= MAX_CORPORA:
        raise ValidationError(f"Name from 1 to {MAX_CORPORA:,} corpora.")


class DatasetRequest(VocabularyRequest):
    name = Name(required=True)
    corpora = Strings("Names, in the order to write.", required=True, validate=_check_corpus_count)
    format = Choice(FORMATS, required=True)
    separator = Text(
        "The special token that follows each document, or in `llmc` precedes it. "
        'By default its end-of-text token, or else its EOS; `""` for none.'
    )
    add_bos = Flag("Start each document with BOS. By default, if the vocabulary adds it.")
    tokens_per_file = Integer(
        "An upper bound. Files end between documents, and a longer document gets its own.",
        minimum=1,
        maximum=MAX_TOKENS_PER_FILE,
    )
    validation_share = Number(
        "Of the documents, chosen by their hashes. 0 by default.", validate=validate.Range(0, 1)
    )
    destination = Text(
        "A folder under TOKENRY_STORAGE_PREFIXES. Without it, the files go into the database."
    )


class DatasetCorpus(Answer):
    name = Text()
    digest = Text()


class Dataset(Provenance, Authorship):
    name = Text()
    corpora = fields.List(fields.Nested(DatasetCorpus))
    format = Choice(FORMATS)
    dtype = Choice(("uint16", "int32", "uint32"))
    separator = Text()
    add_bos = Flag()
    tokens_per_file = Integer(allow_none=True)
    validation_share = Number()
    destination = Text(allow_none=True)
    documents = Integer()
    tokens = Integer("With separators and BOS.")
    bytes = Integer("Of all its files.")
    file_count = Integer()
    job = Text()


class DatasetFile(Answer):
    name = Text()
    split = Choice(("train", "validation"))
    bytes = Integer()
    sha256 = Text()
    documents = Integer("0 for an index file.")
    tokens = Integer("0 for an index file.")


class Manifest(Dataset):
    files = fields.List(fields.Nested(DatasetFile))


@blueprint.post("/datasets", role="writer")
@blueprint.body(DatasetRequest, example=EXAMPLE_REQUEST)
@starts_job(blueprint, KIND, EXAMPLE_REQUEST)
def create_dataset(body: dict[str, Any]) -> object:
    """Encode corpora into token files

    The dataset appears once the job has succeeded. A name or a destination that is taken is a 409.
    """
    return registry().datasets.submit(body, **submitter())


@blueprint.get("/datasets", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, page_of(Dataset), example=example_page(EXAMPLE_DATASET))
def list_datasets(query: dict[str, Any]) -> object:
    """List the datasets, without their files"""
    page = registry().datasets.page(**query)
    return {"items": [*map(_describe, page.items)], "next_cursor": page.next_cursor}


@blueprint.get("/datasets/<name>", role="reader")
@blueprint.response(200, Manifest, example={**EXAMPLE_DATASET, "files": [EXAMPLE_FILE]})
def get_dataset(name: str) -> Response:
    """Get a dataset's manifest"""
    dataset = registry().datasets.get(name)
    files = map(describe_file, registry().datasets.files(dataset.id))
    return stream_json({**Dataset().dump(_describe(dataset)), "files": files})


@blueprint.get("/datasets/<name>/files/<file>", role="writer")
@blueprint.response(
    200, {"type": "string", "format": "binary"}, content_type=_BINARY_TYPE, example="(the file)"
)
@blueprint.alt_response(
    206,
    schema={"type": "string", "format": "binary"},
    content_type=_BINARY_TYPE,
    description="The range that was asked for",
    example="(a part of the file)",
)
def download_dataset_file(name: str, file: str) -> object:
    """Download a file, or one `Range` of it

    A dataset decodes to its corpus, so this needs a writer.
    """
    stored = registry()
    dataset = stored.datasets.get(name)
    found = stored.datasets.file(dataset, file)
    try:
        span = _requested_range(found)
    except RangeNotSatisfiable as error:
        refusal = problem_for(error)
        refusal.headers["Content-Range"] = f"bytes */{found.bytes}"
        return refusal
    start, end = span or (0, found.bytes)
    files = DatasetFiles(stored.database, stored.storage, settings(), dataset)
    response = file_answer(found.name, _BINARY_TYPE, files.read(found, start, end))
    response.content_length, response.accept_ranges = end - start, "bytes"
    response.set_etag(found.sha256)
    if span:
        response.status_code = 206
        response.content_range = ContentRange("bytes", start, end, found.bytes)
    return response


@blueprint.delete("/datasets/<name>", role="admin")
@blueprint.response(204)
def delete_dataset(name: str) -> None:
    """Delete a dataset

    Its name is free at once. A job removes the files that it wrote, and no others.
    """
    registry().datasets.delete(name)


def _describe(dataset: models.Dataset) -> dict[str, Any]:
    columns = ("name", "destination", "job", "created_at", "created_by")
    return dataset.summary | {column: getattr(dataset, column) for column in columns}


def _requested_range(file: models.DatasetFile) -> tuple[int, int] | None:
    """None for the whole file, which HTTP allows in answer to several ranges or a stale tag."""
    wanted = request.range
    if wanted is None or wanted.units != "bytes" or len(wanted.ranges) != 1:
        return None
    if "If-Range" in request.headers and request.if_range.etag != file.sha256:
        return None
    [(start, end)] = wanted.ranges
    if start >= file.bytes:
        raise RangeNotSatisfiable(
            "range_not_satisfiable", f"The range starts past the file's {file.bytes:,} bytes."
        )
    if start < 0:  # the last so many bytes
        return max(file.bytes + start, 0), file.bytes
    return start, min(end or file.bytes, file.bytes)
