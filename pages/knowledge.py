"""Knowledge bases: the list, one base with its files, or one file's text."""

from functools import partial

import streamlit as st

from core.store.names import LONGEST_NAME
from core.store.testsets import knowledge
from core.store.testsets.knowledge import Base
from core.workspace import shared_store
from pages import routes
from pages.knowledge_parts.files import show_files, show_text, show_uploader
from pages.widgets import url
from pages.widgets.layout import confirm_delete, explained, heading, row
from pages.widgets.text import escape, t, t_plain, when

PAGE = 10


def show() -> None:
    store = shared_store()
    if not url.number("id"):
        _list()
    elif (base := knowledge.get_base(store, url.number("id"))) is None:
        st.info(t("This knowledge base has been deleted."))
        routes.link("knowledge", t("Knowledge bases"), "arrow_back")
    elif documents := knowledge.get_documents(store, [url.number("file")]):
        routes.link("knowledge", escape(base.name), "arrow_back", id=base.id)
        show_text(documents[0])
    else:
        _base(base)


def _list() -> None:
    if heading(t("Knowledge bases")).button(t("New knowledge base"), type="primary", icon=":material/add:"):
        st.dialog(t("New knowledge base"))(_name)(None)
    search = url.search(t_plain("Search by the name of a knowledge base or a file"))
    found = knowledge.list_bases(shared_store(), search)
    if not found:
        empty = t("No knowledge bases yet. Create one and upload your documents: a model writes test cases from them.")
        st.info(t("Nothing matches.") if search else empty)
    for base in url.page_of(found, PAGE):
        with row(border=True):
            routes.link("knowledge", f"**{escape(base.name)}**", "menu_book", id=base.id)
            st.markdown(_counts(base), width="stretch")
            st.caption(f"{escape(base.author)} · {when(base.created_at)}", width="content")
    url.pager(len(found), PAGE)


def _base(base: Base) -> None:
    routes.link("knowledge", t("Knowledge bases"), "arrow_back")
    with heading(escape(base.name)):
        if st.button(t("Rename"), icon=":material/edit:", size="small"):
            st.dialog(t("Rename"))(_name)(base)
        if st.button(t("Delete"), icon=":material/delete:", size="small"):
            what = t(
                "“{name}” goes, with its {n:,} files. Cases generated from them stay.",
                name=base.name,
                n=base.processed + base.failed,
            )
            confirm_delete(what, partial(_delete, base))
        if st.button(t("Generate cases"), type="primary", icon=":material/auto_awesome:", disabled=not base.processed):
            routes.go("generate", base=base.id)
    show_uploader(base)
    if base.processed + base.failed:
        st.markdown(_counts(base))
        show_files(base)


def _counts(base: Base) -> str:
    failed = f" :red-badge[{t('{n:,} failed', n=base.failed)}]" if base.failed else ""
    return t("Files processed: {n:,}", n=base.processed) + failed


def _name(base: Base | None) -> None:
    with st.form("base-name", border=False):
        name = st.text_input(t("Name"), base.name if base else "", LONGEST_NAME)
        if st.form_submit_button(t("Save"), type="primary"):
            with explained():
                if base:
                    knowledge.rename_base(shared_store(), base.id, name)
                routes.go("knowledge", id=base.id if base else knowledge.create_base(shared_store(), name))


def _delete(base: Base) -> None:
    knowledge.delete_base(shared_store(), base.id)
    routes.go("knowledge")
