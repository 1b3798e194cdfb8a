"""Today's tables, one module per area. A change to a released table needs a step in `core.store.migrations`."""

import pkgutil
from functools import cache
from importlib import import_module

from sqlalchemy import MetaData

from turnscore.core.store.tables.columns import metadata


@cache
def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata
