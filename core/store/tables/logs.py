"""Logs of real conversations. No table has an index: a scan of one integer column is quicker than keeping one."""

from sqlalchemy import ARRAY, BigInteger, Column, Date, DateTime, Double, Integer, String, Table

from turnscore.core.store.tables.columns import Json, Moment, flag, key_part, metadata
from turnscore.core.values.logs import Conversation, Sketch

logs = Table(
    "logs",
    metadata,
    key_part("bot_id"),
    Column("seed", String),
    Column("zone", String),
    Column("fields", ARRAY(String)),  # those that its conversations have, in the order in which they came
    Column("answer_span", String),
    flag("keeps_topics"),
)

# `content` is the whole value. A trend reads only the columns after it.
log_conversations = Table(
    "log_conversations",
    metadata,
    Column("bot_id", Integer),
    Column("key", BigInteger),  # a hash of the bot and the conversation's ID
    Column("id_key", BigInteger),  # the key of the first conversation with its ID, where it is a later one
    Column("clock", DateTime),  # its time as it was written, where it has no ID
    Column("content", Json(Conversation)),
    Column("secrets", ARRAY(Integer)),  # what was masked, as `core.logs.masking` recognises it again
    Column("revision", BigInteger),  # a hash of its turns
    Column("time", Moment),
    Column("day", Date),  # in the log's zone
    Column("labels", ARRAY(String)),
    Column("rating", String),
    flag("answered"),
    Column("chance", Double),  # of being drawn for scoring. Null until a sample is drawn from its day
    Column("topic", String),  # a field too, but one that changes, so it is kept apart from `labels`
    Column("topic_source", String),  # null until it has a topic or is drawn for sorting
    # How many it stands for in a count by topic: more than 1 in a day's sample, and 0 outside it.
    Column("topic_weight", Double, server_default="1"),
)

# Conversations that were deleted by a field, which no upload brings back.
log_erased = Table(
    "log_erased",
    metadata,
    Column("bot_id", Integer),
    Column("key", BigInteger),
    Column("id_key", BigInteger),
    Column("clock", DateTime),
    Column("time", Moment),
    Column("sketch", Json(Sketch)),
)

# Which conversation a task's session is a copy of.
log_sessions = Table(
    "log_sessions",
    metadata,
    Column("task_id", Integer),
    Column("number", Integer),
    Column("key", BigInteger),
    Column("revision", BigInteger),
)
