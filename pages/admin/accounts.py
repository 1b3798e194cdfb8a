"""Accounts: where sharing starts, where admins manage the team, and where everyone keeps a password and tokens."""

from functools import partial

import streamlit as st

from turnscore.core.access.accounts import (
    add_account,
    list_accounts,
    remove_account,
    reset_password,
    set_role,
    setup_path,
)
from turnscore.core.access.logins import change_password
from turnscore.core.access.passwords import SHORTEST, confirmed
from turnscore.core.access.tokens import list_tokens, make_token, revoke_token
from turnscore.core.store.accounts import Account
from turnscore.core.values.authors import current_author, current_person
from turnscore.core.workspace import shared_store
from turnscore.pages.admin.server import own_login, personal
from turnscore.pages.widgets.layout import confirm_delete, explained, heading, notify, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.text import escape, language, t, t_plain, when


def show() -> None:
    heading(t("Accounts"))
    if personal():
        _start_sharing()
        return
    if current_person().admin:
        show_team()
    tokens, password = st.columns([3, 2], gap="large")
    with tokens:
        show_tokens()
    with password:
        show_password()


def _start_sharing() -> None:
    st.write(t("Only this machine can open the dashboard, and it needs no login. To share it with a team:"))
    st.markdown("1. " + t("Create your own account. From then on, everyone logs in."))
    st.html(
        f'<a class="button" href="{setup_path()}&lang={language()}" target="_self">{t("Create the first admin")}</a>'
    )
    st.markdown("2. " + t("Add your colleagues on this page."))
    st.markdown("3. " + t("Start the server again so that other machines can reach it:"))
    st.code("turnscore serve --host 0.0.0.0", language=None, width=360)


def show_team() -> None:
    with row():
        st.caption(t("Everyone shares all test sets, rules and tasks. Admins also manage accounts, bots and models."))
        if st.button(t("Add an account"), icon=":material/person_add:", type="primary"):
            st.dialog(t("Add an account"))(_add)()
    with st.container(border=True):
        for account in list_accounts(shared_store()):
            _show(account)
            if account.name != current_author() and (held := list_tokens(shared_store(), account.name)):
                with st.expander(t("API tokens of {name}: {n:,}", name=account.name, n=len(held))):
                    _tokens_of(account.name)


def new_password(label: str) -> str:
    hint = t("At least {least} characters", least=SHORTEST)
    return st.text_input(label, type="password", autocomplete="new-password", placeholder=hint)


def _show(account: Account) -> None:
    name, key = account.name, f"account-{account.id}"
    with explained(), row(key=key):
        role = f":blue-badge[{t('Admin')}]" if account.admin else f":gray-badge[{t('Member')}]"
        st.markdown(f"**{escape(name)}** {role} :small[:gray[{when(account.created_at)}]]", width="stretch")
        # With the role in its key, a click on a stale page cannot reverse what a colleague has just done.
        switch = st.button(t("Make a member") if account.admin else t("Make an admin"), f"{key}-role-{account.admin}")
        if st.button(t("Reset password"), f"{key}-reset"):
            st.dialog(t("Reset password"))(_reset)(name)
        if st.button(t("Delete"), f"{key}-delete", icon=":material/delete:"):
            what = t("The account “{name}” goes, with its logins and tokens. Their work stays.", name=name)
            confirm_delete(what, partial(remove_account, shared_store(), name))
        if switch:
            once(lambda who: set_role(shared_store(), who, not account.admin), name)
            st.rerun()


def _add() -> None:
    with st.form("add-account", border=False), explained():
        name, password = st.text_input(t("Account name"), autocomplete="off"), new_password(t("Password"))
        admin = st.checkbox(t("Admin"))
        if st.form_submit_button(t("Save"), type="primary"):
            added = once(add_account, shared_store(), name, password, admin)
            notify(t("“{name}” can log in now. Tell them the password.", name=added.name))
            st.rerun()


def _reset(name: str) -> None:
    st.write(t("This logs “{name}” out everywhere and revokes their tokens.", name=name))
    with st.form("reset-password", border=False), explained():
        password = new_password(t("New password"))
        if st.form_submit_button(t("Save"), type="primary"):
            reset_password(shared_store(), name, password)
            notify(t("Saved."))
            st.rerun()


def show_tokens() -> None:
    store, name = shared_store(), current_author()
    st.subheader(t("Your API tokens"), anchor=False)
    st.caption(t("A token lets a script or a CI job act as you, until you revoke it."))
    with st.form("new-token", clear_on_submit=True, border=False), explained():
        with row(vertical_alignment="bottom"):
            label = st.text_input(t("Token name"), placeholder=t_plain("What it is for, such as Nightly CI"))
            make = st.form_submit_button(t("Create a token"), icon=":material/key:")
        if make:
            st.code(once(lambda: make_token(store, name, label)), language=None)
            st.success(t("Copy it now. It is not shown again."))
    _tokens_of(name)


def _tokens_of(name: str) -> None:
    for token in list_tokens(shared_store(), name):
        with row():
            st.markdown(f"{escape(token.label)} :small[:gray[{when(token.created_at)}]]", width="stretch")
            if st.button(t("Revoke"), f"revoke-{token.id}"):
                what = t("Whatever uses the token “{name}” loses access at once.", name=token.label)
                confirm_delete(what, partial(revoke_token, shared_store(), name, token.label))


def show_password() -> None:
    st.subheader(t("Your password"), anchor=False)
    with st.form("own-password", clear_on_submit=True, border=False), explained():
        old = st.text_input(t("Current password"), type="password", autocomplete="current-password")
        new, again = new_password(t("New password")), new_password(t("Password again"))
        if st.form_submit_button(t("Change password")):
            once(lambda: change_password(shared_store(), old, confirmed(new, again), own_login()))
            st.success(t("Changed. Your other browsers are logged out."))
