"""What unlocks optimisation, and how far along each condition is."""

from collections.abc import Sequence

import streamlit as st

from turnscore.core.analysis.figures import figures_of
from turnscore.core.learning.split import FEWEST_CASES, Counts, Readiness, set_threshold
from turnscore.core.values.records import Scoring
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.text import t


def show_conditions(ready: Readiness, scorings: Sequence[Scoring]) -> None:
    with st.container(border=True):
        left, right = st.columns(2, gap="large")
        with left:
            _condition(t("Verified sessions"), ready.have.verified, ready.need.verified)
        with right:
            _condition(t("Corrected among them"), ready.have.corrected, ready.need.corrected)
        with row():
            if not scorings:
                st.caption(t("No task has been scored by this rule yet. Run one, then verify its sessions."))
                routes.link("new_task", t("New task"), "add")
            else:
                tasks = len({scoring.task_id for scoring in scorings})
                st.caption(t("Tasks scored by this rule: {n:,}. Excluded sessions do not count.", n=tasks))
                verify_more_link(scorings)
            with st.popover(t("Change the threshold"), type="tertiary"):
                _threshold_form(ready.need)


def _condition(label: str, have: int, need: int) -> None:
    state = t("{have:,} ({need:,} needed)", have=have, need=need)
    mark = ":green[:material/check_circle:]" if have >= need else ":material/lock:"
    st.progress(min(1.0, have / need) if need else 1.0, f"{mark} {label}  **{state}**")


def _threshold_form(need: Counts) -> None:
    verified = fields.number(t("Verified sessions"), FEWEST_CASES, None, need.verified, "threshold-verified")
    corrected = fields.number(t("Corrected among them"), 0, None, need.corrected, "threshold-corrected")
    if st.button(t("Save for all rules")) and verified is not None and corrected is not None:
        with explained():
            set_threshold(shared_store(), Counts(verified, corrected))
            fields.forget("threshold")
            st.rerun()


MOST_TRIED = 5


def verify_more_link(scorings: Sequence[Scoring]) -> None:
    """To the latest of their tasks that is not fully verified, or else to the list of all that wait."""
    latest = sorted({each.task_id: each for each in scorings}.values(), key=lambda each: -each.task_id)[:MOST_TRIED]
    task_id = next((each.task_id for each in latest if figures_of(shared_store(), each).unverified), None)
    routes.link("review", t("Verify more sessions"), "fact_check", task=task_id)
