"""Optimising a rule: what unlocks it, the run, and its result."""

import streamlit as st

from turnscore.core.background.work import Work
from turnscore.core.learning import control
from turnscore.core.learning.split import CALLS_A_SESSION, readiness
from turnscore.core.store.optimisations import optimisations_of
from turnscore.core.store.rules import get_rule
from turnscore.core.store.verified import scorings_by
from turnscore.core.values.optimisations import Optimisation
from turnscore.core.values.records import RuleVersion
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.rules.conditions import show_conditions
from turnscore.pages.rules.proof import show_finding, show_preview, show_proof
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import explained, heading, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import judge_label, pick_judge
from turnscore.pages.widgets.progress import live_progress, redrawn_if_work_ends
from turnscore.pages.widgets.text import escape, t, when


@redrawn_if_work_ends()
def show() -> None:
    store = shared_store()
    if "rule" not in st.query_params:
        routes.go("rules")
    rule = get_rule(store, url.number("rule"))
    work = control.work_on(store, rule.rule_id)  # before the rows, so that a run that ends now is still redrawn
    runs = optimisations_of(store, rule.rule_id)
    routes.link("rule", escape(rule.label), "arrow_back", id=rule.rule_id)
    bar = heading(t("Optimise the rule"))
    if work and runs:
        _running(next((run for run in runs if run.status == "running"), runs[0]), work)
        return
    if runs:
        with bar:
            chosen = _choose(runs)
        _outcome(chosen, rule)
        st.subheader(t("Optimise again"), anchor=False)
    _starter(rule)


def _starter(rule: RuleVersion) -> None:
    store = shared_store()
    ready, scorings = readiness(store, rule.rule_id), scorings_by(store, rule.rule_id)
    st.caption(
        t(
            "A better rule is learned from the verified sessions, and each case is tested by a proposal that never saw "
            "it. Nothing changes until you choose to use it."
        )
    )
    show_conditions(ready, scorings)
    with row(vertical_alignment="bottom"):
        with st.container(width=320):
            judge = pick_judge(control.usual_judge(store, rule.rule_id), f"optimise-{rule.rule_id}")
        budget: int | None = control.DEFAULT_BUDGET
        if judge.is_model:
            limits = control.LEAST_BUDGET, control.MOST_BUDGET, control.DEFAULT_BUDGET
            note = t("Where it cannot pay for every verified session, a random part of them is taken.")
            budget = fields.number(t("Most model calls"), *limits, "optimise-budget", step=100, help=note, width=200)
        pressed = st.button(t("Start optimising"), type="primary", disabled=not ready.unlocked)
    if judge.is_model:
        st.caption(t("It takes about two calls for each verified session, and at most {n}.", n=CALLS_A_SESSION))
    else:
        st.caption(t("With the key-content judge, its two thresholds are tuned. No model is called."))
    if pressed and budget:
        with explained(), st.spinner(t("Optimising…")):
            once(control.start, store, rule.rule_id, judge, budget)
            url.put(run=None)
            st.rerun()


def _running(run: Optimisation, work: Work) -> None:
    with st.container(border=True):
        st.subheader(t("Optimising…"), anchor=False)
        st.caption(t("Learning from {n:,} verified {n:session|sessions}. You can close this page.", n=run.learned))
        live_progress(work, lambda: control.stop(shared_store(), run))


def _choose(runs: list[Optimisation]) -> Optimisation:
    if len(runs) == 1:
        return runs[0]
    labels = {str(run.id): f"#{len(runs) - n} · {when(run.created_at)}" for n, run in enumerate(runs)}
    token = url.choice(st.selectbox, t("Optimisation"), "run", labels, label_visibility="collapsed", width=240)
    return next(run for run in runs if str(run.id) == token)


def _outcome(run: Optimisation, rule: RuleVersion) -> None:
    show_finding(run)
    if run.status != "done":
        note = t("Answers that are already stored are not paid for again.")
        if st.button(t("Resume"), icon=":material/play_arrow:", help=note):
            with explained():
                control.resume(shared_store(), run.id)
                st.rerun()
    elif run.proof and run.proposal and run.proposal != run.rule.criteria:
        show_proof(run, run.proof)
        show_preview(run, run.proposal, rule)
    facts = [escape(each) for each in (run.rule.label, judge_label(run.judge), run.author, when(run.created_at))]
    if run.judge.is_model:
        facts.append(t("{n:,} model {n:call|calls}", n=run.calls))
    st.caption(" · ".join(facts))
