"""The traces that logs' conversations were made from, and notices of those that were not stored."""

from sqlalchemy import BigInteger, Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, Moment, metadata
from turnscore.core.values.i18n import Language
from turnscore.core.values.traces import Trace

log_traces = Table(
    "log_traces",
    metadata,
    Column("bot_id", Integer),
    Column("own_key", BigInteger),  # a hash of the bot and the trace's ID
    Column("key", BigInteger),  # its conversation's
    Column("content", Json(Trace)),
    Column("waiting_since", Moment),  # null once its conversation has a turn
    Column("received_at", Moment),  # its latest span
    # Where it names no conversation: hashes of the history before a first trace, and of the end of a last one.
    Column("follows", BigInteger),
    Column("ends", BigInteger),
)

trace_notices = Table(
    "trace_notices",
    metadata,
    *(Column(name, String) for name in ("sender", "trace_id", "span_name")),
    Column("rejected", Integer),
    Column("why", Json(dict[Language, str])),
    Column("received_at", Moment),
)
