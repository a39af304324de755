"""tokenry's own format: the stored document, which imports again with the same digest."""

from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import (
    JSON_TYPE,
    Exporter,
    Files,
    Format,
    Reading,
    Source,
)
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.stored_form import DOCUMENT_FORMAT, dump_document, read_document

_FILENAME = "tokenry.json"


def _is_document(file: File) -> bool:
    return bool(file.fields.get("format") == DOCUMENT_FORMAT)


def _read(source: Source) -> Reading:
    return Reading(read_document(source.file.fields))


def _write(tokenizer: Tokenizer, _source_settings: Json) -> Files:
    return {_FILENAME: dump_document(tokenizer.vocabulary)}


FORMAT = Format(
    clues=[Clue("tokenry export", Evidence.JSON_FIELD, _is_document)],
    read=_read,
    filenames=[f"*{_FILENAME}"],
    takes_configuration=False,
    exporters={"tokenry": Exporter(_FILENAME, JSON_TYPE, _write, verify=None)},
)
