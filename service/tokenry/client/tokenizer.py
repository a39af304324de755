"""The disk cache of `client.tokenizer`. A file is named by its digest, and checked when it is read.

The server is always asked to resolve a reference, because even `name@1` changes if the registry is
replaced. Its last answer is used only while it is unreachable, and never for a name or an alias.
"""

import hashlib
import os
import re
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

from tokenry.client.transport import Transport
from tokenry.client.vocabularies import Vocabularies
from tokenry.errors import TokenryError, TooMany, Unavailable
from tokenry.library.tokenizer import unpickle
from tokenry.tokenizer.vocabulary.stored_form import digest_of

_unpickle = unpickle  # opens a tokenizer that was stored as a pickle under this name

# How long to wait for the server when the cache could answer instead.
_SHORT_TIMEOUT_SECONDS = 5


def default_folder() -> Path:
    if folder := os.environ.get("TOKENRY_CACHE_DIR"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tokenry")


class Cache:
    def __init__(self, transport: Transport, folder: Path) -> None:
        self._transport = transport
        self._folder = folder

    async def fetch(self, reference: str) -> tuple[str, bytes]:
        """Return the reference in the form `name@3`, and the vocabulary's stored form."""
        cached = self._last_resolved(reference)
        is_pinned = re.fullmatch(r".+@(\d+|sha256:.+)", reference) is not None
        transport = self._transport
        if cached and is_pinned:
            transport = transport.once(_SHORT_TIMEOUT_SECONDS)
        try:
            version = await Vocabularies(transport).get(reference)
        except (Unavailable, TooMany) as error:
            if not cached:
                raise
            if is_pinned:
                return cached
            hint = f"{reference} may have moved. To work from the cache, ask for {cached[0]}."
            raise type(error)(error.code, f"{error.detail} {hint}") from None

        pinned, digest = version.vocabulary, version.digest
        document = self._document(digest) or await self._download(pinned, digest)
        for spelling in {reference, pinned}:
            self._write(self._reference_path(spelling), f"{pinned} {digest}".encode())
        return pinned, document

    def _last_resolved(self, reference: str) -> tuple[str, bytes] | None:
        remembered = _read(self._reference_path(reference)).decode(errors="replace").split()
        pinned, digest = (
            remembered if len(remembered) == 2 else (reference, reference.partition("@")[2])
        )
        return (pinned, document) if (document := self._document(digest)) else None

    def _document(self, digest: str) -> bytes | None:
        if not re.fullmatch(r"sha256:[0-9a-f]{64}", digest):
            return None
        document = _read(self._document_path(digest))
        return document if digest_of(document) == digest else None

    async def _download(self, pinned: str, digest: str) -> bytes:
        document = (await Vocabularies(self._transport).export(pinned)).data
        if digest_of(document) != digest:
            raise TokenryError(
                "digest_mismatch",
                f"What arrived for {pinned} does not have its digest, so it was not used. "
                "Check any proxy between here and the server.",
            )
        self._write(self._document_path(digest), document)
        return document

    def _document_path(self, digest: str) -> Path:
        return self._folder / "vocabularies" / f"{digest.removeprefix('sha256:')}.json"

    def _reference_path(self, reference: str) -> Path:
        key = ascii((self._transport.url, reference)).encode()
        return self._folder / "references" / hashlib.sha256(key).hexdigest()

    def _write(self, path: Path, data: bytes) -> None:
        """Write atomically, since many processes may share the folder."""
        if _read(path) == data:
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, path.name)
                draft.write_bytes(data)
                draft.replace(path)
        except OSError as error:
            warnings.warn(
                f"tokenry cannot cache in {self._folder} ({error.strerror}). "
                "Set TOKENRY_CACHE_DIR to a folder that it may write to.",
                stacklevel=1,
            )


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""
