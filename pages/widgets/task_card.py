"""Describing a task in a few words."""

import streamlit as st

from core.analysis.figures import Figures
from core.i18n import Message
from core.running import control
from core.running.background import Work
from core.store.running.records import Scope, Scoring, Status, Task, TaskType
from core.store.running.simulations import undrawn
from core.workspace import shared_store
from pages.widgets.layout import demo_mark
from pages.widgets.pickers import judge_label
from pages.widgets.progress import live_progress
from pages.widgets.text import escape, say, t, when

TYPES: dict[TaskType, Message] = {
    "replay": Message("Replay"),
    "simulation": Message("AI simulation"),
    "recorded": Message("Recorded"),
}
STATUSES: dict[Status, Message] = {
    "ready": Message("Not started"),
    "running": Message("Running"),
    "stopped": Message("Stopped"),
    "failed": Message("Failed"),
    "done": Message("Done"),
}
STATUS_COLOURS = {"ready": "gray", "running": "blue", "stopped": "orange", "failed": "red", "done": "green"}
SCOPES: dict[Scope, Message] = {"trial": Message("Trial"), "below_two": Message("Cases that scored below 2")}


def badges(task: Task, figures: Figures) -> str:
    colour, status = STATUS_COLOURS[task.status], say(STATUSES[task.status])
    if task.status == "done" and figures.missing:
        colour, status = "orange", t("Done, with gaps")
    elif task.status == "running" and task.rescoring:
        status = t("Re-scoring")
    scope = f" :gray-badge[{say(SCOPES[task.scope])}]" if task.scope in SCOPES else ""
    return f":{colour}-badge[{status}]{scope}{demo_mark(task.demo)}"


def byline(task: Task, scoring: Scoring) -> str:
    names = (task.bot and task.bot.label, task.set_name, scoring.rule.label, judge_label(scoring.judge))
    return " · ".join([say(TYPES[task.type]), *(escape(name) for name in names if name), when(task.created_at)])


def show_state(task: Task) -> None:
    """Live progress, or what stopped the task."""
    if work := control.work_on(shared_store(), task.id):
        if task.business and not task.rescoring and undrawn(shared_store(), task.id):
            _drawing(task, work)
        else:
            live_progress(work)
    elif task.failure:
        st.error(t("The task stopped. {cause}", cause=task.failure.message))


@st.fragment(run_every=1)
def _drawing(task: Task, work: Work) -> None:
    """Redraws the whole page once the sessions begin."""
    if work.finished.is_set() or not undrawn(shared_store(), task.id):
        st.rerun()
    text = t("Drawing up scenarios: {done:,} of {total:,}", done=work.done, total=work.total)
    st.progress(min(1.0, work.done / max(1, work.total)), text)
