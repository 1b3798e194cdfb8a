"""One period: its figures, how it stands against another, and what accounts for the change."""

from collections.abc import Sequence

import streamlit as st

from turnscore.core.analysis.change import RATE_NAMES
from turnscore.core.analysis.formats import percent, signed
from turnscore.core.analysis.summary import CAUSES
from turnscore.core.judging.checks import label as check_label
from turnscore.core.logs.changes import change_between, leading, previous, scored_alike
from turnscore.core.logs.drivers import Driver, drivers_of
from turnscore.core.logs.ratings import scale_of
from turnscore.core.logs.scoring import today
from turnscore.core.logs.trend import Counts, Period, days_in
from turnscore.core.logs.wording import caveats
from turnscore.core.store.tasks import get_task
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import shared_store
from turnscore.pages.logs.labels import label_text
from turnscore.pages.trends.live import show_rates
from turnscore.pages.widgets import url
from turnscore.pages.widgets.change import show_verdict
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.scores import show_share
from turnscore.pages.widgets.task_actions import offer_rescore
from turnscore.pages.widgets.text import escape, language, say, t, t_plain


def choose(counts: Counts, periods: Sequence[Period]) -> tuple[Period, Period | None]:
    """The period on show, and the earlier one that it is compared with."""
    first = leading(periods, today(counts.log)) or periods[-1]
    with row():
        token = url.held("period", str(first.start))
        shown = _choose(t("Period"), "period", periods, token, _named(counts, periods, token) or first)
        earlier = [each for each in periods if each.has_rates and each.end < shown.start]
        token = st.query_params.get("against", "")
        named = _named(counts, earlier, token)
        before = named if named and named.end < shown.start else previous(periods, shown)
        if not (before and (shown.scored or shown.missing)):
            return shown, None
        return shown, _choose(t("Compared with"), "against", earlier, token, before)


def _named(counts: Counts, periods: Sequence[Period], token: str) -> Period | None:
    """A link names any days, or a day for the period that holds it, so that days and weeks keep the place."""
    if days := days_in(token):
        return counts.between(days.first, days.last)
    return next((each for each in periods if str(each.start) <= token <= str(each.end)), None)


def _choose(label: str, name: str, periods: Sequence[Period], token: str, chosen: Period) -> Period:
    """The URL's token stands for `chosen` in the list, however it spells it."""
    token = token or str(chosen.start)
    others = {str(each.start): each for each in periods if each != chosen}
    listed = sorted((others | {token: chosen}).items(), key=lambda item: item[1].start, reverse=True)
    url.choice(st.selectbox, label, name, {key: each.name for key, each in listed}, token, width=260)
    return chosen


def show(log: Log, period: Period, before: Period | None, labels: tuple[str, ...]) -> None:
    scale = scale_of(shared_store(), log)
    with row(vertical_alignment="top"):
        show_rates(period)
        if rated := period.satisfied:
            meaning = t(
                "Of the {n:,.0f} that users rated: a thumb up or the like, or a number of at least {least}.",
                n=rated.effective_size,
                least=scale.least,
            )
            show_share(t("Satisfied users"), rated.value, rated.interval, meaning)
        scored = t_plain("{n:,} scored", n=period.scored)
        st.metric(t("Conversations"), f"{period.conversations:,}", scored, delta_color="off", delta_arrow="off")
    if gaps := " ".join(map(say, caveats(period))):
        st.markdown(f":orange[{gaps}]")
    if scale.least is None:
        unclear = t(
            "Users' ratings go up to {top:g}, which does not tell their scale, so no satisfied rate is shown.",
            top=scale.top,
        )
        st.caption(unclear)
    if before:
        _show_change(log, before, period, labels)


def _show_change(log: Log, before: Period, after: Period, labels: tuple[str, ...]) -> None:
    store, change = shared_store(), change_between(before, after)
    with st.container(gap="xxsmall"):
        show_verdict(change)
        if not change.why_no_verdict:
            st.markdown("  \n".join(map(say, change.evidence)))
    if not scored_alike(before, after) and st.button(t("Re-score both alike"), icon=":material/grading:"):
        offer_rescore([get_task(store, each) for each in sorted({*before.task_ids, *after.task_ids}, reverse=True)])
    if change.verdict == "unclear" or not (rate := change.leading):
        return
    old, new = (Selection(each.start, each.end, labels) for each in (before, after))
    drivers = drivers_of(store, log, old, new, rate.least)
    if not drivers:
        st.caption(t("No field, tag, cause or check stands out: the change is spread over them."))
        return
    with st.container(border=True, gap="xsmall"):
        st.markdown(
            f"**{t('What accounts for it')}**",
            help=t(
                "The points say how much smaller the change would be without it. They can overlap, and exceed the "
                "change where the rest moved the other way."
            ),
        )
        lower = after if rate.difference < 0 else before  # which holds the conversations to read
        for driver in drivers:
            _show_driver(driver, lower, rate.least)


def cause_text(trait: str, name: str) -> str:
    if trait == "failed_checks":
        return t_plain("Failed the check “{check}”", check=check_label(name))
    return next((label.text(language()) for cause, label in CAUSES.items() if cause == name), name)


def _show_driver(driver: Driver, period: Period, least: int) -> None:
    was, now = map(percent, driver.shares)
    if driver.trait == "labels":
        old, new = map(percent, driver.rates)
        name = label_text(driver.name)
        rate = RATE_NAMES[least]
        how = t("{rate} {old} → {new}, in {was} → {now} of the traffic", rate=rate, old=old, new=new, was=was, now=now)
    else:
        name = cause_text(driver.trait, driver.name)
        how = t("scored below {least} with this: {was} → {now} of the traffic", least=least, was=was, now=now)
    with row():
        points = t("{points} points", points=signed(driver.effect))
        st.markdown(f"**{escape(name)}**\u2003{points}\u2003:gray[{how}]", width="stretch")
        narrowed = {
            "period": period.span,
            "tab": None,
            "show": "low",
            "cause": f"{driver.trait}:{driver.name}",
            "page": None,
        }
        key = f"driver-{driver.trait}-{driver.name}"
        st.button(t("Show these conversations"), key, size="small", on_click=url.put, kwargs=narrowed)
