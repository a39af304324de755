"""The formats of token files. A new one is a function here, and a row of FORMATS."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenry.datasets.encoding import TRAINED
from tokenry.datasets.packing import pack_rows
from tokenry.datasets.tally import Tally

IdType = Literal["uint16", "int32", "uint32"]

IGNORED_LABEL = -100  # PyTorch's losses pass over it
_ROW_GROUP_TOKENS = 2**22
_INDEX_SLICE = 2**20  # documents


class Draft(NamedTuple):
    """A file's ids, little-endian and end to end, after room for its format's header."""

    file: IO[bytes]
    dtype: np.dtype[Any]
    ends: NDArray[np.int64]  # for each document, the number of ids up to its end
    new_file: Callable[[], IO[bytes]]
    tally: Tally
    has_labels: bool  # whether ids carry the bit TRAINED
    pack_to: int | None

    @property
    def tokens(self) -> int:
        return int(self.ends[-1])


Finished = dict[str, IO[bytes]]  # by extension; the first holds the ids


@dataclass(frozen=True)
class Format:
    finish: Callable[[Draft], Finished]
    header_bytes: int = 0
    wide_type: IdType = "uint32"  # for a vocabulary whose ids need more than 16 bits
    separator_first: bool = False

    def id_type(self, vocabulary_size: int) -> IdType:
        return "uint16" if vocabulary_size <= 2**16 else self.wide_type


def _megatron(draft: Draft) -> Finished:
    """Megatron-LM's indexed dataset, with one sequence for each document."""
    count, index = len(draft.ends), draft.new_file()
    type_code = {"uint16": 8, "int32": 4}[draft.dtype.name]
    index.write(struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, type_code, count, count + 1))
    for bounds in _slices(draft.ends):
        index.write(np.diff(bounds).astype("<i4").data)
    for bounds in _slices(draft.ends):
        index.write((bounds[:-1] * draft.dtype.itemsize).astype("<i8").data)
    for first in range(0, count + 1, _INDEX_SLICE):
        index.write(np.arange(first, min(first + _INDEX_SLICE, count + 1), dtype="<i8").data)
    return {".bin": draft.file, ".idx": index}


def _slices(ends: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """Some documents at a time: where the first starts, and where each ends."""
    for first in range(0, len(ends), _INDEX_SLICE):
        yield np.append(ends[first - 1] if first else 0, ends[first : first + _INDEX_SLICE])


def _llmc(draft: Draft) -> Finished:
    """llm.c tells the ids' width by the magic number: GPT-2's for 16 bits, Llama 3's for 32."""
    magic, version = (20240520, 1) if draft.dtype.itemsize == 2 else (20240801, 7)
    draft.file.seek(0)
    draft.file.write(struct.pack("<3i", magic, version, draft.tokens))
    return {".bin": draft.file}


def _npy(draft: Draft) -> Finished:
    header = {"descr": draft.dtype.str, "fortran_order": False, "shape": (draft.tokens,)}
    draft.file.seek(0)
    np.lib.format.write_array_header_1_0(draft.file, header)
    assert draft.file.tell() == FORMATS["npy"].header_bytes
    return {".npy": draft.file}


class _RowGroup(NamedTuple):
    ids: NDArray[Any]
    row_ends: NDArray[np.int64]
    document_lengths: list[list[int]] | None = None  # by row, if they are packed


def _parquet(draft: Draft) -> Finished:
    """The columns that transformers and TRL train on: `input_ids`, `labels` and `seq_lengths`."""
    import pyarrow.parquet  # slow to import

    groups = _packed_rows(draft, draft.pack_to) if draft.pack_to else _whole_documents(draft)
    tables = (_table(group, draft) for group in groups)
    file, first = draft.new_file(), next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            draft.tally.rows += len(table)
    return {".parquet": file}


def _whole_documents(draft: Draft) -> Iterator[_RowGroup]:
    first = start = 0
    draft.file.seek(0)
    while first < len(draft.ends):
        fitting = int(np.searchsorted(draft.ends, start + _ROW_GROUP_TOKENS, "right"))
        ends = draft.ends[first : max(fitting, first + 1)] - start
        ids = np.frombuffer(draft.file.read(int(ends[-1]) * draft.dtype.itemsize), draft.dtype)
        yield _RowGroup(ids, ends)
        first, start = first + len(ends), start + len(ids)


def _packed_rows(draft: Draft, room: int) -> Iterator[_RowGroup]:
    ends, lengths, width = (
        draft.ends.data,
        np.diff(draft.ends, prepend=0).data,
        draft.dtype.itemsize,
    )
    rows = pack_rows(lengths, room)
    while group := list(islice(rows, max(_ROW_GROUP_TOKENS // room, 1))):
        data = bytearray()
        for document in chain.from_iterable(group):
            draft.file.seek((ends[document] - lengths[document]) * width)
            data += draft.file.read(lengths[document] * width)
        by_row = [[lengths[document] for document in row] for row in group]
        yield _RowGroup(np.frombuffer(data, draft.dtype), np.cumsum([*map(sum, by_row)]), by_row)


def _table(group: _RowGroup, draft: Draft) -> Any:
    import pyarrow

    flat = {"input_ids": group.ids}
    if draft.has_labels:
        is_trained = group.ids.view(np.uint32) >= TRAINED
        draft.tally.trained_tokens += int(np.count_nonzero(is_trained))
        ids = group.ids & (TRAINED - 1)
        flat = {"input_ids": ids, "labels": np.where(is_trained, ids, IGNORED_LABEL)}
    offsets = np.append(0, group.row_ends).astype(np.int32)
    columns = {name: pyarrow.ListArray.from_arrays(offsets, ids) for name, ids in flat.items()}
    if group.document_lengths:
        kind = pyarrow.list_(pyarrow.int32())
        columns["seq_lengths"] = pyarrow.array(group.document_lengths, kind)
    return pyarrow.table(columns)


FORMATS = {
    "megatron": Format(_megatron, wide_type="int32"),
    "llmc": Format(_llmc, header_bytes=1024, separator_first=True),
    "npy": Format(_npy, header_bytes=128),
    "parquet": Format(_parquet),
}
