"""What people and models say of a task's sessions."""

from sqlalchemy import ARRAY, Boolean, Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, Moment, created, flag, identity, key_part, metadata
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Problem, Version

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
    Column("rule", String),  # the name and version that the person scored under; null for an imported score
    Column("rule_version_id", Integer),
)

# A blind second score for a verification. It stands apart, so that it never becomes the session's score.
opinions = Table(
    "opinions",
    metadata,
    identity("opinions"),
    Column("task_id", Integer),
    Column("verification_id", Integer),
    Column("score", Integer),
    Column("reason", String),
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


findings = Table(
    "findings",
    metadata,
    identity("findings"),
    Column("scoring_id", Integer),
    flag("standing"),
    Column("task_id", Integer),
    Column("model", Json(Version)),
    Column("language", String),
    Column("status", String),
    Column("failure", Json(Failure)),
    Column("problems", Json(tuple[Problem, ...])),
    Column("calls", Integer),
    Column("sampled", Boolean),
    *created(),
)

# The sessions drawn. `problem` counts from 1; it is 0 where none fits, and null until the model has said.
assignments = Table(
    "assignments",
    metadata,
    key_part("findings_id"),
    key_part("number"),
    Column("task_id", Integer),
    Column("problem", Integer),
)
