"""JSON answers that are sent as they are written, so a long one is never held in memory.

Writing in blocks also lets other threads take the GIL, and ends the work when the client leaves.
"""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from types import NoneType
from typing import Any

import orjson

from tokenry.api.http.answers import write_json
from tokenry.contract.declaring import Answer
from tokenry.contract.json_form import members_of
from tokenry.settings import KIB, MIB
from tokenry.tokenizer.engines.interface import ids_as_json

BLOCK_BYTES = 256 * KIB
IDS_PER_BLOCK = 128 * KIB
_FEW_IDS = 1024
# An answer up to this long is sent whole, with a Content-Length.
_WHOLE_BYTES = MIB
_SCALARS = frozenset({str, int, float, bool, NoneType, orjson.Fragment})


JsonBody = bytes | Iterator[bytes]  # a short answer whole, or a long one in blocks


@dataclass(frozen=True)
class Written:
    """One JSON value, as the parts of its text."""

    parts: Iterable[bytes]


def written(parts: Iterable[bytes]) -> Any:
    """Stand in for a field of a declared answer, with JSON that is written as it is sent.

    Parts in a list are short, and are joined at once.
    """
    return orjson.Fragment(b"".join(parts)) if type(parts) is list else Written(parts)


def lazily(items: Iterable[Any]) -> Any:
    """Stand in for a list in a declared answer, with items that are made as they are sent."""
    return iter(items)


def json_body(value: Any) -> JsonBody:
    """Write an answer as `json_parts` does. Bytes are taken to be JSON already.

    Most of a long answer is written after the handler has returned and the status has been sent.
    So check the request first, and use nothing of `context` in an iterator.
    """
    if isinstance(value, bytes):
        return value
    if isinstance(value, Answer):
        value = members_of(value)
    if type(value) is dict and not _is_lazy(value):
        return write_json(value)
    return whole_or_blocks(json_parts(value))


def is_flat(members: dict[str, Any]) -> bool:
    """Whether an object holds no list or object."""
    return _SCALARS.issuperset(map(type, members.values()))


def whole_or_blocks(parts: Iterable[bytes]) -> bytes | Iterator[bytes]:
    """Join the parts of a short answer. Return those of a long one in blocks."""
    remaining = iter(parts)
    first, ended = _take(remaining, _WHOLE_BYTES)
    return b"".join(first) if ended else _blocks(chain(_drained(first), remaining))


def json_parts(value: Any) -> Iterator[bytes]:
    """Write JSON. An iterator becomes an array, and is read one item at a time.

    An iterator or a `Written` may be the value itself, an iterator's item, or a member of a
    dictionary or an `Answer` in one of these places. Anything else is written in one call.
    """
    if isinstance(value, Answer):
        value = members_of(value)
    if isinstance(value, Written):
        yield from value.parts
    elif isinstance(value, Iterator):
        yield b"["
        for position, item in enumerate(value):
            if position:
                yield b","
            yield from json_parts(item)
        yield b"]"
    elif isinstance(value, dict) and _is_lazy(value):
        for position, (name, member) in enumerate(value.items()):
            yield b"%b%b:" % (b"," if position else b"{", orjson.dumps(name))
            yield from json_parts(member)
        yield b"}"
    else:
        yield write_json(value)


def array_parts(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Write a JSON array from blocks that each hold one or more items, with commas between."""
    yield b"["
    for position, block in enumerate(blocks):
        if position:
            yield b","
        yield block
    yield b"]"


def id_blocks(ids: memoryview) -> Iterator[bytes]:
    for at in range(0, len(ids), IDS_PER_BLOCK):
        yield ids_as_json(ids[at : at + IDS_PER_BLOCK])[1:-1]


def id_array(ids: memoryview) -> Iterable[bytes]:
    return [ids_as_json(ids)] if len(ids) <= _FEW_IDS else array_parts(id_blocks(ids))


def is_utf8(data: bytes) -> bool:
    try:
        if len(data) <= BLOCK_BYTES:
            data.decode()
        else:
            for _ in codecs.iterdecode(_slices(data), "utf-8"):
                pass
    except UnicodeDecodeError:
        return False
    return True


def utf8_string(data: bytes) -> Any:
    """The bytes as a JSON string, with U+FFFD for what is not UTF-8."""
    if len(data) <= BLOCK_BYTES:
        return data.decode(errors="replace")
    texts = codecs.iterdecode(_slices(data), "utf-8", "replace")
    return _quoted(orjson.dumps(text)[1:-1] for text in texts)


def hex_string(data: bytes) -> Any:
    if len(data) <= BLOCK_BYTES:
        return data.hex()
    return _quoted(block.hex().encode() for block in _slices(data))


def _is_lazy(members: dict[str, Any]) -> bool:
    return not is_flat(members) and any(
        type(member) is Written
        or hasattr(member, "__next__")
        or (type(member) is dict and _is_lazy(member))
        or (isinstance(member, Answer) and _is_lazy(vars(member)))
        for member in members.values()
    )


def _quoted(parts: Iterable[bytes]) -> Written:
    return Written(chain([b'"'], parts, [b'"']))


def _slices(data: bytes) -> Iterator[bytes]:
    return (data[at : at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES))


def _blocks(parts: Iterator[bytes]) -> Iterator[bytes]:
    ended = False
    while not ended:
        block, ended = _take(parts, BLOCK_BYTES)
        yield b"".join(block)


def _drained(parts: list[bytes]) -> Iterator[bytes]:
    """Let go of each part as it is sent, so that the next can have its memory."""
    parts.reverse()
    while parts:
        yield parts.pop()


def _take(parts: Iterator[bytes], size: int) -> tuple[list[bytes], bool]:
    """Take parts until they pass `size` bytes, and say whether they ran out."""
    taken = []
    for part in parts:
        taken.append(part)
        size -= len(part)
        if size < 0:
            return taken, False
    return taken, True
