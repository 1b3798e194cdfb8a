"""A period of a log in words, for commands, alerts and pages."""

from itertools import compress

from turnscore.core.analysis.formats import EMPTY, percent_within
from turnscore.core.analysis.summary import checks_only, gaps_allow
from turnscore.core.logs.trend import Period
from turnscore.core.values.i18n import Message


def traffic_rates(period: Period) -> Message:
    """A task's own rates would weigh a quiet day's sample as a busy day's."""
    usable, high = (
        percent_within(each.value, each.interval) if each and period.has_rates else EMPTY
        for each in (period.usable, period.high_usable)
    )
    return Message(
        "Live traffic, {days}: usable {usable}, high-usable {high}. Conversations: {total:,}; scored: {n:,}.",
        days=period.name,
        usable=usable,
        high=high,
        total=period.conversations,
        n=period.scored,
    )


def caveats(period: Period) -> list[Message]:
    """A sentence for each thing that the period's rates leave out."""
    days = Message("The rates are of the {n} of {days} days that are scored.", n=period.scored_days, days=period.days)
    return [days] * (0 < period.scored_days < period.days) + gaps(period)


def gaps(period: Period) -> list[Message]:
    """The conversations that lack a score, or whose score says little."""
    usable, high = period.usable, period.high_usable
    missing = Message("Conversations without a score: {n:,}.", n=period.missing)
    if usable and high:
        missing = gaps_allow(period.missing, usable.bounds, high.bounds)
    unanswered = Message(
        "The bot never replied in {n:,} {n:conversation|conversations}, which no rate covers.", n=period.unanswered
    )
    counts = period.missing, period.unanswered, period.checks_only
    return list(compress((missing, unanswered, checks_only(period.checks_only)), counts))
