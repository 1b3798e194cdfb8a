"""Past forecasts, each beside what followed, and the releases of their bots."""

import streamlit as st

from turnscore.core.forecasts.releases import follow_up, releases_of
from turnscore.core.forecasts.result import ForecastResult
from turnscore.core.store.forecasts import list_forecasts
from turnscore.core.store.logs import list_logs
from turnscore.core.tasks import control
from turnscore.core.values.forecasts import Release
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.forecasts.releasing import show_follow_up, show_releases
from turnscore.pages.widgets import url
from turnscore.pages.widgets.change import show_verdict
from turnscore.pages.widgets.layout import demo_mark, heading
from turnscore.pages.widgets.progress import live_progress, redrawn_if_work_ends
from turnscore.pages.widgets.text import escape, say, t, when

PAGE = 10


@redrawn_if_work_ends()
def show() -> None:
    store = shared_store()
    if heading(t("Forecasts")).button(t("New forecast"), type="primary", icon=":material/add:"):
        routes.go("new_forecast")
    logs, found = list_logs(store), list_forecasts(store)
    releases = {log.bot_id: releases_of(store, log) for log in logs}
    if not found:
        st.info(
            t("A forecast replays real conversations on a new version, to tell whether it will help before it ships.")
        )
    for forecast in url.page_of(found, PAGE):
        with st.container(border=True):
            _card(ForecastResult(store, forecast), releases.get(forecast.bot_id, []))
    url.pager(len(found), PAGE)
    if logs:
        st.subheader(t("Releases"), anchor=False)
        show_releases(logs, releases)


def _card(result: ForecastResult, releases: list[Release]) -> None:
    store, task = shared_store(), result.b.task
    said, followed = (column.container(gap="xxsmall") for column in st.columns([3, 2]))
    with said:
        routes.link("forecast", f"**{escape(task.name)}**{demo_mark(task.demo)}", id=task.id)
        st.caption(escape(f"{when(task.created_at)} · {task.author}"))
        if work := control.work_on(store, task.id):
            live_progress(work)
            return
        show_verdict(result.change)
        if result.summary:
            st.markdown(say(result.summary[0]))
    with followed:
        if outcome := follow_up(store, result, releases):
            show_follow_up(outcome)
        else:
            st.caption(t("{version} has not been released.", version=result.forecast.version))
