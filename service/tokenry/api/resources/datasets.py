from flask import request
from werkzeug import Response
from werkzeug.datastructures import ContentRange

from tokenry.api.http.answers import file_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry, settings
from tokenry.api.http.examples import (
    EXAMPLE_AUTHORSHIP,
    EXAMPLE_DIGEST,
    EXAMPLE_PROVENANCE,
    example_page,
)
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import lazily
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.contract.common import Page, PageQuery
from tokenry.contract.datasets import Dataset, DatasetFile, DatasetRequest, DatasetSummary, Manifest
from tokenry.contract.json_form import from_json
from tokenry.errors import TokenryError
from tokenry.registry.database import models
from tokenry.registry.datasets.files import DatasetFiles
from tokenry.registry.datasets.store import KIND

blueprint = Blueprint("datasets", "Corpora encoded into token files for training")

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
    "kind": "text",
    "format": "npy",
    "dtype": "uint16",
    "separator": "",
    "add_bos": False,
    "on_error": "fail",
    "tokens_per_file": None,
    "validation_share": 0,
    "destination": None,
    "documents": 1,
    "tokens": 9,
    "lengths": {"median": 9, "p90": 9, "p99": 9, "max": 9},
    "left_out": [],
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


@blueprint.post("/datasets", role="writer")
@blueprint.body(DatasetRequest, example=EXAMPLE_REQUEST)
@starts_job(blueprint, KIND, EXAMPLE_REQUEST)
def create_dataset(body: DatasetRequest) -> models.Job:
    """Encode corpora into token files

    Chats become `input_ids` and `labels`, by the vocabulary's chat template.
    The dataset appears once the job has succeeded. A name or a destination that is taken is a 409.
    """
    return registry().datasets.submit(body, **submitter())


@blueprint.get("/datasets", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, Page[Dataset], example=example_page(EXAMPLE_DATASET))
def list_datasets(query: PageQuery) -> Page[Dataset]:
    """List the datasets, without their files"""
    return registry().datasets.page(query.limit, query.cursor).map(_describe)


@blueprint.get("/datasets/<name>", role="reader")
@blueprint.response(200, Manifest, example={**EXAMPLE_DATASET, "files": [EXAMPLE_FILE]})
def get_dataset(name: str) -> Manifest:
    """Get a dataset's manifest"""
    dataset = registry().datasets.get(name)
    files = map(DatasetFile.of, registry().datasets.files(dataset.id))
    return Manifest.of(_describe(dataset), files=lazily(files))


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
def download_dataset_file(name: str, file: str) -> Response:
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


def _describe(dataset: models.Dataset) -> Dataset:
    return Dataset.of(dataset, **vars(from_json(DatasetSummary, dataset.summary)))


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
