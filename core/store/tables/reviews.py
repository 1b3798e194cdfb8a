"""What people say of sessions."""

from sqlalchemy import ARRAY, Column, Integer, String, Table

from core.store.tables.columns import created, flag, identity, metadata

# A log: a session's verification is its latest row that is not undone.
verifications = Table(
    "verifications",
    metadata,
    identity("verifications"),
    Column("task_id", Integer),
    Column("number", Integer),
    Column("score", Integer),
    Column("replies", ARRAY(Integer)),
    Column("reason", String),
    flag("excluded"),
    flag("undone"),
    *created(),
)
