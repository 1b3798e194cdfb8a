"""The conversations that a delivery could belong to, among those that a log holds and those that were erased."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from hashlib import md5
from typing import Any

from msgspec import json
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, DateTime, Table, cast, func, null, select

from turnscore.core.store.database import Store
from turnscore.core.store.logs import selected, stored
from turnscore.core.store.results import among
from turnscore.core.store.tables.logs import log_conversations, log_erased
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log, Selection, Sketch

BATCH = 2_000
TABLES = log_erased, log_conversations  # one that is in both has been let in again


class Identity(Value, frozen=True):
    key: int
    id_key: int | None
    time: datetime
    clock: datetime | None = None
    sketch: Sketch | None = None  # only of an erased one


def uid_of(log: Log, key: int) -> str:
    """How an export names a conversation. From the key itself, a masked ID could be guessed."""
    return "log-" + md5(f"uid{log.seed}{key}".encode(), usedforsecurity=False).hexdigest()[:16]


def keys_of_uids(store: Store, log: Log, uids: Collection[str]) -> dict[str, int]:
    queries = (select(func.list(table.c.key)).where(table.c.bot_id == log.bot_id) for table in TABLES if uids)
    return {uid: key for query in queries for key in store.scalar(query) or () if (uid := uid_of(log, key)) in uids}


def erased_keys(store: Store, keys: Collection[int]) -> set[int]:
    return (
        {key for (key,) in store.rows(select(log_erased.c.key).where(among(log_erased.c.key, keys)))} if keys else set()
    )


def any_erased(store: Store, log: Log) -> bool:
    return bool(store.rows(select(log_erased.c.key).where(log_erased.c.bot_id == log.bot_id).limit(1)))


def with_ids(store: Store, id_keys: Collection[int]) -> list[Identity]:
    """Those that have one of these IDs, the earliest first."""
    queries = (_identities(t).where(among(func.coalesce(t.c.id_key, t.c.key), id_keys)) for t in TABLES if id_keys)
    found = {each.key: each for query in queries for each in store.all(Identity, query)}
    return sorted(found.values(), key=lambda each: (each.time, each.key))


def without_ids(store: Store, log: Log, times: Collection[datetime]) -> list[Identity]:
    """Those that began at one of these times: at that moment, or at that time on the clock."""

    def one_of(column: ColumnElement[Any], wanted: list[datetime]) -> ColumnElement[bool]:
        texts = func.from_json(json.encode([each.replace(tzinfo=None) for each in wanted]).decode(), '["VARCHAR"]')
        return column.in_(select(cast(func.unnest(texts), DateTime)))

    def query(table: Table) -> Any:
        then = one_of(table.c.clock, list(times)) | one_of(table.c.time, [each.astimezone(UTC) for each in times])
        return _identities(table).where(table.c.bot_id == log.bot_id, table.c.clock.is_not(None), then)

    return [each for table in TABLES if times for each in store.all(Identity, query(table))]


def selected_batches(store: Store, log: Log, selection: Selection) -> Iterator[list[Identity]]:
    found = store.all(Identity, _identities(log_conversations).where(*selected(log, selection)).order_by(stored.time))
    return (found[start : start + BATCH] for start in range(0, len(found), BATCH))


def add_erased(store: Store, log: Log, identities: Sequence[Identity]) -> None:
    rows = (asdict(each) | {"bot_id": log.bot_id, "time": each.time.replace(tzinfo=None)} for each in identities)
    store.insert_many(log_erased, rows)


def _identities(table: Table) -> Any:
    return select(*table.c["key", "id_key", "time", "clock"], table.c.get("sketch", null().label("sketch")))
