"""Making or editing a schedule: its name, its plan, its times and its gates."""

from datetime import time

import streamlit as st
from msgspec.structs import replace

from turnscore.core.schedules import editing
from turnscore.core.schedules.timing import daily_or_weekly
from turnscore.core.schedules.wording import DAYS
from turnscore.core.store.database import Store
from turnscore.core.store.logs import get_log
from turnscore.core.store.sets import get_set
from turnscore.core.store.tasks import list_tasks
from turnscore.core.values.gates import Gates
from turnscore.core.values.records import Task
from turnscore.core.values.schedules import Schedule
from turnscore.core.values.specs import Spec
from turnscore.core.workspace import team_zone
from turnscore.pages import routes
from turnscore.pages.schedules.plan_fields import ask_plan
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick_task
from turnscore.pages.widgets.text import language, t


def show_form(store: Store, edited: Schedule | None) -> None:
    form = f"schedule-{edited.id if edited else 'new'}"
    task = None if edited else _task_to_repeat(store)
    start = edited.plan if edited else editing.plan_to_repeat(store, task) if task else Spec()
    plan = ask_plan(store, start, f"{form}-{task.id if task else 0}")
    usual_name = _usual_name(store, plan or start)
    name = fields.kept(st.text_input, t("Name"), edited.name if edited else "", f"{form}-name", placeholder=usual_name)
    cron = _ask_times(store, edited.cron if edited else editing.NIGHTLY, form)
    gates = _ask_gates(edited.gates if edited else Gates(), form)
    if st.button(t("Save"), type="primary") and plan and gates:
        if edited:
            editing.edit_schedule(store, edited.id, name.strip() or usual_name, cron, plan, gates)
        else:
            once(editing.add_schedule, store, name.strip() or usual_name, cron, plan, gates, task.id if task else None)
        fields.forget(form)
        notify(t("Saved."))
        routes.go("schedules")


def _task_to_repeat(store: Store) -> Task | None:
    if not (tasks := [task for task in list_tasks(store) if task.scope in editing.SCOPES]):
        return None
    task = pick_task(t("Task to repeat"), tasks, next((each for each in tasks if each.id == url.number("task")), None))
    st.caption(t("Its settings are filled in below, and you can change any of them."))
    return task


def _usual_name(store: Store, plan: Spec) -> str:
    source = get_log(store, plan.log_id) or get_set(store, plan.set_id)
    return " · ".join(each.name[:55] for each in (plan.bot, source) if each)


def _ask_times(store: Store, start: str, form: str) -> str:
    """As cron has them."""
    plain, zone = daily_or_weekly(start), team_zone(store).key
    weekday, at = plain or (None, time(2))
    kinds = {"daily": t("Every day"), "weekly": t("Every week"), "cron": t("By cron")}
    kind = "cron" if not plain else "daily" if weekday is None else "weekly"
    kind = fields.kept(
        st.radio, t("How often"), kind, f"{form}-kind", options=list(kinds), format_func=kinds.get, horizontal=True
    )
    if kind == "cron":
        return fields.kept(st.text_input, t("Cron expression, in {zone}", zone=zone), start, f"{form}-cron")
    with row():
        day = "*"
        if kind == "weekly":
            names = {str(number): each.text(language()) for number, each in enumerate(DAYS)}
            options = {"options": list(names), "format_func": names.get}
            day = "1" if weekday is None else str(weekday)
            day = fields.kept(st.selectbox, t("Day of the week"), day, f"{form}-day", **options)
        at = fields.kept(st.time_input, t("Time, in {zone}", zone=zone), at, f"{form}-time")
    return f"{at.minute} {at.hour} * * {day}"


def _ask_gates(start: Gates, form: str) -> Gates | None:
    """None while a number is out of range."""
    st.subheader(t("Gates"), anchor=False)
    st.caption(t("An alert goes out when a gate or the run fails, or a rate falls by more than noise."))
    with row(vertical_alignment="top"):
        least = round(100.0 * (start.min_usable or 0), 6)
        usable = fields.number(t("Least usable rate (%)"), 0.0, 100, least, f"{form}-usable")
        missing = fields.number(t("Most sessions without a score"), 0, None, start.max_missing, f"{form}-missing")
        failed = fields.number(t("Most failed checks"), 0, None, start.max_failed_checks, f"{form}-failed")
    if usable is None or missing is None or failed is None:
        return None
    return replace(start, min_usable=round(usable / 100, 8) or None, max_missing=missing, max_failed_checks=failed)
