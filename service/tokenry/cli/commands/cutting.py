"""`tokenry chunk`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import click
import orjson

from tokenry.chunking.languages import LANGUAGES, structure_of
from tokenry.cli import options
from tokenry.cli.escaping import harmless_json
from tokenry.cli.flags import flags
from tokenry.cli.output import warn
from tokenry.cli.reading import STANDARD_INPUT, files_to_upload, read_file
from tokenry.contract.chunking import ChunkOptions, Structure
from tokenry.contract.declaring import invalid
from tokenry.errors import InvalidInput

# JSON allows these in a string, but some readers of JSON Lines end a line at them.
_LINE_BREAKS = str.maketrans({"\u2028": r"\u2028", "\u2029": r"\u2029"})


@click.command()
@options.vocabulary
@click.argument("paths", nargs=-1, type=options.FILE_OR_FOLDER)
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    default=512,
    show_default=True,
    metavar="N",
    help="The most tokens in a chunk.",
)
@options.choice(
    "--structure", " ".join(get_args(Structure)), "For every file.  [default: by extension]"
)
@options.choice("--language", " ".join(LANGUAGES), "Read every file as code in this language.")
@flags(ChunkOptions, without=("max_tokens", "structure", "language"))
def chunk(
    vocabulary: str,
    paths: tuple[Path, ...],
    structure: str | None,
    language: str | None,
    max_tokens: int,
    fields: dict[str, Any],
) -> None:
    """Cut files into chunks, and print them as JSON Lines.

    A folder stands for the text files in it, except hidden ones. With no PATHS, it reads standard
    input. The files are cut on this machine. VOCABULARY may be a path, which needs no server.

    \b
    Example:
      tokenry chunk o200k docs src/main.py --max-tokens 256 > chunks.jsonl
    """
    if language and structure not in (None, "code"):
        raise click.UsageError("--language goes only with --structure code.")
    if fields.get("overlap", 0) >= max_tokens:
        raise click.UsageError("--overlap must be less than --max-tokens.")
    tokenizer = options.connect_for(vocabulary).tokenizer(vocabulary)
    for file, text in _read(paths or [STANDARD_INPUT]):
        try:
            chunks = tokenizer.chunk(
                text, max_tokens, **_reading(file, structure, language), **fields
            )
        except InvalidInput as error:
            raise InvalidInput(error.code, f"{file}: {error.detail}") from None
        for each in chunks:
            record = {"file": click.format_filename(file), **asdict(each), "path": each.path or []}
            click.echo(harmless_json(orjson.dumps(record).decode()).translate(_LINE_BREAKS))


def _reading(file: Path, structure: str | None, language: str | None) -> dict[str, Any]:
    usual_structure, usual_language = structure_of(file.suffix)
    chosen = structure or ("code" if language else usual_structure)
    if chosen != "code":
        return {"structure": chosen}
    if not (language := language or usual_language):
        raise invalid("language", "Its extension names no language. Give --language.")
    return {"structure": chosen, "language": language}


def _read(paths: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    for path in paths:
        if path == STANDARD_INPUT or not path.is_dir():
            yield path, read_file(path)
            continue
        for file in files_to_upload([path]):
            if text := _read_if_text(file):
                yield file, text


def _read_if_text(file: Path) -> str | None:
    with file.open("rb") as opened:
        is_binary = b"\0" in opened.read(8192)
    try:
        if not is_binary:
            return read_file(file)
    except InvalidInput:
        pass
    warn(f"Skipped {file}, which is not UTF-8 text.")
    return None
