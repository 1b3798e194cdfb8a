"""What a forecast found: the paired change on its sample, which weighs as the traffic does."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from turnscore.core.analysis.change import Change, Name
from turnscore.core.analysis.comparing.changed_cases import ChangedCase, changed_cases
from turnscore.core.analysis.comparing.comparison import Pair, PairedRate, compare
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.analysis.comparing.records import full_record, rate_record
from turnscore.core.analysis.comparing.sides import sides_of
from turnscore.core.analysis.formats import percent, percent_within, signed, signed_range, some_of
from turnscore.core.analysis.statistics.intervals import Estimate
from turnscore.core.analysis.summary import checks_only
from turnscore.core.forecasts.disagreeing import disagreements
from turnscore.core.logs.trend import days_name, period_of
from turnscore.core.store import forecasts
from turnscore.core.store.database import Store
from turnscore.core.store.logs import get_log
from turnscore.core.store.sessions import iter_sessions
from turnscore.core.store.tallies import count_by_checks_alone
from turnscore.core.store.tasks import get_task
from turnscore.core.values.forecasts import MOST_SAMPLE, Forecast
from turnscore.core.values.i18n import Language, Message, UserError
from turnscore.core.values.recorded import stands_in_for_tools
from turnscore.core.values.sessions import Turn

UNFINISHED = Message("The forecast has not finished.")


def result_of(store: Store, reference: int | str) -> "ForecastResult":
    """By the ID or name of either of its tasks."""
    if forecast := forecasts.forecast_of(store, get_task(store, reference).id):
        return ForecastResult(store, forecast)
    raise UserError("Task {task} is not a forecast.", task=reference)


class ForecastResult:
    def __init__(self, store: Store, forecast: Forecast) -> None:
        self._store, self.forecast, self.log = store, forecast, get_log(store, forecast.bot_id)
        self.a, self.b = self.sides = sides_of(store, [get_task(store, each) for each in forecast.task_ids])
        self.comparison = compare(store, self.a.scoring, self.b.scoring)

    @property
    def finished(self) -> bool:
        return all(side.scoring.status == "done" for side in self.sides)

    @property
    def can_be_extended(self) -> bool:
        whole = self.comparison.shared >= min(MOST_SAMPLE, self.forecast.conversations)
        return self.finished and not (self.forecast.extended or whole or self.log is None)

    @cached_property
    def changed_cases(self) -> list[ChangedCase]:
        return changed_cases(self._store, self.a.scoring, self.b.scoring, self.comparison)

    @property
    def names(self) -> tuple[Name, Name]:
        a, b = (side.task.bot.label if side.task.bot else Message("the live bot") for side in self.sides)
        return a, b

    @property
    def period(self) -> str:
        selection = self.forecast.selection
        assert selection.first and selection.last
        return " · ".join((days_name(selection.first, selection.last), *selection.labels))

    @cached_property
    def change(self) -> Change:
        """Looking before the end would be one look more than the false alarms allow for."""
        change = paired_change(self.comparison, *self.names)
        return change if self.finished else replace(change, doubts=[UNFINISHED, *change.doubts])

    @cached_property
    def warnings(self) -> list[Message]:
        found = disagreements(self._store, self.forecast, self.a.task, self.b.task, self.change)
        unread = 0 if self.b.scoring.judge.is_model else count_by_checks_alone(self._store, self.b.scoring)
        return [*self.change.warnings, *found, *self._on_tools(), *[checks_only(unread)] * bool(unread)]

    def _on_tools(self) -> Iterator[Message]:
        for side, name in zip(self.sides, self.names, strict=True):
            if side.task.bot and stands_in_for_tools(side.task.bot.endpoint):
                transcripts = (each.transcript for each in iter_sessions(self._store, side.scoring))
                if count := sum(any(map(_lacks_result, each.turns)) for each in transcripts if each):
                    yield Message(
                        "In {n:,} {n:conversation|conversations}, {bot} called a tool whose result the log does not "
                        "have, so its reply may fall short of a live one.",
                        n=count,
                        bot=name,
                    )

    @property
    def fixed(self) -> list[Pair]:
        return [pair for pair in self.comparison.better if pair.a.score == 0]

    @property
    def broken(self) -> list[Pair]:
        return [pair for pair in self.comparison.worse if pair.b.score == 0]

    @property
    def usable_a_day(self) -> float | None:
        """The gain."""
        usable = self.change.usable
        return self.a_day(usable.difference * len(self.comparison.pairs)) if usable else None

    def a_day(self, paired: float) -> float:
        """How many conversations a day that many of the sample's stand for."""
        return paired / len(self.comparison.pairs) * self.forecast.conversations / self.forecast.days

    @cached_property
    def topics(self) -> dict[str, PairedRate]:
        """The one that gains most conversations first."""
        topic = forecasts.topics_in(self._store, self.forecast.task_id)
        rates = self.comparison.by_group(lambda pair: [topic[pair.b.number]] if pair.b.number in topic else [])
        return dict(sorted(rates.items(), key=lambda item: -item[1].difference * item[1].cases))

    @cached_property
    def live_usable(self) -> Estimate | None:
        """Of the whole period, where the forecast's rule and judge scored it."""
        period = self.log and period_of(self._store, self.log, self.forecast.selection)
        return period.usable if period and period.has_rates and period.methods == {self.a.scoring.method} else None

    @property
    def summary(self) -> list[Message]:
        """The answer in a few sentences, which follow the headline."""
        if not (usable := self.change.usable):
            return []
        found = [
            Message(
                "On the traffic of {days}, usable goes from {before} to {after} ({difference} points, {range}).",
                days=self.period,
                before=percent(usable.before),
                after=percent(usable.after),
                difference=signed(usable.difference),
                range=signed_range(usable.interval),
            )
        ]
        if usable.beyond_chance and not self.change.why_no_verdict:
            found.append(_gain(self.usable_a_day or 0))
        counts = Message(
            "Of {n:,} replayed {n:conversation|conversations}, {fixed:,} became usable and {broken:,} unusable.",
            n=len(self.comparison.pairs),
            fixed=len(self.fixed),
            broken=len(self.broken),
        )
        names = some_of([pair.b.session_id for pair in self.broken])
        return [*found, *self._on_topics(), counts, *[Message("These break: {names}", names=names)] * bool(names)]

    def _on_topics(self) -> list[Message]:
        """A topic is named where it moved beyond chance, or leads a change that did."""
        if not self.topics or self.change.why_no_verdict:
            return []
        (best, gain), (worst, loss) = next(iter(self.topics.items())), next(reversed(self.topics.items()))
        found = []
        if gain.difference > 0 and "better" in (gain.interval.conclusion, self.change.verdict):
            found.append(Message("“{topic}” gains most.", topic=best))
        if loss.difference < 0 and "worse" in (loss.interval.conclusion, self.change.verdict):
            found.append(Message("“{topic}” loses most.", topic=worst))
        return found

    @property
    def on_replay(self) -> Message:
        """How far side A is from the live day."""
        usable, live = self.change.usable, self.live_usable
        if not self.a.task.bot:
            return Message(
                "The candidate was replayed and the live bot was not, so part of the difference may come from "
                "replaying. A forecast against a replay of the present version measures the change alone."
            )
        if not (usable and live):
            return Message("Both sides were replayed. Score the log alike to see how far that is from the live rate.")
        return Message(
            "Both sides were replayed. The replay of {bot} is {points} points from the live rate of {live}.",
            bot=self.names[0],
            points=signed(usable.before - live.value),
            live=percent_within(live.value, live.interval),
        )

    def record(self, language: Language = "en") -> dict[str, Any]:
        """As `forecast --json` prints it."""
        forecast, selection = self.forecast, self.forecast.selection
        return full_record(self._store, self.sides, self.comparison, language) | {
            "changed_cases": self.changed_cases,
            "task": str(forecast.task_id),
            "status": self.b.scoring.status,
            "verdict": self.change.verdict,
            "headline": self.change.headline.text(language),
            "summary": [each.text(language) for each in self.summary],
            "warnings": [each.text(language) for each in self.warnings],
            "log": self.b.task.set_name,
            "from": selection.first,
            "to": selection.last,
            "where": selection.labels,
            **{name: getattr(forecast, name) for name in ("conversations", "days", "version", "extended")},
            "usable_a_day": self.usable_a_day and round(self.usable_a_day, 2),
            "live_usable_rate": self.live_usable and self.live_usable.value,
            "fixed": [pair.b.session_id for pair in self.fixed],
            "broken": [pair.b.session_id for pair in self.broken],
            "topics": [
                {"topic": name, "paired": rate.cases, **rate_record(rate)} for name, rate in self.topics.items()
            ],
        }


def _lacks_result(turn: Turn) -> bool:
    return not turn.evidence.handed_over and any(call.result is None for call in turn.evidence.tools or ())


def _gain(a_day: float) -> Message:
    """To two figures, which is all that a sample can tell."""
    count = f"{float(f'{abs(a_day):.2g}'):,.10g}"
    if a_day > 0:
        return Message("Good conversations a day: about {count} more.", count=count)
    return Message("Good conversations a day: about {count} fewer.", count=count)
