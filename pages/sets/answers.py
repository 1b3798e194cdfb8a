"""Filling in a set's missing expected answers, a case at a time, beside the replies that failed."""

import streamlit as st

from turnscore.core.judging.checks import label
from turnscore.core.store.cases import CaseFilter, StoredCase, case_ids, get_cases
from turnscore.core.store.sets import CaseSet
from turnscore.core.testsets.managing import answer_case
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.sets.generations import show_progress
from turnscore.pages.widgets import url
from turnscore.pages.widgets.conversation import note_html
from turnscore.pages.widgets.layout import explained, heading, notify, row, run_script
from turnscore.pages.widgets.text import escape, language, t, t_plain

LACKING = CaseFilter(lacks_answer=True)
# The next box takes the keyboard. Streamlit may draw it a little after this script runs.
FOCUS = """(function focus(tries) {{
    const box = document.querySelector(".st-key-answering-{} textarea");
    box ? box.focus() : tries && setTimeout(focus, 100, tries - 1);
}})(50)"""


def answers_button(case_set: CaseSet) -> None:
    ids = case_ids(shared_store(), case_set.id, LACKING)
    if ids and st.button(t("Fill in missing answers ({n:,})", n=len(ids)), icon=":material/edit_note:"):
        routes.go("set", id=case_set.id, answers=1)


def show_answering(case_set: CaseSet) -> None:
    store = shared_store()
    routes.link("set", escape(case_set.name), "arrow_back", id=case_set.id)
    ids = case_ids(store, case_set.id, LACKING)
    with heading(t("Missing answers")):
        if st.button(t("Draft them from documents"), icon=":material/auto_awesome:", disabled=not ids):
            routes.go("generate", set=case_set.id, kind="drafts")
    show_progress(case_set.id)
    # The case is held as it was shown, so that a save never lands on another, or on a colleague's answer.
    visit = url.visit()
    passed: set[int] = visit.setdefault("passed", set())
    if "answering" not in visit and (left := [each for each in ids if each not in passed]):
        (visit["answering"],) = get_cases(store, case_set.id, left[:1])
    if "answering" in visit:
        st.caption(t("Case #{n} · {left:,} left", n=visit["answering"].position, left=len({*ids} - passed)))
        _form(visit["answering"], passed)
    elif ids:
        st.info(t("{n:,} {n:case|cases} that you passed over still {n:lacks|lack} an answer.", n=len(ids)))
        st.button(t("Go through them again"), on_click=passed.clear)
    else:
        st.success(t("Every question has an expected answer or a check."))


def _form(stored: StoredCase, passed: set[int]) -> None:
    turns, typed = stored.content.turns, {}
    with st.container(key=f"answering-{stored.id}"), st.form(f"answers-{stored.id}", border=False):
        for index, turn in enumerate(turns):
            said, answer = st.container(border=True).columns(2)
            with said:
                _said(turn)
            if turn.lacks_answer:
                with answer:
                    typed[index] = _box(turn, f"answer-{stored.id}-{index}")
            elif notes := turn.expected or "\n".join(label(check).text(language()) for check in turn.checks):
                answer.html(note_html(t_plain("Expected answer") if turn.expected else t_plain("Checks"), notes))
        drafted = any(turn.draft for turn in turns)
        with row():
            saved = st.form_submit_button(t("Accept and next") if drafted else t("Save and next"), type="primary")
            skipped = st.form_submit_button(t("Skip"))
            st.caption(t("Ctrl+Enter saves."))
    run_script(FOCUS.format(stored.id))
    if saved or skipped:
        with explained():
            if saved:
                _save(stored, typed)
            passed.add(stored.id)
            del url.visit()["answering"]
            st.rerun()


def _save(stored: StoredCase, typed: dict[int, str]) -> None:
    try:
        answer_case(shared_store(), stored, typed)
    except StaleEditError:
        st.warning(t("Someone else has changed or answered this case. Skip it to keep their version."))
        st.stop()
    if any(text.strip() for text in typed.values()):
        notify(t("Saved."))


def _said(turn: ScriptTurn) -> None:
    notes = {t_plain("Question"): turn.question, t_plain("Historical reply"): turn.historical_reply}
    st.html("".join(note_html(title, text) for title, text in notes.items() if text))
    if turn.fault is not None:
        st.markdown(f":red-badge[{t('Scored low')}] {escape(turn.fault)}")


def _box(turn: ScriptTurn, key: str) -> str:
    hint = t_plain("The facts that a correct reply must state")
    text = st.text_area(t("Expected answer"), turn.draft.text if turn.draft else "", key=key, placeholder=hint)
    if turn.draft:
        st.markdown(f":violet-badge[{t('Draft answer')}] {t('A model wrote it. Empty the box to reject it.')}")
        st.html(note_html(turn.draft.source.file, turn.draft.source.quote))
    return text
