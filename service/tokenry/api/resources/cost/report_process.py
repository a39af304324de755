"""Prices a log in a child process, so that it takes no time from this process's other requests.

The parent sends the options. The child then asks for each file, and for each block of it, and at
last sends the report or a refusal.
"""

import io
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from threading import Semaphore
from typing import Any, NamedTuple

import orjson

from tokenry.errors import Notice, TokenryError, Unavailable
from tokenry.intake import Upload, read_records
from tokenry.isolation.children import ChildPool, receive, send
from tokenry.settings import KIB

MAX_REPORTS = 4  # at once, in one HTTP process
_BLOCK_BYTES = 256 * KIB
_NEXT_FILE, _NEXT_BLOCK, _REPORT, _REFUSAL = b"f", b"b", b"r", b"e"

_children = ChildPool("tokenry.api.resources.cost.report_process", MAX_REPORTS)
_vacancies = Semaphore(MAX_REPORTS)


class Task(NamedTuple):
    options: dict[str, Any]  # the fields of ReportOptions
    reading: dict[str, Any]  # arguments of read_records


def price_log(
    uploads: Iterator[Upload], task: Task, check: Callable[[], None]
) -> tuple[dict[str, Any], Iterator[bytes]]:
    """Return the report's summary, and the JSON of each of its groups."""
    if not _vacancies.acquire(blocking=False):
        raise Unavailable("reports_busy", f"This process is pricing {MAX_REPORTS} logs. Try again.")
    try:
        with _children.conversation(check) as ask:
            message = _feed(ask, uploads, task)
    finally:
        _vacancies.release()
    lines = io.BytesIO(message)
    kind, first = lines.read(1), orjson.loads(lines.readline())
    if kind == _REFUSAL:
        error = TokenryError(first["code"], first["detail"], first["pointer"])
        error.status = first["status"]
        raise error
    return first, lines


def _feed(ask: Callable[[bytes], bytes | None], uploads: Iterator[Upload], task: Task) -> bytes:
    upload = None
    message = ask(orjson.dumps([*task, tempfile.gettempdir()]))
    while message in (_NEXT_FILE, _NEXT_BLOCK):
        if message == _NEXT_FILE:
            upload = next(uploads, None)
            message = ask(json.dumps(upload and upload[1:]).encode())
        else:
            assert upload is not None
            message = ask(upload.stream.read(_BLOCK_BYTES))
    if message is None:
        raise Unavailable("report_stopped", "The process that priced the log stopped. Try again.")
    return message


def _ask_parent(question: bytes) -> bytes:
    send(question)
    if (answer := receive()) is None:
        raise SystemExit
    return answer


class _ParentStream:
    def __init__(self) -> None:
        self._block = b""

    def read(self, size: int, /) -> bytes:
        block = self._block or _ask_parent(_NEXT_BLOCK)
        self._block = block[size:]
        return block[:size]


def _uploads_from_parent() -> Iterator[Upload]:
    while described := json.loads(_ask_parent(_NEXT_FILE)):
        yield Upload(_ParentStream(), *described)


def _report(task: Task) -> bytes:
    # Only a child needs the price list, which takes half a second to import.
    from tokenry.pricing.spending.records import MODEL_COLUMNS
    from tokenry.pricing.spending.report import Report, ReportOptions

    warnings: list[Notice] = []
    report = Report(ReportOptions(**task.options))
    columns = (*MODEL_COLUMNS, "input_tokens", "prompt_tokens", "usage", "response")
    try:
        uploads = _uploads_from_parent()
        report.add(read_records(uploads, columns=columns, warnings=warnings, **task.reading))
        lines = chain([report.summary(warnings)], report.groups())
    except TokenryError as error:
        return _REFUSAL + orjson.dumps({**vars(error), "status": error.status})
    message = io.BytesIO()
    message.write(_REPORT)
    # One at a time, since orjson allocates kilobytes for each result, however short.
    message.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)
    return message.getvalue()


if __name__ == "__main__":
    os.nice(10)  # the server's other requests come first
    while (request := receive()) is not None:
        options, reading, tempfile.tempdir = orjson.loads(request)
        send(_report(Task(options, reading)))
