"""What a new task will do and cost."""

import streamlit as st

from turnscore.core.analysis.formats import money
from turnscore.core.store.planning import size_of
from turnscore.core.tasks.costs import estimate
from turnscore.core.tasks.planning import most_simulator_calls
from turnscore.core.values.failures import PARTIES
from turnscore.core.values.plans import Plan
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.text import t


def show_estimate(plans: list[Plan]) -> None:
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
            f"{sessions if plan.judge.is_model else 0:,}",
            help=t("One a session. Retries add calls, and reused verdicts save them."),
        )
    _show_cost(plans)
    if plan.business:
        st.caption(t("The scenarios are saved as a new test set, so you can run them again on any bot version."))
    if not plan.judge.is_model and (lacking := (size.sessions - size.with_expected) // plan.repeats):
        if plan.rule.criteria.checks:
            warning = t(
                "{n:,} {n:case has|cases have} no expected answer, so the checks alone will score {n:it|them}: even a "
                "wrong reply gets 2 if it passes them.",
                n=lacking,
            )
        else:
            warning = t(
                "{n:,} {n:case has|cases have} no expected answer, so the key-content judge will leave {n:it|them} "
                "unscored.",
                n=lacking,
            )
        st.warning(warning)
        routes.link("judges", t("Add a judge model"), "arrow_forward")
    if plan.type == "recorded" and (silent := size.sessions - size.with_history):
        st.warning(t("{n:,} {n:case has|cases have} no historical reply, and will count as failed.", n=silent))


def _show_cost(plans: list[Plan]) -> None:
    estimates = [estimate(shared_store(), plan) for plan in plans]
    if not any(version.endpoint.price for plan in plans for version in plan.parties.values()):
        if plans[0].judge.is_model:
            st.caption(t("Give the bot or the judge a price to see what this will cost."))
        return
    for party in plans[0].parties:
        costs = [cost for each in estimates if (cost := each[party]) is not None]
        if len(costs) == len(plans):
            st.write(t("{party}: costs about {cost}", party=PARTIES[party], cost=money(sum(costs))))
        elif all(plan.parties[party].endpoint.price for plan in plans):
            st.caption(t("{party}: cost unknown until a task has counted its tokens", party=PARTIES[party]))
        else:
            st.caption(t("{party}: cost unknown, since it has no price", party=PARTIES[party]))
    if len(plans) > 1 and plans[0].max_cost:
        st.caption(t("The spending cap holds for each task."))
