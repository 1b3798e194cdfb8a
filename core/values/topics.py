"""What a bot's users ask about."""

from collections.abc import Iterable
from typing import Literal

from turnscore.core.values.base import Value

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
