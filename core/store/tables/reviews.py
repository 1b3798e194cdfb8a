"""What people say of sessions."""

from sqlalchemy import ARRAY, Column, Integer, String, Table

from core.store.tables.columns import Moment, created, flag, identity, metadata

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

# The start of a random order of a task's sessions.
audits = Table(
    "audits",
    metadata,
    Column("task_id", Integer),
    Column("number", Integer),
    Column("position", Integer),
    Column("drawn_at", Moment),
)
