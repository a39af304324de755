"""gzip, zstd, xz and bzip2, recognised by their first bytes."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tokenry.errors import InvalidInput
from tokenry.intake.streams import CHUNK_BYTES, Allowance, as_file, read_chunks, size_of, spooled

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Codec(NamedTuple):
    name: str
    error_code: str
    signature: bytes  # a regular expression
    open: Callable[[Any], Any]
    best_ratio: int  # no file unpacks to more than this many times its size


CODECS = (
    Codec("gzip", "bad_gzip", rb"\x1f\x8b", gzip.open, 1_032),
    # pzstd starts a file with a skippable frame.
    Codec("zstd", "bad_zstd", rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open, 2**16),
    Codec("xz", "bad_xz", rb"\xfd7zXZ\x00", lzma.open, 2**13),
    Codec("bzip2", "bad_bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open, 2**26),
)
EXTENSIONS = (".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2")


def codec_of(head: bytes) -> Codec | None:
    return next((codec for codec in CODECS if re.match(codec.signature, head)), None)


def decompress(
    codec: Codec, chunks: Iterator[bytes], source: str, allowance: Allowance
) -> Iterator[bytes]:
    if not allowance.is_limited:
        with _reporting_damage(codec, source), codec.open(as_file(chunks)) as content:
            yield from read_chunks(content)
        return
    with spooled(chunks) as file, _reporting_damage(codec, source), codec.open(file) as content:
        # Measuring first refuses a file that is too large before any of it reaches the database.
        if size_of(file) * codec.best_ratio > allowance.left:
            while content.read(CHUNK_BYTES):
                allowance.require(content.tell())
            content.seek(0)
        yield from read_chunks(content)


@contextmanager
def _reporting_damage(codec: Codec, source: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError):
        advice = ", with no `--long` above 27" if codec.name == "zstd" else ""
        raise InvalidInput(
            codec.error_code,
            f"{source} is a {codec.name} file that is damaged or cut short. "
            f"Compress it again{advice}.",
        ) from None
