"""Texts and files, from arguments or standard input."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tokenry.cli.output import note, warn
from tokenry.errors import InvalidInput
from tokenry.folders import data_files_in

STANDARD_INPUT = Path("-")


def read_text(text: str | None, file: Path | None) -> str:
    return read_texts(text, [file] if file else [])[0]


def read_texts(text: str | None, files: Sequence[Path]) -> list[str]:
    if text is not None and files:
        raise click.UsageError("Give a text or --file, not both.")
    if text is None or text == "-":
        return [read_file(file) for file in files or [STANDARD_INPUT]]
    if os.path.isfile(text):  # noqa: PTH113 (pathlib raises on a long text)
        warn(f"Using the words {text!r} as the text. To read that file, use --file.")
    return [_decoded("The text", os.fsencode(text), "utf-8")]


def read_file(file: Path) -> str:
    """Read UTF-8 text. A leading BOM is dropped, and line endings are kept as they are."""
    if file != STANDARD_INPUT:
        return _decoded(str(file), file.read_bytes(), "utf-8-sig")
    _prompt()
    return _decoded("Standard input", sys.stdin.buffer.read(), "utf-8-sig")


def files_to_upload(paths: Sequence[Path]) -> list[Path]:
    """Replace each folder by its files, and copy each pipe, since an upload may be read twice."""
    return [file for path in paths for file in _files_at(path)]


def _files_at(path: Path) -> Iterator[Path]:
    if path != STANDARD_INPUT and path.is_dir():
        yield from data_files_in(path)
    elif path != STANDARD_INPUT and path.is_file():
        yield path
    else:
        scratch = click.get_current_context().with_resource(TemporaryDirectory(prefix="tokenry-"))
        copy = Path(scratch, "standard-input" if path == STANDARD_INPUT else path.name)
        if path == STANDARD_INPUT:
            _prompt()
        with click.open_file(path, "rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy


def _prompt() -> None:
    if sys.stdin.isatty():
        note("Reading standard input. End it with Ctrl-D.")


def _decoded(source: str, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InvalidInput(
            "not_utf8", f"{source} is not UTF-8, from byte {error.start}. Convert it with iconv."
        ) from None
