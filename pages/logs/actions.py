"""The dialogs that score and delete a log's conversations."""

from datetime import date
from typing import Any

import streamlit as st

from turnscore.core.actions import running
from turnscore.core.actions.specs import plan_of
from turnscore.core.logs.reading import days_between
from turnscore.core.logs.scoring import (
    NEEDS_A_MODEL,
    can_score,
    delete_conversations,
    older_than,
    unscored,
    usual_judge,
    usual_rule,
    what_would_go,
)
from turnscore.core.store.log_scores import common_values, day_range
from turnscore.core.store.logs import any_expected
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.specs import Spec, pinned
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs.labels import VALUES_OFFERED, field_names
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick_judge, pick_rule
from turnscore.pages.widgets.text import say, t, t_plain

USUAL_SAMPLE, USUAL_AGE = 100, 90
ANY_DAY: dict[str, Any] = {"min_value": date(1990, 1, 1), "max_value": date(2199, 12, 31), "format": "YYYY-MM-DD"}


def offer_scoring(log: Log) -> None:
    st.dialog(t("Score conversations"))(explained()(_scoring))(log)


def offer_deletion(log: Log) -> None:
    fields.forget("log-delete")
    st.dialog(t("Delete for good?"))(explained()(_deletion))(log)


def _scoring(log: Log) -> None:
    store, form = shared_store(), f"log-score-{log.bot_id}"
    whole = day_range(store, log)
    with row():
        first = fields.kept(st.date_input, t("First day"), whole.first, f"{form}-first", **ANY_DAY)
        last = fields.kept(st.date_input, t("Last day"), whole.last, f"{form}-last", **ANY_DAY)
    sampled = fields.kept(st.checkbox, t("Score a random sample of each day"), True, f"{form}-sampled")
    sample = fields.number(t("Conversations a day"), 1, None, USUAL_SAMPLE, f"{form}-sample") if sampled else None
    judge = pick_judge(usual_judge(store, log), form, lasting=True)
    rule = pick_rule(usual_rule(store, log), form, lasting=True)
    if sampled and sample is None:
        return
    days = days_between(first, last)
    count = len(keys := unscored(store, log, days, sample))
    spec = Spec(type="recorded", log_id=log.bot_id, sample=sample, rule=pinned(rule), judge=pinned(judge))
    if not count:
        st.info(t("Those days have nothing left to score."))
    elif not can_score(store, plan_of(store, spec), keys):
        st.warning(say(NEEDS_A_MODEL))
        routes.link("judges", t("Add a judge model"), "arrow_forward")
    else:
        if not (judge.is_model or any_expected(store, keys)):
            st.warning(t("With no judge model, only the checks are tested: a wrong reply that passes them scores 2."))
        if st.button(t("Score {n:,} {n:conversation|conversations}", n=count), key=f"{form}-start", type="primary"):
            if not once(running.score_log, store, spec, days):
                raise UserError("Those days have nothing left to score.")
            st.rerun()


def _deletion(log: Log) -> None:
    store, form = shared_store(), f"log-delete-{log.bot_id}"
    names = {"": t_plain("Age"), **field_names(log)}
    field = st.selectbox(t("Delete by"), list(names), format_func=names.__getitem__, key=f"{form}-by")
    if field:
        values = common_values(store, log, field, VALUES_OFFERED)
        value = fields.name(t("Value"), values, "", f"{form}-{field}", t_plain("Another value"))
        selection = Selection(labels=(f"{field}={value}",)) if value else None
    else:
        age = fields.number(t("Older than this many days"), 0, None, USUAL_AGE, f"{form}-age")
        selection = None if age is None else Selection(last=older_than(log, age))
    if selection is None:
        return
    count, tasks = what_would_go(store, log, selection)
    st.write(
        t(
            "{n:,} {n:conversation|conversations} will go, with the copies, scores and verifications in {tasks:,} "
            "{tasks:task|tasks}. Cases that were added to test sets stay.",
            n=count,
            tasks=len(tasks),
        )
    )
    # The key names the choice, so a click that comes together with a change of it deletes nothing unseen.
    if st.button(t("Delete"), key=f"{form}-{selection}", type="primary", disabled=not count):
        notify(t("Conversations deleted: {n:,}", n=once(delete_conversations, store, log, selection)))
        st.rerun()
