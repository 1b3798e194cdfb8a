"""A log's traffic and scores, counted without reading any conversation, and drawing what is still to score."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

from msgspec import json
from sqlalchemy import (
    ColumnElement,
    Select,
    String,
    Subquery,
    case,
    cast,
    func,
    literal,
    literal_column,
    null,
    select,
    type_coerce,
)

from turnscore.core.store.database import Store
from turnscore.core.store.logs import selected, stored
from turnscore.core.store.results import among, by_checks_alone, results
from turnscore.core.store.tables.logs import log_conversations, log_sessions
from turnscore.core.store.tables.tasks import scorings, tasks
from turnscore.core.values.base import Value, storable
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Scoring
from turnscore.core.values.topics import TOPIC

Trait = Literal["labels", "causes", "failed_checks"]
SEARCH_CHARS = 500


class Traffic(Value, frozen=True):
    """How many conversations are alike in all of this."""

    label: str | None
    day: date
    chance: float | None
    answered: bool
    rating: str | None
    conversations: int
    weight: float = 1  # how many each stands for, where only a sample has been sorted into topics


class ScoreCount(Value, frozen=True):
    """How many conversations that a task took are alike in all of this."""

    label: str | None
    day: date
    chance: float | None
    task_id: int
    score: int | None
    conversations: int
    checks_only: bool = False


class ListedConversation(Value, frozen=True):
    """A conversation's key, and its session if a task has taken it."""

    key: int
    task_id: int | None
    number: int | None
    score: int | None


class ListFilter(Value, frozen=True):
    """Which of the selected conversations to list. An empty field lets every one through."""

    scores: tuple[int, ...] = ()
    causes: str | None = None
    failed_checks: str | None = None
    search: str = ""  # in what was said, or the ID
    keys: tuple[int, ...] | None = None
    is_sorted: bool = False  # it has a topic, or was found to fit none


def log_scorings(store: Store, log: Log) -> list[Scoring]:
    """The current scoring of each task that scored part of the log, the latest first."""
    query = select(scorings).join(tasks, tasks.c.scoring_id == scorings.c.id).where(tasks.c.log_bot_id == log.bot_id)
    return store.all(Scoring, query.order_by(scorings.c.task_id.desc()))


def _sessions(of: Sequence[Scoring], verified: bool) -> Subquery:
    """With the judge's scores, or if `verified` with people's where there are any."""
    rows, copies = results(of), log_sessions.c
    same = (rows.c.task_id == copies.task_id) & (rows.c.number == copies.number)
    score, causes = rows.c["score", "causes"] if verified else rows.c["judge_score", "judge_causes"]
    columns = score.label("score"), causes.label("causes"), by_checks_alone(rows, of).label("checks_only")
    return select(log_sessions, *columns, *rows.c["excluded", "failed_checks"]).join(rows, same).subquery()


def standing(of: Sequence[Scoring], verified: bool) -> Subquery:
    """A session for each conversation: the latest with a result, or else the latest. None for an excluded one."""
    rows = _sessions(of, verified)
    order = (rows.c.score.is_not(None) | rows.c.excluded).desc(), rows.c.task_id.desc()
    ranked = select(rows, func.row_number().over(partition_by=rows.c.key, order_by=order).label("place")).subquery()
    return select(ranked).where(ranked.c.place == 1, ~ranked.c.excluded).subquery()


def _counted(rows: Select[*tuple[Any, ...]], entries: ColumnElement[Any] | None, prefix: str) -> Any:
    """With `entries`, a list, a row counts under each of them that starts with the prefix."""
    label = null() if entries is None else func.unnest(entries)
    each = rows.add_columns(label.label("label")).subquery()
    query = select(each, func.count().label("conversations")).group_by(*each.c)
    return query.where(func.starts_with(each.c.label, prefix)) if prefix else query


def _labels(prefix: str) -> ColumnElement[Any]:
    """The list that holds those which start so. Conversations without a topic have an empty one."""
    return func.list_value(func.concat(prefix, stored.topic)) if prefix == f"{TOPIC}=" else stored.labels


def _goes_by_topic(selection: Selection, prefix: str) -> bool:
    return any(each.startswith(f"{TOPIC}=") for each in (prefix, *selection.labels)) or bool(selection.other_than)


def traffic(store: Store, log: Log, selection: Selection, field: str | None = None) -> list[Traffic]:
    """With a field, for each of its values."""
    rows = select(*stored["day", "chance", "answered", "rating"]).where(*selected(log, selection))
    prefix = f"{field}=" if field else ""
    if _goes_by_topic(selection, prefix):
        rows = rows.add_columns(stored.topic_weight.label("weight")).where(stored.topic_weight > 0)
    return store.all(Traffic, _counted(rows, _labels(prefix) if field else None, prefix))


def scored(
    store: Store,
    log: Log,
    of: Sequence[Scoring],
    selection: Selection,
    by: Trait | None = None,
    prefix: str = "",
    verified: bool = False,
) -> list[ScoreCount]:
    if not of:
        return []
    session = standing(of, verified)
    rows = select(*stored["day", "chance"], *session.c["task_id", "score", "checks_only"])
    rows = rows.join(session, session.c.key == stored.key)
    if _goes_by_topic(selection, prefix):
        rows = rows.where(stored.topic_weight > 0)
    entries = by and (_labels(prefix) if by == "labels" else func.list_distinct(session.c[by]))
    return store.all(ScoreCount, _counted(rows.where(*selected(log, selection)), entries, prefix))


def common_values(store: Store, log: Log, field: str, most: int) -> list[str]:
    rows = select().select_from(log_conversations).where(stored.bot_id == log.bot_id)
    query = _counted(rows, _labels(f"{field}="), f"{field}=").order_by(func.count().desc(), literal_column("label"))
    return [value for label, _ in store.rows(query.limit(most)) if (value := label.partition("=")[2])]


def _says(text: str) -> ColumnElement[bool]:
    """One pass over the stored JSON, which is several times quicker than parsing it. Letter case is ignored."""
    written = json.encode(storable(text[:SEARCH_CHARS])).decode()[1:-1]
    plain = "".join(f"\\x{{{ord(char):x}}}" for char in written)
    pattern = rf'"(?:question|historical_reply|id)":"(?:[^"\\]|\\.)*(?i:{plain})'
    content = type_coerce(stored.content, String)
    # The plain pattern is three times as quick, and rules out most.
    return case((func.regexp_matches(content, f"(?i){plain}"), func.regexp_matches(content, pattern)), else_=False)


def _listing(store: Store, log: Log, selection: Selection, wanted: ListFilter) -> Select[*tuple[Any, ...]]:
    session = standing(log_scorings(store, log), verified=True)
    query = select(stored.key, *session.c["task_id", "number", "score"]).where(*selected(log, selection))
    query = query.outerjoin_from(log_conversations, session, session.c.key == stored.key)
    if search := wanted.search.strip():
        query = query.where(_says(search))
    if wanted.keys is not None:
        query = query.where(among(stored.key, wanted.keys))
    if wanted.is_sorted:
        query = query.where(stored.topic.is_not(None) | stored.topic_source.in_(("model", "person")))
    if wanted.scores:
        query = query.where(session.c.score.in_(wanted.scores))
    for name in ("causes", "failed_checks"):
        if (entry := getattr(wanted, name)) is not None:
            query = query.where(func.list_contains(session.c[name], entry))
    return query


def count_listed(store: Store, log: Log, selection: Selection, wanted: ListFilter = ListFilter()) -> int:
    return int(store.scalar(select(func.count()).select_from(_listing(store, log, selection, wanted).subquery())))


def listed(
    store: Store,
    log: Log,
    selection: Selection,
    wanted: ListFilter = ListFilter(),
    offset: int = 0,
    limit: int | None = None,
) -> list[ListedConversation]:
    """The latest first."""
    query = _listing(store, log, selection, wanted).order_by(stored.time.desc(), stored.key)
    return store.all(ListedConversation, query.offset(offset).limit(limit))


def random_order(log: Log) -> ColumnElement[str]:
    return func.md5(literal(log.seed).concat(cast(stored.key, String)))


def place_in_day(log: Log) -> ColumnElement[int]:
    """Counted from 1 in the day's one random order, among the conversations that the query selects."""
    return func.row_number().over(partition_by=stored.day, order_by=random_order(log)).label("place")


def to_score(store: Store, log: Log, selection: Selection, sample: int | None, busy: Sequence[int]) -> list[int]:
    """The keys of the conversations that lack a score as they now stand, and are in none of the `busy` tasks.

    A day's sample is the start of its random order. So asking again takes nothing more, and the
    keys come in an order in which a task that is stopped has still scored a random sample of every day.
    """
    pool = select(*stored["key", "revision", "day"], place_in_day(log)).where(
        *selected(log, selection), stored.answered
    )
    each, session = pool.subquery().c, _sessions(log_scorings(store, log), verified=False).c
    settled = select(session.key).where(
        session.key == each.key,
        session.excluded
        | session.task_id.in_(busy)
        | (session.score.is_not(None) & (session.revision == each.revision)),
    )
    query = select(each.key).where(~settled.exists()).order_by(each.place, each.day)
    return [key for (key,) in store.rows(query if sample is None else query.where(each.place <= sample))]


def record_draw(
    store: Store, log: Log, selection: Selection, sample: int | None, task_id: int, keys: Sequence[int]
) -> None:
    """The task's sessions are these conversations, in this order. Each of the days' keeps its best chance so far."""
    revisions = {
        row[0]: row[1] for row in store.rows(select(*stored["key", "revision"]).where(among(stored.key, keys)))
    }
    copies = (
        {"task_id": task_id, "number": n, "key": key, "revision": revisions[key]} for n, key in enumerate(keys, 1)
    )
    pool = *selected(log, selection), stored.answered
    share = func.least(1, min(sample, 10**9) / func.count()) if sample else literal(1)
    days = select(stored.day, share.label("chance")).where(*pool).group_by(stored.day).subquery().c
    improved = stored.day == days.day, func.coalesce(stored.chance, 0) < days.chance
    with store.write():
        store.insert_many(log_sessions, copies)
        store.execute(log_conversations.update().where(*pool, *improved).values(chance=days.chance))


def day_range(store: Store, log: Log, task_id: int | None = None) -> Selection:
    """The log's first and last days, or those of one task's conversations."""
    query = select(func.min(stored.day), func.max(stored.day)).where(stored.bot_id == log.bot_id)
    if task_id is not None:
        query = query.where(stored.key.in_(select(log_sessions.c.key).where(log_sessions.c.task_id == task_id)))
    return Selection(*store.rows(query)[0])


def latest_task(store: Store, log: Log, selection: Selection) -> int | None:
    """The last one that took any of these conversations."""
    keys = select(stored.key).where(*selected(log, selection))
    took = select(log_sessions.c.task_id).where(log_sessions.c.key.in_(keys))
    found: int | None = store.scalar(
        select(func.max(tasks.c.id)).where(tasks.c.log_bot_id == log.bot_id, tasks.c.id.in_(took))
    )
    return found
