"""One forecast: the answer, whether it came true, then the topics and conversations behind it."""

from functools import partial

import streamlit as st

from turnscore.core.actions import forecasting
from turnscore.core.forecasts.releases import follow_up, releases_of
from turnscore.core.forecasts.report import answer_blocks, changed_conversations, forecast_report, topic_blocks
from turnscore.core.forecasts.result import ForecastResult, result_of
from turnscore.core.reports.comparison import cost_blocks, side_blocks
from turnscore.core.reports.render import BLOCK_STYLE
from turnscore.core.tasks import control
from turnscore.core.values.forecasts import MOST_SAMPLE
from turnscore.core.values.plans import shortened
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.forecasts.new import show_draft
from turnscore.pages.forecasts.releasing import offer_release, show_follow_up
from turnscore.pages.trends.compare import show_changed
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import demo_mark, explained, heading, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.progress import live_progress, redrawn_if_work_ends
from turnscore.pages.widgets.reports import download_report, show_blocks
from turnscore.pages.widgets.task_card import show_state
from turnscore.pages.widgets.text import escape, language, t, t_plain, when


@redrawn_if_work_ends()
def show() -> None:
    store = shared_store()
    result = result_of(store, url.number("id"))
    task = result.b.task
    st.html(BLOCK_STYLE)
    bar = heading(t("Forecast") + demo_mark(task.demo))
    st.caption(escape(f"{task.name} · {result.b.scoring.rule.label} · {when(task.created_at)} · {task.author}"))
    if work := control.work_on(store, task.id):
        live_progress(work, partial(control.stop, store, task.id))
        return
    with bar:
        _actions(result)
    if not result.finished or result.comparison.missing:
        show_state(task)
        routes.link("task", t("Finish it, or see why scores are missing"), "arrow_forward", id=task.id)
    with st.container(border=True):
        show_blocks(answer_blocks(result))
    if result.log and (outcome := follow_up(store, result, releases_of(store, result.log))):
        st.subheader(t("Did it come true?"), anchor=False)
        with st.container(gap="xxsmall"):
            show_follow_up(outcome)
            routes.link("logs", t("See it on the trend"), "arrow_forward", bot=result.log.bot_id)
    if topics := topic_blocks(result):
        st.subheader(t("By topic"), anchor=False)
        show_blocks(topics)
    _conversations(result)
    _sides(result)


def _actions(result: ForecastResult) -> None:
    store, task = shared_store(), result.b.task
    if result.finished and result.log:
        if result.can_be_extended and st.button(t("Extend"), icon=":material/add:", size="small"):
            st.dialog(t("Extend the forecast"))(explained()(_extension))(task.id)
        if st.button(t("Mark as released"), icon=":material/flag:", size="small"):
            offer_release(result.log, result.forecast)
        routes.link("schedules", t("Repeat on a schedule"), "notifications", task=task.id)
    download_report(partial(forecast_report, store, result, language()), f"forecast-{task.id}")


def _extension(task_id: int) -> None:
    store, form = shared_store(), f"extend-{task_id}"
    result = result_of(store, task_id)
    st.caption(t("It can be extended once. Only the added conversations are paid for."))
    usual = forecasting.extended_size(store, result.forecast)
    if sample := fields.number(t("Conversations in all"), 1, MOST_SAMPLE, usual, form):
        draft = forecasting.extension_of(store, result, sample)
        if st.button(t("Extend"), f"{form}-start", type="primary", disabled=not show_draft(draft, form)):
            once(forecasting.extend, store, task_id, sample, draft.risk is not None)
            st.rerun()


def _conversations(result: ForecastResult) -> None:
    kinds = changed_conversations(result)
    if not any(pairs for _, pairs in kinds.values()):
        return
    with row():
        st.subheader(t("Conversations that changed"), anchor=False)
        label = t("Keep {n:,} broken {n:conversation|conversations} as tests", n=len(result.broken))
        keep = result.broken and st.button(label, icon=":material/playlist_add:")
    if keep:
        with explained():
            name = t_plain("{bot}: broken in forecasts", bot=shortened(result.b.task.set_name, 60))
            set_id, _ = forecasting.keep_broken(shared_store(), result, name)
            routes.go("set", id=set_id)
    show_changed(kinds, result.a, result.b)


def _sides(result: ForecastResult) -> None:
    store = shared_store()
    st.subheader(t("Side by side"), anchor=False)
    show_blocks([*side_blocks(store, result.sides), *cost_blocks(store, result.sides)])
    with row():
        for side in result.sides:
            routes.link("task", t("Open {task}", task=side.letter), "arrow_forward", id=side.task.id)
        routes.link("review", t("Review"), "fact_check", task=result.b.task.id)
        routes.link("compare", t("Compare tasks"), "compare_arrows", tasks=",".join(map(str, result.forecast.task_ids)))
