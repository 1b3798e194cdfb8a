"""A period's figures for each value of a field."""

import streamlit as st

from turnscore.core.analysis.formats import EMPTY, percent, percent_within
from turnscore.core.analysis.statistics.intervals import Estimate
from turnscore.core.logs.trend import Counts, Period
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import shared_store
from turnscore.pages.logs.labels import field_names
from turnscore.pages.widgets import url
from turnscore.pages.widgets.text import escape, t

MOST_VALUES = 30


def show(log: Log, selection: Selection, before: Period | None) -> None:
    store, names = shared_store(), field_names(log)
    field = url.choice(st.selectbox, t("Field"), "field", names, width=260)
    values = Counts(store, log, selection, field).by_value()
    if not values:
        st.info(t("No conversation of this period has that field."))
        return
    old = Counts(store, log, Selection(before.start, before.end, selection.labels), field).by_value() if before else {}
    shown = dict(list(values.items())[:MOST_VALUES])
    columns = {
        t("Value"): [escape(value[:80]) for value in shown],
        t("Conversations"): [f"{each.conversations:,}" for each in shown.values()],
        t("Scored"): [f"{each.scored:,}" for each in shown.values()],
        t("Usable rate"): [_usable(each) for each in shown.values()],
    }
    if before:
        earlier = [_usable(old.get(value)) for value in shown]
        columns[t("Usable, {days}", days=before.name)] = earlier
    columns[t("High-usable rate")] = [
        percent(each.summary["high_usable_rate"] if each.has_rates else None) for each in shown.values()
    ]
    if any(each.satisfied for each in shown.values()):
        columns[t("Satisfied users")] = [_rate(each.satisfied) for each in shown.values()]
    st.table(columns, border="horizontal", hide_index=True)
    if len(values) > MOST_VALUES:
        st.caption(t("Only the commonest values are shown: {most} of {n:,}.", most=MOST_VALUES, n=len(values)))


def _usable(period: Period | None) -> str:
    return _rate(period.usable if period and period.has_rates else None)


def _rate(share: Estimate | None) -> str:
    return percent_within(share.value, share.interval) if share else EMPTY
