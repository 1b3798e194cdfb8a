"""What the tasks will do, and the buttons that create them."""

import streamlit as st
from msgspec.structs import replace

from core.running import control
from core.store.running.planning import TRIAL_CASES, Plan, most_simulator_calls, size_of
from core.workspace import shared_store
from pages import routes
from pages.widgets.layout import explained, row
from pages.widgets.text import t


def show_forecast(plans: list[Plan]) -> None:
    plan, size = plans[0], size_of(shared_store(), plans[0])
    sessions = size.sessions * len(plans)
    st.subheader(t("What it will do"), anchor=False)
    with st.grid(2 if plan.type == "simulation" else 3, min_column_width=100):
        st.metric(t("Sessions"), f"{sessions:,}")
        if plan.type == "simulation":
            st.metric(t("Bot calls"), f"≤ {sessions * plan.max_turns:,}", help=t("A session can end before the limit."))
            st.metric(
                t("Simulated user calls"),
                f"≤ {most_simulator_calls(plan, sessions):,}",
                help=t("One a turn, one to end each session, and any that draw up scenarios. Retries add calls."),
            )
        else:
            st.metric(t("Bot calls"), f"{size.questions * len(plans) if plan.bot else 0:,}")
        st.metric(
            t("Judge calls"),
            f"{sessions if plan.judge else 0:,}",
            help=t("One a session. Retries add calls, and reused verdicts save them."),
        )
    if plan.business:
        st.caption(t("The scenarios are saved as a new test set, so you can run them again on any bot version."))
    if plan.judge is None and (unscorable := size.sessions - size.with_expected):
        st.warning(
            t("{n:,} cases have no expected answer, so the key-content judge will leave them unscored.", n=unscorable)
        )
        routes.link("judges", t("Add a judge model"), "arrow_forward")
    if plan.type == "recorded" and (silent := size.sessions - size.with_history):
        st.warning(t("{n:,} cases have no historical reply, and will count as failed.", n=silent))


def show_buttons(plans: list[Plan]) -> None:
    with row():
        now = st.button(t("Start now"), type="primary", icon=":material/play_arrow:")
        later = st.button(t("Start later"))
        trial = not plans[0].business and st.button(t("Try {n} cases first", n=TRIAL_CASES))
    if now or later or trial:
        with explained():
            task_ids = control.submit(
                shared_store(), [replace(p, scope="trial") if trial else p for p in plans], not later
            )
            if len(task_ids) == 1:
                routes.go("task", id=task_ids[0])
            routes.go("tasks")
