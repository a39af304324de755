"""What passes between a parent and its child: frames, each a kind, a length and a payload.

The parent's payloads are pickles. A child may have been taken over by the file that it parsed, so
its payloads are plain data, which the parent checks.
"""

import json
import struct
from enum import IntEnum
from typing import IO, NamedTuple

from tokenry import errors
from tokenry.errors import TokenryError

_HEAD = struct.Struct("<BQ")


class Kind(IntEnum):
    CALL = 1  # to the child: a function and its allowance
    ITEM = 2  # to the child: the next item of the call's feed
    FEED_ENDED = 3
    NEXT_ITEM = 4  # from the child, as are the rest
    RESULT = 5  # MessagePack
    ERROR = 6  # a `TokenryError`, as JSON
    FAULT = 7  # the traceback of any other exception


class Frame(NamedTuple):
    kind: int
    payload: bytes


class Allowance(NamedTuple):
    """What one call may take. A child that passes it ends. None sets no limit."""

    memory_bytes: int | None = None  # of address space, on Linux only
    cpu_seconds: float | None = None


def write_frame(pipe: IO[bytes], kind: Kind, payload: bytes = b"") -> None:
    pipe.write(_HEAD.pack(kind, len(payload)) + payload)
    pipe.flush()


def read_frame(pipe: IO[bytes], max_bytes: int | None = None) -> Frame | None:
    """Return the next frame, or None if the other side has gone or sends over `max_bytes`."""
    if len(head := pipe.read(_HEAD.size)) < _HEAD.size:
        return None
    kind, length = _HEAD.unpack(head)
    if max_bytes is not None and length > max_bytes:
        return None
    payload = pipe.read(length)
    return Frame(kind, payload) if len(payload) == length else None


def dump_error(error: TokenryError) -> bytes:
    parts = [error.status, error.code, error.detail, error.pointer, error.parameters]
    return json.dumps(parts).encode()


def load_error(payload: bytes) -> TokenryError:
    """Rebuild an error as the class in `errors` that has its status."""
    status, code, detail, pointer, parameters = json.loads(payload)
    classes = (each for each in TokenryError.__subclasses__() if each.__module__ == errors.__name__)
    error_class = next((each for each in classes if each.status == status), TokenryError)
    return error_class(code, detail, pointer, **parameters)
