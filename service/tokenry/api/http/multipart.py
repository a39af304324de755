"""A multipart body, one part at a time, with no part held in memory or written to disk."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import IO

from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.http import parse_options_header
from werkzeug.sansio import multipart

from tokenry.api.http.bodies import Body
from tokenry.api.http.problems import Malformed, Unsupported
from tokenry.settings import MIB

MULTIPART_TYPE = "multipart/form-data"
MAX_PARTS = 10_000
_READ_BYTES = MIB // 4


class _Events:
    def __init__(self, body: Body | IO[bytes], boundary: str) -> None:
        self._body = body
        self._decoder = multipart.MultipartDecoder(
            boundary.encode("latin-1"), max_form_memory_size=MIB, max_parts=MAX_PARTS
        )

    def next(self) -> multipart.Event:
        try:
            while isinstance(event := self._decoder.next_event(), multipart.NeedData):
                self._decoder.receive_data(self._body.read(_READ_BYTES) or None)
        except (ValueError, RequestEntityTooLarge):
            raise Malformed(
                "malformed_multipart",
                "The multipart body is cut short, does not match its boundary, "
                f"or has more than {MAX_PARTS:,} parts.",
                limit=MAX_PARTS,
            ) from None
        return event


class Part:
    """A file or a form field. It can be read until the next part is asked for."""

    def __init__(self, head: multipart.Field | multipart.File, events: _Events) -> None:
        self.name = head.name or ""
        self.filename = None
        if isinstance(head, multipart.File):
            self.filename = PureWindowsPath(head.filename).name  # knows both kinds of slash
        self.media_type = head.headers.get("Content-Type")
        self._events = events
        self._pending = bytearray()
        self._more = True

    def read(self, size: int) -> bytes:
        while self._more and len(self._pending) < size:
            event = self._events.next()
            assert isinstance(event, multipart.Data)
            self._pending += event.data
            self._more = event.more_data
        data = bytes(self._pending[:size])
        del self._pending[:size]
        return data


def read_parts(body: Body | IO[bytes], content_type: str | None) -> Iterator[Part]:
    media_type, options = parse_options_header(content_type)
    if media_type.lower() != MULTIPART_TYPE or not options.get("boundary"):
        raise Unsupported(
            "multipart_required",
            f"Send the files as {MULTIPART_TYPE} with a boundary, as `curl -F files=@FILE` does.",
        )
    events = _Events(body, options["boundary"])
    while not isinstance(event := events.next(), multipart.Epilogue):
        if isinstance(event, multipart.Field | multipart.File):
            yield Part(event, events)
