"""What each kind of storage offers, and how it fails."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, Protocol

from tokenry.errors import NotFound, TokenryError
from tokenry.object_store.locations import Location
from tokenry.object_store.patterns import Pattern


class StorageUnreachable(TokenryError):
    """Not `Unavailable`, which a worker takes to mean its database."""

    status = 503


class StorageRefused(TokenryError):
    status = 502


class Backend(Protocol):
    def find(self, pattern: Pattern) -> Iterator[tuple[Location, int]]:
        """Yield each matching file with its size, in any order."""

    def size(self, file: Location) -> int | None:
        """None if there is no such file."""

    def read(self, file: Location, start: int, size: int) -> bytes:
        """Return fewer bytes only at the file's end."""

    def draft(self, folder: Location, owner: str) -> AbstractContextManager[IO[bytes]]:
        """A temporary file that `create` can publish in the folder."""

    def create(self, file: Location, draft: IO[bytes], sha256: str) -> bool:
        """Publish the whole draft at once. If the name is taken, change nothing and say False."""

    def holds(self, file: Location, size: int, sha256: str) -> bool:
        """Whether the file exists, with the content that `create` was given."""

    def remove(self, file: Location) -> None: ...

    def remove_drafts(self, folder: Location, owner: str) -> None:
        """Remove the drafts that killed processes left."""


def file_missing(file: Location) -> NotFound:
    return NotFound("file_missing", f"{file.url} is gone. Put it back as it was.", url=file.url)
