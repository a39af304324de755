"""The metadata at the start of a GGUF file.

The `gguf` package is not used, because it needs the whole file with its weights, and takes seconds
for each vocabulary.
"""

import io
import mmap
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tokenry.formats.common.refusals import bad_file, cut_short

MAGIC = b"GGUF"
MAX_HEADER_BYTES = 2**30  # real ones are under 20 MB

_VERSIONS = (2, 3)
_ALIGNMENT = 32
_STRING, _ARRAY = 8, 9
# The other types of value, as `struct` names them.
_NUMBERS = dict(zip((*range(8), 10, 11, 12), "BbHhIif?Qqd", strict=True))
_TYPE_OF = {layout: kind for kind, layout in _NUMBERS.items()}

Entries = Mapping[str, Any]  # texts, flags and counts, and lists of texts, integers or floats


class Header(NamedTuple):
    # A string is left as bytes, since one that is never used need not be UTF-8.
    metadata: dict[str, Any]
    size: int  # the bytes that the metadata takes, from the start of the file


def read_header(name: str, data: bytes | mmap.mmap) -> Header:
    """`data` is the file, or any start of it that holds all the metadata."""
    try:
        return _Parser(name, data).header()
    except (struct.error, OverflowError):
        raise cut_short(name, "its header breaks off before the end") from None


def header_of(path: Path) -> io.BytesIO | None:
    """Return the header alone if `path` is a GGUF, whatever its name. No weights are read."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            return None
        mapped = min(path.stat().st_size, MAX_HEADER_BYTES)
        with mmap.mmap(file.fileno(), mapped, access=mmap.ACCESS_READ) as data:
            header = io.BytesIO(data[: read_header(path.name, data).size])
    header.name = path.name
    return header


def write_header(entries: Entries) -> bytes:
    """Return a GGUF that holds these entries and no tensor."""
    fields = (_string(key) + _typed(value) for key, value in entries.items())
    data = MAGIC + struct.pack("<IQQ", _VERSIONS[-1], 0, len(entries)) + b"".join(fields)
    return data + bytes(-len(data) % _ALIGNMENT)


def _typed(value: Any) -> bytes:
    match value:
        case str():
            return struct.pack("<I", _STRING) + _string(value)
        case int():
            layout = "?" if isinstance(value, bool) else "I"
            return struct.pack(f"<I{layout}", _TYPE_OF[layout], value)
        case [int() | float() as first, *_]:
            layout, count = "i" if isinstance(first, int) else "f", len(value)
            return struct.pack(f"<IIQ{count}{layout}", _ARRAY, _TYPE_OF[layout], count, *value)
    return struct.pack("<IIQ", _ARRAY, _STRING, len(value)) + b"".join(map(_string, value))


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<Q", len(data)) + data


class _Parser:
    def __init__(self, name: str, data: bytes | mmap.mmap) -> None:
        self._name, self._data, self._offset = name, data, len(MAGIC)
        # The version is a small number, so it shows the byte order.
        self._order = ">" if data[4:6] == b"\0\0" else "<"

    def header(self) -> Header:
        version, _tensors, entries = self._numbers("IQQ")
        if version not in _VERSIONS:
            reason = f"is a GGUF of version {version}, and tokenry reads versions 2 and 3."
            raise bad_file("invalid_vocabulary", self._name, reason)
        metadata = {}
        for _ in range(entries):
            key = self._strings(1)[0].decode(errors="replace")
            if not key:
                raise bad_file("invalid_vocabulary", self._name, "has a damaged header.")
            metadata[key] = self._value()
        return Header(metadata, self._offset)

    def _value(self) -> Any:
        (kind,) = self._numbers("I")
        return self._values(*self._numbers("IQ")) if kind == _ARRAY else self._values(kind, 1)[0]

    def _values(self, kind: int, count: int) -> list[Any]:
        if kind == _STRING:
            return self._strings(count)
        if kind not in _NUMBERS:
            reason = f"has a damaged header: a value is of the type {kind}."
            raise bad_file("invalid_vocabulary", self._name, reason)
        return list(self._numbers(f"{count}{_NUMBERS[kind]}"))

    def _numbers(self, layout: str) -> tuple[Any, ...]:
        numbers = struct.unpack_from(self._order + layout, self._data, self._offset)
        self._offset += struct.calcsize(self._order + layout)
        return numbers

    def _strings(self, count: int) -> list[bytes]:
        data, end, size, strings = self._data, self._offset, len(self._data), []
        read_length = struct.Struct(self._order + "Q").unpack_from
        if count * 8 > size - end:
            raise struct.error
        for _ in range(count):
            start = end + 8
            end = start + read_length(data, end)[0]
            if end > size:
                raise struct.error
            strings.append(data[start:end])
        self._offset = end
        return strings
