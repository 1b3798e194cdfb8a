"""Bots: edit a draft, try it, and publish it as a version."""

import streamlit as st
from msgspec.structs import replace

from core.failures import Failure
from core.llm.settings import read_parameters, tidy_endpoint, tidy_key
from core.running.access import target_for
from core.running.profiles import save_bot
from core.running.trying import try_bot
from core.store.endpoints import Profile, delete_profile, list_profiles, publish, versions_of
from core.values import Endpoint, Target
from core.workspace import shared_store
from pages import routes
from pages.widgets import endpoint_form as form
from pages.widgets.conversation import show_chat, turn_html
from pages.widgets.layout import confirm_delete, demo_mark, explained, heading, notify, row
from pages.widgets.text import say, t, t_plain


def show() -> None:
    store = shared_store()
    with heading(t("Bots")):
        profile = form.choose_profile(list_profiles(store, "bot"), t_plain("New bot"))
    editor, side = st.columns([3, 2], gap="large")
    with editor:
        if profile and profile.demo:
            st.markdown(demo_mark(True) + " " + t("This bot runs inside turnscore and has no settings."))
            routes.link("bots", t("Add your own bot"), "add", id="new")
        else:
            _editor(profile)
    if profile:
        with side:
            versions = versions_of(store, profile.id)
            form.show_versions(versions)
            if versions:
                routes.link("new_task", t("Test it in a new task"), "play_arrow", bot=profile.id)


def _editor(profile: Profile | None) -> None:
    store, own_id = shared_store(), profile.id if profile else None
    start, key = profile.draft if profile else Endpoint(), f"bot-{own_id}"
    name = st.text_input(t("Name"), profile.name if profile else "", key=f"{key}-name")
    address = form.address_field(start, key)
    model = st.text_input(t("Model name"), start.model, key=f"{key}-model")
    secret = form.key_field(profile, address, key)
    prompt = st.text_area(t("System prompt"), start.prompt, key=f"{key}-prompt")
    with st.expander(t("Advanced")):
        parameters, draft = form.parameters_field(start, key), form.limit_fields(start, key)
    note = st.text_input(
        t("What changed in this version (optional)"), key=f"{key}-note-{profile and profile.updated_at}"
    )
    with row():
        release = st.button(t("Publish as a version"), type="primary")
        save = st.button(t("Save draft"))
        test = st.button(t("Test connection"), icon=":material/cable:")
        if profile and st.button(t("Delete"), icon=":material/delete:"):
            what = t("“{name}” goes, with its versions and keys. Tasks keep their results.", name=profile.name)
            confirm_delete(what, lambda: delete_profile(store, profile.id))
    if release or save or test:
        with explained():
            draft = replace(draft, url=address, model=model, prompt=prompt, parameters=read_parameters(parameters))
            if not test:
                saved = save_bot(store, own_id, name, draft, secret)
                notify(t("Published as {name}.", name=publish(store, saved, note).label) if release else t("Saved."))
                routes.go("bots", id=saved)
            _test(target_for(store, own_id, tidy_endpoint(draft), tidy_key(secret)))


def _test(target: Target) -> None:
    with st.spinner(t("Calling…")):
        result = try_bot(target, t_plain("Hello, what can you help me with?"))
    if isinstance(result, Failure):
        st.error(say(result.message))
    else:
        st.success(t("Connected."))
        show_chat(turn_html(1, result))
