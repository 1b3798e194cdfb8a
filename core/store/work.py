"""The status of background work. Each kind's table has the columns `id`, `status` and `failure`."""

from sqlalchemy import select

from turnscore.core.store.database import Store
from turnscore.core.store.tables import all_tables
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Status

UNFINISHED = ("waiting", "running")


def set_status(store: Store, table_name: str, work_id: int, status: Status, failure: Failure | None) -> None:
    table = all_tables().tables[table_name]
    store.execute(table.update().where(table.c.id == work_id).values(status=status, failure=failure))


def unfinished(store: Store, table_name: str, id_column: str) -> list[int]:
    rows = all_tables().tables[table_name].c
    query = select(rows[id_column]).where(rows.status.in_(UNFINISHED)).order_by(rows[id_column])
    return [work_id for (work_id,) in store.rows(query)]
