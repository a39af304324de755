"""The files in a zip or tar archive, in the archive's order. A name is never used as a path."""

import stat
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple, Self

from tokenry import folders
from tokenry.errors import InvalidInput
from tokenry.intake.streams import CHUNK_BYTES, Allowance, as_file, read_chunks

# These mark xlsx, docx, ods and epub files, which are zip archives of XML.
_OFFICE_MARKERS = {"[Content_Types].xml", "mimetype"}


class Member(NamedTuple):
    name: str
    chunks: Iterator[bytes] | None  # None for a link, a device or the like


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:265] in (b"ustar\x0000", b"ustar  \x00")


def zip_members(file: IO[bytes], source: str, allowance: Allowance) -> Iterator[Member]:
    with folders.open_zip(file, source, partial(_bad_archive, source)) as archive:
        if _OFFICE_MARKERS.intersection(archive.namelist()):
            raise InvalidInput(
                "unsupported_file",
                f"{source} is an office document, such as xlsx, ods or docx. Of these only xlsx "
                "is read: give it a name that ends in .xlsx, or send format=xlsx.",
            )
        entries = [entry for entry in archive.infolist() if not _is_hidden(entry.filename)]
        allowance.require(sum(entry.file_size for entry in entries))
        for entry in entries:
            if stat.S_ISLNK(entry.external_attr >> 16):
                yield Member(entry.filename, None)
            elif not entry.filename.endswith("/"):
                with archive.open(entry) as content:
                    yield Member(entry.filename, _chunks(content, source))


def tar_members(chunks: Iterator[bytes], source: str) -> Iterator[Member]:
    limited: Any = folders.LimitedListing(as_file(chunks), source)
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


def _is_hidden(path: str) -> bool:
    return folders.is_hidden(folders.names_in(path))


def _chunks(content: IO[bytes], source: str) -> Iterator[bytes]:
    with _reporting_damage(source):
        yield from read_chunks(content)


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (*folders.DAMAGE, tarfile.TarError):
        raise _bad_archive(source, folders.DAMAGED) from None


def _bad_archive(source: str, cause: str) -> InvalidInput:
    return InvalidInput("bad_archive", f"{source} {cause}")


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
