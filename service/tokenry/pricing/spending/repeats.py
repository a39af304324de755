"""Keeps the final line of each response, in memory that does not grow with the log."""

import sqlite3
import tempfile
from collections.abc import Iterator

_LINES_PER_WRITE = 1_000


class FinalLines:
    """A streamed response is logged several times, in any order, with a growing usage."""

    def __init__(self) -> None:
        self.repeats = 0  # known once `read` has ended
        self._waiting: list[tuple[bytes, int, bytes]] = []
        # With no name, the database spills to a file that is gone when this process is.
        self._database = sqlite3.connect("")
        folder = tempfile.gettempdir().replace("'", "''")
        self._database.execute(f"PRAGMA temp_store_directory = '{folder}'")
        self._database.execute("CREATE TABLE lines (response, progress, line)")

    def add(self, response_id: str, progress: int, line: bytes) -> None:
        self._waiting.append((response_id.encode(errors="replace"), progress, line))
        if len(self._waiting) == _LINES_PER_WRITE:
            self._write()

    def read(self) -> Iterator[bytes]:
        """Yield the line with the most progress for each response. This can be done once."""
        self._write()
        # Beside max(), SQLite takes a plain column from the row that has the maximum.
        query = "SELECT line, max(progress), count(*) FROM lines GROUP BY response"
        for line, _, count in self._database.execute(query):
            self.repeats += count - 1
            yield line

    def close(self) -> None:
        self._database.close()

    def _write(self) -> None:
        self._database.executemany("INSERT INTO lines VALUES (?, ?, ?)", self._waiting)
        self._waiting.clear()
