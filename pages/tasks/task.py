"""One task: its heading, and a tab for each module of `tabs`."""

from importlib import import_module

import streamlit as st

from turnscore.core.analysis.figures import figures_of
from turnscore.core.schedules.editing import SCOPES
from turnscore.core.store.tasks import get_scoring, get_task, scorings_of
from turnscore.core.values.i18n import Message
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import heading, row
from turnscore.pages.widgets.pickers import choose_scoring, say_not_current, shown_scoring
from turnscore.pages.widgets.progress import redrawn_if_work_ends
from turnscore.pages.widgets.task_actions import say_spent, task_actions, why_not_from_here
from turnscore.pages.widgets.task_card import FIGURES_EVERY, badges, byline, show_state
from turnscore.pages.widgets.text import escape, say, t

TABS = {
    "overview": Message("Overview"),
    "sessions": Message("Sessions"),
    "findings": Message("Findings"),
    "agreement": Message("Agreement"),
}


@redrawn_if_work_ends()
def show() -> None:
    store = shared_store()
    task = get_task(store, url.number("id"))
    scorings = scorings_of(store, task.id)
    current, scoring = get_scoring(store, task.scoring_id), shown_scoring(task, scorings)
    standing = figures_of(store, current)
    figures = standing if scoring.id == current.id else figures_of(store, scoring)
    needs_code = why_not_from_here(task.bot, current)
    with heading(escape(task.name)):
        if task.scope in SCOPES and task.status == "done" and not needs_code:
            routes.link("schedules", t("Repeat on a schedule"), "notifications", task=task.id)
        task_actions(task, current, standing)
    st.caption(f"{badges(task, figures)} {byline(task, scoring)} · {escape(task.author)}")
    if needs_code:
        st.caption(needs_code)
    show_state(task)
    if scoring.max_cost is not None:
        st.fragment(say_spent, run_every=FIGURES_EVERY if scoring.status == "running" else None)(scoring)
    with row():
        tab = url.switch(t("View"), "tab", {name: say(title) for name, title in TABS.items()})
        st.space("stretch")
        if len(scorings) > 1:
            choose_scoring(task, scorings)
    if scoring.id != current.id:
        say_not_current(task, scoring)
    import_module(f"turnscore.pages.tasks.tabs.{tab}").show(task, scoring, figures)
