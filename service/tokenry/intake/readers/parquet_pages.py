"""The headers of a Parquet column's pages, which say how much each unpacks to.

pyarrow unpacks a page whole, and does not show these. They are in Thrift's compact protocol.
"""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple

_KIND, _UNPACKED_BYTES, _PACKED_BYTES = 1, 2, 3  # fields of a header
_DICTIONARY_PAGE = 2
_TRUE, _FALSE, _I32, _I64, _BINARY, _STRUCT = 1, 2, 5, 6, 8, 12  # Thrift's types
_HEADER_BYTES = (2**8, 2**14, 2**24)  # tried in turn, since a header may quote a page's values
_MAX_DEPTH = 8


class Page(NamedTuple):
    is_dictionary: bool
    unpacked_bytes: int


class DamagedHeader(Exception):
    pass


def pages_of(content: IO[bytes], chunk: Any) -> Iterator[Page]:
    """Yield the pages of a column in one row group. `chunk` is pyarrow's metadata for that."""
    offset = chunk.data_page_offset
    if 0 < (chunk.dictionary_page_offset or 0) < offset:
        offset = chunk.dictionary_page_offset
    end = offset + chunk.total_compressed_size
    while offset < end:
        fields, header_bytes = _header_at(content, offset)
        if min(fields.get(each, -1) for each in (_KIND, _UNPACKED_BYTES, _PACKED_BYTES)) < 0:
            raise DamagedHeader
        yield Page(fields[_KIND] == _DICTIONARY_PAGE, fields[_UNPACKED_BYTES])
        offset += header_bytes + fields[_PACKED_BYTES]


def _header_at(content: IO[bytes], offset: int) -> tuple[dict[int, int], int]:
    if offset < 0:
        raise DamagedHeader
    for size in _HEADER_BYTES:
        content.seek(offset)
        try:
            return _read_struct(content.read(size), 0)
        except IndexError:
            continue
    raise DamagedHeader


def _read_struct(data: bytes, at: int, depth: int = 0) -> tuple[dict[int, int], int]:
    """Return a struct's 32-bit integers by their fields' numbers, and where it ends."""
    fields: dict[int, int] = {}
    field = 0
    while head := data[at]:
        step, kind = divmod(head, 16)
        field, at = (field + step, at + 1) if step else _read_integer(data, at + 1)
        if field in fields or not 0 < field < 2**8:  # pyarrow might read it otherwise
            raise DamagedHeader
        if kind == _I32:
            fields[field], at = _read_integer(data, at)
        elif kind == _I64:
            _, at = _read_varint(data, at)
        elif kind == _BINARY:
            length, at = _read_varint(data, at)
            at += length
        elif kind == _STRUCT and depth < _MAX_DEPTH:
            _, at = _read_struct(data, at, depth + 1)
        elif kind not in (_TRUE, _FALSE):
            raise DamagedHeader
    return fields, at + 1


def _read_integer(data: bytes, at: int) -> tuple[int, int]:
    zigzag, at = _read_varint(data, at)
    return (zigzag >> 1) ^ -(zigzag & 1), at


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for length in range(10):
        byte = data[at + length]
        number |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return number, at + length + 1
    raise DamagedHeader
