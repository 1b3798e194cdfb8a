"""One test set: its scripts and scenarios, and the ways to add more."""

import streamlit as st

from turnscore.core.store.sets import CaseSet, get_set
from turnscore.core.testsets.appending import append
from turnscore.core.testsets.merging import Incoming
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.sets import importer
from turnscore.pages.sets.answers import answers_button, show_answering
from turnscore.pages.sets.case_list import show_cases
from turnscore.pages.sets.details import byline, set_actions, show_counts, show_linked_bots
from turnscore.pages.sets.editor import open_editor
from turnscore.pages.sets.generations import generation_notice
from turnscore.pages.sets.labels import outcome
from turnscore.pages.sets.tables import STYLE
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import demo_mark, heading, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import escape, t


def show() -> None:
    st.html(STYLE)
    case_set = get_set(shared_store(), url.number("id"))
    if case_set is None:
        st.info(t("This test set has been deleted."))
        routes.link("sets", t("Test sets"), "arrow_back")
    elif url.number("import"):
        _import(case_set)
    elif url.number("answers"):
        show_answering(case_set)
    else:
        importer.forget_files()
        _heading(case_set)
        generation_notice(case_set.id)
        _cases(case_set)


def _heading(case_set: CaseSet) -> None:
    with heading(escape(case_set.name)):
        set_actions(case_set)
        runnable = case_set.single_turn + case_set.multi_turn
        if st.button(t("New task"), type="primary", icon=":material/play_arrow:", disabled=not runnable):
            routes.go("new_task", set=case_set.id)
    about, numbers = st.columns([3, 2], vertical_alignment="center")
    with about.container(gap="xsmall"):
        if case_set.description:
            st.text(case_set.description)
        st.caption(f"{demo_mark(case_set.demo)} {byline(case_set)}")
        show_linked_bots(case_set)
    with numbers:
        show_counts(case_set)


def _cases(case_set: CaseSet) -> None:
    sizes = {"scripts": case_set.size - case_set.scenarios, "scenarios": case_set.scenarios}
    first = "scenarios" if sizes["scenarios"] and not sizes["scripts"] else "scripts"
    tabs = {
        "scripts": t("Scripts ({n:,})", n=sizes["scripts"]),
        "scenarios": t("Scenarios ({n:,})", n=sizes["scenarios"]),
    }
    with row():
        tab = url.switch(t("View"), "tab", tabs, url.held("tab", first))
        st.space("stretch")
        if tab == "scripts":
            answers_button(case_set)
        _add_menu(case_set, tab == "scenarios")
    if sizes[tab]:
        show_cases(case_set, tab == "scenarios")
    elif tab == "scripts":
        st.info(t("A script is one or more questions, sent to the bot as written. Choose Add cases to start."))
    else:
        st.info(t("In a scenario, a model plays a user with a goal. Choose Add cases to start."))


def _add_menu(case_set: CaseSet, scenarios: bool) -> None:
    ways = {"type": t("Type a case"), "import": t("Import files"), "generate": t("Generate from documents")}
    way = st.menu_button(t("Add cases"), list(ways), format_func=ways.__getitem__, icon=":material/add:")
    if way == "type":
        open_editor(case_set.id, None, scenarios)
    elif way == "import":
        routes.go("set", id=case_set.id, **{"import": 1})
    elif way == "generate":
        routes.go("generate", set=case_set.id, kind="scenarios" if scenarios else None)


def _import(case_set: CaseSet) -> None:
    routes.link("set", escape(case_set.name), "arrow_back", id=case_set.id)
    heading(t("Import files"))

    def offer(cases: list[Incoming]) -> None:
        if st.button(t("Import"), type="primary"):
            with st.spinner(t("Saving…")):
                notify(outcome(once(append, shared_store(), case_set.id, cases, "imported")))
            routes.go("set", id=case_set.id)

    if files := importer.ask_files(f"set-{case_set.id}"):
        importer.preview(files, case_set, offer)
