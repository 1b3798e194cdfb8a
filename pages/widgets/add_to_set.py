"""Keeping sessions as cases of a test set."""

from collections.abc import Callable, Iterable, Sequence

import streamlit as st
from msgspec.structs import replace

from turnscore.core.store.sets import list_sets
from turnscore.core.testsets.appending import CollectedCases, cases_from, collect_cases, keep_sessions
from turnscore.core.testsets.matching import questions_key
from turnscore.core.values.cases import Case
from turnscore.core.values.records import Scoring
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.sets.labels import outcome
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.layout import explained
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import t, t_plain


def add_to_set_button(scoring: Scoring, numbers: Sequence[int]) -> None:
    _button(len(numbers), lambda: cases_from(shared_store(), scoring, numbers))


def add_cases_button(count: int, cases: Callable[[], Iterable[Case]]) -> None:
    """For conversations that are not one task's."""
    _button(count, lambda: collect_cases(cases()))


def _button(count: int, gather: Callable[[], CollectedCases]) -> None:
    if st.button(t("Add to a test set"), icon=":material/playlist_add:", size="small", disabled=not count):
        fields.forget("set-to-add-to")
        st.dialog(t("Add to a test set"))(_dialog)(count, gather)


def _dialog(count: int, gather: Callable[[], CollectedCases]) -> None:
    store = shared_store()
    st.write(t("Sessions to add: {n:,}", n=count))
    st.caption(t("Each becomes a script. The bot's replies become historical replies, and expected answers are kept."))
    names, last = [each.name for each in list_sets(store)], st.session_state.get("last_set_added_to", "")
    with explained():
        name = fields.name(t("Test set"), names, last, "set-to-add-to", t_plain("New test set"))
        if st.button(t("Add"), type="primary"):
            gathered = gather()
            set_id, addition = once(keep_sessions, store, name, gathered.cases)
            st.session_state.last_set_added_to = name  # a reviewer fills one set, session after session
            added = set(map(questions_key, addition.new))
            known = [case for case in addition.known if questions_key(case) not in added]
            st.success(outcome(replace(addition, known=known)))
            if repeats := len(addition.known) - len(known):
                st.caption(t("Left out, as they ask the same as one that was added: {n:,}.", n=repeats))
            if gathered.left_out:
                st.warning(t("Left out, as they have no question or are too long: {n:,}.", n=gathered.left_out))
            if any(turn.lacks_answer for case in addition.new for turn in case.turns):
                routes.link("set", t("Fill in the missing answers"), "edit_note", id=set_id, answers=1)
            routes.link("set", t("Open the test set"), "arrow_forward", id=set_id)
