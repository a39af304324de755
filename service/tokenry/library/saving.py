"""Writing an export as a file, or as a folder of files."""

from pathlib import Path

from tokenry.contract.declaring import invalid
from tokenry.contract.vocabularies import ExportFormat
from tokenry.errors import Conflict
from tokenry.formats import configuration
from tokenry.formats.common.interface import ZIP_TYPE, Files
from tokenry.formats.exporting import export, export_files
from tokenry.formats.supported import EXPORTERS, FORMATS
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.pipeline import Json

# Whoever loads a folder reads these, or one of them in place of the files that were saved.
_READ_FROM_A_FOLDER = [
    *(name for name in configuration.FILENAMES if name != "config.json"),
    "tokenizer.json",
    *FORMATS[0].filenames,
]


def format_for(path: Path) -> ExportFormat:
    """Return the format that a path's ending calls for."""
    if path.is_dir() or path.suffix in ("", ".zip"):
        return "huggingface"
    if path.name.endswith(EXPORTERS["tokenry"].filename):
        return "tokenry"
    for format, exporter in EXPORTERS.items():
        if format != "tokenry" and exporter.filename.endswith(path.suffix):
            return format
    detail = f"Pass a `format` for {path.name}: one of {', '.join(EXPORTERS)}."
    raise invalid("format", detail, choices=[*EXPORTERS])


def save(
    tokenizer: Tokenizer, path: Path, format: ExportFormat, source_settings: Json | None
) -> list[Path]:
    exporter = EXPORTERS[format]
    names_roles = exporter.configure or format in ("gguf", "sentencepiece")
    if names_roles and source_settings is None:
        raise invalid(
            "format",
            f"The format {format} needs settings that a tokenizer from `client.tokenizer` lacks. "
            "Download it with `client.vocabularies.export`, which `Tokenizer.from_file` can load.",
        )
    files: Files
    if exporter.media_type == ZIP_TYPE and path.suffix != ".zip":
        folder, files = path, export_files(tokenizer, format, source_settings or {})
        _refuse_leftovers(folder, files)
    else:
        path = path / exporter.filename if path.is_dir() else path
        folder, files = (
            path.parent,
            {path.name: export(tokenizer, format, source_settings or {}).data},
        )
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def _refuse_leftovers(folder: Path, files: Files) -> None:
    found = {path for pattern in _READ_FROM_A_FOLDER for path in folder.glob(pattern)}
    if leftovers := sorted(map(str, found - {folder / name for name in files})):
        raise Conflict(
            "file_exists",
            f"Another tokenizer's files would be read with this one's: {', '.join(leftovers)}. "
            "Remove them, or save in another folder.",
        )
