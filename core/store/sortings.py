"""Runs that sort into topics: what they draw, what is still waiting, and what the model made of it."""

from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Subquery, case, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import random_order
from turnscore.core.store.logs import selected, stored
from turnscore.core.store.results import among
from turnscore.core.store.tables.logs import log_conversations
from turnscore.core.store.tables.topics import case_topics, sortings
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Version
from turnscore.core.values.topics import Sorting, SortingPlan

NOT_GIVEN = stored.topic_source.is_distinct_from("column")


def add_sorting(store: Store, log: Log, plan: SortingPlan, model: Version, most_calls: int) -> int:
    fields = {"bot_id": log.bot_id, "plan": plan, "model": model, "most_calls": most_calls}
    return store.insert(sortings, **fields, status="ready", calls=0)


def get_sorting(store: Store, sorting_id: int) -> Sorting | None:
    return store.first(Sorting, select(sortings).where(sortings.c.id == sorting_id))


def latest_sorting(store: Store, log: Log) -> Sorting | None:
    query = select(sortings).where(sortings.c.bot_id == log.bot_id).order_by(sortings.c.id.desc())
    return store.first(Sorting, query.limit(1))


def record_calls(store: Store, sorting_id: int, calls: int) -> None:
    store.execute(sortings.update().where(sortings.c.id == sorting_id).values(calls=calls))


def pool_sizes(store: Store, log: Log, days: Selection) -> list[int]:
    """Of each pool that a sample is drawn from: a day's answered conversations, and its unanswered ones."""
    query = select(func.count()).where(*selected(log, days), NOT_GIVEN).group_by(stored.day, stored.answered)
    return [size for (size,) in store.rows(query)]


def _drawn(log: Log, days: Selection, sample: int) -> Subquery:
    """Each conversation's weight. The sample is the start of its pool's order, as far as that is sorted or wanted.

    Scoring draws from the same order, so the two samples overlap as much as they can.
    """
    place = func.row_number().over(partition_by=(stored.day, stored.answered), order_by=random_order(log))
    placed = select(*stored["key", "day", "answered", "topic_source"], place.label("place"))
    each = placed.where(*selected(log, days), NOT_GIVEN).subquery().c
    pool = each.day, each.answered
    size = func.count().over(partition_by=pool)
    first_gap = func.min(case(((each.place > sample) & each.topic_source.is_(None), each.place))).over(
        partition_by=pool
    )
    reach = func.coalesce(first_gap - 1, size)
    weight = case((each.place <= reach, size / reach), else_=0)
    return select(each.key, each.topic_source, weight.label("weight")).subquery()


def count_to_sort(store: Store, log: Log, days: Selection, sample: int) -> int:
    each = _drawn(log, days, sample).c
    unsorted = func.coalesce(each.topic_source, "waiting") == "waiting"
    return int(store.scalar(select(func.count()).where(each.weight > 0, unsorted)))


def draw(store: Store, log: Log, days: Selection, sample: int) -> None:
    each = _drawn(log, days, sample).c
    source = func.coalesce(each.topic_source, case((each.weight > 0, "waiting")))
    changed = (stored.topic_weight != each.weight) | stored.topic_source.is_distinct_from(source)
    update = log_conversations.update().where(stored.key == each.key, changed)
    store.execute(update.values(topic_weight=each.weight, topic_source=source))


def waiting(store: Store, log: Log, days: Selection) -> list[int]:
    """Their keys, in an order in which a run that is stopped has sorted some of every day."""
    query = select(stored.key).where(*selected(log, days), stored.topic_source == "waiting", stored.topic_weight > 0)
    return [key for (key,) in store.rows(query.order_by(random_order(log)))]


def misfits(store: Store, log: Log, days: Selection, most: int) -> list[int]:
    """The keys of the latest that fit no topic."""
    query = select(stored.key).where(*selected(log, days), stored.topic_source == "model", stored.topic.is_(None))
    return [key for (key,) in store.rows(query.order_by(stored.time.desc(), stored.key).limit(most))]


def sort_again(store: Store, log: Log, only_misfits: bool) -> None:
    """For what the model sorted before a topic had its name. A conversation keeps its topic while it waits."""
    conversations = log_conversations.update().where(stored.bot_id == log.bot_id, stored.topic_source == "model")
    cases = case_topics.delete().where(case_topics.c.bot_id == log.bot_id)
    if only_misfits:
        conversations, cases = conversations.where(stored.topic.is_(None)), cases.where(case_topics.c.topic.is_(None))
    store.execute(conversations.values(topic_source="waiting"), cases)


def record_topics(store: Store, topics: Mapping[int, str | None]) -> None:
    """By the conversations' keys. One that a person or a column has given a topic meanwhile keeps that."""
    keys = defaultdict(list)
    for key, topic in topics.items():
        keys[topic].append(key)
    topic_of = case(*((stored.key.in_(own), topic) for topic, own in keys.items()))
    update = log_conversations.update().where(among(stored.key, topics), stored.topic_source == "waiting")
    store.execute(update.values(topic=topic_of, topic_source="model"))


def record_case_topics(store: Store, log: Log, topics: Mapping[str, str | None]) -> None:
    rows = ({"bot_id": log.bot_id, "case_key": key, "topic": topic} for key, topic in topics.items())
    with store.write():
        store.execute(
            case_topics.delete().where(case_topics.c.bot_id == log.bot_id, case_topics.c.case_key.in_(topics))
        )
        store.insert_many(case_topics, rows)
