"""The parts that most views are made of."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from turnscore.core.values.i18n import UserError
from turnscore.pages.widgets.text import say, t


def row(**options: Any) -> DeltaGenerator:
    return st.container(**{"horizontal": True, "vertical_alignment": "center", **options})


def heading(title: str) -> DeltaGenerator:
    """The view's title. What is written to the result stands at its right."""
    bar = row()
    bar.title(title, anchor=False)
    return bar


def demo_mark(demo: bool) -> str:
    return f" :violet-badge[{t('Demo')}]" if demo else ""


@contextmanager
def explained() -> Iterator[None]:
    """Shows a refusal in place, and lets the rest of the page be drawn."""
    try:
        yield
    except UserError as error:
        st.error(say(error.message))


def confirm_delete(what_goes: str, delete: Callable[[], object]) -> None:
    @st.dialog(t("Delete for good?"))
    def dialog() -> None:
        st.write(what_goes)
        with row(horizontal_alignment="right"):
            if st.button(t("Cancel")):
                st.rerun()
            confirmed = st.button(t("Delete"), type="primary")
        if confirmed:
            with explained():
                delete()
                st.rerun()

    dialog()


def run_script(script: str) -> None:
    """Our own JavaScript, in the page itself. It runs again whenever its text changes or the view does."""
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def notify(text: str) -> None:
    """A toast that waits for the next run, so it survives a rerun or a change of view."""
    st.session_state.notice = text
