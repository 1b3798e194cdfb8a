"""What to fix first: a period's topics, by the unusable conversations that they cost."""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.formats import percent, percent_within
from turnscore.core.analysis.statistics.intervals import TAIL, Conclusion, Estimate
from turnscore.core.logs.changes import USUAL_DAYS, change_between
from turnscore.core.logs.scoring import today
from turnscore.core.logs.trend import Counts, Period
from turnscore.core.store.database import Store
from turnscore.core.store.topics import TopicCount, last_day, topic_counts
from turnscore.core.topics.growth import Mark, effective_size, marks_of, shares_of
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Message
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.times import YEARS
from turnscore.core.values.topics import TOPIC

MARKS: dict[Mark, Message] = {"new": Message("New"), "growing": Message("Growing")}
NO_TOPIC = Message("Without a topic")


class RankedTopic(Value, frozen=True):
    name: str | None  # None for the conversations without one
    period: Period
    before: Period | None  # as many days again
    share: Estimate
    mark: Mark | None
    unsorted: int  # of its conversations

    @property
    def usable(self) -> Estimate | None:
        return self.period.usable if self.period.has_rates else None

    @property
    def unusable(self) -> float | None:
        """Their estimated number in the period."""
        answered = self.period.conversations - self.period.unanswered
        return answered * (1 - self.usable.value) if self.usable else None

    @property
    def change(self) -> Change | None:
        before = self.before
        return change_between(before, self.period) if before and before.has_rates and self.usable else None

    @property
    def record(self) -> dict[str, Any]:
        """As commands and the API give it."""
        rate, share = self.usable, self.share
        return {
            "topic": self.name,
            "conversations": self.period.conversations,
            "share": share.value,
            "usable_rate": rate and rate.value,
            "low": rate and rate.interval.low,
            "high": rate and rate.interval.high,
            "unusable": None if self.unusable is None else round(self.unusable),
            "new": self.mark == "new",
            "growing": self.mark == "growing",
            "share_low": share.interval.low,
            "share_high": share.interval.high,
            "scored": self.period.scored,
            "missing": self.period.missing,
            "unsorted": self.unsorted,
        }


class Ranking(Value, frozen=True):
    days: Selection
    rows: list[RankedTopic]  # the most unusable conversations first
    history: list[TopicCount]  # of these days and the four weeks before
    sorted_days: int  # of its own

    @property
    def topics(self) -> list[RankedTopic]:
        return [each for each in self.rows if each.name]

    @property
    def rest(self) -> RankedTopic | None:
        return next((each for each in self.rows if not each.name), None)

    @property
    def top(self) -> list[RankedTopic]:
        return [each for each in self.topics if each.unusable][:3]

    def a_day(self, topic: RankedTopic) -> float | None:
        """Its unusable conversations."""
        return None if topic.unusable is None else topic.unusable / max(1, self.sorted_days)

    def moved(self, topic: RankedTopic) -> Conclusion:
        """Whether its usable rate changed, allowing for the number of topics."""
        change = topic.change
        if change and change.usable and not change.why_no_verdict and change.usable.p < 2 * TAIL / len(self.topics):
            return change.usable.interval.conclusion
        return "unclear"

    def daily_shares(self) -> dict[date, dict[str | None, float]]:
        """Of each day's sorted conversations, oldest first."""
        days = defaultdict(list)
        for each in self.history:
            if not each.is_unsorted:
                days[each.day].append(each)
        return {day: shares_of(days[day]) for day in sorted(days)}

    def sentence(self, topic: RankedTopic) -> Message:
        """For one of `top`."""
        assert topic.usable
        name = Message("{name} ({mark})", name=topic.name, mark=MARKS[topic.mark]) if topic.mark else topic.name
        return Message(
            "{topic}: about {n} unusable a day. It is {share} of the traffic, and {usable} usable.",
            topic=name,
            n=about(self.a_day(topic) or 0),
            share=percent(topic.share.value),
            usable=percent_within(topic.usable.value, topic.usable.interval),
        )

    @property
    def caveats(self) -> list[Message]:
        """What the ranking leaves out, and so may cost more than its first."""
        notes = []
        if self.rest and self.rest.unsorted:
            share = percent(self.rest.unsorted / sum(each.period.conversations for each in self.rows))
            notes.append(Message("Not sorted into topics: {n:,} ({share}).", n=self.rest.unsorted, share=share))
        unranked = [each.share.value for each in self.topics if not each.usable]
        if 0 < len(unranked) < len(self.topics):
            notes.append(
                Message(
                    "Topics with too few scores to rank: {n:,} ({share} of the traffic).",
                    n=len(unranked),
                    share=percent(sum(unranked)),
                )
            )
        return notes


def about(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.1f}"


def usual_days(store: Store, log: Log, days: Selection = Selection(), length: int = 7) -> Selection:
    """With what is left open filled in: so many days, up to the last with traffic."""

    def possible(day: date) -> date:
        return min(max(day, date(YEARS[0], 1, 1)), date(YEARS[-1], 12, 31))

    last = possible(days.last or max(last_day(store, log, today(log)) or today(log), days.first or date.min))
    return Selection(possible(days.first or last - timedelta(length - 1)), last)


def rank(store: Store, log: Log, days: Selection = Selection()) -> Ranking:
    days = usual_days(store, log, days)
    first, last = days.first, days.last
    assert first and last
    eve = first - timedelta(1)
    since = eve - min(last - first, timedelta(366))
    counts = Counts(store, log, Selection(since, last), TOPIC)
    history = topic_counts(store, counts.log, Selection(first - timedelta(USUAL_DAYS), last))
    now = [each for each in history if each.day >= first]
    marks, shares, size = (
        marks_of([each for each in history if each.day < first], now),
        shares_of(now),
        effective_size(now),
    )
    before, unsorted = counts.by_value(since, eve), round(sum(each.stands_for for each in now if each.is_unsorted))
    rows = [
        RankedTopic(
            name or None,
            period,
            before.get(name),
            Estimate(min(1, shares.get(name or None, 0)), size),
            marks.get(name),
            0 if name else unsorted,
        )
        for name, period in counts.by_value(first, last, empty=True).items()
    ]
    rows.sort(key=lambda each: -1 if each.unusable is None else each.unusable, reverse=True)
    return Ranking(days, rows, history, len({each.day for each in now if not each.is_unsorted}))


def top_topics(store: Store, log: Log, days: Selection = Selection()) -> list[Message]:
    """The three that cost most, for a summary or a report to lead with. Empty where the log has no topics."""
    if TOPIC not in log.fields or not (ranking := rank(store, log, days)).top:
        return []
    return [*map(ranking.sentence, ranking.top), *ranking.caveats]
