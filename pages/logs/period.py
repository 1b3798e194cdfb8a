"""One period: its figures, how it stands against another, and what accounts for the change."""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from turnscore.core.analysis.formats import percent, signed
from turnscore.core.analysis.summary import CAUSES
from turnscore.core.judging.checks import label as check_label
from turnscore.core.logs.changes import Change, Driver, Shift, change_between, drivers_of
from turnscore.core.logs.ratings import scale_of
from turnscore.core.logs.trend import Estimate, Period
from turnscore.core.logs.wording import caveats
from turnscore.core.store.tasks import get_task
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import shared_store
from turnscore.pages.logs.labels import label_text
from turnscore.pages.trends.live import days_text
from turnscore.pages.widgets import url
from turnscore.pages.widgets.change import verdict_badge
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.scores import show_share
from turnscore.pages.widgets.task_actions import offer_rescore
from turnscore.pages.widgets.text import escape, language, say, t, t_plain


def choose(periods: Sequence[Period]) -> tuple[Period, Period | None]:
    """The period on show, at first the latest with scores, and the earlier one that it is compared with."""
    latest = next((each for each in reversed(periods) if each.usable), periods[-1])
    with row():
        shown = _choose(t("Period"), "period", periods, url.held("period", str(latest.start)), latest)
        earlier = [each for each in periods if each.usable and each.start < shown.start]
        if not (earlier and shown.usable):
            return shown, None
        return shown, _choose(t("Compared with"), "against", earlier, st.query_params.get("against", ""), earlier[-1])


def _choose(label: str, name: str, periods: Sequence[Period], day: str, otherwise: Period) -> Period:
    """A day in the URL names the period that holds it, so a change between days and weeks keeps the place."""
    by_start = {str(each.start): each for each in reversed(periods)}
    start = next((each for each in periods if str(each.start) <= day <= str(each.end)), otherwise).start
    options = {token: days_text(each) for token, each in by_start.items()}
    if name in st.query_params and day not in options:
        options = {day if token == str(start) else token: text for token, text in options.items()}
        by_start[day] = by_start[str(start)]
    return by_start[url.choice(st.selectbox, label, name, options, str(start), width=260)]


def show(log: Log, period: Period, before: Period | None, labels: tuple[str, ...]) -> None:
    scale = scale_of(shared_store(), log)
    with row(vertical_alignment="top"):
        _share(t("Usable rate"), period.usable, t("The share that scored 1 or 2. Each day weighs as its traffic."))
        _share(t("High-usable rate"), period.high_usable, t("The share that scored 2."))
        if rated := period.satisfied:
            meaning = t(
                "Of the {n:,.0f} that users rated: a thumb up or the like, or a number of at least {least}.",
                n=rated.worth,
                least=scale.least,
            )
            _share(t("Satisfied users"), rated, meaning)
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
    if change := change_between(before, period):
        _show_change(log, change, labels)


def _share(label: str, share: Estimate | None, meaning: str) -> None:
    show_share(label, share.value if share else None, share.interval if share else None, meaning)


def _show_change(log: Log, change: Change, labels: tuple[str, ...]) -> None:
    store, before, after = shared_store(), change.before, change.after
    if change.verdict == "incomparable":
        with row():
            st.warning(t("Different rules or judges scored these periods, so they cannot be compared."))
            if st.button(t("Re-score both alike"), icon=":material/grading:"):
                offer_rescore(
                    [get_task(store, each) for each in sorted({*before.task_ids, *after.task_ids}, reverse=True)]
                )
        return
    st.markdown("  \n".join([verdict_badge(change.verdict), *map(_moved, (change.usable, change.high_usable))]))
    if change.verdict == "unclear":
        return
    old, new = (Selection(each.start, each.end, labels) for each in (before, after))
    drivers = drivers_of(store, log, old, new, change.leading.least)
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
        lower = after if change.leading.difference < 0 else before  # which holds the conversations to read
        for driver in drivers:
            _show_driver(driver, lower.start, change.leading.least)


def _rate_name(least: int) -> str:
    return t_plain("Usable rate") if least == 1 else t_plain("High-usable rate")


def _moved(shift: Shift) -> str:
    return t(
        "The {rate} went from {before} to {after}: {points} points (95% interval: {low} to {high}).",
        rate=_rate_name(shift.least).lower(),
        before=percent(shift.before),
        after=percent(shift.after),
        points=signed(shift.difference),
        low=signed(shift.interval.low),
        high=signed(shift.interval.high),
    )


def cause_text(trait: str, name: str) -> str:
    if trait == "failed_checks":
        return t_plain("Failed the check “{check}”", check=check_label(name))
    return next((label.text(language()) for cause, label in CAUSES.items() if cause == name), name)


def _show_driver(driver: Driver, start: date, least: int) -> None:
    was, now = map(percent, driver.shares)
    if driver.trait == "labels":
        old, new = map(percent, driver.rates)
        name = label_text(driver.name)
        rate = _rate_name(least)
        how = t("{rate} {old} → {new}, in {was} → {now} of the traffic", rate=rate, old=old, new=new, was=was, now=now)
    else:
        name = cause_text(driver.trait, driver.name)
        how = t("scored below {least} with this: {was} → {now} of the traffic", least=least, was=was, now=now)
    with row():
        points = t("{points} points", points=signed(driver.effect))
        st.markdown(f"**{escape(name)}**\u2003{points}\u2003:gray[{how}]", width="stretch")
        narrowed = {"period": start, "tab": None, "show": "low", "cause": f"{driver.trait}:{driver.name}", "page": None}
        key = f"driver-{driver.trait}-{driver.name}"
        st.button(t("Show these conversations"), key, size="small", on_click=url.put, kwargs=narrowed)
