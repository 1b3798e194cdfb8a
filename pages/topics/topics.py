"""Topics: what to fix first, what the knowledge base lacks, and whether the tests cover the traffic."""

from functools import partial

import streamlit as st

from turnscore.core.logs.trend import days_in
from turnscore.core.store.logs import list_logs
from turnscore.core.topics import finding
from turnscore.core.topics.ranking import rank, usual_days
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs.actions import ANY_DAY
from turnscore.pages.topics import actions, coverage, gaps, ranking, topic
from turnscore.pages.trends.live import is_other_demo
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import demo_mark, heading, row
from turnscore.pages.widgets.progress import live_progress, redrawn_if_work_ends
from turnscore.pages.widgets.text import say, t


def show() -> None:
    found = sorted(list_logs(shared_store()), key=lambda log: is_other_demo(log.demo, log.name))
    logs = {str(log.bot_id): log for log in found}
    if (log := logs.get(url.held("bot", next(iter(logs), "")))) is None:
        heading(t("Topics"))
        st.info(
            t("Topics come from a bot's real conversations. Add some, to see what users ask and what to fix first.")
        )
        routes.link("logs", t("Live traffic"), "arrow_forward")
        return
    with heading(t("Topics") + demo_mark(log.demo)):
        if st.button(t("Edit the list"), icon=":material/edit:"):
            actions.offer_editing(log)
        if st.button(t("Find topics"), icon=":material/category:", type="primary"):
            actions.offer_finding(log)
    with row(vertical_alignment="bottom"):
        names = {token: each.name for token, each in logs.items()}
        url.choice(st.selectbox, t("Bot"), "bot", names, str(log.bot_id), width=260)
        days = _choose_days(log)
    with redrawn_if_work_ends():
        _show_run(log)
        _show_days(log, days)


def _choose_days(log: Log) -> Selection:
    named = days_in(st.query_params.get("period", ""))
    days, key = usual_days(shared_store(), log, named or Selection()), "topic-days"

    def take() -> None:
        if len(chosen := st.session_state[key]) == 2:  # the first click of a range gives only its start
            url.put(period="..".join(map(str, chosen)), page=None)

    if url.visit().get(key) != days or key not in st.session_state:
        url.visit()[key], st.session_state[key] = days, (days.first, days.last)
    st.date_input(t("Period"), key=key, on_change=take, width=260, **ANY_DAY)
    return days


def _show_run(log: Log) -> None:
    latest, work = finding.latest_run(shared_store(), log)
    if work:
        live_progress(work, partial(finding.stop, shared_store(), log))
    elif setback := finding.setback(latest):
        st.warning(say(setback))


def _show_days(log: Log, days: Selection) -> None:
    ranked = rank(shared_store(), log, days)
    if not ranked.rows:
        st.info(t("No conversation matches."))
        return
    if (chosen := topic.chosen_in(log, ranked)) is not None:
        topic.show(log, ranked, chosen)
        return
    tabs = {
        "ranking": t("What to fix first"),
        "gaps": t("What the knowledge base lacks"),
        "coverage": t("Test coverage"),
    }
    tab = url.switch(t("View"), "tab", tabs)
    if tab == "gaps":
        gaps.show(log, days)
    elif not ranked.topics:
        st.info(t("These days have no topics yet. Choose “Find topics”, or import conversations with a topic column."))
    elif tab == "coverage":
        coverage.show(log, ranked)
    else:
        ranking.show(log, ranked)
