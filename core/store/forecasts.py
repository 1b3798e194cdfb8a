"""Forecasts, the samples that they draw from a log, and releases."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import ColumnElement, String, cast, func, literal, select

from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import log_scorings, place_in_day
from turnscore.core.store.logs import selected, stored
from turnscore.core.store.results import among, results
from turnscore.core.store.tables.forecasts import forecasts, releases
from turnscore.core.store.tables.logs import log_sessions
from turnscore.core.store.tables.tasks import verdicts
from turnscore.core.values.forecasts import Forecast, Release
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.scores import Verdict
from turnscore.core.values.topics import TOPIC

copies = log_sessions.c


def insert_forecast(store: Store, **fields: object) -> None:
    store.execute(forecasts.insert().values(fields))


def update_forecast(store: Store, task_id: int, **changes: object) -> None:
    store.execute(forecasts.update().where(forecasts.c.task_id == task_id).values(changes))


def forecast_of(store: Store, task_id: int) -> Forecast | None:
    """The one that has this task as either side."""
    either = (forecasts.c.task_id == task_id) | (forecasts.c.baseline_task_id == task_id)
    return store.first(Forecast, select(forecasts).where(either))


def list_forecasts(store: Store, bot_id: int | None = None) -> list[Forecast]:
    """The latest first."""
    query = select(forecasts).order_by(forecasts.c.task_id.desc())
    return store.all(Forecast, query if bot_id is None else query.where(forecasts.c.bot_id == bot_id))


def days_with_traffic(store: Store, log: Log, selection: Selection) -> list[date]:
    """Oldest first."""
    query = select(stored.day).where(*selected(log, selection), stored.answered).distinct().order_by(stored.day)
    return [day for (day,) in store.rows(query)]


def draw_sample(store: Store, log: Log, selection: Selection, size: int) -> list[int]:
    """The keys of a sample in which every conversation had the same chance, so that it weighs as the traffic does.

    Each day gives the start of its random order, in proportion to its traffic. A random offset for each day keeps the
    rounding fair to the quiet ones. A larger sample begins with the smaller one.
    """
    # Under a topic, a day may hold only the sample that was sorted. The draw ends where the first such day runs out.
    by_topic = any(label.startswith(f"{TOPIC}=") for label in selection.labels)
    weight = stored.topic_weight if by_topic else literal(1.0)
    day_size, day_count = func.sum(weight).over(partition_by=stored.day), func.count().over(partition_by=stored.day)
    offset = func.md5_number_lower(literal(log.seed).concat(cast(stored.day, String))) / 2.0**64
    position, end = (place_in_day(log) - offset) / day_size, day_count / day_size
    pool = select(stored.key, position.label("position"), end.label("end"))
    each = pool.where(*selected(log, selection), stored.answered, weight > 0, *_not_excluded(store, log)).cte().c
    query = select(each.key).where(each.position <= select(func.min(each.end)).scalar_subquery().correlate(None))
    query = query.order_by(each.position, each.key).limit(size)
    return [key for (key,) in store.rows(query)]


def _not_excluded(store: Store, log: Log) -> list[ColumnElement[bool]]:
    """What a reviewer has excluded is in no figure of the log's either."""
    if not (of := log_scorings(store, log)):
        return []
    rows = results(of)
    same = (rows.c.task_id == copies.task_id) & (rows.c.number == copies.number)
    return [stored.key.not_in(select(copies.key).join(rows, same).where(rows.c.excluded))]


def record_copies(store: Store, task_id: int, keys: Sequence[int], first: int) -> None:
    """The task's sessions from number `first` are these conversations, and are deleted with them."""
    rows = ({"task_id": task_id, "number": n, "key": key} for n, key in enumerate(keys, first))
    store.insert_many(log_sessions, rows)


def keys_in(store: Store, task_id: int, numbers: Sequence[int] | None = None) -> dict[int, int]:
    """The key of each session's conversation, by the session's number."""
    query = select(*copies["number", "key"]).where(copies.task_id == task_id)
    rows = store.rows(query if numbers is None else query.where(among(copies.number, numbers)))
    return {row[0]: row[1] for row in rows}


def verdicts_on(
    store: Store, keys: Sequence[int], scoring_ids: Sequence[int], first: Sequence[int]
) -> dict[int, dict[str, Verdict]]:
    """What those scorings said of these very conversations, live or replayed: by key, then by the transcript's key.

    The latest verdict stands, unless one of the tasks in `first` has one.
    """
    query = (
        select(copies.key, func.coalesce(*verdicts.c["judged_hash", "conversation_hash"]), verdicts.c.content)
        .join(verdicts, (verdicts.c.task_id == copies.task_id) & (verdicts.c.number == copies.number))
        .where(among(copies.key, keys), verdicts.c.scoring_id.in_(scoring_ids), verdicts.c.failure.is_(None))
        .order_by(verdicts.c.task_id.in_(first), verdicts.c.scoring_id)
    )
    found: dict[int, dict[str, Verdict]] = {key: {} for key in keys}
    for key, transcript, verdict in store.rows(query):
        found[key][transcript] = verdict
    return found


def topics_in(store: Store, task_id: int) -> dict[int, str]:
    """As the log now has them, by the number of the task's session."""
    query = select(copies.number, stored.topic).where(copies.task_id == task_id, copies.key == stored.key)
    return {number: topic for number, topic in store.rows(query) if topic}


def first_days(store: Store, log: Log, field: str) -> dict[str, date]:
    """The day on which each value of the field first came."""
    each = select(stored.day, func.unnest(stored.labels).label("label")).where(stored.bot_id == log.bot_id).subquery().c
    query = select(each.label, func.min(each.day)).where(func.starts_with(each.label, f"{field}=")).group_by(each.label)
    return {label.partition("=")[2]: day for label, day in store.rows(query)}


def marked_releases(store: Store, bot_id: int) -> list[Release]:
    query = select(*releases.c["version", "day"]).where(releases.c.bot_id == bot_id)
    return [Release(*row) for row in store.rows(query)]


def add_release(store: Store, bot_id: int, version: str, day: date) -> None:
    store.execute(releases.insert().values(bot_id=bot_id, version=version, day=day))


def delete_release(store: Store, bot_id: int, version: str) -> None:
    store.execute(releases.delete().where(releases.c.bot_id == bot_id, releases.c.version == version))
