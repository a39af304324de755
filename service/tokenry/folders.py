"""Folders and zip archives as users hand them over: which files count, and unzipping safely."""

import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from tokenry.errors import TokenryError, TooLarge

Names = Sequence[str]  # of the folders down to a file, and then of the file

# Hadoop, Spark, Dask and Delta Lake keep their own records under these names.
_BOOKKEEPING = re.compile(
    r"_(SUCCESS|metadata|common_metadata|temporary|delta_log|spark_metadata)"
    r"|_(started|committed)_\w+"
)
_PART_OF_A_TABLE = re.compile(r"part[-.]\d.*|.*\.parquet")

# zipfile and tarfile hold a zip's directory or a tar member's header whole.
_MAX_LISTING_BYTES = 32 * 2**20
# What reading a damaged archive raises. RuntimeError is a password, or a feature that Python lacks.
DAMAGE = (
    *(BadZipFile, zlib.error, struct.error),
    *(EOFError, IndexError, OSError, RuntimeError, ValueError),
)
DAMAGED = "is an archive that is damaged, cut short or protected by a password. Pack it again."


def is_hidden(names: Names) -> bool:
    return any(name == "__MACOSX" or (name.startswith(".") and name != "..") for name in names)


def is_bookkeeping(names: Names) -> bool:
    return any(map(_BOOKKEEPING.fullmatch, names))


def side_files(files: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Return those that are no data: as in pyarrow, all under a leading `_` in a table's folder.

    In any other folder such a name is an ordinary one, as `__init__.py` is.
    """
    files = list(files)
    tables = {
        names[:depth]
        for names in files
        for depth, name in enumerate(names)
        if _BOOKKEEPING.fullmatch(name) or _PART_OF_A_TABLE.fullmatch(name)
    }
    return {
        names
        for names in files
        for depth, name in enumerate(names)
        if name.startswith("_") and names[:depth] in tables
    }


def data_files_in(folder: Path) -> list[Path]:
    """Return the files under a folder in order, without hidden ones and side files."""
    files = [file.relative_to(folder).parts for file in folder.rglob("*") if file.is_file()]
    kept = sorted(set(files) - side_files(files))
    return [folder.joinpath(*names) for names in kept if not is_hidden(names)]


def names_in(path: str) -> Names:
    """Split a path in an archive, which may have either kind of slash."""
    return PureWindowsPath(path).parts


@contextmanager
def open_zip(
    file: IO[bytes], source: str, refusal: Callable[[str], TokenryError]
) -> Iterator[ZipFile]:
    """Open a zip in which no entry can unpack to more than its stated size.

    `refusal` makes the caller's error from the end of a sentence, such as `DAMAGED`.
    """
    limited = LimitedListing(file, source)
    try:
        with ZipFile(limited) as archive:
            limited.is_listing = False
            methods = {entry.compress_type for entry in archive.infolist()}
            if methods - {ZIP_STORED, ZIP_DEFLATED}:  # zipfile unpacks the others with no bound
                raise refusal("uses a zip method other than Deflate. Pack it with `zip`.")
            yield archive
    except DAMAGE:
        raise refusal(DAMAGED) from None


class LimitedListing:
    """A file that limits how much is read while `is_listing`."""

    def __init__(self, file: IO[bytes], source: str) -> None:
        self.is_listing, self.listed = True, 0
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self._file, self._source = file, source

    def read(self, size: int = -1) -> bytes:
        if self.is_listing:
            self.listed += max(size, 0)
            if self.listed > _MAX_LISTING_BYTES:
                raise TooLarge(
                    "archive_too_large",
                    f"{self._source} has more than {_MAX_LISTING_BYTES // 2**20} MiB of file "
                    "names and headers. Pack it as several archives, or as a tar archive.",
                    limit=_MAX_LISTING_BYTES,
                )
        return self._file.read(size)
