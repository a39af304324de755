"""Files on a disk that the workers share. A symbolic link is followed only within the prefixes."""

import errno
import hashlib
import os
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from tokenry.access import current_scope, out_of_scope
from tokenry.errors import OutOfSpace
from tokenry.object_store.backend import StorageRefused, file_missing
from tokenry.object_store.locations import Location, outside_prefixes, parse_location
from tokenry.object_store.patterns import Pattern

_GONE = (FileNotFoundError, NotADirectoryError)


class LocalFiles:
    def __init__(self, prefixes: Sequence[Location]) -> None:
        self._prefixes = prefixes

    def find(self, pattern: Pattern) -> Iterator[tuple[Location, int]]:
        if not pattern.has_wildcard and (size := self.size(pattern.base)) is not None:
            yield pattern.base, size
        else:
            yield from self._walk(pattern, (), set())

    def size(self, file: Location) -> int | None:
        with _reporting(file), suppress(*_GONE):
            found = self._resolve(file).stat()
            return found.st_size if stat.S_ISREG(found.st_mode) else None
        return None

    def read(self, file: Location, start: int, size: int) -> bytes:
        with _reporting(file), self._open(file) as content:
            content.seek(start)
            return content.read(size)

    @contextmanager
    def draft(self, folder: Location, owner: str) -> Iterator[IO[bytes]]:
        with _reporting(folder):
            parent = self._resolve(folder)
            parent.mkdir(parents=True, exist_ok=True)
            path = parent / f".tokenry-{owner}-{uuid.uuid4().hex}"
            try:
                with path.open("x+b") as file:
                    yield file
            finally:
                path.unlink(missing_ok=True)

    def create(self, file: Location, draft: IO[bytes], sha256: str) -> bool:
        with _reporting(file):
            draft.flush()
            os.fsync(draft.fileno())
            path = self._entry(file)
            try:
                os.link(draft.name, path)  # unlike a rename, it never replaces a file
            except FileExistsError:
                return False
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        return True

    def holds(self, file: Location, size: int, sha256: str) -> bool:
        with _reporting(file):
            if self._entry(file).is_symlink() or self.size(file) != size:
                return False
            with self._open(file) as content:
                readable: Any = content
                return hashlib.file_digest(readable, "sha256").hexdigest() == sha256

    def remove(self, file: Location) -> None:
        with _reporting(file):
            self._entry(file).unlink(missing_ok=True)

    def remove_drafts(self, folder: Location, owner: str) -> None:
        with _reporting(folder):
            for path in self._resolve(folder).glob(f".tokenry-{owner}-*"):
                path.unlink(missing_ok=True)

    def _walk(
        self, pattern: Pattern, names: tuple[str, ...], above: set[Path]
    ) -> Iterator[tuple[Location, int]]:
        folder = pattern.base.child(*names)
        entries: list[tuple[str, bool]] = []
        with _reporting(folder), suppress(*_GONE):
            path = self._resolve(folder)
            if path not in above:  # or a link has led in a circle
                with os.scandir(path) as found:
                    entries = [(entry.name, entry.is_dir()) for entry in found]
        for name, is_folder in entries:
            below = (*names, name)
            if is_folder:
                if pattern.may_match_under(below):
                    yield from self._walk(pattern, below, above | {path})
            elif pattern.matches(below):
                file = folder.child(name)
                if (size := self.size(file)) is not None:
                    yield file, size
                elif not (path / name).exists():
                    raise file_missing(file)

    def _resolve(self, location: Location) -> Path:
        path = _real_path(location)
        if not any(path.is_relative_to(_real_path(prefix)) for prefix in self._prefixes):
            raise outside_prefixes(location)
        scope = current_scope()
        if scope and scope.has_folder_for(location.url):
            own = (path for url in scope.storage for path in self._own_paths(parse_location(url)))
            if not any(map(path.is_relative_to, own)):
                detail = f"{location.url} is a link that leads outside this key's `storage`."
                raise out_of_scope(detail, scope)
        return path

    def _own_paths(self, folder: Location) -> Iterator[Path]:
        """Yield where a key's folder lies. Only the operator's part of its path may be a link."""
        for prefix in self._prefixes:
            if folder.is_under(prefix) or prefix.is_under(folder):
                yield _real_path(prefix).joinpath(*folder.parts[len(prefix.parts) :])

    def _entry(self, file: Location) -> Path:
        """The name in its folder, even if that is a link."""
        return self._resolve(file._replace(parts=file.parts[:-1])) / file.parts[-1]

    def _open(self, file: Location) -> IO[bytes]:
        path = self._resolve(file)
        content = os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
        # A folder on the way may have been swapped for a link since the path was checked.
        opened = os.fstat(content.fileno())
        if _real_path(file) != path or not os.path.samestat(opened, path.lstat()):
            content.close()
            raise outside_prefixes(file)
        return content


def _real_path(location: Location) -> Path:
    return Path(os.path.realpath(f"/{location.path}"))


@contextmanager
def _reporting(location: Location) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise file_missing(location) from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise OutOfSpace("out_of_space", f"The disk of {location.url} is full.") from None
        raise StorageRefused(
            "storage_refused", f"{location.url} cannot be used: {error.strerror}."
        ) from None
