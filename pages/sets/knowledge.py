"""Knowledge bases: the list, one base with its files, or one file's text."""

from functools import partial

import streamlit as st

from turnscore.core.files.sheet import MAX_MEGABYTES
from turnscore.core.knowledge.extracting import EXTENSIONS
from turnscore.core.knowledge.managing import add_file, remove_base, remove_file, save_base
from turnscore.core.store import knowledge
from turnscore.core.store.knowledge import Base, Document
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import confirm_delete, explained, heading, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import escape, language, t, t_plain, when

PAGE, FILES_A_PAGE = 10, 15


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
                "“{name}” goes, with its {n:,} {n:file|files}. Cases generated from {n:it|them} stay.",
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
                routes.go("knowledge", id=once(save_base, shared_store(), base.id if base else None, name))


def _delete(base: Base) -> None:
    remove_base(shared_store(), base.id)
    routes.go("knowledge")


LINES_A_PAGE, LONGEST_LINE = 150, 2_000


def show_uploader(base: Base) -> None:
    """Files are read as they arrive. They stay in the uploader: emptying it would hide those that it refused."""
    read: set[str] = st.session_state.setdefault("read_uploads", set())
    label = t("Add documents: PDF, Word, Markdown, HTML, text or spreadsheets")
    dropped = st.file_uploader(label, EXTENSIONS, True, f"documents-{base.id}", max_upload_size=MAX_MEGABYTES)
    if files := [file for file in dropped if file.file_id not in read]:
        bar, added, doubles = st.empty(), [], []
        for n, file in enumerate(files):
            bar.progress(n / len(files), t("Reading {name}… Keep this page open.", name=file.name))
            document, is_new = add_file(shared_store(), base.id, file.name, file.getvalue())
            if is_new:
                added.append(document)
            else:
                doubles.append((file.name, document.name))
            read.add(file.file_id)
        failed = sum(bool(each.fault) for each in added)
        notify(t("Processed: {n:,}. Failed: {failed:,}.", n=len(added) - failed, failed=failed))
        url.visit()["doubles"] = doubles
        st.rerun()
    for name, twin in url.visit().get("doubles", ()):
        st.warning(t("“{name}” was not added: “{twin}” has the same content.", name=name, twin=twin))


def show_files(base: Base) -> None:
    search = url.search(t_plain("Search the files' names and text"))
    found = knowledge.list_documents(shared_store(), base.id, search)
    if not found:
        st.info(t("Nothing matches."))
        return
    with st.container(border=True, gap="xsmall"):
        for document in url.page_of(found, FILES_A_PAGE):
            _file(document, search)
    url.pager(len(found), FILES_A_PAGE)


def _file(document: Document, search: str) -> None:
    name, state, actions = st.columns([3, 4, 2], vertical_alignment="center")
    with name:
        routes.link("knowledge", escape(document.name), "description", id=document.base_id, file=document.id, q=search)
    state.markdown(_state(document))
    with actions, row(horizontal_alignment="right", wrap=False):
        st.caption(when(document.created_at), width="content")
        if st.button(t("Delete"), f"delete-document-{document.id}", type="tertiary", icon=":material/delete:"):
            what = t("“{name}” goes. Cases generated from it stay.", name=document.name)
            confirm_delete(what, partial(remove_file, shared_store(), document.id))


def _state(document: Document) -> str:
    if document.fault:
        return f":red-badge[{t('Failed')}] {escape(document.fault[language()])}"
    return f":green-badge[{t('Processed')}] :gray[{t('{n:,} {n:character|characters}', n=document.chars)}]"


def show_text(document: Document) -> None:
    heading(escape(document.name))
    st.markdown(_state(document))
    if document.fault:
        return
    search = url.search(t_plain("Show only the lines that contain…")).strip().lower()
    text = knowledge.text_of(shared_store(), document.id)
    lines = [
        line[start : start + LONGEST_LINE]
        for line in text.split("\n")
        if search in line.lower()
        for start in range(0, len(line) or 1, LONGEST_LINE)
    ]
    st.container(border=True).text("\n".join(url.page_of(lines, LINES_A_PAGE)) or t_plain("Nothing matches."))
    url.pager(len(lines), LINES_A_PAGE)
