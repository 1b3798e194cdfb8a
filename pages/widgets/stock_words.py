"""Streamlit's own English words, which no argument reaches, covered with the reader's language."""

import streamlit as st

from pages.widgets.text import language, t_plain

DROPZONE = '[data-testid="stFileUploaderDropzone"]'


def translate_stock_words() -> None:
    if language() == "en":
        return
    limit = t_plain("Or drop files here, up to {n} MB each", n=st.get_option("server.maxUploadSize"))
    words = {
        f"{DROPZONE} > span > button p": t_plain("Choose files"),
        '[data-testid="stFileUploaderDropzoneInstructions"] span': limit,
        '[role="listbox"][data-empty] [role="option"] > span': t_plain("Nothing matches."),
        '[data-testid="stMainMenuItem-theme-System"]': t_plain("System theme"),
        '[data-testid="stMainMenuItem-theme-Light"]': t_plain("Light"),
        '[data-testid="stMainMenuItem-theme-Dark"]': t_plain("Dark"),
        '[data-testid="stMainMenuItem-print"] > span > span': t_plain("Print"),
        '[data-testid="stMainMenuItem-recordScreencast"] > span > span': t_plain("Record screen"),
    }
    rules = (
        f'{place} {{ font-size: 0 !important; }} {place}::after {{ content: "{text}"; font-size: .875rem; }}'
        for place, text in words.items()
    )
    st.html(f"<style>{''.join(rules)}</style>")
