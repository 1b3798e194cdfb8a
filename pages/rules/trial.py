"""Trying the draft in the form on a few stored sessions."""

from collections.abc import Mapping

import streamlit as st
from msgspec.structs import replace

from turnscore.core.judging.drafts import FEW, try_draft
from turnscore.core.store.sessions import Session
from turnscore.core.store.tasks import current_scorings, list_tasks
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria, Grade, Verdict
from turnscore.core.values.sessions import Transcript
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets.conversation import grade_html, show_chat, turn_html
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick_judge, pick_task
from turnscore.pages.widgets.text import escape, one_line, say, t, t_plain


def show_trial(draft: Criteria, rule: RuleVersion | None) -> None:
    store = shared_store()
    st.subheader(t("Try before saving"), anchor=False)
    tasks = [task for task in list_tasks(store) if task.status != "ready"]
    if not tasks:
        st.caption(t("Once a task has run, you can try a draft on its sessions here."))
        return
    scorings = current_scorings(store, tasks)
    own = next((task for task in tasks if rule and scorings[task.id].rule.rule_id == rule.rule_id), None)
    with row(vertical_alignment="bottom"):
        scoring = scorings[pick_task(t("Task"), tasks, own, f"trial-{rule and rule.rule_id}").id]
        judge = pick_judge(scoring.judge, f"trial-{scoring.id}")
        pressed = st.button(t("Try on {n} {n:session|sessions}", n=FEW), icon=":material/science:")
    # What was tried stays in view while the draft is edited, since that is what it is read for.
    key = f"rule-trial-{rule and rule.rule_id}-{scoring.id}"
    draft = replace(draft, checks=tuple(dict.fromkeys(draft.checks + scoring.rule.added_checks)))
    if pressed:
        with explained(), st.spinner(t("Calling…")):
            st.session_state[key] = (draft, judge), once(try_draft, store, draft, judge, scoring)
    if key in st.session_state:
        tried, outcomes = st.session_state[key]
        _outcomes(outcomes, stale=tried != (draft, judge))


def _outcomes(outcomes: list[tuple[Session, Verdict]], stale: bool) -> None:
    if stale:
        st.warning(t("The draft or the judge has changed since this try."))
    scored = [(session, verdict) for session, verdict in outcomes if not verdict.failure]
    changed = sum(verdict.session.score != session.judge_score for session, verdict in scored)
    text = t(
        "The draft changes the judge's score on {changed} of {n} scored {n:session|sessions}.",
        changed=changed,
        n=len(scored),
    )
    st.caption(text)
    for session, verdict in outcomes:
        grades = {
            t_plain("Verified"): Grade(session.verified_score, session.verified_reason or ""),
            t_plain("Stored verdict"): session.verdict.session if session.verdict else Grade(None),
            t_plain("This draft"): verdict.session,
        }
        if session.transcript:
            show_evidence(session.transcript, grades, verdict.failure)


BADGES = {2: "green", 1: "orange", 0: "red"}


def show_evidence(transcript: Transcript, grades: Mapping[str, Grade], failure: Failure | None = None) -> None:
    title = one_line(next((turn.question for turn in transcript.turns if turn.question), ""), 60)
    badges = [f":{BADGES[g.score]}-badge[{escape(by)} {g.score}]" for by, g in grades.items() if g.score is not None]
    with st.expander(" ".join([*badges, escape(title)]), expanded=failure is not None):
        chat, side = st.columns([3, 2], gap="large")
        with chat:
            show_chat(*(turn_html(number, turn) for number, turn in enumerate(transcript.turns, 1)))
        with side:
            show_chat(*(grade_html(grade, by) for by, grade in grades.items()))
            if failure:
                st.error(say(failure.message))
