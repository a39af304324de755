"""The routes that import and export a vocabulary."""

from dataclasses import replace
from typing import Any

from flask import Response, request

from tokenry.api.http.answers import file_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.bodies import read_all
from tokenry.api.http.context import (
    caller,
    provenance_headers,
    registry,
    reserve_memory,
    settings,
    whole_body,
)
from tokenry.api.http.examples import EXAMPLE_PROVENANCE
from tokenry.api.http.multipart import MULTIPART_TYPE, read_parts
from tokenry.api.resources.vocabularies.versions import EXAMPLE_VERSION
from tokenry.contract.declaring import Field, fields_of
from tokenry.contract.names import check_name
from tokenry.contract.vocabularies import ExportQuery, ImportOptions, Portability, Version
from tokenry.formats import confined
from tokenry.formats.common.interface import BINARY_TYPE, TEXT_TYPE, ZIP_TYPE
from tokenry.formats.exporting import Export
from tokenry.formats.supported import EXPORTERS
from tokenry.validation.schemas import InvalidFields, load

blueprint = Blueprint("exchange", "Importing and exporting vocabularies, with the same ids")

MAX_FIELD_BYTES = 8 * 2**20
BINARY = {"type": "string", "format": "binary"}


def _form_field(field: Field) -> dict[str, Any]:
    choices = {"enum": [*field.details["choices"]]} if "choices" in field.details else {}
    kind = "boolean" if field.base is bool else "string"
    return {"type": kind, "description": field.details["help"], **choices}


IMPORT_BODY = {
    "required": True,
    "content": {
        MULTIPART_TYPE: {
            "schema": {
                "type": "object",
                "properties": {
                    "files": {"type": "array", "items": BINARY, "minItems": 1},
                    **{field.name: _form_field(field) for field in fields_of(ImportOptions)},
                },
                "required": ["files"],
                "additionalProperties": False,
            },
            "example": {"files": ["YQ== 0\nYg== 1\nYWI= 2\n"], "split": "gpt2"},
        }
    },
}
EXAMPLE_STATUSES = [
    {"target": "tiktoken", "status": "same", "detail": "The tiktoken export gives the same ids."},
    {"target": "sentencepiece", "status": "unsupported", "detail": "The format holds no byte_bpe."},
]
EXPORT_HEADERS = {
    name: {"description": description, "schema": {"type": "string"}}
    for name, description in {
        "Tokenry-Vocabulary": "The version that was exported, as `name@3`.",
        "Tokenry-Digest": "Its digest.",
        "Tokenry-Split-Pattern": "With `tiktoken`: the `pat_str` to load the file with.",
    }.items()
}


@blueprint.post("/vocabularies/<name>/import", role="writer")
@blueprint.query(ImportOptions)
@blueprint.doc(requestBody=IMPORT_BODY)
@blueprint.response(201, Version, example=EXAMPLE_VERSION)
@blueprint.alt_response(200, schema=Version, example=EXAMPLE_VERSION, success=True)
def import_vocabulary(query: ImportOptions, name: str) -> tuple[Version, int]:
    """Import a vocabulary as the next version of a name

    `files` is a tokenizer.json, a vocab.json and a merges.txt, a .tiktoken file, a tekken.json, a
    SentencePiece .model, a vocab.txt, a GGUF's header, or any export. Add the model's
    tokenizer_config.json and chat_template.jinja if it has them. The answer is a 200 if the name's
    highest version is this vocabulary already. Read its `warnings`.
    """
    check_name(name)
    files, form = _read_form()
    packed = confined.import_files(
        files,
        replace(query, **form),
        max_bytes=settings().max_import_bytes,
        max_id=settings().max_vocab_size,
    )
    version, created = registry().vocabularies.add_import(name, packed, by=caller().name)
    return registry().vocabularies.describe(version), 201 if created else 200


@blueprint.get("/vocabularies/<ref>/export", role="reader")
@blueprint.query(ExportQuery)
@blueprint.response(
    200, {"type": "object"}, example={"format": "tokenry-vocabulary"}, headers=EXPORT_HEADERS
)
@blueprint.alt_response(200, schema=BINARY, content_type=ZIP_TYPE, example="PK...")
@blueprint.alt_response(200, schema=BINARY, content_type=BINARY_TYPE, example="GGUF...")
@blueprint.alt_response(200, schema={"type": "string"}, content_type=TEXT_TYPE, example="IQ== 0\n")
def export_vocabulary(query: ExportQuery, ref: str) -> Response:
    """Download a version in tokenry's format or another program's

    `tokenry` always succeeds, and imports with the same digest. Any other format is a 422 where
    the program that reads it would give other ids.
    """
    entry, format = registry().catalog.find(ref), query.format
    reserve_memory(registry().catalog.document_size(entry))
    document, exporter = registry().vocabularies.document(entry), EXPORTERS[format]
    if format == "tokenry":
        file = Export(exporter.filename, exporter.media_type, document)
    else:
        file = confined.export(document, format, registry().vocabularies.source_settings(entry))
    filename = f"{entry.name}-{entry.version}.{file.filename}"
    response = file_answer(filename, file.media_type, file.data)
    response.headers.update(provenance_headers(entry))
    if file.split_pattern:
        response.headers["Tokenry-Split-Pattern"] = file.split_pattern
    return response


@blueprint.get("/vocabularies/<ref>/portability", role="reader")
@blueprint.response(200, Portability, example={**EXAMPLE_PROVENANCE, "items": EXAMPLE_STATUSES})
def get_portability(ref: str) -> Portability:
    """Say which other programs give a version's ids

    `same` is argued from the vocabulary's steps and tokens, and rests on no sample of text.
    """
    entry, vocabularies = registry().catalog.find(ref), registry().vocabularies
    items = confined.portability(vocabularies.document(entry), vocabularies.source_settings(entry))
    return Portability(vocabulary=entry.reference, digest=entry.digest, items=items)


def _read_form() -> tuple[dict[str, bytes], dict[str, Any]]:
    files: dict[str, bytes] = {}
    form: dict[str, str] = {}
    with whole_body("max_import_bytes") as body:
        parts = [(part, read_all(part)) for part in read_parts(body, request.content_type)]
    for part, data in parts:
        if part.name == "files":
            name = part.filename or "upload"
            files[f"{len(files) + 1}/{name}" if name in files else name] = data
        elif len(data) > MAX_FIELD_BYTES:
            raise InvalidFields({part.name: ["A field may have 8 MiB. Send files as `files`."]})
        elif part.name in form:
            raise InvalidFields({part.name: ["Send this field once."]})
        elif data:
            form[part.name] = data.decode(errors="surrogateescape")
    if "file" in form or not files:
        raise InvalidFields({"files": ["Send each file in a part named `files`."]})
    options = load(ImportOptions, form, "query")
    return files, {name: getattr(options, name) for name in form}
