"""What surrounds every view: the menu, the language switch, the demo notice and errors."""

from itertools import groupby
from pathlib import Path

import streamlit as st

from turnscore.core import demo
from turnscore.core.reports.evidence import STYLE as EVIDENCE_STYLE
from turnscore.core.store.database import StoreError
from turnscore.core.values.authors import current_person
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import LANGUAGES, UserError
from turnscore.core.workspace import shared_store, team_zone
from turnscore.pages import routes
from turnscore.pages.admin.badge import forget_another_person, show_badge
from turnscore.pages.widgets.layout import explained, notify
from turnscore.pages.widgets.once import note_click
from turnscore.pages.widgets.stock_words import translate_stock_words
from turnscore.pages.widgets.text import language, say, t

STYLE = Path(__file__).with_name("style.css")


def show() -> None:
    note_click()
    st.set_page_config(page_icon=str(Path(__file__).with_name("logo.svg")), layout="wide", initial_sidebar_state=220)
    forget_another_person()
    _keep_language()
    st.session_state.zone = team_zone(shared_store())
    st.html(STYLE)
    st.html(EVIDENCE_STYLE)
    translate_stock_words()
    view = st.navigation([routes.page(name) for name in routes.VIEWS], position="hidden")
    with st.sidebar:
        _menu(view.url_path)
        st.session_state.language_switch = language()
        st.selectbox(
            t("Language"), list(LANGUAGES), format_func=LANGUAGES.__getitem__, key="language_switch", on_change=_switch
        )
        st.caption(t("Times are in {zone}", zone=st.session_state.zone.key))
        show_badge()
        _demo_notice()
    routes.enter(view.url_path)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice)
    with explained():  # a refusal is no fault, so it stays out of the log
        view.run()


def show_error(error: Exception) -> bool:
    if isinstance(error, UserError):
        st.error(say(error.message))
    elif isinstance(error, StoreError):
        st.error(say(Failure("turnscore", Cause.STORE).message))
    else:
        st.error(t("Something went wrong. The details are in the server's log."))
    return True


def _menu(current: str) -> None:
    """Streamlit's own menu drops the language from its links, and keeps the query of the view that is open."""
    offered = [
        (name, view)
        for name, view in routes.VIEWS.items()
        if view.icon and (current_person().admin or not view.for_admins)
    ]
    with st.container(gap="xsmall", key="menu"):
        for group, views in groupby(offered, lambda entry: entry[1].group):
            st.caption(say(group) if group else "")
            for name, view in views:
                at_root = name == routes.HOME and not current
                routes.link("" if at_root else name, say(view.title), view.icon)


def _keep_language() -> None:
    """A chosen language stays in the URL, so that it survives a reload."""
    if "language" not in st.session_state and st.query_params.get("lang") in LANGUAGES:
        st.session_state.language = st.query_params["lang"]
    if st.session_state.get("language") not in (None, st.query_params.get("lang")):
        st.query_params["lang"] = st.session_state.language


def _switch() -> None:
    st.session_state.language = st.session_state.language_switch


def _demo_notice() -> None:
    if current_person().admin and demo.is_present(shared_store()):
        with st.container(border=True):
            st.caption(t("Items marked Demo are made up, dates included. Those that you have worked on will stay."))
            if st.button(t("Remove the demo"), icon=":material/delete:"):
                if kept := demo.remove(shared_store()):
                    notify(t("These stay, since they hold your work: {names}", names=", ".join(kept)))
                routes.go(routes.HOME)
