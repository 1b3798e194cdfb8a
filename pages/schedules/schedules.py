"""The schedules, each with its last result, and making one from a task."""

from datetime import datetime, time
from functools import partial

import streamlit as st

from turnscore.core.schedules import scheduler
from turnscore.core.schedules.alerts import TITLES
from turnscore.core.store.database import Store
from turnscore.core.store.schedules import delete_schedule, list_schedules, task_ids_of
from turnscore.core.store.tasks import get_task, list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.gates import Gates
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Task
from turnscore.core.values.schedules import Schedule
from turnscore.core.workspace import shared_store, team_zone
from turnscore.pages import routes
from turnscore.pages.schedules.channels import show_channels
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import confirm_delete, explained, heading, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick_task
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.text import escape, language, say, t

FORM = "schedule"
DAYS = (
    Message("Sunday"),
    Message("Monday"),
    Message("Tuesday"),
    Message("Wednesday"),
    Message("Thursday"),
    Message("Friday"),
    Message("Saturday"),
)


def show() -> None:
    store = shared_store()
    if "task" in st.query_params:
        routes.link("schedules", t("Schedules and alerts"), "arrow_back")
        heading(t("New schedule"))
        with st.container(width=640):
            _form(store)
        return
    with heading(t("Schedules and alerts")):
        if st.button(t("New schedule"), type="primary", icon=":material/add:"):
            routes.go("schedules", task=0)
    if not (found := list_schedules(store)):
        st.info(t("Repeat a task every night on the bot's latest version, or score its live traffic each day."))
    for schedule in found:
        with st.container(border=True, gap="xsmall", key=f"schedule-{schedule.id}"), explained():
            _card(store, schedule)
    show_channels(store)


def _card(store: Store, schedule: Schedule) -> None:
    with row():
        st.markdown(f"**{escape(schedule.name)}** {_badge(schedule)}", width="stretch")
        _actions(store, schedule)
    st.caption(" · ".join(_terms(store, schedule)))
    if schedule.awaited_task_id:
        _await_result(store, schedule)
    elif schedule.outcome:
        st.text(schedule.outcome[language()])
    if schedule.ran_at:
        label, task_ids = t("Last run: {time}", time=_clock(store, schedule.ran_at)), task_ids_of(store, schedule.id)
        if task_ids and get_task(store, task_ids[0]).created_at >= schedule.ran_at:
            routes.link("task", label, "arrow_forward", id=task_ids[0])
        else:  # it made no task
            st.caption(label)


def _await_result(store: Store, schedule: Schedule) -> None:
    if work := control.work_on(store, schedule.awaited_task_id or 0):
        live_progress(work)
    else:
        st.fragment(lambda: schedule in list_schedules(store) or st.rerun(), run_every=1)()


def _badge(schedule: Schedule) -> str:
    if schedule.awaited_task_id:
        return f":blue-badge[{t('Running')}]"
    result = f":red-badge[{say(TITLES[schedule.trouble])}] " if schedule.trouble else ""
    if scheduler.has_passed(schedule):
        result = f":green-badge[{t('Passed')}] "
    return result + ("" if schedule.next_run_at else f":gray-badge[{t('Paused')}]")


def _terms(store: Store, schedule: Schedule) -> list[str]:
    minute, hour, *days, weekday = schedule.cron.split()
    terms = [escape(schedule.cron)]
    if minute.isdecimal() and hour.isdecimal() and days == ["*", "*"] and weekday in ("*", *"0123456"):
        day = Message("Every day") if weekday == "*" else DAYS[int(weekday)]
        terms = [f"{say(day)} {int(hour):02}:{int(minute):02}"]
    if schedule.next_run_at:
        terms.append(t("Next: {time}", time=_clock(store, schedule.next_run_at)))
    if schedule.gates.min_usable is not None:
        terms.append(t("At least {rate:.0%} usable", rate=schedule.gates.min_usable))
    if schedule.sample:
        terms.append(t("Sample a day: {n:,}", n=schedule.sample))
    return [*terms, escape(schedule.author)]


def _clock(store: Store, moment: datetime) -> str:
    return f"{moment.astimezone(team_zone(store)):%Y-%m-%d %H:%M %Z}"


def _actions(store: Store, schedule: Schedule) -> None:
    def pressed(label: str, icon: str) -> bool:
        return st.button(label, f"{icon}-{schedule.id}", icon=f":material/{icon}:", size="small")

    if pressed(t("Run now"), "bolt"):
        once(scheduler.run_now, store, schedule.id)
        st.rerun()
    if pressed(t("Pause"), "pause") if schedule.next_run_at else pressed(t("Resume"), "play_arrow"):
        scheduler.set_paused(store, schedule, schedule.next_run_at is not None)
        st.rerun()
    if pressed(t("Delete"), "delete"):
        what = t("The schedule “{name}” goes. Its tasks stay.", name=schedule.name)
        confirm_delete(what, partial(delete_schedule, store, schedule.id))


def _form(store: Store) -> None:
    if not (tasks := [task for task in list_tasks(store) if task.scope in scheduler.SCOPES]):
        st.info(t("A schedule repeats a task, so run one first."))
        routes.link("new_task", t("New task"), "arrow_forward")
        return
    task = pick_task(t("Task to repeat"), tasks, next((each for each in tasks if each.id == url.number("task")), None))
    on_log = task.log_bot_id is not None
    st.caption(
        t("Each run scores the whole days that are new in this log, with the same judge.")
        if on_log
        else t("Each run takes the latest versions of the bot and the rule, and the set's present cases.")
    )
    name = fields.kept(st.text_input, t("Name"), "", f"{FORM}-name", placeholder=_name(task))
    cron = _ask_times(store)
    sample = fields.number(t("Conversations to score a day"), 1, 100_000, 100, f"{FORM}-sample") if on_log else 0
    st.subheader(t("Gates"), anchor=False)
    st.caption(t("An alert goes out when a gate or the run fails, or a rate falls by more than noise."))
    with row(vertical_alignment="top"):
        usable = fields.number(t("Least usable rate (%)"), 0, 100, 0, f"{FORM}-usable")
        missing = fields.number(t("Most sessions without a score"), 0, None, 0, f"{FORM}-missing")
        failed = fields.number(t("Most failed checks"), 0, None, 0, f"{FORM}-checks")
    pressed = st.button(t("Save"), type="primary")
    if pressed and sample is not None and usable is not None and missing is not None and failed is not None:
        gates = Gates(usable / 100 or None, missing, failed)
        once(scheduler.add_schedule, store, task.id, name.strip() or _name(task), cron, gates, sample or None)
        fields.forget(FORM)
        notify(t("Saved."))
        routes.go("schedules")


def _name(task: Task) -> str:
    return f"{task.bot.name[:50]} · {task.set_name[:60]}" if task.bot else task.set_name


def _ask_times(store: Store) -> str:
    """Asks when to run, and returns that as a cron expression."""
    kinds = {"daily": t("Every day"), "weekly": t("Every week"), "cron": t("By cron")}
    kind = fields.kept(
        st.radio, t("How often"), "daily", f"{FORM}-kind", options=list(kinds), format_func=kinds.get, horizontal=True
    )
    zone = team_zone(store).key
    if kind == "cron":
        return fields.kept(st.text_input, t("Cron expression, in {zone}", zone=zone), "0 2 * * 1-5", f"{FORM}-cron")
    with row():
        names = {str(number): day.text(language()) for number, day in enumerate(DAYS)}
        options = {"options": list(names), "format_func": names.get}
        day = (
            fields.kept(st.selectbox, t("Day of the week"), "1", f"{FORM}-day", **options) if kind == "weekly" else "*"
        )
        at = fields.kept(st.time_input, t("Time, in {zone}", zone=zone), time(2), f"{FORM}-time")
    return f"{at.minute} {at.hour} * * {day}"
