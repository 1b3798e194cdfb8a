"""Logs, and keeping and deleting their conversations and traces."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Date, Integer, Table, cast, func, select, tuple_

from turnscore.core.store.database import Store, remembered
from turnscore.core.store.names import has_any, named
from turnscore.core.store.results import among
from turnscore.core.store.tables import all_tables
from turnscore.core.store.tables.endpoints import endpoints
from turnscore.core.store.tables.forecasts import releases
from turnscore.core.store.tables.logs import log_conversations, log_erased, log_sessions, logs
from turnscore.core.store.tables.reviews import opinions, verifications
from turnscore.core.store.tables.rules import examples, trials
from turnscore.core.store.tables.tasks import sessions, tasks
from turnscore.core.store.tables.topics import case_topics, sortings, topic_problems, topics
from turnscore.core.store.tables.traces import log_traces
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Conversation, Log, Selection
from turnscore.core.values.topics import TOPIC, Topic, TopicSource, is_topic

stored = log_conversations.c


class StoredConversation(Value, frozen=True):
    key: int
    content: Conversation
    secrets: list[int]
    chance: float | None = None
    topic: str | None = None
    topic_source: TopicSource | None = None
    topic_weight: float = 1
    id_key: int | None = None

    @property
    def with_topic(self) -> Conversation:
        """Its content, whose topic field is the present one."""
        fields = {name: value for name, value in self.content.fields.items() if not is_topic(name)}
        return replace(self.content, fields=fields | {TOPIC: self.topic} if self.topic else fields)


@remembered
def list_logs(store: Store) -> list[Log]:
    """The team's own before the demo's, and the latest bot first."""
    query = select(logs, *endpoints.c["name", "demo"]).join(endpoints, endpoints.c.id == logs.c.bot_id)
    return store.all(Log, query.order_by(endpoints.c.demo, logs.c.bot_id.desc()))


def get_log(store: Store, bot_id: int | None) -> Log | None:
    return next((log for log in list_logs(store) if log.bot_id == bot_id), None)


@remembered
def bot_id_named(store: Store, name: str) -> int | None:
    found: int | None = store.scalar(select(endpoints.c.id).where(endpoints.c.role == "bot", named(endpoints, name)))
    return found


def add_log(store: Store, bot_id: int, seed: str, zone: str) -> None:
    store.execute(logs.insert().values(bot_id=bot_id, seed=seed, zone=zone, fields=[]))


def update_log(store: Store, log: Log, **changes: object) -> None:
    store.execute(logs.update().where(logs.c.bot_id == log.bot_id).values(changes))


def move_to_zone(store: Store, log: Log, zone: str) -> None:
    day = cast(func.timezone(zone, func.timezone("UTC", stored.time)), Date)
    with store.write():
        store.execute(log_conversations.update().where(stored.bot_id == log.bot_id).values(day=day))
        update_log(store, log, zone=zone)


def log_size(store: Store, log: Log, selection: Selection = Selection()) -> int:
    return int(store.scalar(select(func.count()).where(*selected(log, selection))))


def as_logged(store: Store, log: Log, labels: Iterable[str]) -> tuple[str, ...]:
    """Fit to be stored: where the log holds a value's pseudonym, that takes the value's place."""

    def safe(label: str) -> str:
        name, _, value = label.partition("=")
        hidden = f"{name}={log.pseudonym(value)}"
        return hidden if log_size(store, log, Selection(labels=(hidden,))) else label

    return tuple(map(safe, labels))


def selected(log: Log, selection: Selection) -> list[ColumnElement[bool]]:
    conditions = [stored.bot_id == log.bot_id]
    for name, _, value in (label.partition("=") for label in selection.labels):
        if name == TOPIC:  # with no value, those that have none
            conditions.append(stored.topic == (value or None))
        else:
            conditions.append(func.list_has_any(stored.labels, [f"{name}={value}", f"{name}={log.pseudonym(value)}"]))
    conditions += [stored.topic.is_distinct_from(topic) for topic in selection.other_than]
    conditions += [func.list_contains(stored.secrets, secret) for secret in selection.secrets]
    if selection.first:
        conditions.append(stored.day >= selection.first)
    if selection.last:
        conditions.append(stored.day <= selection.last)
    return conditions


def present_keys(store: Store, column: ColumnElement[int], keys: Collection[int]) -> list[int]:
    """Most of what arrives is new, and this says so without reading any text."""
    return [key for (key,) in store.rows(select(column).where(among(column, keys)))] if keys else []


def get_conversations(store: Store, keys: Collection[int]) -> dict[int, StoredConversation]:
    if not (present := present_keys(store, stored.key, keys)):
        return {}
    query = select(*stored[StoredConversation.__struct_fields__]).where(among(stored.key, present))
    return {each.key: each for each in store.all(StoredConversation, query)}


@remembered
def saved_topics(store: Store, bot_id: int) -> list[Topic]:
    return store.all(Topic, select(*topics.c[Topic.__struct_fields__]).where(topics.c.bot_id == bot_id))


def rating_counts(store: Store, bot_id: int) -> dict[str, int]:
    query = select(stored.rating, func.count()).where(stored.bot_id == bot_id, stored.rating.is_not(None))
    return {row[0]: row[1] for row in store.rows(query.group_by(stored.rating))}


def any_expected(store: Store, keys: Collection[int]) -> bool:
    """Whether one of them has an expected answer or a check of its own."""
    has = has_any(stored.content, "$.turns[*].said.expected", "$.turns[*].said.checks[*]")
    return bool(store.rows(select(stored.key).where(among(stored.key, keys), has).limit(1)))


def put_conversations(store: Store, rows: Iterable[Mapping[str, object]], replaced: Collection[int]) -> None:
    put_rows(store, log_conversations, "key", rows, replaced)


def put_rows(
    store: Store, table: Table, key: str, rows: Iterable[Mapping[str, object]], replaced: Collection[int]
) -> None:
    with store.write():
        if replaced:
            store.execute(table.delete().where(among(table.c[key], replaced)))
        store.insert_many(table, rows)


def move_copies(store: Store, new_keys: Mapping[int, int]) -> None:
    """The copies in tasks follow a trace into its conversation, so that deleting that still finds them."""
    for key in set(present_keys(store, log_sessions.c.key, new_keys)):
        store.execute(log_sessions.update().where(log_sessions.c.key == key).values(key=new_keys[key]))


def has_copies(store: Store, key: int) -> bool:
    return bool(present_keys(store, log_sessions.c.key, [key]))


def _copies(log: Log, selection: Selection) -> Any:
    keys = select(stored.key).where(*selected(log, selection))
    return select(*log_sessions.c["task_id", "number"]).where(log_sessions.c.key.in_(keys))


def tasks_with_copies(store: Store, log: Log, selection: Selection) -> list[int]:
    return [task_id for (task_id,) in store.rows(select(_copies(log, selection).subquery().c.task_id).distinct())]


def delete_conversations(store: Store, log: Log, selection: Selection) -> None:
    """With their traces, their sessions in every task that scored them, and optimisations' copies of those."""
    copies, chosen = _copies(log, selection), selected(log, selection)
    numbers: dict[Table, ColumnElement[int]] = {
        examples: cast(func.json_extract(examples.c.content, "$.number"), Integer),
        trials: cast(func.split_part(trials.c.key, " ", 3), Integer),  # of its `trial_key`
        **{each: each.c.number for each in all_tables().tables.values() if {"task_id", "number"} <= set(each.c.keys())},
    }
    copied = {table: tuple_(table.c.task_id, number).in_(copies) for table, number in numbers.items()}
    ordered = sorted(copied, key=lambda table: table is log_sessions)  # last, since it says what goes from the others
    store.erase(
        opinions.delete().where(
            opinions.c.verification_id.in_(select(verifications.c.id).where(copied[verifications]))
        ),
        *(table.delete().where(copied[table]) for table in ordered),
        log_traces.delete().where(log_traces.c.key.in_(select(stored.key).where(*chosen))),
        log_conversations.delete().where(*chosen),
    )
    _drop_unused_fields(store, log.bot_id)


def _drop_unused_fields(store: Store, bot_id: int) -> None:
    names = select(func.split_part(func.unnest(stored.labels), "=", 1)).where(stored.bot_id == bot_id)
    held = {name for (name,) in store.rows(names.distinct())}
    if log := get_log(store, bot_id):
        update_log(store, log, fields=[name for name in log.fields if name in held or name == TOPIC])


def emptied(store: Store, task_ids: Sequence[int]) -> list[int]:
    query = select(tasks.c.id).where(tasks.c.id.in_(task_ids), tasks.c.id.not_in(select(sessions.c.task_id)))
    return [task_id for (task_id,) in store.rows(query)]


def delete_log(store: Store, bot_id: int) -> None:
    """Tasks keep their own copies, as they do of a bot."""
    own = log_traces, log_conversations, log_erased, logs, topics, case_topics, sortings, topic_problems, releases
    store.erase(*(table.delete().where(table.c.bot_id == bot_id) for table in own))
