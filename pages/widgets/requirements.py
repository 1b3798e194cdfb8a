"""How a task met its checks and must-pass cases, each a click from its failures."""

import streamlit as st

from turnscore.core.analysis.formats import EMPTY, percent
from turnscore.core.analysis.summary import must_pass_failures
from turnscore.core.judging.checks import label
from turnscore.core.store.tallies import CheckCount, check_counts, must_pass_cases
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.pickers import scoring_param
from turnscore.pages.widgets.text import say, t


def show_requirements(task: Task, scoring: Scoring) -> None:
    counts, cases = check_counts(shared_store(), scoring), must_pass_cases(shared_store(), scoring)
    if not counts and not cases:
        return
    with st.container(border=True, gap="xsmall", key="checks"):
        st.subheader(t("Checks"), anchor=False)
        if failed := [session_id for session_id, usable in cases if not usable]:
            (st.info if task.status == "running" else st.error)(say(must_pass_failures(failed)))
        elif cases:
            st.caption(t("Every must-pass case is usable ({n:,}).", n=len(cases)))
        for count in counts:
            name, bar, rate = st.columns([5, 3, 4], vertical_alignment="center")
            name.markdown(say(label(count.check)))
            bar.progress(count.passed / (count.passed + count.failed))
            with rate:
                show_pass_rate(task, scoring, count)


def show_pass_rate(task: Task, scoring: Scoring, count: CheckCount | None) -> None:
    if count is None:
        st.markdown(EMPTY)
        return
    total = count.passed + count.failed
    share = t("{passed:,} of {total:,}", passed=count.passed, total=total)
    with row(gap="xsmall"):
        st.markdown(f"**{percent(count.passed / total)}** :small[:gray[{share}]]", width="content")
        if count.failed:
            link_to_sessions(f":red[{t('{n:,} failed', n=count.failed)}]", task, scoring, check=count.check)


def link_to_sessions(text: str, task: Task, scoring: Scoring, icon: str | None = None, **wanted: str) -> None:
    routes.link("task", text, icon, id=task.id, tab="sessions", scoring=scoring_param(task, scoring), **wanted)
