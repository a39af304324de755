"""A vocabulary in another program's format, checked with that program before it is given."""

import io
import zipfile
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import orjson

from tokenry.contract.vocabularies import ExportFormat, Target
from tokenry.errors import InvalidInput
from tokenry.formats.checks.doubts import Differs
from tokenry.formats.checks.probe import first_difference
from tokenry.formats.common.interface import ZIP_TYPE, Files
from tokenry.formats.supported import EXPORTERS
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import CannotCarry
from tokenry.tokenizer.vocabulary.pipeline import Json

FORMAT_OF: Mapping[Target, ExportFormat] = {
    "transformers": "huggingface",
    "tiktoken": "tiktoken",
    "sentencepiece": "sentencepiece",
    "llama.cpp": "gguf",
}
_TARGET_OF = {format: target for target, format in FORMAT_OF.items()}
NO_SETTINGS: Json = MappingProxyType({})
_JSON_LAYOUT = orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE


class Export(NamedTuple):
    filename: str
    media_type: str
    data: bytes
    split_pattern: str | None = None


def export(
    tokenizer: Tokenizer, format: ExportFormat, source_settings: Json = NO_SETTINGS
) -> Export:
    """Return the export as one file. The same version always gives the same bytes."""
    exporter, files = EXPORTERS[format], export_files(tokenizer, format, source_settings)
    data = _zip(files) if exporter.media_type == ZIP_TYPE else files[exporter.filename]
    return Export(exporter.filename, exporter.media_type, data, exporter.split_pattern(tokenizer))


def hub_files(tokenizer: Tokenizer, source_settings: Json) -> Files:
    """Return the files of a repository on the Hugging Face Hub."""
    return export_files(tokenizer, "huggingface", source_settings)


def export_files(
    tokenizer: Tokenizer, format: ExportFormat, source_settings: Json = NO_SETTINGS
) -> Files:
    """Return `checked_files`, or raise `export_would_change_ids` with the reason."""
    try:
        return checked_files(tokenizer, format, source_settings)
    except CannotCarry as reason:
        alternatives, target = EXPORTERS[format].alternatives, _TARGET_OF.get(format)
        retraining = f", or train again with the target {target} and its defaults" if target else ""
        raise InvalidInput(
            "export_would_change_ids",
            f"As {format}, this vocabulary would not keep its ids: {reason}. "
            f"Use {alternatives}{retraining}.",
            "/format",
            value=format,
            reason=str(reason),
            target=target,
            choices=alternatives.split(" or "),
            **({"example": reason.example} if isinstance(reason, Differs) else {}),
        ) from None


def checked_files(tokenizer: Tokenizer, format: ExportFormat, source_settings: Json) -> Files:
    """Write and verify the format's files. Raises `CannotCarry`."""
    exporter = EXPORTERS[format]
    files = exporter.write(tokenizer, source_settings)
    if exporter.configure:
        settings = exporter.configure(tokenizer.vocabulary, source_settings)
        files = {**files, "tokenizer_config.json": orjson.dumps(settings, option=_JSON_LAYOUT)}
    reference = exporter.verify and exporter.verify(tokenizer, files)
    if reference and (difference := first_difference(tokenizer, reference)):
        raise Differs(difference)
    return files


def _zip(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # undated, so that an export is always the same bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
