"""A set's scripts or scenarios, a page at a time."""

from functools import partial

import streamlit as st
from msgspec.structs import replace

from turnscore.core.store.cases import CaseFilter, StoredCase, case_ids, get_cases, tags_of
from turnscore.core.store.sets import CaseSet
from turnscore.core.testsets.managing import move_case, remove_cases
from turnscore.core.workspace import shared_store
from turnscore.pages.sets.editor import open_editor
from turnscore.pages.sets.labels import ORIGINS, provenance, title
from turnscore.pages.sets.selection import rephrase_button, selection_bar, tick
from turnscore.pages.sets.tables import show_case
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import confirm_delete, row
from turnscore.pages.widgets.text import language, t, t_plain

PAGE, MOST_TAGS = 20, 500
STATES = {
    "enabled": CaseFilter(enabled=True),
    "disabled": CaseFilter(enabled=False),
    "flaky": CaseFilter(flaky=True),
    "must_pass": CaseFilter(must_pass=True),
    "checked": CaseFilter(checked=True),
    "missing": CaseFilter(lacks_answer=True),
    "drafted": CaseFilter(drafted=True),
    **{str(origin): CaseFilter(origin=origin) for origin in ORIGINS},
}


def show_cases(case_set: CaseSet, scenarios: bool) -> None:
    store = shared_store()
    ids = case_ids(store, case_set.id, replace(_filter(case_set), scenario=scenarios))
    if not ids:
        st.info(t("Nothing matches."))
        return
    shown = url.page_of(ids, PAGE)
    selection_bar(case_set.id, ids, shown, scenarios)
    with st.container(gap="xxsmall"):
        for stored in get_cases(store, case_set.id, shown):
            with row(vertical_alignment="top", wrap=False, gap="xsmall", key=f"case-{stored.id}"):
                tick(t("Select case #{n}", n=stored.position), f"tick-{stored.id}", [stored.id], hidden=True)
                _case(case_set, stored, ids)
    url.pager(len(ids), PAGE)


def _filter(case_set: CaseSet) -> CaseFilter:
    states = {"": t_plain("All cases"), "enabled": t_plain("Enabled"), "disabled": t_plain("Disabled")}
    states |= {"flaky": t_plain("Flaky"), "must_pass": t_plain("Must pass"), "checked": t_plain("With checks")}
    states |= {"missing": t_plain("Missing answers"), "drafted": t_plain("Draft answer")}
    states |= {str(origin): name.text(language()) for origin, name in ORIGINS.items()}
    tags = {"": t_plain("Any tag"), **{tag: tag for tag in tags_of(shared_store(), case_set.id)[:MOST_TAGS]}}
    picker = partial(url.choice, st.selectbox, label_visibility="collapsed", width=180)
    with row():
        search = url.search(t_plain("Search by content, session ID or #number"))
        state = picker(t("Status"), "state", states)
        tag = picker(t("Tags"), "tag", tags) if len(tags) > 1 else ""
        st.button(t("Refresh"), icon=":material/refresh:")
    return replace(STATES.get(state, CaseFilter()), search=search, tag=tag or None)


def _case(case_set: CaseSet, stored: StoredCase, listed: list[int]) -> None:
    """It stays open when an edit or a move changes its title. Closed, it sends nothing: conversations can be long."""
    opened: set[int] = st.session_state.setdefault("opened_cases", set())
    key = f"open-{stored.id}"
    st.session_state[key] = stored.id in opened
    with st.expander(title(stored), key=key, on_change=opened.symmetric_difference_update, args=({stored.id},)):
        if stored.id in opened:
            show_case(stored.content)
            _actions(case_set, stored, listed)


def _actions(case_set: CaseSet, stored: StoredCase, listed: list[int]) -> None:
    store = shared_store()

    def pressed(label: str, icon: str, disabled: bool = False) -> bool:
        return st.button(label, f"{icon}-case-{stored.id}", icon=f":material/{icon}:", size="small", disabled=disabled)

    index = listed.index(stored.id)
    with row(gap="xsmall"):
        if pressed(t("Edit"), "edit"):
            open_editor(case_set.id, stored)
        for label, icon, beside in (
            (t("Move up"), "arrow_upward", listed[:index][-1:]),
            (t("Move down"), "arrow_downward", listed[index + 1 : index + 2]),
        ):
            if pressed(label, icon, disabled=not beside):
                for neighbour in get_cases(store, case_set.id, beside):
                    move_case(store, stored, neighbour.position)
                st.rerun()
        if pressed(t("Move to…"), "low_priority"):
            fields.forget("move")
            st.dialog(t("Move case #{n}", n=stored.position))(_move)(case_set, stored)
        if stored.content.turns:
            rephrase_button(case_set.id, [stored.id], str(stored.id))
        if pressed(t("Delete"), "delete"):
            what = t("Case #{n} goes. Tasks that ran it keep their results.", n=stored.position)
            confirm_delete(what, partial(remove_cases, store, case_set.id, [stored.id]))
        st.caption(provenance(stored), text_alignment="right")


def _move(case_set: CaseSet, stored: StoredCase) -> None:
    with st.form("move", border=False):
        position = fields.number(t("New number"), 1, case_set.size, stored.position, f"move-{stored.id}")
        if st.form_submit_button(t("Move"), type="primary") and position:
            move_case(shared_store(), stored, position)
            st.rerun()
