"""A person's own API tokens and password."""

from functools import partial

import streamlit as st

from core.access.logins import change_password
from core.access.passwords import confirmed
from core.access.tokens import list_tokens, make_token, revoke_token
from core.authors import current_author
from core.workspace import shared_store
from pages.account_parts.server import own_login
from pages.account_parts.team import new_password
from pages.widgets.layout import confirm_delete, explained, row
from pages.widgets.text import escape, t, t_plain, when


def show_tokens() -> None:
    store, name = shared_store(), current_author()
    st.subheader(t("Your API tokens"), anchor=False)
    st.caption(t("A token lets a script or a CI job act as you, until you revoke it."))
    with st.form("new-token", clear_on_submit=True, border=False), explained():
        with row(vertical_alignment="bottom"):
            label = st.text_input(t("Token name"), placeholder=t_plain("What it is for, such as Nightly CI"))
            make = st.form_submit_button(t("Create a token"), icon=":material/key:")
        if make:
            st.code(make_token(store, name, label), language=None)
            st.success(t("Copy it now. It is not shown again."))
    for token in list_tokens(store, name):
        with row():
            st.markdown(f"{escape(token.label)} :small[:gray[{when(token.created_at)}]]", width="stretch")
            if st.button(t("Revoke"), f"revoke-{token.id}"):
                what = t("Whatever uses the token “{name}” loses access at once.", name=token.label)
                confirm_delete(what, partial(revoke_token, store, name, token.label))


def show_password() -> None:
    st.subheader(t("Your password"), anchor=False)
    with st.form("own-password", clear_on_submit=True, border=False), explained():
        old = st.text_input(t("Current password"), type="password", autocomplete="current-password")
        new, again = new_password(t("New password")), new_password(t("Password again"))
        if st.form_submit_button(t("Change password")):
            change_password(shared_store(), old, confirmed(new, again), own_login())
            st.success(t("Changed. Your other browsers are logged out."))
