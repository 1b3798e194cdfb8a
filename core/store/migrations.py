"""Bringing a store to today's format."""

from sqlalchemy import Connection, text

from core.i18n import UserError
from core.store.tables import all_tables

# STEPS[n] is the SQL that takes format n + 1 to the next. Append only. A new store starts at the latest format.
STEPS: list[str] = []


def migrate(connection: Connection) -> None:
    latest = len(STEPS) + 1
    if not connection.scalar(text("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'format'")):
        all_tables().create_all(connection, checkfirst=False)
        connection.execute(
            text("CREATE TABLE format AS SELECT CAST(:latest AS INTEGER) AS version"), {"latest": latest}
        )
    version = connection.execute(text("SELECT version FROM format")).scalar_one()
    if version > latest:
        raise UserError("This store was written by a newer turnscore. Upgrade turnscore to open it.")
    for step in STEPS[version - 1 :]:
        connection.exec_driver_sql(step)
        connection.execute(text("UPDATE format SET version = version + 1"))
