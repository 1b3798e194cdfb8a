"""Choosing the tasks to compare. They stand in the URL, in order."""

from collections.abc import Sequence

import streamlit as st

from core.analysis.comparing.sides import LETTERS, likely_pair
from core.store.names import id_of
from core.store.running.records import Task
from core.store.running.tasks import list_tasks
from core.workspace import shared_store
from pages import routes
from pages.widgets import url
from pages.widgets.layout import row
from pages.widgets.pickers import task_labels
from pages.widgets.text import language, t, t_plain


def choose_tasks() -> list[Task]:
    tasks = {task.id: task for task in list_tasks(shared_store())}
    if len(tasks) < 2:
        st.info(t("A comparison needs two tasks. Run one test set against two bot versions."))
        routes.link("new_task", t("New task"), "add")
        return []
    asked = list(dict.fromkeys(id_of(part) for part in st.query_params.get("tasks", "").split(",") if part))
    chosen = [number for number in asked if number in tasks][: len(LETTERS)]
    if not tasks.keys() >= set(asked):
        st.warning(t("A task in this link no longer exists."))
    key = f"compared-{language()}"
    st.session_state[key] = chosen
    with row(vertical_alignment="bottom"):
        st.multiselect(
            t("Tasks to compare. The first is the baseline."),
            list(tasks),
            format_func=task_labels(list(tasks.values())).__getitem__,
            max_selections=len(LETTERS),
            select_all=False,
            placeholder=t_plain("Choose two or more"),
            key=key,
            on_change=lambda: _put(st.session_state[key]),
        )
        if len(chosen) > 1:
            st.button(
                t("Next as baseline"), icon=":material/swap_horiz:", on_click=_put, args=(chosen[1:] + chosen[:1],)
            )
    if len(chosen) < 2:
        st.info(t("Choose two or more tasks that share cases, to see which cases got better or worse."))
        if pair := likely_pair(list(tasks.values()), tasks[chosen[0]] if chosen else None):
            label = t("Compare “{a}” with “{b}”", a=pair[0].name, b=pair[1].name)
            st.button(label, type="primary", on_click=_put, args=([task.id for task in pair],))
    return [tasks[number] for number in chosen]


def _put(task_ids: Sequence[int]) -> None:
    url.put(tasks=",".join(map(str, task_ids)), side=None, cases=None, page=None)
