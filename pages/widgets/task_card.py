"""Describing a task in a few words."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from turnscore.core.analysis.figures import Figures, figures_of
from turnscore.core.analysis.summary import revision_words
from turnscore.core.store.tasks import pending_rescore
from turnscore.core.tasks import control
from turnscore.core.values.failures import Cause
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Scope, Scoring, Status, Task, TaskType
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.layout import demo_mark, row
from turnscore.pages.widgets.pickers import judge_label
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.task_actions import show_ended_rescore
from turnscore.pages.widgets.text import escape, say, t, when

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
SIDE_WIDTH = 350  # what the three figures need
FIGURES_EVERY = 5  # seconds, while a task runs


def task_card(task: Task, scoring: Scoring, figures: Figures, view: str, /, **params: object) -> list[DeltaGenerator]:
    """Its name links to the view. Returns the places left to fill: a row for actions, its right side, and its foot."""
    card = st.container(border=True, key=f"task-{task.id}")
    with card, row():
        about, side = st.container(gap="xsmall"), st.container(width=SIDE_WIDTH)
    with about:
        with row(gap="xsmall"):
            routes.link(view, f"**{escape(task.name)}**", **params)
            st.markdown(badges(task, figures))
        st.caption(byline(task, scoring))
        return [row(gap="xsmall"), side, card]


def with_live_figures(task: Task, scoring: Scoring, figures: Figures, draw: Callable[[Figures], None]) -> None:
    """Draws them, and again as they stand every few seconds while the task runs."""
    if task.status == "running":
        st.fragment(lambda: draw(figures_of(shared_store(), scoring)), run_every=FIGURES_EVERY)()
    else:
        draw(figures)


def badges(task: Task, figures: Figures) -> str:
    colour, status = STATUS_COLOURS[task.status], say(STATUSES[task.status])
    if task.status == "done" and figures.missing:
        colour, status = "orange", t("Done, with gaps")
    elif task.status == "running" and task.rescoring:
        status = t("Re-scoring")
    notes = (
        task.scope in SCOPES and say(SCOPES[task.scope]),
        task.tag is not None and t("Tagged “{tag}”", tag=task.tag),
        task.off_trend and t("Not on the trend"),
        task.repeats > 1 and t("{n} {n:try|tries} of each case", n=task.repeats),
    )
    marks = "".join(f" :gray-badge[{note}]" for note in notes if note)
    return f":{colour}-badge[{status}]{marks}{demo_mark(task.demo)}"


def byline(task: Task, scoring: Scoring) -> str:
    tested = task.bot and task.bot.label, *revision_words(task), task.set_name
    names = *tested, scoring.rule.label, judge_label(scoring.judge)
    return " · ".join([say(TYPES[task.type]), *(escape(name) for name in names if name), when(task.created_at)])


def show_state(task: Task) -> None:
    """Live progress, or what stopped the task, and a re-score of it that does not stand."""
    if work := control.work_on(shared_store(), task.id):
        live_progress(work)
        return
    if task.failure:
        say_why = st.warning if task.status == "stopped" else st.error
        say_why(t("The task stopped. {cause}", cause=task.failure.message))
        if task.failure.cause in (Cause.MODEL, Cause.ADDRESS, Cause.UNREACHABLE):
            st.caption(t("Resume keeps the task's own versions. After correcting an address or model, Run again."))
    if rescore := pending_rescore(shared_store(), task):
        show_ended_rescore(task, rescore)
