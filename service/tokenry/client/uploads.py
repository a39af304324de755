"""Files as the parts of a multipart body: streamed, and only one of them open at a time."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeVar

from tokenry.client.transport import Transport
from tokenry.errors import InvalidInput

Result = TypeVar("Result")
Source = str | os.PathLike[str] | IO[bytes]
OnProgress = Callable[[int, int | None], object]

_COMPRESSED = re.compile(r"\.(gz|gzip|zst|zstd|xz|bz2)$")
# Raise this when a release reads some file into other documents. A corpus that was stored from the
# same bytes before then must not be taken for this upload.
_READING_REVISION = 2


class _Part:
    def __init__(self, source: Source, on_read: Callable[[int], object]) -> None:
        self._source = Path(source) if isinstance(source, str | os.PathLike) else source
        self._on_read = on_read
        self._blocks: Iterator[bytes] | None = None
        self._state = self._current_state()
        self.name = os.fsencode(Path(str(getattr(self._source, "name", "upload"))).name)
        self.size = self._state[0] if self._state else None  # None for what can be read only once
        self._sent = 0

    def seek(self, _start: int) -> None:
        """httpx rewinds each part before it sends it."""
        self._on_read(-self._sent)
        self._blocks, self._sent = None, 0

    def read(self, size: int) -> bytes:
        self._blocks = self._blocks or self._read_blocks(size)
        return next(self._blocks, b"")

    def digest(self) -> bytes:
        with self._opened() as file:
            readable: Any = file
            return hashlib.file_digest(readable, "sha256").digest()

    def _read_blocks(self, size: int) -> Iterator[bytes]:
        with self._opened() as file:
            while block := file.read(size):
                self._sent += len(block)
                self._on_read(len(block))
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
        self._parts = [_Part(source, self._report) for source in sources]
        self._on_progress = on_progress
        self._sent = 0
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

    def send(self, transport: Transport, kind: type[Result], path: str, **request: Any) -> Result:
        files = [
            ("files", (part.name.decode(errors="replace"), part, "application/octet-stream"))
            for part in self._parts
        ]
        sender = transport if self._is_repeatable else transport.once(transport.timeout)
        return transport.read(kind, sender.send("POST", path, files=files, **request))

    def _report(self, size: int) -> None:
        self._sent += size
        if self._on_progress:
            self._on_progress(self._sent, self._total)
