"""A knowledge base's files: uploading, listing, and reading their text."""

from functools import partial

import streamlit as st

from core.knowledge.extracting import EXTENSIONS
from core.knowledge.uploading import upload
from core.store.testsets import knowledge
from core.store.testsets.knowledge import Base, Document
from core.testsets.formats.sheet import MAX_MEGABYTES
from core.workspace import shared_store
from pages import routes
from pages.widgets import url
from pages.widgets.layout import confirm_delete, heading, notify, row
from pages.widgets.text import escape, language, t, t_plain, when

PAGE = 15
LINES_A_PAGE, LONGEST_LINE = 150, 2_000


def show_uploader(base: Base) -> None:
    """Files are read as they arrive. They stay in the uploader: emptying it would hide those that it refused."""
    read: set[str] = st.session_state.setdefault("read_uploads", set())
    label = t("Add documents: PDF, Word, Markdown, HTML, text or spreadsheets")
    dropped = st.file_uploader(label, EXTENSIONS, True, f"documents-{base.id}", max_upload_size=MAX_MEGABYTES)
    if files := [file for file in dropped if file.file_id not in read]:
        bar, ids = st.empty(), set()
        for n, file in enumerate(files):
            bar.progress(n / len(files), t("Reading {name}… Keep this page open.", name=file.name))
            ids.add(upload(shared_store(), base.id, file.name, file.getvalue()))
            read.add(file.file_id)
        failed = sum(bool(each.fault) for each in knowledge.get_documents(shared_store(), list(ids)))
        notify(t("Processed: {n:,}. Failed: {failed:,}.", n=len(ids) - failed, failed=failed))
        st.rerun()


def show_files(base: Base) -> None:
    search = url.search(t_plain("Search the files' names and text"))
    found = knowledge.list_documents(shared_store(), base.id, search)
    if not found:
        st.info(t("Nothing matches."))
        return
    with st.container(border=True, gap="xsmall"):
        for document in url.page_of(found, PAGE):
            _file(document, search)
    url.pager(len(found), PAGE)


def _file(document: Document, search: str) -> None:
    name, state, actions = st.columns([3, 4, 2], vertical_alignment="center")
    with name:
        routes.link("knowledge", escape(document.name), "description", id=document.base_id, file=document.id, q=search)
    state.markdown(_state(document))
    with actions, row(horizontal_alignment="right", wrap=False):
        st.caption(when(document.created_at), width="content")
        if st.button(t("Delete"), f"delete-document-{document.id}", type="tertiary", icon=":material/delete:"):
            what = t("“{name}” goes. Cases generated from it stay.", name=document.name)
            confirm_delete(what, partial(knowledge.delete_document, shared_store(), document.id))


def _state(document: Document) -> str:
    if document.fault:
        return f":red-badge[{t('Failed')}] {escape(document.fault[language()])}"
    return f":green-badge[{t('Processed')}] :gray[{t('{n:,} characters', n=document.chars)}]"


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
