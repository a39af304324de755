"""A stored file that can be read in any order, and that raises if a byte of it has changed."""

import hashlib
import io
from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64, xxh3_64_digest

from tokenry.cache import Cache
from tokenry.errors import Conflict
from tokenry.object_store import Location, Storage
from tokenry.object_store.backend import file_missing

BLOCK_BYTES = 4 * 2**20  # stored checksums depend on it, so it never changes
_CHECKSUM_BYTES = 8


class CheckedFile(io.RawIOBase):
    """Reads whole blocks, and compares each with its checksum before giving any of it out.

    With no `checksums`, it records each block's when the block is first read.
    """

    def __init__(
        self, storage: Storage, location: Location, size: int, checksums: bytes | None = None
    ) -> None:
        self._storage, self._backend = storage, storage.backend(location)
        self._location, self._size = location, size
        self._checksums = checksums
        self._recorded: dict[int, bytes] = {}
        self._sha256, self._blocks_hashed = hashlib.sha256(), 0
        self._position = 0
        self._blocks = Cache(3)  # a Parquet reader moves between two columns and the footer
        self._check_size()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a position before the start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        data = b"".join(self.slices(start, self._size if size < 0 else start + size))
        self._position += len(data)
        return data

    def slices(self, start: int, end: int, longest: int = BLOCK_BYTES) -> Iterator[bytes]:
        while start < min(end, self._size):
            index, offset = divmod(start, BLOCK_BYTES)
            data = self._block(index)[offset : offset + min(end - start, longest)]
            start += len(data)
            yield data

    def finish_recording(self) -> tuple[str, bytes]:
        """Read what is still unread, and return the file's SHA-256 and its blocks' checksums."""
        count = -(-self._size // BLOCK_BYTES)
        while self._blocks_hashed < count:
            self._block(self._blocks_hashed)
        self._check_size()
        return self._sha256.hexdigest(), b"".join(self._recorded[at] for at in range(count))

    def _block(self, index: int) -> bytes:
        block = self._blocks.get(index, lambda: (self._fetch(index), 1))
        if self._checksums is None and index == self._blocks_hashed:
            self._sha256.update(block)
            self._blocks_hashed += 1
        return block

    def _fetch(self, index: int) -> bytes:
        self._storage.check()
        start = index * BLOCK_BYTES
        size = min(BLOCK_BYTES, self._size - start)
        block = self._backend.read(self._location, start, size)
        checksum = xxh3_64_digest(block)
        if self._checksums is None:
            expected = self._recorded.setdefault(index, checksum)
        else:
            expected = self._checksums[index * _CHECKSUM_BYTES : (index + 1) * _CHECKSUM_BYTES]
        if len(block) != size or checksum != expected:
            raise file_changed(self._location)
        return block

    def _check_size(self) -> None:
        size = self._backend.size(self._location)
        if size != self._size:
            raise (file_missing if size is None else file_changed)(self._location)


class Hashes(NamedTuple):
    size: int
    sha256: str
    checksums: bytes  # with which a `CheckedFile` can read the file


class RunningHashes:
    """Hashes a file from its parts, which come in order."""

    def __init__(self) -> None:
        self.size, self._sha256 = 0, hashlib.sha256()
        self._blocks: list[xxh3_64] = []

    def update(self, data: memoryview) -> None:
        self._sha256.update(data)
        while data:
            if not self.size % BLOCK_BYTES:
                self._blocks.append(xxh3_64())
            part = data[: BLOCK_BYTES - self.size % BLOCK_BYTES]
            self._blocks[-1].update(part)
            self.size, data = self.size + len(part), data[len(part) :]

    def result(self) -> Hashes:
        checksums = b"".join(block.digest() for block in self._blocks)
        return Hashes(self.size, self._sha256.hexdigest(), checksums)


def file_changed(file: Location) -> Conflict:
    return Conflict(
        "file_changed",
        f"{file.url} has changed since it was recorded. Put it back as it was, or make its corpus "
        "or dataset again.",
        url=file.url,
    )
