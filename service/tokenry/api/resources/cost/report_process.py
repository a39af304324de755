"""Prices a log in a child process, so that it takes no time from this process's other requests.

The child is fed each file's name and type, then its blocks, and then an empty block.
"""

import io
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import orjson

from tokenry.errors import Notice
from tokenry.intake import Upload, read_records
from tokenry.isolation.pool import Pool
from tokenry.settings import KIB, MIB

MAX_REPORTS = 4  # at once, in one HTTP process
_BLOCK_BYTES = 256 * KIB

_children = Pool(
    "cost reports",
    size=MAX_REPORTS,
    max_idle_bytes=192 * MIB,
    max_long_jobs=MAX_REPORTS,
    niceness=10,
)


class Task(NamedTuple):
    options: dict[str, Any]  # the fields of ReportOptions
    reading: dict[str, Any]  # arguments of read_records


def price_log(
    uploads: Iterator[Upload], task: Task, check: Callable[[], None]
) -> tuple[dict[str, Any], Iterator[bytes]]:
    """Return the report's summary, and the JSON of each of its groups."""
    work = partial(_report, task, tempfile.gettempdir())
    with _children.long_job():
        lines = io.BytesIO(_children.call(work, bytes, check=check, feed=_feed(uploads)))
    return orjson.loads(lines.readline()), lines


def _feed(uploads: Iterator[Upload]) -> Iterator[object]:
    for stream, *description in uploads:
        yield description
        yield from iter(partial(stream.read, _BLOCK_BYTES), b"")
        yield b""


class _FedStream:
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = blocks, b""

    def read(self, size: int, /) -> bytes:
        block = self._block or next(self._blocks, b"")
        self._block = block[size:]
        return block[:size]


def _fed_uploads(feed: Iterator[Any]) -> Iterator[Upload]:
    for description in feed:
        blocks = iter(feed.__next__, b"")
        yield Upload(_FedStream(blocks), *description)
        deque(blocks, maxlen=0)  # skips what the reader left of this file


def _report(task: Task, temporary_folder: str, feed: Iterator[Any]) -> bytes:
    """Run in a child: return the summary and then each group, as JSON Lines."""
    # Only a child needs the price list, which takes half a second to import.
    from tokenry.pricing.spending.records import MODEL_COLUMNS
    from tokenry.pricing.spending.report import Report, ReportOptions

    tempfile.tempdir = temporary_folder
    warnings: list[Notice] = []
    report = Report(ReportOptions(**task.options))
    columns = (*MODEL_COLUMNS, "input_tokens", "prompt_tokens", "usage", "response")
    uploads = _fed_uploads(feed)
    report.add(read_records(uploads, columns=columns, warnings=warnings, **task.reading))
    lines = chain([report.summary(warnings)], report.groups())
    message = io.BytesIO()
    # One at a time, since orjson allocates kilobytes for each result, however short.
    message.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)
    return message.getvalue()
