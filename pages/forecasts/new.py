"""A new forecast: the traffic, the candidate and what it is held against, then what it will take."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from turnscore.core.actions import forecasting
from turnscore.core.forecasts.planning import Draft, period_for
from turnscore.core.logs.reading import days_between
from turnscore.core.logs.scoring import usual_rule
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.logs import list_logs
from turnscore.core.values.forecasts import DEFAULT_SAMPLE, MOST_SAMPLE
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Version
from turnscore.core.values.specs import Spec, pinned
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs.actions import ANY_DAY
from turnscore.pages.logs.labels import choose_label
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import explained, heading, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick, pick_judge, pick_rule
from turnscore.pages.widgets.task_actions import ask_cap
from turnscore.pages.widgets.text import say, t, t_plain


def show() -> None:
    store = shared_store()
    heading(t("New forecast"))
    logs, bots = list_logs(store), [each for each in list_versions(store, "bot") if not each.is_function]
    if not logs:
        st.info(t("A forecast replays real conversations, so add some first."))
        routes.link("logs", t("Live traffic"), "arrow_forward")
    elif not bots:
        routes.link("bots", t("There is no published bot yet. Add one first."), "arrow_forward")
    else:
        form, side = st.columns([3, 2], gap="large")
        with form, explained():
            if asked := _ask(logs, bots):
                with side.container(border=True), explained():
                    _offer(*asked)


def _ask(logs: Sequence[Log], bots: Sequence[Version]) -> tuple[Spec, Selection] | None:
    store, names = shared_store(), {str(each.bot_id): each.name for each in logs}
    with row():
        chosen = url.choice(st.selectbox, t("Live traffic"), "bot", names, width=220)
        log = next(each for each in logs if str(each.bot_id) == chosen)
        where = choose_label(log)
    form, (usual, _) = f"forecast-{log.bot_id}", period_for(store, log, Selection())
    with row(vertical_alignment="top"):
        first = fields.kept(st.date_input, t("First day"), usual.first, f"{form}-first", **ANY_DAY)
        last = fields.kept(st.date_input, t("Last day"), usual.last, f"{form}-last", **ANY_DAY)
        sample = fields.number(t("Conversations to replay"), 1, MOST_SAMPLE, DEFAULT_SAMPLE, f"{form}-sample")
    own = next((each for each in bots if each.endpoint_id == log.bot_id), None)
    candidate = pick(t("Version to try"), bots, lambda each: each.label, own, f"{form}-bot")
    against = pick(
        t("Hold it against"),
        [*(each for each in bots if each != candidate), None],
        lambda each: t_plain("A replay of {bot}", bot=each.label) if each else t_plain("What the live bot said"),
        forecasting.present_version(store, log, candidate),
        f"{form}-against-{candidate.endpoint_id}-{candidate.number}",
        help=t("Replaying the present version too costs more, and measures the change alone."),
    )
    left, right = st.columns(2)
    with left:
        rule = pick_rule(usual_rule(store, log), form)
    with right:
        judge = pick_judge(forecasting.usual_judge(store, log), form)
    capped = fields.kept(st.toggle, t("Stop at a spending cap"), False, f"{form}-capped")
    cap = ask_cap(None, f"{form}-cap") if capped else None
    if sample is None or (capped and cap is None):
        return None
    spec = Spec(
        log_id=log.bot_id,
        sample=sample,
        where=where,
        bot=pinned(candidate),
        against=pinned(against) if against else None,
        rule=pinned(rule),
        judge=pinned(judge),
        max_cost=cap,
    )
    return spec, days_between(first, last)


def _offer(spec: Spec, days: Selection) -> None:
    st.subheader(t("What it will do"), anchor=False)
    draft = forecasting.draft_of(shared_store(), spec, days)
    allowed = show_draft(draft, f"forecast-{spec.bot}-{spec.against}")
    if st.button(t("Start"), type="primary", icon=":material/play_arrow:", disabled=not allowed):
        confirmed = replace(spec, test_system=draft.risk is not None)
        routes.go("forecast", id=once(forecasting.forecast, shared_store(), confirmed, days))


def show_draft(draft: Draft, key: str) -> bool:
    """Whether it may start. `key` names the bots, so that a confirmation holds for no other."""
    for sentence in draft.outlay.sentences:
        st.markdown(say(sentence))
    if draft.risk is None:
        return True
    st.warning(say(draft.risk))
    return st.checkbox(t("It is a test system, so it may act"), key=f"{key}-confirmed")
