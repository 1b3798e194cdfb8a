"""Whether a log's feed has stopped, or its bot has stopped replying. Neither leaves anything to score."""

from collections import Counter
from datetime import date, timedelta
from statistics import median_low
from typing import Literal

from turnscore.core.logs.intake import in_team_zone
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import traffic
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message
from turnscore.core.values.logs import Log, Selection

USUAL_DAYS = 28  # before a silence, which tell what is usual
FEWEST_MISSED = 10  # conversations that would usually have come
CHANCE = 0.001  # of so many unanswered conversations, at their usual share
LEAST_UNANSWERED = 0.25  # taken as that share, so that a few which still await their reply prove nothing


class Silence(Value, frozen=True):
    kind: Literal["no_traffic", "no_replies"]
    after: date  # the last day on which the bot replied as usual
    message: Message


def silence_in(store: Store, log: Log, last: date, due: date | None) -> Silence | None:
    """One that lasts until the day `last`. A day without conversations counts only if it is `due` or earlier."""
    came, answered = Counter[date](), Counter[date]()
    for row in traffic(store, in_team_zone(store, log), Selection(last=last)):
        came[row.day] += row.conversations
        answered[row.day] += row.conversations * row.answered
    if not came:
        return None
    least = answered.total() / came.total() / 5  # a stray reply does not end a silence
    after = max((day for day in came if answered[day] > least * came[day]), default=min(came) - timedelta(1))
    before = _days(min((day for day in came if (after - day).days < USUAL_DAYS), default=after), after)
    total, replies = (sum(n for day, n in counts.items() if day > after) for counts in (came, answered))
    unanswered = (sum(came[day] - answered[day] for day in before) + 1) / (sum(came[day] for day in before) + 2)
    missed = sum(_usual(came, before, day) for day in _days(after + timedelta(1), due or after))
    if missed < FEWEST_MISSED and max(unanswered, LEAST_UNANSWERED) ** (total - replies) > CHANCE:
        return None
    if not total:
        return Silence("no_traffic", after, Message("No conversation has come since {day}.", day=after))
    words = Message(
        "After {day}, the bot replied in {n:,} of {total:,} {total:conversation|conversations}.",
        day=after,
        n=replies,
        total=total,
    )
    return Silence("no_replies", after, words)


def last_due(today: date) -> date:
    """The last day whose conversations should have come by now, since a feed may be a day behind."""
    return today - timedelta(2)


def _usual(came: Counter[date], before: list[date], day: date) -> int:
    """Going by the same weekday, since many bots rest at weekends."""
    alike = [each for each in before if each.weekday() == day.weekday()] or before
    return median_low([came[each] for each in alike] or [0])


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]
