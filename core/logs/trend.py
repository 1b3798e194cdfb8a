"""How usable a log's conversations were, by day, by week or by a field."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date, timedelta
from typing import Any, Literal, TypeVar

from msgspec.structs import replace

from turnscore.core.analysis.statistics.intervals import Estimate, Interval
from turnscore.core.logs.intake import in_team_zone
from turnscore.core.logs.ratings import scale_of
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import ScoreCount, Traffic, log_scorings, scored, traffic
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log, Selection

K = TypeVar("K", bound=Hashable)
By = Literal["day", "week"]
Stratum = tuple[date, float | None]  # a day's conversations that had the same chance of being drawn


class Period(Value, frozen=True):
    """Some days' conversations. A rate is None where nothing is scored, and stands for the scored days alone."""

    start: date
    end: date  # its last day
    conversations: int
    unanswered: int  # the bot never replied, so there is nothing to score
    scored: int
    missing: int  # a task took them, and they failed, got no verdict or are still waiting
    days: int  # with conversations
    scored_days: int
    usable: Estimate | None
    high_usable: Estimate | None
    satisfied: Estimate | None  # of those that users rated, scored or not
    methods: frozenset[str]  # the rules and judges behind its scores
    task_ids: tuple[int, ...]
    checks_only: int = 0  # scored with no judge model and no expected answer

    @property
    def has_rates(self) -> bool:
        """Where most of its sample lacks a score, the rest is too little to state."""
        return self.usable is not None and self.missing <= self.scored

    @property
    def name(self) -> str:
        return days_name(self.start, self.end)

    @property
    def span(self) -> str:
        """As a link names it."""
        return f"{self.start}..{self.end}"

    @property
    def summary(self) -> dict[str, Any]:
        """As commands and the API give it."""
        interval = self.usable and self.usable.interval
        return {
            "period": self.start.isoformat(),
            "conversations": self.conversations,
            "scored": self.scored,
            "usable_rate": self.usable and self.usable.value,
            "low": interval and interval.low,
            "high": interval and interval.high,
            "high_usable_rate": self.high_usable and self.high_usable.value,
            "missing": self.missing,
            "unanswered": self.unanswered,
            "days": self.days,
            "scored_days": self.scored_days,
            "rated": int(self.satisfied.effective_size) if self.satisfied else 0,
            "satisfied_rate": self.satisfied and self.satisfied.value,
            "tasks": [str(task_id) for task_id in self.task_ids],
        }


class Counts:
    """A selection's traffic and scores, read once for all the periods that are cut from it."""

    def __init__(
        self,
        store: Store,
        log: Log,
        selection: Selection = Selection(),
        field: str | None = None,
        verified: bool = False,
    ) -> None:
        """Reviewing must not move a trend, so people's scores count only if `verified`."""
        self.log = log = in_team_zone(store, log)
        self.scorings = log_scorings(store, log)
        self._methods = {scoring.task_id: scoring.method for scoring in self.scorings}
        prefix = f"{field}=" if field else ""
        self.scores = scored(store, log, self.scorings, selection, "labels" if field else None, prefix, verified)
        self._scale = scale_of(store, log)
        self.traffic = traffic(store, log, selection, field)

    def periods(self, by: By) -> list[Period]:
        """Oldest first. Days without conversations make none."""
        last = timedelta(6 if by == "week" else 0)
        groups = self._grouped(lambda row: start_of(row.day, by))
        return [self._period(start, start + last, *groups[start]) for start in sorted(groups)]

    def by_value(self, first: date | None = None, last: date | None = None, empty: bool = False) -> dict[str, Period]:
        """Where it was read with a field. The commonest value comes first. With `empty`, no topic is a value too."""
        groups = self._grouped(lambda row: (_is_between(row, first, last), str(row.label).partition("=")[2]))
        wanted = sorted(value for inside, value in groups if inside and (value or empty))
        found = {value: self._period(first, last, *groups[True, value]) for value in wanted}
        return dict(sorted(found.items(), key=lambda item: -item[1].conversations))

    def between(self, first: date | None = None, last: date | None = None) -> Period | None:
        """None where those days have no conversations."""
        rows = self._grouped(lambda row: _is_between(row, first, last)).get(True)
        return rows and self._period(first, last, *rows)

    def _grouped(self, key: Callable[[Traffic | ScoreCount], K]) -> dict[K, tuple[list[Traffic], list[ScoreCount]]]:
        groups: dict[K, tuple[list[Traffic], list[ScoreCount]]] = defaultdict(lambda: ([], []))
        for each in self.traffic:
            groups[key(each)][0].append(each)
        for row in self.scores:
            if key(row) in groups:
                groups[key(row)][1].append(row)
        return dict(groups)

    def _period(self, first: date | None, last: date | None, seen: list[Traffic], taken: list[ScoreCount]) -> Period:
        scores, days = [row for row in taken if row.score is not None], {row.day for row in seen}
        rates, task_ids = _rates(seen, scores), sorted({row.task_id for row in scores})
        usable, high_usable = _bounded(rates, seen, taken) if len(scores) < len(taken) else rates
        rated = [row for row in seen if self._scale.is_pleased(row.rating) is not None]
        pleased = _size(row for row in rated if self._scale.is_pleased(row.rating))
        return Period(
            first or min(days),
            last or max(days),
            conversations=round(_size(seen)),
            unanswered=round(_size(row for row in seen if not row.answered)),
            scored=_total(scores),
            missing=_total(taken) - _total(scores),
            days=len(days),
            scored_days=len({row.day for row in scores}),
            usable=usable,
            high_usable=high_usable,
            satisfied=Estimate(pleased / _size(rated), _total(rated)) if rated else None,
            methods=frozenset(self._methods[task_id] for task_id in task_ids),
            task_ids=tuple(task_ids),
            checks_only=_total(row for row in scores if row.checks_only),
        )


def trend(store: Store, log: Log, by: By = "day", selection: Selection = Selection()) -> list[Period]:
    return Counts(store, log, selection).periods(by)


def period_of(store: Store, log: Log, selection: Selection = Selection(), verified: bool = False) -> Period | None:
    return Counts(store, log, selection, verified=verified).between(selection.first, selection.last)


def days_name(first: date, last: date) -> str:
    end = last.strftime("%m-%d" if last.year == first.year else "%Y-%m-%d")
    return str(first) if first == last else f"{first} – {end}"


def days_in(span: str) -> Selection | None:
    """Reads `Period.span`."""
    first, _, last = span.partition("..")
    try:
        start, end = date.fromisoformat(first), date.fromisoformat(last)
    except ValueError:
        return None
    return Selection(start, end) if start <= end else None


def start_of(day: date, by: By) -> date:
    return day - timedelta(day.weekday()) if by == "week" else day


def weights_of(seen: Iterable[Traffic], scores: Iterable[ScoreCount]) -> dict[Stratum, float]:
    """How many conversations each scored one stands for.

    A day weighs as its traffic. Within it, chances differ for conversations that came late, or that a change of time
    zone brought from another day. So those with the same chance weigh as their own number.
    """
    sizes, samples = defaultdict[Stratum, float](float), Counter[Stratum]()
    day_sizes, covered = defaultdict[date, float](float), defaultdict[date, float](float)
    for each in seen:
        sizes[each.day, each.chance] += each.conversations * each.weight * each.answered
    for row in scores:
        samples[row.day, row.chance] += row.conversations
    for key, count in samples.items():  # a conversation may have changed between the two queries
        sizes[key] = max(sizes[key], count)
    for (day, chance), size in sizes.items():
        day_sizes[day] += size
        covered[day] += size * ((day, chance) in samples)
    return {key: sizes[key] / count * day_sizes[key[0]] / covered[key[0]] for key, count in samples.items()}


def estimate(weights: dict[Stratum, float], scores: Sequence[ScoreCount], least: int) -> Estimate | None:
    """The weighted share that scored `least` or more.

    Its effective size is the smaller of Kish's and the size that the strata's own spread gives (after
    Korn and Graubard). It speaks of the bot, so scoring every conversation still leaves an interval.
    """
    counts, hits = Counter[Stratum](), Counter[Stratum]()
    for row in scores:
        counts[row.day, row.chance] += row.conversations
        hits[row.day, row.chance] += row.conversations * ((row.score or 0) >= least)
    if not counts:
        return None
    total = sum(weights[key] * count for key, count in counts.items())
    rate = sum(weights[key] * hits[key] for key in counts) / total
    kish = total**2 / sum(weights[key] ** 2 * count for key, count in counts.items())
    spread = sum(weights[key] ** 2 * hits[key] * (1 - hits[key] / count) for key, count in counts.items()) / total**2
    return Estimate(rate, min(kish, rate * (1 - rate) / spread) if spread else kish)


def _rates(seen: Sequence[Traffic], scores: Sequence[ScoreCount]) -> list[Estimate | None]:
    """Usable, and high-usable."""
    weights = weights_of(seen, scores)
    return [estimate(weights, scores, least) for least in (1, 2)]


def _bounded(
    rates: list[Estimate | None], seen: Sequence[Traffic], taken: Sequence[ScoreCount]
) -> list[Estimate | None]:
    """A missing score weighs as a given one would have, so a busy day's gaps leave more open than a quiet day's."""
    lows, highs = (
        _rates(seen, [replace(row, score=score) if row.score is None else row for row in taken]) for score in (0, 2)
    )
    return [
        rate and replace(rate, bounds=Interval((low or rate).value, (high or rate).value))
        for rate, low, high in zip(rates, lows, highs, strict=True)
    ]


def _total(rows: Iterable[Traffic | ScoreCount]) -> int:
    return sum(row.conversations for row in rows)


def _size(rows: Iterable[Traffic]) -> float:
    return sum(row.conversations * row.weight for row in rows)


def _is_between(row: Traffic | ScoreCount, first: date | None, last: date | None) -> bool:
    return (first or date.min) <= row.day <= (last or date.max)
