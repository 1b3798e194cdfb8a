"""Who is logged in, at the foot of the menu."""

from html import escape
from pathlib import Path

import streamlit as st

from turnscore.core.values.authors import current_person
from turnscore.pages.admin.server import personal
from turnscore.pages.widgets.text import t_plain

WATCH = Path(__file__).with_name("watch.js").read_text("utf-8")


def forget_another_person() -> None:
    """A tab reconnects to its old state, which must not pass to whoever has logged in since."""
    person = current_person()
    if st.session_state.get("acting_person", person) != person:
        st.session_state.clear()
    st.session_state.acting_person = person


def show_badge() -> None:
    """Logging out is a plain form, since only an HTTP response can remove the cookie."""
    st.html(Path(__file__).with_name("style.css"))
    action = f"/logout?lang={st.session_state.language}" if "language" in st.session_state else "/logout"
    form = (
        f'<form class="badge" method="post" action="{action}">'
        f"<b>{escape(current_person().name)}</b><button>{t_plain('Log out')}</button></form>"
    )
    st.html(f"{'' if personal() else form}<script>{WATCH}</script>", unsafe_allow_javascript=True)
