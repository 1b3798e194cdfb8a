"""The open store: any number of readers, and one writer at a time."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import duckdb
from msgspec import json
from sqlalchemy import URL, Connection, Executable, Row, Table, create_engine, event, text
from sqlalchemy.exc import DBAPIError

from core.i18n import UserError
from core.store.migrations import migrate

T = TypeVar("T")

FILE_NAME = "turnscore.duckdb"
CONFIG = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
ROWS_A_STATEMENT = 10_000


class StoreError(Exception):
    """The disk refused a write."""


def _quieten(connection: duckdb.DuckDBPyConnection, _: object) -> None:
    """DuckDB draws its progress bar on standard output, where a command's JSON goes."""
    connection.execute("SET enable_progress_bar = false")


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._writer, self._thread = threading.Lock(), threading.local()
        url = URL.create("duckdb", database=str(home / FILE_NAME))
        # Parameters hold conversations, which must stay out of error messages and logs.
        self._engine = create_engine(url, connect_args={"config": dict(CONFIG)}, max_overflow=-1, hide_parameters=True)
        event.listen(self._engine, "connect", _quieten)
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.write() as connection:
                migrate(connection)
        except (OSError, StoreError) as error:
            if "lock" in str(error) or "used by another process" in str(error):
                raise UserError(
                    "The dashboard or another turnscore command is using the store in {home}. Stop it and try again.",
                    home=home,
                ) from None
            raise UserError("The store in {home} cannot be opened: {cause}", home=home, cause=error) from None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Nested writes and reads on this thread join it, so a whole action is all or nothing."""
        if connection := getattr(self._thread, "connection", None):
            yield connection
            return
        try:
            with self._writer, self._engine.begin() as self._thread.connection:
                yield self._thread.connection
        except DBAPIError as error:
            if isinstance(error.orig, duckdb.OperationalError | duckdb.FatalException):
                raise StoreError(str(error.orig)) from None
            raise
        finally:
            self._thread.connection = None

    def execute(self, *statements: Executable) -> None:
        with self.write() as connection:
            for statement in statements:
                connection.execute(statement)

    def insert(self, table: Table, **values: object) -> int:
        """Adds one row and returns its ID."""
        with self.write() as connection:
            return int(connection.execute(table.insert().values(values).returning(table.c.id)).scalar_one())

    def insert_many(self, table: Table, rows: Iterable[Mapping[str, object]]) -> None:
        """Rows travel as one JSON text, many times faster than `executemany`. Python-side defaults do not apply."""
        remaining = iter(rows)
        with self.write() as connection:
            while batch := list(islice(remaining, ROWS_A_STATEMENT)):
                shape = [{name: table.c[name].type.compile(connection.dialect) for name in batch[0]}]
                source = f"from_json_strict(:rows, '{json.encode(shape).decode()}')"
                statement = text(f"INSERT INTO {table.name} BY NAME SELECT unnest({source}, max_depth := 2)")
                connection.execute(statement, {"rows": json.encode(batch).decode()})

    def rows(self, query: Executable) -> list[Row[*tuple[Any, ...]]]:
        if connection := getattr(self._thread, "connection", None):
            return list(connection.execute(query).all())
        with self._engine.connect() as connection:
            return list(connection.execute(query).all())

    def scalar(self, query: Executable) -> Any:
        return next((row[0] for row in self.rows(query)), None)

    def all(self, kind: Callable[..., T], query: Executable) -> list[T]:
        """A `kind` for each row, whose columns are its fields."""
        return [kind(**row._mapping) for row in self.rows(query)]

    def first(self, kind: Callable[..., T], query: Executable) -> T | None:
        return next(iter(self.all(kind, query)), None)
