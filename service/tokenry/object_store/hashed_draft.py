"""A new file that is hashed, and sent to the disk, while it is still being written."""

import io
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from tokenry.object_store.checked_file import BLOCK_BYTES, Hashes, RunningHashes

_WORTH_A_THREAD_BYTES = 2**18


class HashedDraft(io.RawIOBase):
    """Wraps an empty file. If that is not written in order, it is read again to be hashed."""

    def __init__(self, file: IO[bytes], *, will_be_synced: bool) -> None:
        self.file = file
        self._hashes: RunningHashes | None = RunningHashes()
        self._hasher = ThreadPoolExecutor(1, "hasher")
        self._will_be_synced = will_be_synced
        self._sent_bytes = 0

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.file.seek(offset, whence)

    def tell(self) -> int:
        return self.file.tell()

    def read(self, size: int = -1) -> bytes:
        return self.file.read(size)

    def truncate(self, size: int | None = None) -> int:
        size = self.file.truncate(size)
        self._expect_hashed(size)
        return size

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        self._expect_hashed(self.tell())
        if self._hashes is None:
            self.file.write(view)
        elif len(view) < _WORTH_A_THREAD_BYTES:
            self.file.write(view)
            self._hashes.update(view)
        else:
            hashing = self._hasher.submit(self._hashes.update, view)
            self.file.write(view)
            hashing.result()
        if self._will_be_synced and self.tell() >= self._sent_bytes + BLOCK_BYTES:
            self._start_syncing()
        return len(view)

    def close(self) -> None:
        self._hasher.shutdown()
        super().close()

    def hashes(self) -> Hashes:
        if self._hashes is None:
            self._hashes = RunningHashes()
            self.seek(0)
            while block := self.read(BLOCK_BYTES):
                self._hashes.update(memoryview(block))
        return self._hashes.result()

    def _expect_hashed(self, size: int) -> None:
        if self._hashes and self._hashes.size != size:
            self._hashes = None

    def _start_syncing(self) -> None:
        """On Linux this advice starts writing pages out, and frees those that have been written."""
        if sys.platform == "linux":
            will_be_read = self._hashes is None
            start = self._sent_bytes if will_be_read else 0
            os.posix_fadvise(self.file.fileno(), start, 0, os.POSIX_FADV_DONTNEED)
        self._sent_bytes = self.tell()
