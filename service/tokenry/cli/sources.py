"""The files behind what `tokenry import` is given. A download uses its publisher's own library."""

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

# The forms that a vocabulary comes in, best first. The server explains why the last will not do.
FORMS = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt", "encoder.json", "vocab.bpe"),
    ("*.tiktoken",),
    ("*tokenry.json",),
    ("tokenizer.model", "spiece.model", "sentencepiece*.model", "vocab.txt"),
)
COMPANIONS = (
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.json", "chat_template.jinja", "tool_use.jinja"),
    "additional_chat_templates/*.jinja",
)
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_SUFFIXES = (".json", ".txt", ".tiktoken", ".zip", ".jinja", ".model")


class Fetched(NamedTuple):
    files: Sequence[Source]
    special_tokens: dict[str, int]


def fetch(sources: Sequence[str], revision: str | None) -> Fetched:
    """A path that exists is a path, whatever else it could name."""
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
    """A zip, because a chat template's folder is part of its name. Weights stay behind."""

    def matching(patterns: Sequence[str]) -> list[Path]:
        return sorted(path for pattern in patterns for path in folder.glob(pattern))

    if not (vocabulary := next(filter(None, map(matching, FORMS)), None)):
        raise InvalidInput(
            "no_vocabulary", f"{source} holds no tokenizer.json, vocab.json or .tiktoken file."
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in (*vocabulary, *matching(COMPANIONS)):
            archive.writestr(path.relative_to(folder).as_posix(), path.read_bytes())
    packed.seek(0)
    return packed


def _download_repository(repository: str, revision: str | None) -> Path:
    from huggingface_hub import logging, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    patterns = [*(pattern for form in FORMS for pattern in form), *COMPANIONS]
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
    except (
        Exception
    ) as error:  # the libraries, and the HTTP clients under them, share no base class
        raise TokenryError("download_failed", f"Cannot download {source}: {error}") from None
