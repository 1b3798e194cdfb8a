"""Keeping traces, and notices of those that were not stored."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import func, literal_column, select

from turnscore.core.store.database import Store
from turnscore.core.store.logs import present_keys, put_rows
from turnscore.core.store.results import among
from turnscore.core.store.tables.traces import log_traces, trace_notices
from turnscore.core.values.base import Value
from turnscore.core.values.traces import Notice, Trace

stored, noticed = log_traces.c, trace_notices.c

LONGEST_PAUSE = timedelta(days=1)  # between two traces that only their history joins
MOST_CANDIDATES = 20  # of the traces with one history
NOTICES_KEPT, MOST_NOTICES = 5, 1_000  # of a sender for each cause, and in all


class StoredTrace(Value, frozen=True):
    own_key: int
    key: int
    content: Trace
    waiting_since: datetime | None = None
    received_at: datetime | None = None
    follows: int | None = None
    ends: int | None = None


def get_traces(store: Store, column: str, keys: Collection[int]) -> list[StoredTrace]:
    """By `own_key`, or by the `key` of their conversations."""
    if not (found := present_keys(store, stored[column], keys)):
        return []
    return store.all(StoredTrace, select(*stored[StoredTrace.__struct_fields__]).where(among(stored[column], found)))


def last_traces(store: Store, bot_id: int, count: int) -> list[StoredTrace]:
    """The latest first."""
    query = select(stored.own_key).where(stored.bot_id == bot_id).order_by(stored.received_at.desc().nulls_last())
    found = get_traces(store, "own_key", [key for (key,) in store.rows(query.limit(count))])
    return sorted(found, key=lambda each: each.content.start, reverse=True)


def traced_bot_ids(store: Store) -> set[int]:
    return {bot_id for (bot_id,) in store.rows(select(stored.bot_id).distinct())}


def conversation_keys(store: Store, bot_id: int) -> list[int]:
    """The latest first."""
    query = select(stored.key).where(stored.bot_id == bot_id).group_by(stored.key)
    return [key for (key,) in store.rows(query.order_by(func.max(stored.received_at).desc().nulls_last()))]


def keys_that_may_join(store: Store, new: Sequence[StoredTrace]) -> set[int]:
    """Of the conversations with a trace that one of these follows, or that follows one of these."""
    keys: set[int] = set()
    follows, ends = (Counter(filter(None, (getattr(each, name) for each in new))) for name in ("follows", "ends"))
    for column, wanted in ((stored.ends, follows), (stored.follows, ends)):
        if wanted:
            recent = stored.received_at > datetime.now(UTC) - LONGEST_PAUSE
            count: Any = literal_column(str(MOST_CANDIDATES + max(wanted.values())))
            query = select(func.max_by(stored.key, stored.received_at, count)).where(
                recent, among(column, list(wanted))
            )
            keys.update(key for (found,) in store.rows(query.group_by(column)) for key in found)
    return keys


def put_traces(store: Store, bot_id: int, traces: Sequence[StoredTrace], replaced: Collection[int]) -> None:
    put_rows(store, log_traces, "own_key", (_row(each) | {"bot_id": bot_id} for each in traces), replaced)


def drop_waiting_traces(store: Store, before: datetime) -> None:
    store.execute(log_traces.delete().where(stored.waiting_since < before))


def add_notices(store: Store, notices: Sequence[Notice]) -> None:
    """Only the latest are kept, and a frequent cause crowds out no other."""
    row_id: Any = literal_column("rowid")
    latest = noticed.received_at.desc()
    place = func.row_number().over(partition_by=(noticed.sender, noticed.why), order_by=latest)
    ranked = select(row_id.label("id"), place.label("place"), noticed.received_at).subquery()
    kept = select(ranked.c.id).where(ranked.c.place <= NOTICES_KEPT).order_by(ranked.c.received_at.desc())
    with store.write():
        store.insert_many(trace_notices, map(_row, notices))
        store.execute(trace_notices.delete().where(row_id.not_in(kept.limit(MOST_NOTICES))))


def list_notices(store: Store) -> list[Notice]:
    """The latest first."""
    return store.all(Notice, select(trace_notices).order_by(noticed.received_at.desc()))


def _row(value: StoredTrace | Notice) -> dict[str, object]:
    """Moments are stored in UTC, without a zone."""
    return {
        name: part.replace(tzinfo=None) if isinstance(part, datetime) else part for name, part in asdict(value).items()
    }
