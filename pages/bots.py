"""Bots: edit a draft, try it, and publish it as a version."""

import streamlit as st

from core.authors import current_person
from core.running.profiles import save_bot
from core.store.endpoints import Profile, publish
from core.workspace import shared_store
from pages import routes
from pages.bot_parts.fields import bot_form
from pages.bot_parts.read_only import show_read_only
from pages.bot_parts.trial import show_trial, test_connection
from pages.bot_parts.versions import show_versions
from pages.widgets.endpoint_form import Form, choose_profile
from pages.widgets.layout import demo_mark, explained, notify, row
from pages.widgets.text import t, t_plain


def show() -> None:
    if not current_person().admin:
        show_read_only("bot", t("Bots"))
        return
    profile = choose_profile("bot", t("Bots"), t_plain("New bot"))
    editor, side = st.columns([3, 2], gap="large")
    if profile and profile.demo:
        editor.markdown(demo_mark(True) + " " + t("This bot runs inside turnscore and has no settings."))
    else:
        with editor.container(gap="xsmall"):  # so that its buttons fit a laptop's screen
            form = _editor(profile)
        with side:
            show_trial(form)
    with side:
        if profile and show_versions(profile):
            routes.link("new_task", t("Test it in a new task"), "play_arrow", bot=profile.id)


def _editor(profile: Profile | None) -> Form:
    store, key = shared_store(), f"bot-{profile and profile.id}"
    with row():
        name = st.text_input(t("Name"), profile.name if profile else "", key=f"{key}-name")
        label = t("What changed in this version (optional)")
        note = st.text_input(label, key=f"{key}-note-{profile.updated_at}") if profile else ""
    form = bot_form(profile, key)
    answer = st.container()  # above the buttons, which may stand at the foot of the window
    with row():
        release = st.button(t("Publish as a version"), type="primary")
        save, test = st.button(t("Save draft")), form.test_and_delete()
    with answer, explained():
        if release or save:
            saved = save_bot(store, form.own_id, name, form.draft(), form.secret)
            notify(t("Published as {name}.", name=publish(store, saved, note).label) if release else t("Saved."))
            routes.go("bots", id=saved)
        if test:
            test_connection(form)
    return form
