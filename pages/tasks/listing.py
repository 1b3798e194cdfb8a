"""The task list."""

import streamlit as st

from turnscore.core.analysis.figures import Figures, figures_by_scoring
from turnscore.core.store.tasks import current_scorings, list_tasks
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import heading, row
from turnscore.pages.widgets.progress import redrawn_if_work_ends
from turnscore.pages.widgets.scores import left_out, show_quality
from turnscore.pages.widgets.task_actions import task_actions
from turnscore.pages.widgets.task_card import STATUSES, show_state, task_card, with_live_figures
from turnscore.pages.widgets.text import say, t, t_plain

PAGE = 8


@redrawn_if_work_ends()
def show() -> None:
    store = shared_store()
    if heading(t("Tasks")).button(t("New task"), type="primary", icon=":material/add:"):
        routes.go("new_task")
    with row():
        search = url.search(t_plain("Search by name"))
        status = url.switch(t("Status"), "status", {"": t("All"), **{key: say(text) for key, text in STATUSES.items()}})
    tasks = [task for task in list_tasks(store, search) if status in ("", task.status)]
    if not tasks:
        st.info(
            t("Nothing matches.")
            if search or status
            else t("No tasks yet. Add a bot and a test set, then choose New task.")
        )
    shown = url.page_of(tasks, PAGE)
    scorings = current_scorings(store, shown)
    figures = figures_by_scoring(store, list(scorings.values()))
    for task in shown:
        _card(task, scorings[task.id], figures[scorings[task.id].id])
    url.pager(len(tasks), PAGE)


def _card(task: Task, scoring: Scoring, figures: Figures) -> None:
    actions, side, foot = task_card(task, scoring, figures, "task", id=task.id)
    with actions:
        task_actions(task, scoring, figures)
    with side:
        with_live_figures(task, scoring, figures, _numbers)
    with foot:
        show_state(task)


def _numbers(figures: Figures) -> None:
    with st.container(gap=None):
        show_quality(figures.sessions)
        scored = t(
            "{scored:,} of {total:,} {total:session|sessions} scored",
            scored=figures.sessions.scored,
            total=figures.total,
        )
        st.caption(" · ".join(filter(None, (scored, left_out(figures)))))
