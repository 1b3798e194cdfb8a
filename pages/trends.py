"""The home page: is each bot getting better?"""

import streamlit as st

from core.analysis.trends import all_points
from core.store.running.tasks import list_tasks
from core.workspace import shared_store
from pages import routes
from pages.trend_parts.filters import filtered
from pages.trend_parts.latest import show_latest, show_running
from pages.trend_parts.over_time import show_over_time
from pages.widgets.layout import heading
from pages.widgets.text import t


def show() -> None:
    store = shared_store()
    if heading(t("Trends")).button(t("New task"), type="primary", icon=":material/add:"):
        routes.go("new_task")
    show_running(list_tasks(store))  # first, so that a task that ends meanwhile is either running here or a point below
    tasks, points = list_tasks(store), all_points(store)
    if not points:
        st.info(
            t("A task appears here once it has run a whole test set. Trials and unfinished tasks are under Tasks.")
            if tasks
            else t("No tasks yet. Add a bot and a test set, then choose New task.")
        )
    elif chosen := filtered(points):
        show_latest(tasks, points, chosen)
        show_over_time(chosen)
    else:
        st.info(t("Nothing matches."))
