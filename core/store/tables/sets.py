from sqlalchemy import ARRAY, Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, Moment, created, flag, identity, metadata, updated
from turnscore.core.values.cases import Case

sets = Table(
    "sets",
    metadata,
    identity("sets"),
    Column("name", String),
    Column("description", String),
    Column("bot_ids", Json(tuple[int, ...])),
    flag("demo"),
    *created(),
    updated(),
)

# `content` is the whole case; the columns after it repeat what queries filter and count by.
cases = Table(
    "cases",
    metadata,
    identity("cases"),
    Column("set_id", Integer),
    Column("position", Integer),
    Column("origin", String),
    Column("author", String),
    Column("updated_at", Moment),
    Column("uid", String),  # unique in its set. An export carries it, and no edit changes it
    Column("content", Json(Case)),
    Column("key", String),
    Column("session_id", String),
    Column("questions", Integer),
    Column("tags", ARRAY(String)),
    flag("scenario"),
    flag("enabled"),
    flag("flaky"),
)
