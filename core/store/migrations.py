"""Bringing a store to today's format."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateColumn

from turnscore.core.files.replacing import DRAFT, replace_durably
from turnscore.core.store.archive import DATABASE, backups_folder, database_files, not_a_backup, pack
from turnscore.core.store.engines import CONFIG, connect, engine_of
from turnscore.core.store.format_2 import to_format_2
from turnscore.core.store.format_3 import to_format_3
from turnscore.core.store.tables import all_tables
from turnscore.core.values.i18n import UserError

# STEPS[n] takes format n + 1 to the next. Append only. New tables and columns are added after the last step.
STEPS: list[Callable[[Connection], object]] = [to_format_2, to_format_3]

HAS_FORMAT = "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'format'"
FORMAT = "SELECT version FROM format"


def latest_format() -> int:
    return len(STEPS) + 1


def format_in(home: Path) -> int | None:
    """None where there is no store yet. Read-only, since opening to write would fold the log into the file."""
    if not (home / DATABASE).exists():
        return None
    with duckdb.connect(home / DATABASE, read_only=True, config=dict(CONFIG)) as database:
        if database.execute(HAS_FORMAT).fetchall() == [(0,)]:
            return None
        return int(database.execute(FORMAT).fetchall()[0][0])


def check_backup(folder: Path, source: Path) -> None:
    try:
        found = format_in(folder)
    except duckdb.Error:
        found = None
    if found is None:
        raise not_a_backup(source)
    if found > latest_format():
        raise UserError("This backup was made by a newer turnscore. Upgrade turnscore to restore it.")


def is_current(connection: Connection) -> bool:
    """Whether the store is empty or already has today's format."""
    return not connection.scalar(text(HAS_FORMAT)) or connection.scalar(text(FORMAT)) == latest_format()


def prepare(home: Path) -> None:
    """Before a store is opened: refuses a newer one, and backs up and upgrades an older one."""
    found = format_in(home) or latest_format()
    if found > latest_format():
        raise UserError("This store was written by a newer turnscore. Upgrade turnscore to open it.")
    if found < latest_format():
        pack(database_files(home), backups_folder(home) / f"before-upgrade-{found}.zip")
        _upgrade(home, found)


def create_if_empty(connection: Connection) -> None:
    if not connection.scalar(text(HAS_FORMAT)):
        all_tables().create_all(connection, checkfirst=False)
        connection.execute(text("CREATE TABLE format AS SELECT CAST(:n AS INTEGER) AS version"), {"n": latest_format()})


def _upgrade(home: Path, found: int) -> None:
    """On a copy, which takes the store's place once it is whole. So steps may commit, as DuckDB needs for some."""
    connect(home / DATABASE).close()  # which folds the log into the file
    with TemporaryDirectory(dir=home, prefix=DRAFT) as folder:
        copy = Path(shutil.copy(home / DATABASE, folder))
        engine = engine_of(copy)
        try:
            with engine.connect() as connection:
                for step in [*STEPS[found - 1 :], _add_what_is_new]:
                    step(connection)
                    connection.commit()
                connection.execute(text("UPDATE format SET version = :n"), {"n": latest_format()})
                connection.commit()
                connection.execute(text("CHECKPOINT"))
        except DBAPIError as error:
            raise UserError(
                "The store could not be upgraded ({cause}). It is as it was, and the earlier turnscore still opens it.",
                cause=type(error.orig).__name__,
            ) from error
        finally:
            engine.dispose()
        replace_durably(copy, home / DATABASE)


def _add_what_is_new(connection: Connection) -> None:
    """The tables and columns that no step had to fill."""
    query = "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE NOT internal GROUP BY ALL"
    present = {row[0]: row[1] for row in connection.execute(text(query))}
    for table in all_tables().tables.values():
        if table.name not in present:
            table.create(connection, checkfirst=False)
            continue
        for column in table.c:
            if column.name not in present[table.name]:
                declared = str(CreateColumn(column).compile(connection)).removesuffix(" NOT NULL")  # DuckDB adds none
                connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD COLUMN {declared}")
            if not column.nullable and not column.primary_key:
                connection.exec_driver_sql(f'ALTER TABLE {table.name} ALTER "{column.name}" SET NOT NULL')
