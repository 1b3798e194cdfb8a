"""One session: the conversation, and its scores with their reasons."""

from bisect import bisect_left, bisect_right

import streamlit as st

from turnscore.core.analysis.trends import Appearance, case_history, flips_under
from turnscore.core.store.history import flagged_flaky
from turnscore.core.store.sessions import Session, get_sessions, session_numbers
from turnscore.core.store.tasks import get_task, scorings_of
from turnscore.core.testsets.managing import mark_flaky
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring, Task, Version
from turnscore.core.values.scores import Grade
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.tasks.session_filter import PAGE, current_filter, filter_params
from turnscore.pages.widgets import url
from turnscore.pages.widgets.add_to_set import add_to_set_button
from turnscore.pages.widgets.conversation import grade_html, note_html, show_conversation
from turnscore.pages.widgets.layout import heading, row
from turnscore.pages.widgets.pickers import judge_label, shown_scoring
from turnscore.pages.widgets.scores import STATES, score_html, score_label
from turnscore.pages.widgets.text import escape, say, t, t_plain, when


def show() -> None:
    store = shared_store()
    task = get_task(store, url.number("task"))
    scoring = shown_scoring(task, scorings_of(store, task.id))
    session = next(iter(get_sessions(store, scoring, [url.number("n")])), None)
    if session is None:
        raise UserError("This task has no such session.")
    numbers = session_numbers(store, scoring, current_filter(scoring))
    page = bisect_left(numbers, session.number) // PAGE + 1
    routes.link("task", escape(task.name), "arrow_back", id=task.id, tab="sessions", page=page, **filter_params())
    with heading(t("Session {id}", id=session.session_id)):
        _neighbours(numbers, session.number)
    chat, side = st.columns([2, 1], gap="large")
    with chat:
        show_conversation(session)
    with side:
        with st.container(border=True):
            _scores(scoring, session)
        with row():
            if session.transcript:
                routes.link("review", t("Verify this session"), "fact_check", task=task.id, n=session.number)
            add_to_set_button(scoring, [session.number])
        if source := session.case.source:
            st.html(note_html(t_plain("Source file"), source.file) + note_html(t_plain("Quote"), source.quote))
        show_case_history(task, session)


def _neighbours(numbers: list[int], number: int) -> None:
    """The sessions before and after this one, within the list's filter."""
    before, after = numbers[: bisect_left(numbers, number)], numbers[bisect_right(numbers, number) :]
    st.caption(t("{done:,} of {total:,}", done=len(numbers) - len(after), total=len(numbers)), width="content")
    for label, key, target in ((t("Previous"), "Left", before[-1:]), (t("Next"), "Right", after[:1])):
        st.button(label, shortcut=key, disabled=not target, on_click=url.put, kwargs={"n": target and target[0]})


def _scores(scoring: Scoring, session: Session) -> None:
    st.subheader(t("Session score"), anchor=False)
    if session.verdict and session.judge_score is not None:
        st.html(grade_html(session.verdict.session))
    else:
        st.write(say(STATES[session.state]))
    st.caption(escape(f"{judge_label(scoring.judge)} · {scoring.rule.label} · {when(session.played_at)}"))
    if session.verification_id:
        st.subheader(t("Verified"), anchor=False)
        if session.verified_score is not None:
            st.html(grade_html(Grade(session.verified_score, session.verified_reason or "")))
        elif session.excluded and session.verified_reason:
            st.html(note_html(t_plain("Excluded"), session.verified_reason))
        st.caption(escape(f"{session.verified_by} · {when(session.verified_at)}"))
    marks = [
        *map(escape, session.tags),
        *[t("Must pass")] * session.must_pass,
        *[t("Flaky")] * session.flaky,
        *[t("Excluded")] * session.excluded,
    ]
    if marks:
        st.markdown(" ".join(f":gray-badge[{mark}]" for mark in marks))


MOST_SHOWN = 8


def show_case_history(task: Task, session: Session) -> None:
    history = [each for each in case_history(shared_store(), session.case_key) if each.task.scope != "log"]
    if len(history) < 2:
        return
    st.subheader(t("This case across tasks"), anchor=False)
    if bot := flips_under(history):
        _suggest_flaky(task, session, bot)
    rows = st.container(gap="xsmall")
    if len(history) > MOST_SHOWN and not st.toggle(t("Show all {n:,} {n:run|runs}", n=len(history))):
        history = history[:MOST_SHOWN]
    for each in history:
        with rows.container(gap=None):
            _appearance(each, here=(each.task.id, each.result.number) == (task.id, session.number))


def _suggest_flaky(task: Task, session: Session, bot: Version) -> None:
    flagged = flagged_flaky(shared_store(), task.set_id, session.case_key)
    if flagged:
        st.caption(t("Its test set marks it as flaky, so new tasks leave it out of the two rates."))
        return
    st.warning(t("Its score flips under {bot} with the same rule and judge, so it may be flaky.", bot=bot.label))
    effect = t("New tasks will leave it out of the two rates. Past results stay as they are.")
    if flagged is not None and task.set_id and st.button(t("Mark as flaky"), help=effect):
        mark_flaky(shared_store(), task.set_id, session.case_key)
        st.rerun()


def _appearance(each: Appearance, here: bool) -> None:
    task, result = each.task, each.result
    name = escape(task.bot.label if task.bot else task.name)
    with row(gap="xsmall", horizontal_alignment="distribute"):
        routes.link("session", f"**{name}**" if here else name, task=task.id, n=result.number)
        if result.judge_score is None:
            st.caption(say(STATES[result.state]), width="content")
        else:
            st.html(score_html(result.judge_score), width="content")
    notes = [
        *[t("This session")] * here,
        escape(f"{when(task.created_at)} · {each.scoring.rule.label} · {judge_label(each.scoring.judge)}"),
        *[t("Verified: {score}", score=score_label(result.verified_score))] * (result.verified_score is not None),
        *[t("Excluded")] * result.excluded,
    ]
    st.caption(" · ".join(notes))
