"""Writing an answer: JSON, CSV or a file."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import orjson
from flask import Response

from tokenry.contract.json_form import json_default

JSON_TYPE = "application/json"
_JSON_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS
_FORMULA_STARTS = ("=", "+", "-", "@")
_ROWS_PER_WRITE = 1_000


def write_json(value: Any) -> bytes:
    return orjson.dumps(value, json_default, _JSON_OPTIONS)


def file_answer(filename: str, media_type: str, data: bytes | Iterable[bytes]) -> Response:
    response = Response(data, mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=filename)
    return response


def csv_answer(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, bom: bool = False
) -> Response:
    """Stream the rows. They are read after the view has returned, outside Flask's context.

    `bom` is the field of `FormatQuery`.
    """
    blocks = _csv_blocks(header, iter(rows))
    return file_answer(filename, "text/csv", chain([codecs.BOM_UTF8], blocks) if bom else blocks)


def _csv_blocks(header: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[bytes]:
    batch: list[Sequence[object]] = [header]
    while batch:
        text = io.StringIO()
        csv.writer(text).writerows(map(_escape_formula, row) for row in batch)
        yield text.getvalue().encode()
        batch = list(islice(rows, _ROWS_PER_WRITE))


def _escape_formula(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and (
        cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{cell}"
    return cell
