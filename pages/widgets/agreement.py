"""How well a judge agrees with people, and the rates that a random audit has corrected."""

import streamlit as st

from turnscore.core.analysis.audit import corrected_rates
from turnscore.core.analysis.formats import decimal, percent, percent_range
from turnscore.core.analysis.statistics.agreement import Agreement
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.scores import show_share
from turnscore.pages.widgets.text import t


def show_agreement(found: Agreement) -> None:
    meaning = t("The share of verified sessions that it scored as people did.")
    show_share(t("Agrees with people"), found.share, found.share_interval, meaning)
    show_kappa(found)


def show_kappa(found: Agreement) -> None:
    about = t(
        "Agreement beyond chance: 1 is perfect, 0 is no better than guessing. Being two points apart weighs four "
        "times as much as one."
    )
    if interval := found.kappa_interval:
        beneath = t("{low} to {high}", low=decimal(interval.low), high=decimal(interval.high))
    else:
        beneath = t("It needs sessions with different scores.")
    st.metric(t("Weighted kappa"), decimal(found.kappa), beneath, delta_color="off", delta_arrow="off", help=about)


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
                "The judge's {total:score|scores} of {total:,} {total:session|sessions}, corrected by how people "
                "differed from it on {n:,} drawn at random. The ranges are 95% intervals.",
                total=rates.sessions,
                n=rates.usable.audited,
            )
        ]
        if rates.audit.learned:
            notes.append(t("The rule learned from some of those, so the estimate rests on people's scores alone."))
        worth_more = rates.usable.more_audits and not rates.all_verified
        if worth_more:
            notes.append(t("About {n:,} more {n:audit|audits} would halve them.", n=rates.usable.more_audits))
        if rates.audit.held_back:
            notes.append(
                t("{n:,} more will count once those drawn before {n:it|them} are verified.", n=rates.audit.held_back)
            )
        st.caption(" ".join(notes))
        if rates.all_verified and rates.usable.more_audits:
            st.info(t("Every session has been verified, so trust the task's own rates over this estimate."))
        if worth_more and st.query_params.get("queue") != "audit":
            routes.link("review", t("Continue the random audit"), "casino", task=task.id, queue="audit")
