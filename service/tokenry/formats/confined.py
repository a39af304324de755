"""Imports and exports as the server runs them, each in a child process.

A file can crash a library or take any amount of memory, and even a good one holds the GIL for
seconds. In a child, it stops no other request and its cost has a limit.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, get_args

from tokenry.contract.vocabularies import ExportFormat, ImportOptions, Target, TargetStatus
from tokenry.errors import InvalidInput
from tokenry.formats import exporting
from tokenry.formats.common.interface import Files
from tokenry.formats.common.refusals import bad_file
from tokenry.formats.importing import read_vocabulary
from tokenry.formats.packed import Packed, pack
from tokenry.formats.portability import status_in
from tokenry.isolation.frames import Allowance
from tokenry.isolation.pool import ChildFailed, Pool
from tokenry.settings import GIB, MIB
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.pipeline import Json

Result = TypeVar("Result")

# A child may take these for each 64 MiB of input that is allowed, and never less.
MEMORY_BYTES, CPU_SECONDS, _PER_BYTES = 4 * GIB, 120, 64 * MIB

_children = Pool("imports and exports", size=2)


def import_files(files: Files, options: ImportOptions, *, max_bytes: int, max_id: int) -> Packed:
    """Run `read_vocabulary` in a child."""
    try:
        work = partial(_import, files, max_bytes=max_bytes, max_id=max_id, **vars(options))
        return _children.call(work, Packed, _allowance(max_bytes))
    except ChildFailed:
        largest = max(files, key=lambda name: len(files[name]))
        reason = "crashed a library in its trial, or took too much time or memory."
        raise bad_file("unsafe_vocabulary", largest, reason) from None


def export(
    document: bytes, format: ExportFormat, source_settings: Json | None = None
) -> exporting.Export:
    """Run `exporting.export` on a stored document, in a child."""
    write = partial(exporting.export, format=format, source_settings=source_settings or {})
    return _from_document(document, write, exporting.Export)


def hub_files(document: bytes, source_settings: Json) -> Files:
    """Run `exporting.hub_files` on a stored document, in a child."""
    write = partial(exporting.hub_files, source_settings=source_settings)
    return _from_document(document, write, dict[str, bytes])


def portability(document: bytes, source_settings: Json) -> list[TargetStatus]:
    """Judge each target in a call of its own, so that one which crashes leaves the others."""
    statuses = []
    for target in get_args(Target):
        judge = partial(status_in, target, source_settings=source_settings)
        try:
            statuses.append(_from_document(document, judge, TargetStatus))
        except InvalidInput as error:
            statuses.append(TargetStatus(target=target, status="unsupported", detail=error.detail))
    return statuses


def _from_document(
    document: bytes, function: Callable[[Tokenizer], Result], returns: type[Result]
) -> Result:
    try:
        work = partial(_apply, function, document)
        return _children.call(work, returns, _allowance(len(document)))
    except ChildFailed:
        raise InvalidInput(
            "export_failed",
            "Checking this export crashed its library, or took too much time or memory. "
            "Use the format tokenry.",
            "/format",
        ) from None


def _allowance(input_bytes: int) -> Allowance:
    scale = max(1, input_bytes / _PER_BYTES)
    return Allowance(memory_bytes=int(MEMORY_BYTES * scale), cpu_seconds=CPU_SECONDS * scale)


def _import(files: Files, **options: Any) -> Packed:
    imported = read_vocabulary(files, **options)
    return pack(imported.tokenizer, imported.warnings, imported.source_settings)


def _apply(function: Callable[[Tokenizer], Result], document: bytes) -> Result:
    return function(load_stored(document))
