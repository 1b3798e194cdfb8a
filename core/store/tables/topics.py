"""A bot's topics. A conversation's own is in `log_conversations`."""

from sqlalchemy import Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, flag, metadata

# One that only a column has given needs no row.
topics = Table(
    "topics",
    metadata,
    Column("bot_id", Integer),
    Column("name", String),
    Column("description", String),
    Column("former_names", Json(tuple[str, ...])),
    flag("deleted"),
)
