"""What joins the gate to Streamlit: its settings, and who is behind a page's thread."""

import sys

import streamlit as st
from starlette.types import ASGIApp
from streamlit.runtime.scriptrunner import get_script_run_ctx

from turnscore.core.access.accounts import setup_path
from turnscore.core.access.forms import LOGIN_COOKIE
from turnscore.core.access.gate import Gate, browser_person, is_personal
from turnscore.core.access.roster import roster
from turnscore.core.values.authors import ForbiddenError, Person, local_person
from turnscore.core.workspace import shared_store

THE_SERVER = Person("turnscore", admin=False)


def gate(app: ASGIApp) -> Gate:
    return Gate(app, shared_store, _address())


def person_of_thread() -> Person:
    """Pages, callbacks, fragments and dialogs have a script context. Deferred downloads inherit the gate's person."""
    if get_script_run_ctx(suppress_warning=True) is None:
        return local_person() if personal() else THE_SERVER
    if person := browser_person(shared_store(), _address(), own_login()):
        return person
    raise ForbiddenError("Your login has ended. Reload the page to log in.")


def own_login() -> str:
    return st.context.cookies.get(LOGIN_COOKIE, "")


def personal() -> bool:
    return is_personal(shared_store(), _address())


def announce() -> None:
    """In place of Streamlit's welcome, which asks an outside service for this machine's address."""
    host = "localhost" if _address() in ("0.0.0.0", "::") else f"[{_address()}]" if ":" in _address() else _address()
    url = f"{'https' if st.get_option('server.sslCertFile') else 'http'}://{host}:{st.get_option('server.port')}"
    print(f"Dashboard: {url}", file=sys.stderr)
    if not personal() and not roster(shared_store()).accounts:
        print(f"Create the first admin with this one-time link: {url}{setup_path()}", file=sys.stderr)


def _address() -> str:
    return st.get_option("server.address") or "0.0.0.0"
