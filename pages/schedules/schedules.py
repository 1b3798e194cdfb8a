"""The schedules, each with its plan and its last result."""

from datetime import datetime
from functools import partial

import streamlit as st

from turnscore.core.schedules import editing, scheduler
from turnscore.core.schedules.wording import RESULTS, plan_terms, times_of
from turnscore.core.store.database import Store
from turnscore.core.store.schedules import list_schedules, task_ids_of
from turnscore.core.store.tasks import get_task
from turnscore.core.tasks import control
from turnscore.core.values.schedules import Schedule
from turnscore.core.workspace import shared_store, team_zone
from turnscore.pages import routes
from turnscore.pages.schedules.channels import show_channels
from turnscore.pages.schedules.form import show_form
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import confirm_delete, explained, heading, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.text import escape, language, say, t


def show() -> None:
    store = shared_store()
    if "task" in st.query_params or "edit" in st.query_params:
        routes.link("schedules", t("Schedules and alerts"), "arrow_back")
        edited = editing.schedule_of(store, url.number("edit")) if "edit" in st.query_params else None
        heading(escape(edited.name) if edited else t("New schedule"))
        with st.container(width=720):
            show_form(store, edited)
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
    due = [t("Next: {time}", time=_clock(store, schedule.next_run_at))] if schedule.next_run_at else []
    st.caption(" · ".join([say(times_of(schedule.cron)), *due, escape(schedule.author)]))
    st.caption(" · ".join(map(say, plan_terms(store, schedule))))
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
    colour = "red" if schedule.in_trouble else "green" if schedule.result == "passed" else "gray"
    result = f":{colour}-badge[{say(RESULTS[schedule.result])}] " if schedule.result else ""
    return result + (f":gray-badge[{t('Paused')}]" if schedule.paused else "")


def _clock(store: Store, moment: datetime) -> str:
    return f"{moment.astimezone(team_zone(store)):%Y-%m-%d %H:%M %Z}"


def _actions(store: Store, schedule: Schedule) -> None:
    def pressed(label: str, icon: str) -> bool:
        return st.button(label, f"{icon}-{schedule.id}", icon=f":material/{icon}:", size="small")

    if pressed(t("Run now"), "bolt"):
        once(scheduler.run_now, store, schedule.id)
        st.rerun()
    if pressed(t("Edit"), "edit"):
        routes.go("schedules", edit=schedule.id)
    if pressed(t("Resume"), "play_arrow") if schedule.paused else pressed(t("Pause"), "pause"):
        editing.set_paused(store, schedule.id, not schedule.paused)
        st.rerun()
    if pressed(t("Delete"), "delete"):
        what = t("The schedule “{name}” goes. Its tasks stay.", name=schedule.name)
        confirm_delete(what, partial(editing.remove_schedule, store, schedule.id))
