"""A bot's topics. A conversation's own is in `log_conversations`."""

from sqlalchemy import Column, Date, Integer, String, Table

from turnscore.core.store.tables.columns import Json, flag, identity, metadata
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Version
from turnscore.core.values.topics import SortingPlan, TopicProblem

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

# What a model made of a case. A null topic means that none fits.
case_topics = Table(
    "case_topics",
    metadata,
    Column("bot_id", Integer),
    Column("case_key", String),
    Column("topic", String),
)

sortings = Table(
    "sortings",
    metadata,
    identity("sortings"),
    Column("bot_id", Integer),
    Column("plan", Json(SortingPlan)),
    Column("model", Json(Version)),
    Column("status", String),
    Column("failure", Json(Failure)),
    Column("calls", Integer),
    Column("most_calls", Integer),
)

topic_problems = Table(
    "topic_problems",
    metadata,
    identity("topic_problems"),
    Column("bot_id", Integer),
    Column("topic", String),
    Column("first", Date),
    Column("last", Date),
    Column("model", Json(Version)),
    Column("status", String),
    Column("failure", Json(Failure)),
    Column("problems", Json(tuple[TopicProblem, ...])),
)
