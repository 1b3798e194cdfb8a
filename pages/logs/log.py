"""Live traffic: how usable a bot has been for real users, what changed, and the conversations behind it."""

from functools import partial
from math import ceil

import streamlit as st

from turnscore.core.logs.trend import By, Counts, Period
from turnscore.core.store.log_scores import latest_task
from turnscore.core.store.logs import list_logs
from turnscore.core.tasks import control
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.forecasts.releasing import draw_releases
from turnscore.pages.logs import actions, conversations, importer, period, split
from turnscore.pages.logs.labels import choose_label
from turnscore.pages.trends.chart import time_span, trend_chart
from turnscore.pages.trends.live import is_other_demo, live_dots
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import demo_mark, heading, row
from turnscore.pages.widgets.progress import live_progress, redrawn_if_work_ends
from turnscore.pages.widgets.text import t, t_plain

MOST_PERIODS, MOST_TICKS = 120, 6  # on the chart


def show() -> None:
    found = sorted(list_logs(shared_store()), key=lambda log: is_other_demo(log.demo, log.name))
    logs = {str(log.bot_id): log for log in found}
    log = logs.get(url.held("bot", next(iter(logs), "")))
    if not logs or url.number("add"):
        importer.show(log)
        return
    if log is None:
        heading(t("Live traffic"))
        st.info(t("This bot has no log, or has been deleted."))
        routes.link("logs", t("Show the other logs"), "arrow_forward")
        return
    with heading(t("Live traffic") + demo_mark(log.demo)):
        routes.link("traces", t("Last traces"), "account_tree", sender=log.name.lower())
        st.button(t("Add conversations"), icon=":material/upload:", on_click=url.put, kwargs={"add": 1})
        if st.button(t("Delete conversations"), icon=":material/delete:"):
            actions.offer_deletion(log)
        if st.button(t("Score conversations"), icon=":material/grading:", type="primary"):
            actions.offer_scoring(log)
    with redrawn_if_work_ends():
        _show_log(log, logs)


def _show_log(log: Log, logs: dict[str, Log]) -> None:
    store = shared_store()
    with row(vertical_alignment="bottom"):
        names = {token: each.name for token, each in logs.items()}
        url.choice(st.selectbox, t("Bot"), "bot", names, str(log.bot_id), width=260)
        labels = choose_label(log)
        counts = Counts(store, log, Selection(labels=labels))
        by = _choose_by(counts)
        if counts.scorings and not log.demo:
            routes.link("schedules", t("Score on a schedule"), "notifications", task=counts.scorings[0].task_id)
        routes.link(
            "new_forecast", t("Try a version on it"), "query_stats", bot=log.bot_id, where=next(iter(labels), None)
        )
    for scoring in counts.scorings:
        if work := control.work_on(store, scoring.task_id):
            live_progress(work, partial(control.stop, store, scoring.task_id))
    periods = counts.periods(by)
    if not periods:
        st.info(t("No conversation matches.") if labels else t("This log is empty. Add conversations to it."))
        return
    _chart(counts.log, periods, by, labels)
    shown, before = period.choose(counts, periods)
    period.show(counts.log, shown, before, labels)
    selection = Selection(shown.start, shown.end, labels)
    if shown.missing and (task_id := latest_task(store, log, selection)):
        routes.link("task", t("See why scores are missing"), "arrow_forward", id=task_id)
    tabs = {"conversations": t("Conversations"), **({"split": t("By field")} if log.fields else {})}
    if url.switch(t("View"), "tab", tabs) == "split":
        split.show(counts.log, selection, before)
    else:
        conversations.show(counts.log, selection)


def _choose_by(counts: Counts) -> By:
    usual = "week" if len({row.day for row in counts.traffic}) > 7 else "day"
    chosen = url.switch(t("Period"), "by", {"day": t("By day"), "week": t("By week")}, url.held("by", usual))
    return "week" if chosen == "week" else "day"


def _chart(log: Log, periods: list[Period], by: By, labels: tuple[str, ...]) -> None:
    scored = [each for each in periods if each.has_rates][-MOST_PERIODS:]
    if not any(each.scored or each.missing for each in periods):
        st.info(t("Nothing is scored yet. Choose “Score conversations” to see how usable the bot has been."))
    if not scored:
        return
    dots, key = live_dots(scored), f"log-chart-{by}"
    figure = trend_chart(dots, time_span(dots))
    ticks = dots[:: -ceil(len(dots) / MOST_TICKS)]  # from the latest
    texts = [dot.hover[0].replace(" ", "<br>", 1) for dot in ticks]  # Plotly drops one that passes the edge
    figure.update_xaxes(tickvals=[dot.time for dot in ticks], ticktext=texts)
    if rated := [(dot.time, each.satisfied) for dot, each in zip(dots, scored, strict=True) if each.satisfied]:
        figure.add_scatter(
            x=[time for time, _ in rated],
            y=[share.value for _, share in rated],
            name=t_plain("Satisfied users"),
            line={"color": "#9a6bd6", "width": 1.5, "dash": "dash"},
            mode="lines" if len(rated) > 1 else "markers",
            hoverinfo="skip",
        )
    draw_releases(figure, log, labels)

    def open_period() -> None:
        if start := next((point.get("customdata") for point in st.session_state[key].selection.points), None):
            url.put(period=start, against=None, tab=None, show="low", cause=None, page=None)

    st.plotly_chart(figure, on_select=open_period, selection_mode="points", config={"displayModeBar": False}, key=key)
