"""Finding a vocabulary's files. A download uses its publisher's library."""

import io
import re
import zipfile
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from tokenry.errors import InvalidInput, TokenryError
from tokenry.formats import configuration
from tokenry.formats.gguf import reading as gguf
from tokenry.formats.gguf.header import header_of
from tokenry.formats.supported import FORMATS

# GGUFs with no vocabulary: a vision projector, and any part of a split model but the first.
_SIDE_GGUF = re.compile(r".*mmproj.*|.*-(?!00001)\d{5}-of-\d{5}\.gguf")


class Encoding(NamedTuple):
    ranks: IO[bytes]
    special_tokens: dict[str, int]
    warnings: list[str]


def read_files(paths: Sequence[Path]) -> dict[str, bytes]:
    """Return the files by name, as an import receives them. Of a GGUF, only the header is read."""
    if not paths:
        raise InvalidInput("no_files", "Name a vocabulary's file, or its folder.")
    files: dict[str, bytes] = {}
    for path in paths:
        file = pack_folder(path, str(path)) if path.is_dir() else header_of(path)
        name = f"{len(files) + 1}/{path.name}" if path.name in files else path.name or "folder"
        files[name] = file.read() if file else path.read_bytes()
    return files


def pack_folder(folder: Path, source: str) -> IO[bytes]:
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


def download_repository(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    formats = [format for format in FORMATS if format is not gguf.FORMAT]  # a GGUF has weights
    patterns = [*(name for f in formats for name in f.filenames), *configuration.FILENAMES]
    with _downloading(repository):
        return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))


def download_encoding(name: str) -> Encoding:
    import tiktoken

    with _downloading(name):
        encoding = tiktoken.get_encoding(name)
    ranks = sorted(
        (encoding.encode_single_token(data), data) for data in encoding.token_byte_values()
    )
    file = io.BytesIO(b"".join(b"%b %d\n" % (b64encode(data), rank) for rank, data in ranks))
    texts: dict[int, str] = {}
    warnings = []
    for text in sorted(encoding.special_tokens_set):
        token = encoding.encode_single_token(text)
        if texts.setdefault(token, text) != text:
            warnings.append(
                f"{name} spells id {token} in two ways. {texts[token]} is kept, and not {text}."
            )
    return Encoding(file, {text: token for token, text in texts.items()}, warnings)


@contextmanager
def _downloading(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the libraries and their HTTP clients share no base class
        raise TokenryError("download_failed", f"Cannot download {source}: {error}") from None
