"""Generating cases for a test set, from documents or as other phrasings, and the set's earlier generations."""

import streamlit as st

from core.store.names import id_of
from core.store.testsets.sets import get_set
from core.workspace import shared_store
from pages import routes
from pages.generate_parts.forms import from_documents, other_phrasings
from pages.generate_parts.history import show_history
from pages.widgets import url
from pages.widgets.layout import heading
from pages.widgets.text import escape, t


def show() -> None:
    """With no set in the URL, the form asks for one."""
    case_set = get_set(shared_store(), url.number("set"))
    if url.number("set") and case_set is None:
        st.info(t("This test set has been deleted."))
        routes.link("sets", t("Test sets"), "arrow_back")
        return
    if case_set:
        routes.link("set", escape(case_set.name), "arrow_back", id=case_set.id)
    chosen = st.query_params.get("cases", "")
    heading(t("Other phrasings") if chosen else t("Generate cases"))
    form, history = st.columns(2, gap="large")
    with form:
        if case_set and chosen:
            other_phrasings(case_set, [id_of(each) for each in chosen.split(",")])
        else:
            from_documents(case_set)
    if case_set:
        with history:
            show_history(case_set)
