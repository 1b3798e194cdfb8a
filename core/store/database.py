"""The open store: any number of readers, and one writer at a time."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import duckdb
from msgspec import json
from sqlalchemy import Connection, Executable, Row, Table, event, text
from sqlalchemy.exc import DBAPIError

from turnscore.core.files.replacing import replace_durably
from turnscore.core.store.archive import DATABASE, database_files, remove_drafts
from turnscore.core.store.engines import connect, engine_of
from turnscore.core.store.locking import holding, is_alone
from turnscore.core.store.memory import MemoryLimit
from turnscore.core.store.migrations import create_if_empty, is_current, prepare
from turnscore.core.store.remembering import Remembered
from turnscore.core.store.sharing import SharedLock
from turnscore.core.store.tables.accounts import settings
from turnscore.core.values.i18n import UserError

T = TypeVar("T")
P = ParamSpec("P")

STATEMENT_BYTES = 2**21  # DuckDB takes many times a statement's size to parse it
READERS_SECONDS = 5  # how long they are waited for before the file is replaced
ERASED = settings.c.name == "erased"


class StoreError(Exception):
    """The disk refused a write."""


class Store:
    def __init__(self, home: Path, wait: bool = True) -> None:
        self.home = home
        self._writer, self._thread = threading.Lock(), threading.local()
        self._file, self._copiers = SharedLock(), set[duckdb.DuckDBPyConnection]()
        self.remembered = Remembered()
        self._unwritten: list[Callable[[], None]] = []
        self._engine = engine_of(home / DATABASE)
        self._held, self._memory = ExitStack(), MemoryLimit()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = self._held.enter_context(holding(home, wait))
            if is_alone(self._lock):
                remove_drafts(home)
            self._open()
        except (OSError, StoreError, duckdb.Error) as error:
            self.close()
            raise UserError("The store in {home} cannot be opened: {cause}", home=home, cause=error) from None
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        is_new = not database_files(self.home)
        try:
            self._prepare()
            with self.write() as connection:
                create_if_empty(connection)
                self._memory.restore(connection)
        except BaseException:
            if is_new:  # half a file would never open
                self._engine.dispose()
                for path in database_files(self.home):
                    path.unlink()
            raise

    def _prepare(self) -> None:
        """A store that has no log is unchanged by being opened, which saves opening it read-only first."""
        if len(database_files(self.home)) <= 1:
            with self._connection() as connection:
                if is_current(connection):
                    return
            self._engine.dispose()
        with suppress(duckdb.ConnectionException):  # this process has it open, and so has prepared it
            prepare(self.home)

    def close(self) -> None:
        self._engine.dispose()
        self._held.close()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Nested writes and reads on this thread join it, so a whole action is all or nothing."""
        if connection := getattr(self._thread, "connection", None):
            yield connection
            return
        with self._transaction() as connection:
            yield connection
            connection.commit()
            self._unwritten.clear()
            for action in self._thread.after_commit:
                action()

    def after_commit(self, action: Callable[[], None]) -> None:
        """For use inside `write`. The action runs before the next writer comes in, and not at all on a rollback."""
        self._thread.after_commit.append(action)

    def write_or_keep(self, change: Callable[[], None]) -> None:
        """For saying that work has failed, when the disk may be the reason.

        A change that the disk refuses stays in memory. Readers see it, and it goes in with the next write that fits.
        """
        try:
            with self.write():
                change()
        except StoreError:
            with self._writer:
                self._unwritten.append(change)
                self.remembered = Remembered()

    @contextmanager
    def copying(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection of DuckDB's own, for reading the whole store."""
        with self._file.shared(), self._disk_errors(), connect(self.home / DATABASE) as database:
            self._copiers.add(database)
            try:
                yield database
            finally:
                self._copiers.remove(database)

    def interrupt_copying(self) -> None:
        for database in self._copiers.copy():
            with suppress(duckdb.ConnectionException):  # it has just ended
                database.interrupt()

    def make_room_for_copy(self) -> None:
        with self.write() as connection:
            self._memory.make_room_for_copy(connection)

    def without_writers(self) -> AbstractContextManager[object]:
        return self._writer

    def replace_file(self, copy: Path) -> bool:
        """For use inside `without_writers`. Returns whether it could, which takes every connection to be closed."""
        with self._file.alone(READERS_SECONDS) as readers_left, self._disk_errors():
            if not (readers_left and is_alone(self._lock)):
                return False
            self._engine.dispose()
            connect(self.home / DATABASE).close()  # which leaves no log to be replayed on the copy
            if replaceable := database_files(self.home) == [self.home / DATABASE]:
                replace_durably(copy, self.home / DATABASE)
            with self._engine.begin() as connection:
                self._memory.restore(connection)
            return replaceable

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        """Rolled back unless its user commits it."""
        with self._writer, self._connection() as connection:
            self._thread.connection, self._thread.after_commit = connection, []
            event.listen(connection, "before_execute", lambda _, statement, *__: self.remembered.notice(statement))
            try:
                for change in self._unwritten:
                    change()
                yield connection
            finally:
                self._thread.connection, self._memory.uncommitted = None, 0
                self.remembered.resume()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._file.shared(), self._disk_errors(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, duckdb.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not isinstance(cause, duckdb.OperationalError | duckdb.FatalException):
                raise
            if isinstance(cause, duckdb.FatalException):
                self._reopen()
            raise StoreError(str(cause)) from None

    def _reopen(self) -> None:
        """After a failed checkpoint DuckDB refuses everything until its last connection closes. Its log is intact."""
        self._engine.pool.dispose()
        with suppress(DBAPIError, duckdb.Error):  # another thread still has one, and will come here in its turn
            self._engine.connect().close()

    def execute(self, *statements: Executable) -> None:
        with self.write() as connection:
            for statement in statements:
                connection.execute(statement)

    def erase(self, *statements: Executable) -> None:
        """For a deletion that a person asks for. If any row goes, a mark has `purging` take its text off the disk."""
        with self.write() as connection:
            if sum(connection.scalar(statement) for statement in statements):
                mark = settings.insert().values(name="erased", value=uuid.uuid4().hex)
                self.execute(settings.delete().where(ERASED), mark)

    def insert(self, table: Table, **values: object) -> int:
        """Adds one row and returns its ID."""
        with self.write() as connection:
            return int(connection.execute(table.insert().values(values).returning(table.c.id)).scalar_one())

    def insert_many(self, table: Table, rows: Iterable[Mapping[str, object]]) -> None:
        """Rows travel as one JSON text, many times faster than `executemany`. Python-side defaults do not apply."""
        with self.write() as connection:
            for names, batch in _batches(rows):
                shape = [{name: table.c[name].type.compile(connection.dialect) for name in names}]
                source = f"from_json_strict(:rows, '{json.encode(shape).decode()}')"
                statement = text(f"INSERT INTO {table.name} BY NAME SELECT unnest({source}, max_depth := 2)")
                self._memory.make_room(connection, len(batch), sum(map(len, batch)) // len(batch))
                connection.execute(statement.execution_options(table=table), {"rows": f"[{b','.join(batch).decode()}]"})

    def rows_in(self, size: int) -> int:
        """How many of the store's widest rows take that many bytes."""
        return size // (self._memory.widest + 1) + 1

    def rows(self, query: Executable) -> list[Row[*tuple[Any, ...]]]:
        if connection := getattr(self._thread, "connection", None):
            return list(connection.execute(query).all())
        with self._transaction() if self._unwritten else self._connection() as connection:
            try:
                return list(connection.execute(query).all())
            except DBAPIError as error:
                if not isinstance(error.orig, duckdb.OutOfMemoryException):
                    raise
                connection.rollback()
                self._memory.lift(connection)
                return list(connection.execute(query).all())

    def scalar(self, query: Executable) -> Any:
        return next((row[0] for row in self.rows(query)), None)

    def all(self, kind: Callable[..., T], query: Executable) -> list[T]:
        """A `kind` for each row, whose columns are its fields."""
        return [kind(**row._mapping) for row in self.rows(query)]

    def first(self, kind: Callable[..., T], query: Executable) -> T | None:
        return next(iter(self.all(kind, query)), None)


def remembered(read: Callable[Concatenate[Store, P], T]) -> Callable[Concatenate[Store, P], T]:
    """For a function that reads only `remembering.TABLES`. Its callers share its result, and must not change it."""

    @wraps(read)
    def recall(store: Store, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return store.remembered.get((read, args, *kwargs.items()), partial(read, store, *args, **kwargs))

    return recall


def _batches(rows: Iterable[Mapping[str, object]]) -> Iterator[tuple[list[str], list[bytes]]]:
    """The columns' names, and rows as JSON."""
    batch, size = [], 0
    for row in rows:
        batch.append(json.encode(row))
        if (size := size + len(batch[-1])) > STATEMENT_BYTES:
            yield list(row), batch
            batch, size = [], 0
    if batch:
        yield list(row), batch
