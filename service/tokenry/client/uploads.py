"""Files as the parts of a multipart body: streamed, and only one of them open at a time."""

import hashlib
import os
import re
import secrets
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeVar

from tokenry.client.connections import Blocks
from tokenry.client.transport import Transport
from tokenry.errors import InvalidInput

Result = TypeVar("Result")
Source = str | os.PathLike[str] | IO[bytes]
OnProgress = Callable[[int, int | None], object]

_BLOCK_BYTES = 2**16
_COMPRESSED = re.compile(r"\.(gz|gzip|zst|zstd|xz|bz2)$")
# Raise this when a release reads some file into other documents. A corpus that was stored from the
# same bytes before then must not be taken for this upload.
_READING_REVISION = 2


class _Part:
    def __init__(self, source: Source) -> None:
        self._source = Path(source) if isinstance(source, str | os.PathLike) else source
        self._state = self._current_state()
        self.name = os.fsencode(Path(str(getattr(self._source, "name", "upload"))).name)
        self.size = self._state[0] if self._state else None  # None for what can be read only once

    def digest(self) -> bytes:
        with self._opened() as file:
            readable: Any = file
            return hashlib.file_digest(readable, "sha256").digest()

    def blocks(self) -> Iterator[bytes]:
        with self._opened() as file:
            while block := file.read(_BLOCK_BYTES):
                yield block

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        source = self._source
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            yield file
        # Raised before the body ends, so that the server stores nothing.
        if self._current_state() != self._state:
            raise InvalidInput("file_changed", f"{source} changed while it was read. Try again.")

    def _current_state(self) -> tuple[int, int] | None:
        if isinstance(self._source, Path) and stat.S_ISREG((found := self._source.stat()).st_mode):
            return found.st_size, found.st_mtime_ns
        return None


class Upload:
    def __init__(self, sources: Sequence[Source], on_progress: OnProgress | None = None) -> None:
        if not sources:
            raise InvalidInput("no_files", "There is no file to upload.")
        self._parts = [_Part(source) for source in sources]
        self._on_progress = on_progress
        self._is_repeatable = all(part.size is not None for part in self._parts)
        self._total = sum(part.size or 0 for part in self._parts) if self._is_repeatable else None

    def fingerprint(self, options: Mapping[str, Any]) -> str:
        """A hash of all that decides the corpus: the bytes, their order and the options."""
        if not self._is_repeatable:
            raise InvalidInput("name_required", "A corpus that comes from a stream needs a name.")
        given = sorted((name, value) for name, value in options.items() if value)
        hashed = hashlib.sha256(repr((_READING_REVISION, given)).encode())
        for part in self._parts:
            extension = Path(_COMPRESSED.sub("", os.fsdecode(part.name).lower())).suffix
            name = part.name if options.get("parallel") else os.fsencode(extension)
            hashed.update(part.digest() + hashlib.sha256(name).digest())
        return hashed.hexdigest()

    async def send(
        self,
        transport: Transport,
        kind: type[Result],
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        form: Mapping[str, bytes] = {},
    ) -> Result:
        """POST the files, after the `form`'s other fields."""
        boundary = secrets.token_hex(16)
        sender = transport if self._is_repeatable else transport.once(transport.timeout)
        response = await sender.send(
            "POST",
            path,
            query=query,
            stream=lambda: self._body(boundary, form),
            headers={"Content-Type": f"multipart/form-data; boundary={boundary}"},
        )
        return transport.read(kind, response)

    def _body(self, boundary: str, form: Mapping[str, bytes]) -> Blocks:
        start = f"--{boundary}\r\nContent-Disposition: form-data; name="
        for name, value in form.items():
            yield f"{start}{_quoted(name)}\r\n\r\n".encode() + value + b"\r\n"
        sent = 0
        self._report(sent)
        for part in self._parts:
            filename = _quoted(part.name.decode(errors="replace"))
            yield f'{start}"files"; filename={filename}\r\n'.encode()
            yield b"Content-Type: application/octet-stream\r\n\r\n"
            for block in part.blocks():
                sent += len(block)
                self._report(sent)
                yield block
            yield b"\r\n"
        yield f"--{boundary}--\r\n".encode()

    def _report(self, sent: int) -> None:
        if self._on_progress:
            self._on_progress(sent, self._total)


def _quoted(name: str) -> str:
    """Quote a field's or a file's name, as browsers do."""
    escaped = re.sub(r'["\x00-\x1f]', lambda found: f"%{ord(found[0]):02X}", name)
    return '"{}"'.format(escaped.replace("\\", "\\\\"))
