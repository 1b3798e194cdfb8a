"""A proposed rule: whether it is better, the sessions behind that, and putting it to use."""

import streamlit as st

from turnscore.core.analysis.formats import percent
from turnscore.core.learning.editing import adopt_proposal
from turnscore.core.learning.proof import changed_pairs, conclusion_of, describe, difference_of, lean_of, running_score
from turnscore.core.store.optimisations import learned_from
from turnscore.core.store.verified import scorings_by
from turnscore.core.values.i18n import UserError
from turnscore.core.values.optimisations import Optimisation, Proof
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria, Grade
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.rules.actions import offer_catching_up
from turnscore.pages.rules.conditions import verify_more_link
from turnscore.pages.rules.criteria import show_diff
from turnscore.pages.rules.form import criteria_fields
from turnscore.pages.rules.trial import show_evidence
from turnscore.pages.widgets import url
from turnscore.pages.widgets.agreement import show_agreement
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import escape, say, t, t_plain

PAGE = 10


def show_finding(run: Optimisation) -> None:
    finding, *notes = (escape(each) if isinstance(each, str) else say(each) for each in describe(run))
    conclusion = conclusion_of(run.proof) if run.proof else "unclear"
    box = {"better": st.success, "unclear": st.warning, "worse": st.error}["worse" if run.failure else conclusion]
    box(finding)
    for note in notes:
        st.write(note)
    if run.status == "done" and conclusion == "unclear":
        verify_more_link(scorings_by(shared_store(), run.rule_id))


def show_running_score(version: RuleVersion) -> None:
    """For a rule that has been learned, how it has done since."""
    if not learned_from(shared_store(), version.id):
        return
    found = running_score(shared_store(), version)
    with st.container(border=True):
        st.subheader(t("Since it was learned"), anchor=False)
        if not found.count:
            st.caption(
                t("Verify new sessions that {version} has scored, to see here how it does.", version=version.label)
            )
            return
        with row():
            show_agreement(found)
        st.write(say(lean_of(found.matrix)[1]))
        st.caption(t("Only cases that it did not learn from count. A random audit gives the fairest figure."))


def show_proof(run: Optimisation, proof: Proof) -> None:
    if not (difference := difference_of(proof)):
        return
    with st.container(border=True):
        with row():
            agreement = t("The share of held-out sessions where the judge's score equals the verified one.")
            st.metric(t("Agreement, old rule"), percent(proof.old_agreed / proof.pairs), help=agreement)
            st.metric(t("Agreement, new rule"), percent(proof.new_agreed / proof.pairs), help=agreement)
            st.metric(t("Sessions fixed"), f"{proof.fixed:,}", help=t("Wrong under the old rule, right under the new."))
            st.metric(
                t("Sessions broken"), f"{proof.broken:,}", help=t("Right under the old rule, wrong under the new.")
            )
        st.caption(
            t(
                "On {n:,} {n:case|cases}, each scored afresh by the old rule and by a proposal that never saw it. "
                "Change in agreement: {change:+.1f} points (95% interval {low:+.1f} to {high:+.1f}).",
                n=proof.pairs,
                change=100 * difference.difference,
                low=100 * difference.interval.low,
                high=100 * difference.interval.high,
            )
        )
        if learned_from(shared_store(), run.rule.id):
            st.caption(t("The old rule was learned from earlier verifications, which flatters both figures."))
        if proof.fixed + proof.broken and st.toggle(t("Show the fixed and broken sessions")):
            _sessions(run)


def _sessions(run: Optimisation) -> None:
    pairs = changed_pairs(shared_store(), run)
    if not pairs:
        st.caption(t("Their tasks have been deleted."))
    for pair in url.page_of(pairs, PAGE):
        people = Grade(pair.example.marks.score, pair.example.marks.reason)
        grades = {t_plain("Verified"): people, t_plain("Old rule"): pair.old, t_plain("Proposed rule"): pair.new}
        show_evidence(pair.example.transcript, grades)
    url.pager(len(pairs), PAGE)


def show_preview(run: Optimisation, proposal: Criteria, latest: RuleVersion) -> None:
    with st.container(border=True):
        st.subheader(t("Proposed rule"), anchor=False)
        if run.saved_as is None:
            _offer(run, proposal, latest)
        else:
            saved = latest.number == run.saved_as
            show_diff(run.rule.criteria, proposal)
            if saved and latest.criteria != proposal:
                st.warning(t("It was edited before it was saved, so the figures above do not describe that version."))
            in_use = " " + t("New tasks and schedules use it in place of the old version.") if saved else ""
            st.success(t("Saved as {version}.", version=f"{latest.name} v{run.saved_as}") + in_use)
            if saved and not offer_catching_up(latest, primary=True):
                with row():
                    routes.link("tasks", t("Tasks"), "checklist")
                    routes.link("compare_rules", t("Compare versions"), "compare_arrows", rule=latest.rule_id)


def _offer(run: Optimisation, proposal: Criteria, latest: RuleVersion) -> None:
    diff = st.container()
    with st.expander(t("Edit before using")):
        draft = criteria_fields(proposal, f"proposal-{run.id}")
    with diff:
        show_diff(latest.criteria, draft or proposal)
    if draft != proposal:
        st.warning(t("You have edited the proposal, so it is no longer the rule that the figures above tested."))
    if latest.id != run.rule.id:
        st.warning(
            t(
                "The rule is now at v{latest}. This proposal set out from v{start}, and lacks the changes made since.",
                latest=latest.number,
                start=run.rule.number,
            )
        )
    better = run.proof is not None and conclusion_of(run.proof) == "better"
    # Keyed by the latest version, so that a click cannot replace one that its author has not been warned of.
    if st.button(t("Use new rule"), type="primary" if better else "secondary", key=f"use-{run.id}-{latest.id}"):
        with explained():
            if not draft:
                raise UserError("Nothing was saved. Mend what is marked above.")
            once(adopt_proposal, shared_store(), latest, run, draft)
            st.rerun()
