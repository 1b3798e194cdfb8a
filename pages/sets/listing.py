"""The list of test sets, and creating one."""

from pathlib import PurePath

import streamlit as st

from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.sets import CaseSet, list_sets
from turnscore.core.testsets.appending import new_set
from turnscore.core.testsets.merging import Incoming
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.sets import importer
from turnscore.pages.sets.details import byline, detail_fields, set_actions, show_counts
from turnscore.pages.sets.generations import show_progress
from turnscore.pages.sets.labels import outcome
from turnscore.pages.sets.tables import STYLE
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import demo_mark, explained, heading, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import escape, t, t_plain

PAGE = 8


def show() -> None:
    if url.number("new"):
        _create()
        return
    importer.forget_files()
    if heading(t("Test sets")).button(t("New test set"), type="primary", icon=":material/add:"):
        routes.go("sets", new=1)
    search = url.search(t_plain("Search by ID, name or description"))
    found = list_sets(shared_store(), search)
    if not found:
        st.info(t("Nothing matches.") if search else t("No test sets yet. Choose New test set, and upload a file."))
    for case_set in url.page_of(found, PAGE):
        _card(case_set)
    url.pager(len(found), PAGE)


def _card(case_set: CaseSet) -> None:
    with st.container(border=True, key=f"set-{case_set.id}"):
        about, numbers = st.columns([3, 2], vertical_alignment="center")
        with about.container(gap="xsmall"):
            with row(gap="xsmall"):
                routes.link("set", f"**{escape(case_set.name)}**", id=case_set.id)
                st.markdown(demo_mark(case_set.demo))
            if case_set.description:
                st.text(case_set.description[:200])
            st.caption(byline(case_set))
            with row(gap="xsmall"):
                set_actions(case_set)
        with numbers:
            show_counts(case_set)
            show_progress(case_set.id)


def _create() -> None:
    store = shared_store()
    st.html(STYLE)
    routes.link("sets", t("Test sets"), "arrow_back")
    heading(t("New test set"))
    left, right = st.columns([3, 2], gap="large")
    with left:
        files = importer.ask_files("new-set")
        if not files:
            st.caption(t("Or create the set empty, then type its cases or generate them from documents."))
    with right:
        details = detail_fields(None, PurePath(files[0].name).stem[:LONGEST_NAME] if files else "")

    def offer(cases: list[Incoming]) -> None:
        if st.button(t("Create the test set"), type="primary"):
            with explained():
                with st.spinner(t("Saving…")):
                    set_id, addition = once(new_set, store, *details, cases)
                if cases:
                    notify(outcome(addition))
                routes.go("set", id=set_id)

    if files:
        importer.preview(files, None, offer)
    else:
        offer([])
