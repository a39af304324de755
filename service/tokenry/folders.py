"""Tells the files of a folder or an archive from what the programs that wrote them left beside."""

import re
from collections.abc import Iterable, Sequence

Names = Sequence[str]  # of the folders down to a file, and then of the file

# Hadoop, Spark, Dask and Delta Lake keep their own records under these names.
_BOOKKEEPING = re.compile(
    r"_(SUCCESS|metadata|common_metadata|temporary|delta_log|spark_metadata)"
    r"|_(started|committed)_\w+"
)
_PART_OF_A_TABLE = re.compile(r"part[-.]\d.*|.*\.parquet")


def is_hidden(names: Names) -> bool:
    return any(name == "__MACOSX" or (name.startswith(".") and name != "..") for name in names)


def is_bookkeeping(names: Names) -> bool:
    return any(map(_BOOKKEEPING.fullmatch, names))


def side_files(files: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Return those that are no data: as in pyarrow, all under a leading `_` in a table's folder.

    In any other folder such a name is an ordinary one, as `__init__.py` is.
    """
    files = list(files)
    tables = {
        names[:depth]
        for names in files
        for depth, name in enumerate(names)
        if _BOOKKEEPING.fullmatch(name) or _PART_OF_A_TABLE.fullmatch(name)
    }
    return {
        names
        for names in files
        for depth, name in enumerate(names)
        if name.startswith("_") and names[:depth] in tables
    }
