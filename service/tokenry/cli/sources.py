"""Finding the files that `tokenry import` uploads. A download uses its publisher's library."""

import io
import re
import sys
import zipfile
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click
import tiktoken

from tokenry.cli.output import warn
from tokenry.cli.reading import files_to_upload
from tokenry.client.uploads import Source
from tokenry.errors import InvalidInput, TokenryError
from tokenry.formats import configuration
from tokenry.formats.gguf import reading as gguf
from tokenry.formats.gguf.header import header_of
from tokenry.formats.supported import FORMATS

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# GGUFs with no vocabulary: a vision projector, and any part of a split model but the first.
_SIDE_GGUF = re.compile(r".*mmproj.*|.*-(?!00001)\d{5}-of-\d{5}\.gguf")
_FILE_SUFFIXES = (".json", ".txt", ".tiktoken", ".zip", ".jinja", ".model", ".gguf")


class Fetched(NamedTuple):
    files: Sequence[Source]
    special_tokens: dict[str, int]


def fetch(sources: Sequence[str], revision: str | None) -> Fetched:
    """Return the files for the sources. An existing path wins over a name to download."""
    first = sources[0]
    is_name = len(sources) == 1 and not Path(first).exists() and not first.endswith(_FILE_SUFFIXES)
    if is_name and _REPOSITORY.fullmatch(first):
        return Fetched([_pack(_download_repository(first, revision), first)], {})
    if revision:
        raise click.UsageError("--revision goes only with a Hugging Face repository.")
    if is_name and first in tiktoken.list_encoding_names():
        return _download_encoding(first)
    return Fetched([_local(source) for source in sources], {})


def _local(source: str) -> Source:
    if source != "-" and not (source and Path(source).exists()):
        raise InvalidInput(
            "unknown_source",
            f"{source!r} is not a file, a folder, a Hugging Face repository (OWNER/NAME) or one of "
            f"OpenAI's encodings ({', '.join(tiktoken.list_encoding_names())}).",
        )
    path = Path(source)
    return _pack(path, source) if path.is_dir() else files_to_upload([path])[0]


def _pack(folder: Path, source: str) -> Source:
    """Zip a folder's vocabulary and configuration, keeping the folders that name templates."""

    def matching(patterns: Sequence[str]) -> list[Path]:
        paths = {path for pattern in patterns for path in folder.glob(pattern)}
        return sorted(path for path in paths if not _SIDE_GGUF.fullmatch(path.name))

    if not (vocabulary := next(filter(None, (matching(f.filenames) for f in FORMATS)), None)):
        raise InvalidInput(
            "no_vocabulary",
            f"{source} holds no tokenizer.json, and no vocabulary in another format under its "
            "usual name. Name the file itself, after downloading it if it is a GGUF.",
        )
    if len(vocabulary) > 1 and vocabulary[0].suffix == ".gguf":
        raise InvalidInput(
            "several_vocabularies", f"{source} holds several GGUFs. Name one: {vocabulary[0]}"
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in (*vocabulary, *matching(configuration.FILENAMES)):
            header = header_of(path)
            data = header.getvalue() if header else path.read_bytes()
            archive.writestr(path.relative_to(folder).as_posix(), data)
    packed.seek(0)
    return packed


def _download_repository(repository: str, revision: str | None) -> Path:
    from huggingface_hub import logging, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    formats = [format for format in FORMATS if format is not gguf.FORMAT]  # a GGUF has weights
    patterns = [*(name for f in formats for name in f.filenames), *configuration.FILENAMES]
    with _downloading(repository):
        return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))


def _download_encoding(name: str) -> Fetched:
    with _downloading(name):
        encoding = tiktoken.get_encoding(name)
    ranks = sorted(
        (encoding.encode_single_token(data), data) for data in encoding.token_byte_values()
    )
    file = io.BytesIO(b"".join(b"%b %d\n" % (b64encode(data), rank) for rank, data in ranks))
    texts: dict[int, str] = {}
    for text in sorted(encoding.special_tokens_set):
        token = encoding.encode_single_token(text)
        if texts.setdefault(token, text) != text:
            warn(f"{name} spells id {token} in two ways. {texts[token]} is kept, and not {text}.")
    return Fetched([file], {text: token for token, text in texts.items()})


@contextmanager
def _downloading(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the libraries and their HTTP clients share no base class
        raise TokenryError("download_failed", f"Cannot download {source}: {error}") from None
