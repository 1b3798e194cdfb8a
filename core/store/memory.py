"""DuckDB keeps all that it has read until it nears 80% of the machine's memory. Here it gets what the data needs."""

import os
import time

from sqlalchemy import Connection, text

THREADS = min(os.cpu_count() or 1, 4)
BASE_BYTES, INDEX_BYTES_A_ROW = 96 * 2**20, 400  # DuckDB can crash when an index that it is adding to does not fit
VECTOR_ROWS = 2048  # each thread holds this many rows at once, however wide they are
RECOUNT_SECONDS = 1
ROWS = "SELECT coalesce(sum(estimated_size), 0) FROM duckdb_tables()"
WIDEST = "SELECT value FROM settings WHERE name = 'widest_row'"
MEASURED = "SELECT max(width) FROM (SELECT avg(strlen(content)) AS width FROM transcripts GROUP BY task_id)"


class MemoryLimit:
    def __init__(self) -> None:
        self.widest, self._limit, self._counted_at = 0, 0, 0.0
        self._copies = 1
        self.uncommitted = 0  # rows, which DuckDB's count leaves out

    def restore(self, connection: Connection) -> None:
        self.widest, self._limit = int(connection.scalar(text(WIDEST)) or connection.scalar(text(MEASURED)) or 0), 0
        self._copies = 1
        self._fit(connection)

    def make_room(self, connection: Connection, rows: int, row_bytes: int) -> None:
        """Before rows of this mean size are added."""
        self.uncommitted += rows
        if row_bytes > self.widest:
            self.widest = row_bytes * 5 // 4
            connection.execute(text("INSERT OR REPLACE INTO settings VALUES ('widest_row', :n)"), {"n": self.widest})
        elif time.monotonic() < self._counted_at + RECOUNT_SECONDS:
            return
        self._fit(connection)

    def make_room_for_copy(self, connection: Connection) -> None:
        self._copies = 2
        self._fit(connection)

    def lift(self, connection: Connection) -> None:
        """For a query that the estimate was too low for."""
        self._limit = 2**63
        connection.execute(text("RESET memory_limit"))

    def _fit(self, connection: Connection) -> None:
        self._counted_at, rows = time.monotonic(), connection.scalar(text(ROWS))
        needed = BASE_BYTES + INDEX_BYTES_A_ROW * (rows + self.uncommitted) + THREADS * VECTOR_ROWS * self.widest
        needed *= self._copies
        if needed > self._limit:
            self._limit = needed
            connection.execute(text(f"SET memory_limit = '{needed}B'"))
