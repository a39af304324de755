"""The files in a zip or tar archive, in the archive's order. A name is never used as a path."""

import stat
import struct
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import IO, Any, NamedTuple, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from tokenry.errors import InvalidInput, TooLarge
from tokenry.folders import is_hidden
from tokenry.intake.streams import CHUNK_BYTES, Allowance, as_file, read_chunks

# zipfile and tarfile hold a zip's directory or a tar member's header whole.
_MAX_LISTING_BYTES = 32 * 2**20
# These mark xlsx, docx, ods and epub files, which are zip archives of XML.
_OFFICE_MARKERS = {"[Content_Types].xml", "mimetype"}
# RuntimeError stands for a password, or for a feature that zipfile lacks.
_DAMAGE = (
    *(BadZipFile, tarfile.TarError, zlib.error, struct.error),
    *(EOFError, OSError, RuntimeError, ValueError),
)


class Member(NamedTuple):
    name: str
    chunks: Iterator[bytes] | None  # None for a link, a device or the like


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:265] in (b"ustar\x0000", b"ustar  \x00")


def open_zip(file: IO[bytes], source: str) -> ZipFile:
    limited = _LimitedListing(file, source)
    archive = ZipFile(limited)
    limited.is_listing = False
    if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in archive.infolist()):
        # zipfile unpacks the other methods with no bound on memory.
        raise InvalidInput(
            "bad_archive", f"{source} uses a zip method other than Deflate. Pack it with `zip`."
        )
    return archive


def zip_members(file: IO[bytes], source: str, allowance: Allowance) -> Iterator[Member]:
    with _reporting_damage(source), open_zip(file, source) as archive:
        if _OFFICE_MARKERS.intersection(archive.namelist()):
            raise InvalidInput(
                "unsupported_file",
                f"{source} is an office document, such as xlsx, ods or docx. Of these only xlsx "
                "is read: give it a name that ends in .xlsx, or send format=xlsx.",
            )
        entries = [entry for entry in archive.infolist() if not _is_hidden(entry.filename)]
        # zipfile yields no more of an entry than its stated size.
        allowance.require(sum(entry.file_size for entry in entries))
        for entry in entries:
            if stat.S_ISLNK(entry.external_attr >> 16):
                yield Member(entry.filename, None)
            elif not entry.filename.endswith("/"):
                with archive.open(entry) as content:
                    yield Member(entry.filename, _chunks(content, source))


def tar_members(chunks: Iterator[bytes], source: str) -> Iterator[Member]:
    limited: Any = _LimitedListing(as_file(chunks), source)
    with (
        _reporting_damage(source),
        tarfile.open(fileobj=limited, mode="r|", tarinfo=_StrictHeader) as archive,
    ):
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
            limited.is_listing = False
            content = archive.extractfile(entry) if entry.isfile() else None
            if not (entry.isdir() or _is_hidden(entry.name)):
                yield Member(entry.name, content and _chunks(content, source))
            while content and not entry.issparse() and content.read(CHUNK_BYTES):
                pass
            limited.is_listing, limited.listed = True, 0
    # Reading to the end also checks the checksum of a compressed archive.
    for _ in chunks:
        pass


def _is_hidden(name: str) -> bool:
    return is_hidden(PureWindowsPath(name).parts)  # it takes either kind of slash


def _chunks(content: IO[bytes], source: str) -> Iterator[bytes]:
    with _reporting_damage(source):
        yield from read_chunks(content)


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise InvalidInput(
            "bad_archive",
            f"{source} is an archive that is damaged, cut short or protected by a password. "
            "Pack it again.",
        ) from None


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError from error


class _LimitedListing:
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
                )
        return self._file.read(size)
