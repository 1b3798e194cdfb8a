"""A bot's list of topics, and how many conversations and cases each has."""

from collections.abc import Collection, Sequence
from datetime import date

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, FromClause, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.logs import saved_topics, selected, stored
from turnscore.core.store.results import among
from turnscore.core.store.tables.logs import log_conversations
from turnscore.core.store.tables.sets import cases
from turnscore.core.store.tables.topics import case_topics, sortings, topic_problems, topics
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.topics import TOPIC, Topic, TopicProblems, TopicSource


class TopicCount(Value, frozen=True):
    """How many conversations of the sorted sample are alike in all of this."""

    day: date
    topic: str | None
    source: TopicSource | None
    weight: float
    conversations: int

    @property
    def stands_for(self) -> float:
        return self.weight * self.conversations

    @property
    def is_unsorted(self) -> bool:
        return self.topic is None and self.source in (None, "waiting")


class CaseCount(Value, frozen=True):
    topic: str | None
    is_sorted: bool
    cases: int


def list_topics(store: Store, log: Log, most_given: int = 200) -> list[Topic]:
    """Those that were named, and then the commonest that only a column gives."""
    saved = [each for each in saved_topics(store, log.bot_id) if not each.deleted]
    query = select(stored.topic).where(stored.bot_id == log.bot_id, stored.topic.not_in([each.name for each in saved]))
    query = query.where(stored.topic.is_not(None)).group_by(stored.topic).order_by(func.count().desc(), stored.topic)
    return [*saved, *(Topic(name) for (name,) in store.rows(query.limit(most_given)))]


def save_topics(store: Store, log: Log, changed: Sequence[Topic], dropped: Collection[str] = ()) -> None:
    """Each replaces the one of its name."""
    names = [*dropped, *(each.name for each in changed)]
    with store.write():
        store.execute(topics.delete().where(topics.c.bot_id == log.bot_id, topics.c.name.in_(names)))
        for each in changed:
            store.execute(topics.insert().values(bot_id=log.bot_id, **asdict(each)))


def move_to_topic(store: Store, log: Log, old: str, new: str) -> None:
    store.execute(
        log_conversations.update().where(stored.bot_id == log.bot_id, stored.topic == old).values(topic=new),
        *(each.update().where(_of(each, log, old)).values(topic=new) for each in (case_topics, topic_problems)),
    )


def empty_topic(store: Store, log: Log, name: str) -> None:
    """Its conversations and cases wait to be sorted again."""
    own = stored.bot_id == log.bot_id, stored.topic == name
    store.execute(
        log_conversations.update().where(*own).values(topic=None, topic_source="waiting"),
        *(each.delete().where(_of(each, log, name)) for each in (case_topics, topic_problems)),
    )


def correct_topic(store: Store, log: Log, keys: Collection[int], topic: str | None) -> None:
    chosen = stored.bot_id == log.bot_id, among(stored.key, keys)
    store.execute(log_conversations.update().where(*chosen).values(topic=topic, topic_source="person"))


def topic_counts(store: Store, log: Log, days: Selection) -> list[TopicCount]:
    alike = stored["day", "topic", "topic_source", "topic_weight"]
    query = select(*alike, func.count()).where(*selected(log, days), stored.topic_weight > 0).group_by(*alike)
    return [TopicCount(*row) for row in store.rows(query)]


def last_day(store: Store, log: Log, until: date) -> date | None:
    """With traffic. One after `until` comes from a wrong clock, and counts only where there is no other."""
    latest = func.coalesce(func.max(stored.day).filter(stored.day <= until), func.max(stored.day))
    found: date | None = store.scalar(select(latest).where(stored.bot_id == log.bot_id))
    return found


def case_counts(store: Store, log: Log, set_ids: Sequence[int]) -> list[CaseCount]:
    """Of the enabled cases. A topic is as its column gives it, perhaps by a former name."""
    is_sorted = _given().is_not(None) | case_topics.c.case_key.is_not(None)
    each = select(func.coalesce(_given(), case_topics.c.topic).label("topic"), is_sorted.label("is_sorted"))
    rows = each.select_from(_with_topics(log)).where(cases.c.set_id.in_(set_ids), cases.c.enabled).subquery()
    return store.all(CaseCount, select(rows, func.count().label("cases")).group_by(*rows.c))


def unsorted_cases(store: Store, log: Log, set_ids: Sequence[int], most: int) -> dict[str, Case]:
    """By their keys."""
    query = select(*cases.c["key", "content"]).select_from(_with_topics(log)).order_by(cases.c.id).limit(most)
    unsorted = _given().is_(None), case_topics.c.case_key.is_(None)
    return {row[0]: row[1] for row in store.rows(query.where(cases.c.set_id.in_(set_ids), cases.c.enabled, *unsorted))}


def sorted_case_topics(store: Store, set_id: int) -> dict[str, str]:
    """What a model made of the set's cases, by their keys. Empty where they were sorted for several bots."""
    keys = select(cases.c.key).where(cases.c.set_id == set_id)
    by_model = case_topics.c.bot_id.in_(select(sortings.c.bot_id))
    rows = store.rows(select(case_topics).where(case_topics.c.case_key.in_(keys), by_model))
    return {row.case_key: row.topic for row in rows if row.topic} if len({row.bot_id for row in rows}) == 1 else {}


def add_problems(store: Store, log: Log, topic: str, days: Selection, **values: object) -> int:
    """They replace the topic's earlier ones, of which they keep the last that were finished."""
    with store.write():
        kept = problems_of(store, log, topic, finished=True)
        store.execute(
            topic_problems.delete().where(
                _of(topic_problems, log, topic), topic_problems.c.id != (kept.id if kept else 0)
            )
        )
        fields = {"bot_id": log.bot_id, "topic": topic, "first": days.first, "last": days.last}
        return store.insert(topic_problems, **fields | {"status": "ready", "problems": ()} | values)


def update_problems(store: Store, problems_id: int, **changes: object) -> None:
    store.execute(topic_problems.update().where(topic_problems.c.id == problems_id).values(changes))


def problems_of(store: Store, log: Log, topic: str, finished: bool = False) -> TopicProblems | None:
    """The latest."""
    query = select(topic_problems).where(_of(topic_problems, log, topic)).order_by(topic_problems.c.id.desc())
    return store.first(TopicProblems, query.where(topic_problems.c.status == "done") if finished else query)


def _of(table: FromClause, log: Log, topic: str) -> ColumnElement[bool]:
    return (table.c.bot_id == log.bot_id) & (table.c.topic == topic)


def _given() -> ColumnElement[str]:
    spellings = TOPIC, TOPIC.title(), TOPIC.upper()
    return func.coalesce(*(func.json_extract_string(cases.c.content, f"$.fields.{name}") for name in spellings))


def _with_topics(log: Log) -> FromClause:
    return cases.outerjoin(case_topics, (case_topics.c.case_key == cases.c.key) & (case_topics.c.bot_id == log.bot_id))
