"""A backup of an open store: a ZIP of its schema, and of each table as an Arrow stream. It is written as it is read."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
from msgspec import DecodeError, json

from turnscore.core.store.archive import DATABASE, SCHEMA, not_a_backup
from turnscore.core.store.database import Store
from turnscore.core.store.engines import CONFIG, attach_copy

BATCH_BYTES = 4 * 2**20
STATEMENTS = """
SELECT sql FROM duckdb_sequences() WHERE database_name = current_database()
UNION ALL SELECT sql FROM duckdb_tables() WHERE database_name = current_database()
"""


class _Pipe(io.RawIOBase):
    """Holds what is written until it is taken."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(chunk := bytes(data))
        return len(chunk)

    def take(self) -> bytes:
        taken, self.chunks = b"".join(self.chunks), []
        return taken


def dump(store: Store, beside: Iterable[Path]) -> Iterator[bytes]:
    """Everything as it stood at one moment, with those files. Writers do not wait for it, and it needs no disk."""
    from pyarrow import ipc

    pipe, compressed = _Pipe(), ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with (
        store.copying() as database,
        zipfile.ZipFile(pipe, "w", zipfile.ZIP_STORED, strict_timestamps=False) as archive,
    ):
        database.begin()
        tables = [name for (name,) in database.sql("SHOW TABLES").fetchall()]
        archive.writestr(SCHEMA, json.encode([sql for (sql,) in database.sql(STATEMENTS).fetchall()]))
        for table in tables:
            batches = database.table(table).to_arrow_reader(store.rows_in(BATCH_BYTES))
            with (
                archive.open(f"{table}.arrows", "w", force_zip64=True) as member,
                ipc.new_stream(member, batches.schema, options=compressed) as stream,
            ):
                for batch in batches:
                    stream.write(batch)
                    yield pipe.take()
        for path in beside:
            archive.write(path, path.name)
    yield pipe.take()


def load(source: Path, folder: Path) -> None:
    """Makes the database of a dump. It may be of another format, so all that is known of it comes from its schema."""
    from pyarrow import ArrowException, ipc

    try:
        with zipfile.ZipFile(source) as archive, duckdb.connect(config=dict(CONFIG)) as database:
            attach_copy(database, folder / DATABASE)
            database.execute("USE copy; SET enable_progress_bar = false; SET enable_external_access = false")
            for statement in json.decode(archive.read(SCHEMA), type=list[str]):
                database.execute(statement)
            for (table,) in database.sql("SHOW TABLES").fetchall():
                with archive.open(f"{table}.arrows") as member:
                    database.from_arrow(ipc.open_stream(member)).insert_into(table)
            database.execute("CHECKPOINT")
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise OSError(None, str(error)) from None
    except (duckdb.Error, ArrowException, KeyError, DecodeError):
        raise not_a_backup(source) from None
