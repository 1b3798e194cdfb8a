"""How a DuckDB file is opened."""

from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb_engine import ConnectionWrapper, Dialect
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.dialects import registry
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.util import LRUCache

from turnscore.core.store.memory import THREADS, VECTOR_ROWS

CONFIG: dict[str, bool | int | str] = {
    "threads": THREADS,
    "checkpoint_threshold": "8MB",  # writers wait for a checkpoint, so each is kept short
    # Merging row groups would rewrite every long conversation within one checkpoint. `purging` frees the space.
    "max_vacuum_tasks": 0,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "storage_compatibility_version": "v2.0.0",  # so that a newer DuckDB writes files that the locked one opens
}


class CachingDialect(Dialect):
    """Compiling a statement takes longer than running it. All are equal, so a reopened store compiles none anew."""

    supports_statement_cache = True

    def __eq__(self, other: object) -> bool:
        return type(other) is CachingDialect

    def __hash__(self) -> int:
        return hash(CachingDialect)


registry.register("duckdb", __name__, "CachingDialect")
COMPILED = LRUCache[object, object](500)


def engine_of(path: Path) -> Engine:
    url = URL.create("duckdb", database=path.name)
    # Parameters hold conversations, which must stay out of error messages and logs.
    engine = create_engine(url, creator=lambda: ConnectionWrapper(connect(path)), max_overflow=-1, hide_parameters=True)
    engine.update_execution_options(compiled_cache=COMPILED)
    event.listen(engine, "handle_error", _drop_if_invalidated)
    return engine


def connect(path: Path) -> duckdb.DuckDBPyConnection:
    """The dialect's own way would first open another database, only to list its settings."""
    connection = duckdb.connect(path, config=dict(CONFIG))
    # The bar is drawn on standard output, where a command's JSON goes.
    with suppress(duckdb.InvalidInputException):  # in Jupyter without ipywidgets it is off, and refuses to be set
        connection.execute("SET enable_progress_bar = false")
    return connection


def attach_copy(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    """A new file named `copy`. DuckDB holds a row group until it is full, and would spill its usual 122,880 rows."""
    quoted = str(path).replace("'", "''")
    database.execute(f"ATTACH '{quoted}' AS copy (ROW_GROUP_SIZE {VECTOR_ROWS})")


def _drop_if_invalidated(context: ExceptionContext) -> None:
    """Such a connection cannot even roll back."""
    context.is_disconnect = isinstance(context.original_exception, duckdb.FatalException)
