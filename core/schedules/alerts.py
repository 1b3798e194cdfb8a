"""What a run's result, or a week, is worth telling."""

from collections.abc import Container, Mapping
from datetime import datetime, timedelta

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.comparing.comparison import compare
from turnscore.core.analysis.comparing.gate_results import GateResult, failed_gates
from turnscore.core.analysis.comparing.paired_change import paired_change
from turnscore.core.analysis.figures import Figures, figures_of
from turnscore.core.analysis.formats import percent
from turnscore.core.analysis.readings import readings
from turnscore.core.analysis.summary import gap_range
from turnscore.core.analysis.trends import Point, all_points, latest_points, previous_point
from turnscore.core.forecasts.result import result_of
from turnscore.core.logs.changes import change_between, usual_before
from turnscore.core.logs.silence import Silence, silence_in
from turnscore.core.logs.trend import Counts, period_of
from turnscore.core.logs.wording import caveats, traffic_rates
from turnscore.core.schedules.channels import Alert
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import day_range
from turnscore.core.store.logs import get_log, list_logs
from turnscore.core.topics.ranking import top_topics
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import Message
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Scoring, Task
from turnscore.core.values.schedules import Trouble

FALSE_ALARMS = 0.05  # of months, for a bot that has not changed
TITLES: dict[Trouble, Message] = {
    "run": Message("The run failed"),
    "gate": Message("A gate failed"),
    "fall": Message("The rate fell"),
    "no_traffic": Message("Conversations have stopped coming"),
    "no_replies": Message("The bot has stopped replying"),
}


def alert_on(
    store: Store,
    name: str,
    task: Task,
    scoring: Scoring,
    gates: Mapping[str, GateResult],
    fall: Message | None = None,
    days: Selection | None = None,
    silence: Silence | None = None,
) -> tuple[Trouble | None, Alert]:
    """The trouble, if there is any, and the result in words either way. Of a log, it tells of `days`, or the task's."""
    log = get_log(store, task.log_bot_id) if task.log_bot_id else None
    shown = log and _shown_of_log(store, log, days or day_range(store, log, task.id))
    if task.scope == "forecast":  # the rest of its summary names conversations
        shown = result_of(store, task.id).summary[:1], "forecast", {"id": task.id}
    rates, view, query = shown or (_rates(figures_of(store, scoring)), "task", {"id": task.id})
    failed, failure = failed_gates(gates), scoring.failure
    silent = silence.kind if silence else None
    trouble: Trouble | None = "run" if failure else "gate" if failed else "fall" if fall else silent
    lines = [
        *([silence.message] if silence else []),
        *([Failure(failure.party, failure.cause).message] if failure else []),
        *rates,
        *([fall] if fall else []),
        *(gates[name].why_failed for name in failed),
    ]
    return trouble, Alert(title_of(name, trouble), lines, view, query)


def _shown_of_log(store: Store, log: Log, days: Selection) -> tuple[list[Message], str, dict[str, object]] | None:
    """Those days' figures, and the page that shows the same ones against the same earlier days."""
    counts = Counts(store, log)
    if not (period := counts.between(days.first, days.last)):
        return None
    query: dict[str, object] = {"bot": log.bot_id, "period": period.span}
    if usual := usual_before(counts, period):
        query["against"] = usual.span
    return [traffic_rates(period), *caveats(period)], "logs", query


def title_of(name: str, trouble: Trouble | None) -> Message:
    return Message("{party}: {cause}", party=name, cause=TITLES[trouble] if trouble else Message("Passed"))


def fall_of(store: Store, run: Point, own_task_ids: Container[int], runs_a_month: int) -> Message | None:
    """Against the run before. A schedule's own runs count even where they are of one tag."""
    before = previous_point(all_points(store, also=own_task_ids), run)
    return fall_in(paired_change(compare(store, before.scoring, run.scoring)), runs_a_month) if before else None


def fall_of_log(store: Store, log: Log, days: Selection, runs_a_month: int) -> Message | None:
    counts = Counts(store, log)
    now = counts.between(days.first, days.last)
    usual = now and usual_before(counts, now)
    return fall_in(change_between(usual, now), runs_a_month) if now and usual else None


def fall_in(change: Change, runs_a_month: int) -> Message | None:
    """Each run gets its share of the false alarms."""
    return change.fall(FALSE_ALARMS / runs_a_month)


def weekly_summary(store: Store, monday: datetime) -> Alert:
    """The summary of the week that ended at that moment, by the judge's scores, as on the page that it links to."""
    start, lines = monday - timedelta(7), []
    first, last = start.date(), monday.date() - timedelta(1)
    for log in (each for each in list_logs(store) if not each.demo):
        week = period_of(store, log, Selection(first, last))
        if week and (week.scored or week.missing):
            lines += [Message("{party}: {cause}", party=log.name, cause=traffic_rates(week)), *caveats(week)]
            lines += top_topics(store, log, Selection(first, last))
        silence = silence_in(store, log, last, last)
        if silence and (week or silence.after == first - timedelta(1)):  # a log long given up is left out
            lines.append(Message("{party}: {cause}", party=log.name, cause=silence.message))
    for point in latest_points(each for each in all_points(store) if start <= each.task.created_at < monday):
        if not point.task.demo:
            rates, *rest = _rates(readings(store, [point])[point.scoring.id].judged)
            lines += [Message("{party}: {cause}", party=point.task.name, cause=rates), *rest]
    title = Message("Your bots from {first} to {last}", first=first, last=last)
    return Alert(title, lines or [Message("Nothing was scored that week.")], "trends")


def _rates(figures: Figures) -> list[Message]:
    rates = Message(
        "Usable {usable}, high-usable {high}. Sessions scored: {n:,} of {total:,}.",
        usable=percent(figures.sessions.usable.value),
        high=percent(figures.sessions.high_usable.value),
        n=figures.sessions.scored,
        total=figures.sessions.scored + figures.missing,
    )
    return [each for each in (rates, gap_range(figures.sessions)) if each]
