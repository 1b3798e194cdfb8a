"""Getting deleted text off the disk. DuckDB leaves deleted rows in its file, so a copy without them takes its place.

The store stays in use while it is copied. Writers wait only while the copy catches up with what they wrote meanwhile.
"""

import re
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection, InterruptException
from sqlalchemy import select

from turnscore.core.files.replacing import DRAFT
from turnscore.core.store.archive import DATABASE
from turnscore.core.store.database import ERASED, Store, StoreError
from turnscore.core.store.engines import attach_copy
from turnscore.core.store.tables.accounts import settings

ORIGINAL = Path(DATABASE).stem
COLUMNS = "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE database_name = 'copy' GROUP BY ALL"
SEQUENCES = "SELECT sequence_name, sql FROM duckdb_sequences() WHERE database_name = ?"
# Equal rows cannot be told apart, so all that have a hash are copied again if their number has changed.
CHANGED = """
WITH every AS (SELECT *, false AS copied FROM ({original}) UNION ALL SELECT *, true FROM "hashes of {table}")
SELECT list(place) FILTER (copied), list(place) FILTER (NOT copied) FROM every
WHERE hash IN (SELECT hash FROM every GROUP BY hash HAVING 2 * count_if(copied) <> count(*))
"""


def latest_erasure(store: Store) -> str | None:
    """The mark that it left, for as long as its text is on the disk."""
    mark: str | None = store.scalar(select(settings.c.value).where(ERASED))
    return mark


def purge(store: Store) -> bool:
    """Whether it was done. It gives way to a lack of room, a shutdown, and a long read such as a backup."""
    if not (mark := latest_erasure(store)):
        return True
    with suppress(OSError, StoreError, InterruptException):
        if shutil.disk_usage(store.home).free > 2 * (store.home / DATABASE).stat().st_size:
            with TemporaryDirectory(dir=store.home, prefix=DRAFT) as folder:
                return _replace_with_copy(store, Path(folder, DATABASE), mark)
    return False


def _replace_with_copy(store: Store, path: Path, mark: str) -> bool:
    store.make_room_for_copy()
    with ExitStack() as until_replaced:
        with store.copying() as database:
            try:
                attach_copy(database, path)
                database.execute(f"COPY FROM DATABASE {ORIGINAL} TO copy")
                tables = dict(database.execute(COLUMNS).fetchall())
                for table, columns in tables.items():
                    database.execute(f'CREATE TEMP TABLE "hashes of {table}" AS {_hashes("copy", table, columns)}')
                until_replaced.enter_context(store.without_writers())
                for table, columns in tables.items():
                    _catch_up(database, table, columns)
                _advance_sequences(database)
                # A later erasure has left another mark, and its text is in the copy.
                database.execute("DELETE FROM copy.settings WHERE name = 'erased' AND value = ?", [mark])
                database.execute("CHECKPOINT copy")
            finally:
                database.execute("DETACH DATABASE IF EXISTS copy")
        return store.replace_file(path)


def _hashes(catalog: str, table: str, columns: list[str]) -> str:
    values = ", ".join(f'"{name}", "{name}" IS NULL' for name in columns)  # an empty list hashes as a null does
    return f'SELECT rowid AS place, hash({values}) AS hash FROM {catalog}."{table}"'


def _catch_up(database: DuckDBPyConnection, table: str, columns: list[str]) -> None:
    changed = CHANGED.format(table=table, original=_hashes(ORIGINAL, table, columns))
    ((old, new),) = database.execute(changed).fetchall()
    among = "WHERE rowid IN (SELECT unnest(CAST(? AS BIGINT[])))"
    if old:
        database.execute(f'DELETE FROM copy."{table}" {among}', [str(old)])
    if new:
        database.execute(f'INSERT INTO copy."{table}" FROM {ORIGINAL}."{table}" {among} ORDER BY rowid', [str(new)])


def _advance_sequences(database: DuckDBPyConnection) -> None:
    """So that no ID is given twice."""

    def next_values(catalog: str) -> dict[str, int]:
        return {
            name: int(re.findall(r"START (\d+)", sql)[0])
            for name, sql in database.execute(SEQUENCES, [catalog]).fetchall()
        }

    copied = next_values("copy")
    for name, value in next_values(ORIGINAL).items():
        database.execute(f"SELECT max(nextval('copy.{name}')) FROM range(?)", [value - copied[name]])
