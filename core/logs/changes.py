"""Which periods of a log are compared, and the change between them."""

from collections.abc import Sequence
from datetime import date, timedelta

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.comparing.unpaired_change import unpaired_change
from turnscore.core.logs.trend import Counts, Period
from turnscore.core.values.i18n import Message

USUAL_DAYS = 28
OTHER_METHOD = Message("Different rules or judges scored these periods, so they cannot be compared.")


def change_between(before: Period, after: Period) -> Change:
    doubts = [] if scored_alike(before, after) else [OTHER_METHOD]
    return unpaired_change(before, after, before.name, after.name, doubts)


def scored_alike(before: Period, after: Period) -> bool:
    return len(before.methods | after.methods) <= 1


def previous(periods: Sequence[Period], period: Period) -> Period | None:
    """The last one before it that has rates."""
    return next((each for each in reversed(periods) if each.has_rates and each.end < period.start), None)


def change_to(periods: Sequence[Period], period: Period) -> Change | None:
    before = previous(periods, period)
    return change_between(before, period) if before else None


def leading(periods: Sequence[Period], today: date) -> Period | None:
    """The one to show first: the latest that was to be scored, whether or not that worked.

    One that has barely begun gives way to the one before, until it has something to tell.
    """
    tried = [each for each in periods if each.scored or each.missing]
    # One conversation from a wrong clock would otherwise be the latest for good.
    if not (tried := [each for each in tried if each.start <= today] or tried):
        return None
    last, before = tried[-1], tried[-2:][0]
    if 2 * last.conversations >= before.conversations:
        return last
    change, earlier = change_between(before, last), change_to(tried, before)
    if change.why_no_verdict:
        return before if earlier and earlier.verdict == "worse" else last
    return before if change.verdict == "unclear" else last


def usual_before(counts: Counts, period: Period) -> Period | None:
    """The four weeks before it, or as much of their end as the same rule and judge scored."""
    first, last = period.start - timedelta(USUAL_DAYS), period.start - timedelta(1)
    unlike = [day.start for day in counts.periods("day") if first <= day.start <= last and day.methods - period.methods]
    return counts.between(unlike[-1] + timedelta(1) if unlike else first, last)
