"""What a bot's users ask about."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from turnscore.core.values.base import Value
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Status, Version

TOPIC = "topic"  # the field

# Where a conversation's topic comes from. "waiting": it was drawn, and the model has yet to sort it.
TopicSource = Literal["column", "person", "model", "waiting"]


class Topic(Value, frozen=True):
    name: str
    description: str = ""
    former_names: tuple[str, ...] = ()  # which a column may still give
    deleted: bool = False  # kept so that the model does not name it again


def is_topic(field: str) -> bool:
    return field.casefold() == TOPIC


def given_topic(fields: dict[str, str]) -> str | None:
    return next((value for name, value in fields.items() if is_topic(name)), None)


def present_names(topics: Iterable[Topic]) -> dict[str, str | None]:
    """What each name that was changed, merged or deleted stands for now."""
    return {name: None if each.deleted else each.name for each in topics for name in (*each.former_names, each.name)}


class SortingPlan(Value, frozen=True):
    """What to sort: the start of each day's random order, and the cases of some sets."""

    first: date
    last: date
    sample: int  # conversations a day
    set_ids: tuple[int, ...] = ()


class Sorting(Value, frozen=True):
    """One run of naming and sorting."""

    id: int
    bot_id: int
    plan: SortingPlan
    model: Version
    status: Status
    failure: Failure | None
    calls: int
    most_calls: int


class TopicProblem(Value, frozen=True):
    name: str
    suggestion: str
    keys: tuple[int, ...]  # of its conversations


class TopicProblems(Value, frozen=True):
    """What a model found wrong in a topic's low conversations."""

    id: int
    bot_id: int
    topic: str
    first: date
    last: date
    model: Version | None  # the demo's are made up
    status: Status
    failure: Failure | None
    problems: tuple[TopicProblem, ...]
