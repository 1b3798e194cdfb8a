"""Forecasts, and the releases that were marked by hand."""

from sqlalchemy import Column, Date, Integer, String, Table

from turnscore.core.store.tables.columns import Json, created, flag, key_part, metadata
from turnscore.core.values.logs import Selection

forecasts = Table(
    "forecasts",
    metadata,
    key_part("task_id"),
    Column("baseline_task_id", Integer),
    Column("bot_id", Integer),
    Column("selection", Json(Selection)),
    Column("conversations", Integer),
    Column("days", Integer),
    Column("version", String),
    flag("extended"),
    *created(),
)

releases = Table(
    "releases", metadata, Column("bot_id", Integer), Column("version", String), Column("day", Date), *created()
)
