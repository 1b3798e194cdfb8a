"""From format 2 to format 3: a module for each area, which spells out in SQL what it reads and writes.

A module has `upgrade(connection)`, and may list in `DROPPED` what format 3 no longer has, as "table" or "table.column".
Each meets format 2's tables, and adds the columns that it fills. Nothing is dropped until all of them have run.
"""

import pkgutil
from importlib import import_module

from sqlalchemy import Connection


def to_format_3(connection: Connection) -> None:
    areas = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    for area in areas:
        area.upgrade(connection)
        connection.commit()
    for area in areas:
        for name in getattr(area, "DROPPED", ()):
            table, _, column = name.partition(".")
            connection.exec_driver_sql(f'ALTER TABLE {table} DROP "{column}"' if column else f"DROP TABLE {table}")
