"""One task: its heading, and a tab for each module of `task_tabs`."""

from importlib import import_module

import streamlit as st

from core.analysis.figures import figures_of
from core.i18n import Message
from core.store.records import Scoring, Task
from core.store.scorings import pick_scoring, scorings_of
from core.store.tasks import get_task
from core.workspace import shared_store
from pages.widgets import url
from pages.widgets.layout import heading, row
from pages.widgets.pickers import judge_label
from pages.widgets.task_actions import task_actions
from pages.widgets.task_card import badges, byline, show_state
from pages.widgets.text import escape, say, t, t_plain, when

TABS = {
    "overview": Message("Overview"),
    "sessions": Message("Sessions"),
    "findings": Message("Findings"),
    "agreement": Message("Agreement"),
}


def show() -> None:
    store = shared_store()
    task = get_task(store, url.number("id"))
    scorings = {scoring.id: scoring for scoring in scorings_of(store, task.id)}
    scoring = scorings[task.scoring_id]
    figures = figures_of(store, scoring)
    with heading(escape(task.name)):
        task_actions(task, scoring, figures)
    st.caption(f"{badges(task, figures)} {byline(task, scoring)} · {escape(task.author)}")
    show_state(task)
    with row():
        tab = url.switch(t("View"), "tab", {name: say(title) for name, title in TABS.items()})
        st.space("stretch")
        if len(scorings) > 1:
            _choose_scoring(task, scorings)
    import_module(f"pages.task_tabs.{tab}").show(task, scoring, figures)


def _choose_scoring(task: Task, scorings: dict[int, Scoring]) -> None:
    def label(scoring_id: int) -> str:
        scoring = scorings[scoring_id]
        number = sorted(scorings).index(scoring_id) + 1
        state = when(scoring.completed_at) or t_plain("incomplete")
        return f"{number}. {scoring.rule.label} · {judge_label(scoring.judge)} · {state}"

    key = f"scoring-{task.id}-{task.scoring_id}"
    st.selectbox(
        t("Scoring shown"),
        list(scorings),
        list(scorings).index(task.scoring_id),
        label,
        key=key,
        on_change=lambda: pick_scoring(shared_store(), scorings[st.session_state[key]]),
        label_visibility="collapsed",
        width=460,
    )
