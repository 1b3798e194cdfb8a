"""Starting runs on time, and telling of their results. The store is the queue, so a restart loses neither."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from turnscore.core.actions import forecasting, running
from turnscore.core.analysis.comparing.gates import check_gates
from turnscore.core.analysis.trends import Point
from turnscore.core.forecasts.gates import forecast_gates
from turnscore.core.forecasts.result import result_of
from turnscore.core.log import log, where
from turnscore.core.logs.gates import usable_gate
from turnscore.core.logs.silence import Silence, last_due, silence_in
from turnscore.core.schedules import outbox
from turnscore.core.schedules.alerts import TITLES, alert_on, fall_of, fall_of_log, title_of, weekly_summary
from turnscore.core.schedules.channels import Alert
from turnscore.core.schedules.editing import schedule_of
from turnscore.core.schedules.timing import next_run, runs_a_month
from turnscore.core.store import schedules
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.log_scores import day_range
from turnscore.core.store.logs import get_log
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.store.tasks import get_task, scoring_to_resume
from turnscore.core.tasks import control
from turnscore.core.values.authors import Person, acting_as
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import LANGUAGES, Message, UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Task
from turnscore.core.values.schedules import Result, Schedule, Trouble
from turnscore.core.workspace import team_zone

TICK_SECONDS = 2
LATE_DAYS = 7  # how far back a log's run looks, at the least, for conversations that came late
LASTING = ("no_traffic", "no_replies")  # told when they begin, and not on every run
SUMMARY_HOUR = 9  # on Mondays
STOPPED, NOTHING_NEW = Message("It was stopped before the end."), Message("There was nothing new to score.")

_settling = threading.Lock()  # a command that waits for its run settles it too, and only one may send the alert


def run_now(store: Store, schedule_id: int, moment: datetime | None = None, **changes: object) -> int | None:
    """The new task's ID, or None where a log has nothing to score. Runs never overlap. `changes` go with the start."""
    moment = moment or datetime.now(UTC)
    with store.write():
        schedule = schedule_of(store, schedule_id)
        if _is_busy(store, schedule):
            raise UserError("Its last run has not ended yet.")
        task_id = _start(store, schedule, moment)
        schedules.update_schedule(
            store, schedule.id, ran_at=moment, started_at=moment, awaited_task_id=task_id, **changes
        )
        if task_id:
            schedules.link_task(store, schedule.id, task_id)
            return task_id
        traffic = get_log(store, schedule.plan.log_id)
    if traffic and (silence := _silence(store, traffic, moment)):
        alert = Alert(title_of(schedule.name, silence.kind), [silence.message], "logs", {"bot": traffic.bot_id})
        _note(store, schedule, silence.kind, alert)
    else:
        _note(store, schedule, "nothing_new", Alert(NOTHING_NEW, [NOTHING_NEW]))
    return None


def settle(store: Store, schedule_id: int, moment: datetime | None = None) -> None:
    """Records the result of a run that has ended, and sends its alert. One that was interrupted waits to be resumed."""
    with _settling:
        schedule = schedules.get_schedule(store, schedule_id)
        if not (schedule and (task_id := schedule.awaited_task_id)) or control.work_on(store, task_id):
            return
        task = get_task(store, task_id) if task_id in schedules.task_ids_of(store, schedule.id) else None
        if task is None or task.status == "stopped":  # by a person, so it alerts nobody
            _note(store, schedule, "stopped", Alert(STOPPED, [STOPPED]))
        elif task.status != "running":
            trouble, alert = _result(store, schedule, task, moment or datetime.now(UTC))
            _note(store, schedule, trouble or "passed", alert)


@contextmanager
def keeping_time(store: Store) -> Iterator[None]:
    """Starts the schedules when they are due, for as long as the server runs."""
    ending = threading.Event()

    def loop() -> None:
        while not ending.wait(TICK_SECONDS):
            tick(store, datetime.now(UTC))

    thread = threading.Thread(target=loop, name="scheduler", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()


def tick(store: Store, moment: datetime) -> None:
    with contained():
        _follow_zone(store, moment)
    with contained():
        for schedule in schedules.list_schedules(store):
            with contained(), acting_as(Person(schedule.author, admin=False)):
                _attend(store, schedule, moment)
        _summarise(store, moment)
    with contained():
        outbox.send_due(store, moment)


def _follow_zone(store: Store, moment: datetime) -> None:
    """The next runs are stored as moments, so another time zone moves them. One that is due stays due."""
    zone = team_zone(store)
    if zone.key != get_setting(store, "schedules_zone", "") and schedules.list_schedules(store):
        with store.write():
            for each in schedules.list_schedules(store):
                if each.next_run_at and each.next_run_at > moment:
                    schedules.update_schedule(store, each.id, next_run_at=next_run(each.cron, moment, zone))
            set_setting(store, "schedules_zone", zone.key)


def _day(store: Store, moment: datetime) -> date:
    return moment.astimezone(team_zone(store)).date()


def _silence(store: Store, traffic: Log, moment: datetime) -> Silence | None:
    today = _day(store, moment)
    return silence_in(store, traffic, today - timedelta(1), last_due(today))


def _attend(store: Store, schedule: Schedule, moment: datetime) -> None:
    if schedule.awaited_task_id:
        settle(store, schedule.id, moment)
    elif schedule.next_run_at and schedule.next_run_at <= moment and not _is_busy(store, schedule):
        due = next_run(schedule.cron, moment, team_zone(store))  # from now, so the runs that were missed happen once
        try:
            run_now(store, schedule.id, moment, next_run_at=due)
        except (UserError, StoreError) as error:
            store.write_or_keep(partial(schedules.update_schedule, store, schedule.id, next_run_at=due, ran_at=moment))
            why = error.message if isinstance(error, UserError) else Failure("turnscore", Cause.STORE).message
            _note(store, schedule, "run", Alert(title_of(schedule.name, "run"), [why], "schedules"))


def _is_busy(store: Store, schedule: Schedule) -> bool:
    works = (control.work_on(store, task_id) for task_id in schedules.task_ids_of(store, schedule.id))
    return schedule.awaited_task_id is not None or any(works)


def _start(store: Store, schedule: Schedule, moment: datetime) -> int | None:
    if schedule.plan.log_id is None:
        return running.run(store, [schedule.plan])[0]
    today, since = _day(store, moment), _day(store, schedule.started_at or schedule.created_at)
    if schedule.plan.is_forecast:
        return forecasting.forecast(store, schedule.plan, Selection(last=today - timedelta(1)))
    days = Selection(min(since, today - timedelta(LATE_DAYS)), today - timedelta(1))  # whole days, for a fair sample
    return running.score_log(store, schedule.plan, days)


def _result(store: Store, schedule: Schedule, task: Task, moment: datetime) -> tuple[Trouble | None, Alert]:
    scoring, runs = scoring_to_resume(store, task), runs_a_month(schedule.cron, moment, team_zone(store))
    if task.scope == "forecast":
        gates = forecast_gates(store, result_of(store, task.id), schedule.gates)
        return alert_on(store, schedule.name, task, scoring, gates)
    if traffic := get_log(store, task.log_bot_id) if task.log_bot_id else None:
        days = _new_days(store, schedule, traffic)
        gates = check_gates(
            store, scoring, schedule.gates, usable=partial(usable_gate, store, traffic, task.id, days=days)
        )
        silence = _silence(store, traffic, schedule.ran_at or moment)
        fall = fall_of_log(store, traffic, days, runs)
        return alert_on(store, schedule.name, task, scoring, gates, fall, days, silence)
    gates = check_gates(store, scoring, schedule.gates)
    fall = fall_of(store, Point(task, scoring), schedules.task_ids_of(store, schedule.id), runs)
    return alert_on(store, schedule.name, task, scoring, gates, fall)


def _new_days(store: Store, schedule: Schedule, traffic: Log) -> Selection:
    """Of the latest run. One late arrival must not let a good week hide a bad day."""
    own, *earlier = (day_range(store, traffic, each) for each in schedules.task_ids_of(store, schedule.id)[:2])
    if own.first and own.last and earlier and (told := earlier[0].last):
        return Selection(max(own.first, min(told + timedelta(1), own.last)), own.last)
    return own


def _note(store: Store, schedule: Schedule, result: Result, alert: Alert) -> None:
    """Posted before it is recorded: after a crash in between, an alert twice is better than none."""
    if result in TITLES and not (result in LASTING and result == schedule.result):
        outbox.post(store, alert, schedules.list_channels(store))
    outcome = {language: alert.body("", language) for language in LANGUAGES}
    changes = {"awaited_task_id": None, "result": result, "outcome": outcome}
    store.write_or_keep(partial(schedules.update_schedule, store, schedule.id, **changes))


def _summarise(store: Store, moment: datetime) -> None:
    if not (wanting := [channel for channel in schedules.list_channels(store) if channel.weekly]):
        return
    zone = team_zone(store)
    day = (moment.astimezone(zone) - timedelta(hours=SUMMARY_HOUR)).date()
    monday, told = day - timedelta(day.weekday()), get_setting(store, "summarised", "")
    if told != str(monday):
        store.write_or_keep(partial(set_setting, store, "summarised", str(monday)))
        if told:  # the first one comes on the Monday after it is asked for
            outbox.post(store, weekly_summary(store, datetime.combine(monday, time(), zone)), wanting)


@contextmanager
def contained() -> Iterator[None]:
    """One job's fault must not stop the others, or the clock."""
    try:
        yield
    except Exception as error:
        log.error("Timed work met an error: %s", where(error))
