"""Reads and prices usage logs in a child process, so that they take no time from other requests.

The child is fed each file's name and type, then its blocks, and then an empty block.
"""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tokenry.contract.cost import CostReport, ReportQuery
from tokenry.errors import Notice
from tokenry.intake import Record, Upload, read_records
from tokenry.isolation.pool import Pool
from tokenry.models.own import OwnModels
from tokenry.pricing.spending.layouts import HEADER_NAMES
from tokenry.pricing.spending.report import report_costs
from tokenry.settings import KIB, MIB, Settings

MAX_REPORTS = 4  # at once, in one HTTP process
_BLOCK_BYTES = 256 * KIB

_children = Pool(
    "cost reports",
    size=MAX_REPORTS,
    max_idle_bytes=192 * MIB,
    max_long_jobs=MAX_REPORTS,
    niceness=10,
)


def price_logs(
    uploads: Iterator[Upload],
    query: ReportQuery,
    own_models: OwnModels,
    settings: Settings,
    check: Callable[[], None],
) -> CostReport:
    """Return the report on all the files. `check` stops the work by raising."""
    read = partial(
        read_records,
        charset=query.charset,
        columns=HEADER_NAMES,
        max_bytes=settings.max_log_bytes,
        max_workbook_bytes=settings.max_workbook_bytes,
        limit_setting="max_log_bytes",
    )
    price = partial(
        report_costs,
        query=query,
        own_models=dict(own_models),
        max_groups=settings.max_report_groups,
    )
    work = partial(_report, read, price, tempfile.gettempdir())
    with _children.long_job():
        return _children.call(work, CostReport, check=check, feed=_feed(uploads))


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


def _report(
    read: Callable[..., Iterator[Record]],
    price: Callable[[Iterator[Record]], CostReport],
    temporary_folder: str,
    feed: Iterator[Any],
) -> CostReport:
    tempfile.tempdir = temporary_folder
    warnings: list[Notice] = []
    report = price(read(_fed_uploads(feed), warnings=warnings))
    report.warnings.extend(warnings)
    return report
