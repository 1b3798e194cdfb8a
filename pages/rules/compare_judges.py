"""Two judges on one task, under its rule: which to trust, and what each costs."""

import streamlit as st

from turnscore.core.analysis.comparing.rivals import judges_for_task, scored_tasks
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.rules.compare import show_comparison
from turnscore.pages.rules.compare_choosing import choose_methods, work_in_hand
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import heading
from turnscore.pages.widgets.pickers import judge_label, task_labels
from turnscore.pages.widgets.progress import redrawn_if_work_ends
from turnscore.pages.widgets.text import t


@redrawn_if_work_ends()
def show() -> None:
    store, busy = shared_store(), work_in_hand()
    bar = heading(t("Compare judges"))
    tasks = {str(task.id): task for task in scored_tasks(store)}
    if not tasks:
        st.info(t("Run a task and verify some of its sessions. Then see which judge agrees best, at what cost."))
        routes.link("new_task", t("New task"), "add")
        return
    labels = {str(task_id): label for task_id, label in task_labels(list(tasks.values())).items()}
    task = tasks[url.choice(st.selectbox, t("Task"), "task", labels, url.held("task", next(iter(labels))))]
    scorings, methods = judges_for_task(store, task)
    if len(methods) < 2:
        st.info(t("There is only one judge so far. Add a judge model to compare it with."))
        routes.link("judges", t("Judge models"), "gavel")
        return
    first, second = choose_methods(t("Judge"), methods, scorings, lambda method: judge_label(method.judge))
    st.caption(t("Both score by {version}.", version=first.rule.label))
    show_comparison(scorings, (first, second), (judge_label(first.judge), judge_label(second.judge)), busy, bar)
