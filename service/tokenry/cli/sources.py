"""Finding the files that `tokenry import` uploads."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import tiktoken

from tokenry.cli.options import VOCABULARY_SUFFIXES
from tokenry.cli.output import warn
from tokenry.cli.reading import files_to_upload
from tokenry.client.uploads import Source
from tokenry.errors import InvalidInput
from tokenry.library.sources import download_encoding, download_repository, pack_folder

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Fetched(NamedTuple):
    files: Sequence[Source]
    special_tokens: dict[str, int]


def fetch(sources: Sequence[str], revision: str | None) -> Fetched:
    """Return the files for the sources. An existing path wins over a name to download."""
    first = sources[0]
    is_name = (
        len(sources) == 1 and not Path(first).exists() and not first.endswith(VOCABULARY_SUFFIXES)
    )
    if is_name and _REPOSITORY.fullmatch(first):
        _quiet_the_hub_in_a_pipe()
        return Fetched([pack_folder(download_repository(first, revision), first)], {})
    if revision:
        raise click.UsageError("--revision goes only with a Hugging Face repository.")
    if is_name and first in tiktoken.list_encoding_names():
        encoding = download_encoding(first)
        for warning in encoding.warnings:
            warn(warning)
        return Fetched([encoding.ranks], encoding.special_tokens)
    return Fetched([_local(source) for source in sources], {})


def _local(source: str) -> Source:
    if source != "-" and not (source and Path(source).exists()):
        raise InvalidInput(
            "unknown_source",
            f"{source!r} is not a file, a folder, a Hugging Face repository (OWNER/NAME) or one of "
            f"OpenAI's encodings ({', '.join(tiktoken.list_encoding_names())}).",
        )
    path = Path(source)
    return pack_folder(path, source) if path.is_dir() else files_to_upload([path])[0]


def _quiet_the_hub_in_a_pipe() -> None:
    from huggingface_hub import logging
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
