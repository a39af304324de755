"""Logs as one JSON object a line on standard error, with no key, password or user's text.

Exception messages and the arguments of other libraries' log calls quote whatever they were given,
so neither is written: an exception is its type and its frames, and a library's message is its
template with only the numbers and the names of signals filled in.
"""

import logging
import os
import re
import signal
import sys
import threading
import traceback
import warnings
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

OWN_PACKAGES = ("tokenry", "tokenry_workers")
STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?[-#0 +]*\d*(?:\.\d+)?[a-zA-Z]")
# How gunicorn and Celery's pool say what ended a process.
_SIGNAL_NAME = "|".join(number.name for number in signal.Signals)
PROCESS_ENDING = re.compile(
    rf"(?P<name>{_SIGNAL_NAME})|exitcode \d+|signal \d+(?: \((?P<named>{_SIGNAL_NAME})\))?"
)

logger = logging.getLogger(__name__)
logs_requests = False


def configure_logging(level: str) -> None:
    global logs_requests
    logging.basicConfig(handlers=[JsonHandler()], level=logging.WARNING, force=True)
    for package in OWN_PACKAGES:
        logging.getLogger(package).setLevel(level.upper())
    logs_requests = logger.isEnabledFor(logging.INFO)

    warnings.showwarning = _log_warning
    sys.excepthook = lambda _type, error, _frames: _log_uncaught(error)
    threading.excepthook = lambda uncaught: _log_uncaught(uncaught.exc_value)


class JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_own = record.name.partition(".")[0] in OWN_PACKAGES
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage() if is_own else _redacted_message(record),
            "logger": record.name,
            "pid": record.process,
        }
        if current_request := request_id.get():
            entry["request_id"] = current_request
        if is_own:
            entry |= {name: v for name, v in vars(record).items() if name not in STANDARD_FIELDS}
        else:
            entry |= _crash_fields(record)
        if record.exc_info and record.exc_info[1]:
            entry["exceptions"] = _describe(record.exc_info[1])
        write_entry(entry)


def write_entry(entry: dict[str, Any]) -> None:
    # One unbuffered write keeps lines whole among processes. A full disk must fail no request.
    try:
        line = orjson.dumps(entry, default=_type_name, option=orjson.OPT_APPEND_NEWLINE)
        os.write(2, line)
    except (OSError, orjson.JSONEncodeError):
        return


def _crash_fields(record: logging.LogRecord) -> dict[str, str]:
    """gunicorn logs a process that a signal ended as a mere warning."""
    for value in record.args or ():
        ending = PROCESS_ENDING.fullmatch(value) if isinstance(value, str) else None
        if ending and (name := ending["name"] or ending["named"]):
            is_stop = name in ("SIGTERM", "SIGHUP")  # the second is a closed terminal
            return {"signal": name} if is_stop else {"signal": name, "level": "error"}
    return {}


def _redacted_message(record: logging.LogRecord) -> str:
    # With no arguments, the caller may have formatted a value into the message itself. What
    # comes before the first colon or quotation mark is the caller's own wording.
    if not record.args:
        is_text = isinstance(record.msg, str)
        return re.split(r"""[:'"\n]""", record.msg)[0] if is_text else _type_name(record.msg)

    named = record.args if isinstance(record.args, dict) else {}
    positional = iter(record.args)

    def fill(placeholder: re.Match[str]) -> str:
        value = named.get(placeholder[1]) if named else next(positional, None)
        if isinstance(value, int | float) or (
            isinstance(value, str) and PROCESS_ENDING.fullmatch(value)
        ):
            return str(value)
        return _type_name(value) if isinstance(value, BaseException) else "..."

    return PLACEHOLDER.sub(fill, str(record.msg)).strip()


def _describe(error: BaseException) -> list[dict[str, Any]]:
    """The exception, then each of its causes."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    return [
        {
            "type": _type_name(each),
            "frames": [
                f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(each.__traceback__)
            ],
        }
        for each in chain
    ]


def _type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def _log_uncaught(error: BaseException | None) -> None:
    logger.critical("uncaught exception", exc_info=error)


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    logger.warning("%s at %s:%d", category.__name__, filename, lineno)
