"""The rates that a random audit has corrected."""

import streamlit as st

from core.analysis.audit import corrected_rates
from core.analysis.formats import percent, percent_range
from core.store.running.records import Scoring, Task
from core.workspace import shared_store
from pages import routes
from pages.widgets.layout import row
from pages.widgets.text import t


def show_corrected(task: Task, scoring: Scoring) -> None:
    """Draws nothing without an audit."""
    rates = corrected_rates(shared_store(), scoring)
    if rates is None:
        return
    with st.container(border=True):
        st.subheader(t("If people had verified every session"), anchor=False)
        with row():
            for label, rate in (
                (t("Corrected usable rate"), rates.usable),
                (t("Corrected high-usable rate"), rates.high_usable),
            ):
                st.metric(label, percent(rate.rate), percent_range(rate.interval), delta_color="off", delta_arrow="off")
        notes = [
            t(
                "The judge's scores of {total:,} sessions, corrected by how people differed from it on {n:,} drawn at "
                "random. The ranges are 95% intervals.",
                total=rates.sessions,
                n=rates.usable.audited,
            )
        ]
        worth_more = rates.usable.more_audits and not rates.all_verified
        if worth_more:
            notes.append(t("About {n:,} more audits would halve them.", n=rates.usable.more_audits))
        if rates.audit.held_back:
            notes.append(t("{n:,} more will count once those drawn before them are verified.", n=rates.audit.held_back))
        st.caption(" ".join(notes))
        if rates.all_verified and rates.usable.more_audits:
            st.info(t("Every session has been verified, so trust the task's own rates over this estimate."))
        if worth_more and st.query_params.get("queue") != "audit":
            routes.link("review", t("Continue the random audit"), "casino", task=task.id, queue="audit")
