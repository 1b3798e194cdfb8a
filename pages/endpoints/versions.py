"""Published versions and their settings."""

import streamlit as st

from turnscore.core.bots import platform_of
from turnscore.core.calls.settings import write_parameters
from turnscore.core.endpoints.profiles import replace_key
from turnscore.core.store.endpoints import Profile, Role, list_profiles, versions_of
from turnscore.core.values.authors import current_person
from turnscore.core.values.endpoints import Endpoint, same_address
from turnscore.core.values.records import Version
from turnscore.core.workspace import shared_store
from turnscore.pages.endpoints.form import key_field
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import explained, heading, notify
from turnscore.pages.widgets.text import escape, language, t, t_plain, when

PAGE = 6


def show_versions(profile: Profile) -> list[Version]:
    versions = versions_of(shared_store(), profile.id)
    if not versions and not profile.draft.url:
        st.caption(t("This bot has live traffic only. Give it an address to test it in tasks too."))
        return []
    st.subheader(t("Published versions"), anchor=False)
    if not versions:
        st.caption(t("None yet. Publish the draft to test it in a task."))
    for version in url.page_of(versions, PAGE):
        title = f"**v{version.number}** · {when(version.created_at)} · {escape(version.note or version.author)}"
        with st.expander(title):
            if version.is_function:
                name = version.endpoint.model
                st.caption(t("The Python function {name}. It runs only from Python or the command line.", name=name))
                continue
            st.text(version.endpoint.model if profile.demo else _settings(version.endpoint))
            if not same_address(version.endpoint.url, profile.draft.url) and current_person().admin:
                _key_form(version)
    url.pager(len(versions), PAGE)
    return versions


def _settings(endpoint: Endpoint) -> str:
    platform = platform_of(endpoint.kind)
    settings = {
        t_plain("Platform"): platform.label.text(language()),
        t_plain("Address (base URL)"): endpoint.url,
        t_plain("Model name"): endpoint.model,
        t_plain("System prompt"): endpoint.prompt,
        t_plain("Parameters (JSON)"): write_parameters(endpoint.parameters),
    }
    if price := endpoint.price:
        settings[t_plain("Price of a million tokens in")] = f"{price.tokens_in:g}"
        settings[t_plain("Price of a million tokens out")] = f"{price.tokens_out:g}"
        if price.tokens_cached is not None:
            settings[t_plain("Price of a million cached tokens in")] = f"{price.tokens_cached:g}"
    for field in platform.fields:
        value = endpoint.options.get(field.name, "")
        settings[field.label.text(language())] = t_plain("Yes") if value and field.form == "toggle" else value
    return "\n".join(f"{label}: {value}" for label, value in settings.items() if value)


def _key_form(version: Version) -> None:
    """A key belongs to an address, so the editor's key field does not reach this version."""
    key, address = f"version-key-{version.endpoint_id}-{version.number}", version.endpoint.url
    typed = key_field(version.endpoint_id, address, key, t("API key for this version's address"))
    if st.button(t("Store this key"), key=f"{key}-store") and typed.strip():
        with explained():
            replace_key(shared_store(), version.endpoint_id, address, typed)
            fields.forget(key)
            notify(t("Saved."))
            st.rerun()


def show_read_only(role: Role, title: str) -> None:
    profiles = {str(profile.id): profile for profile in list_profiles(shared_store(), role)}
    bar = heading(title)
    st.caption(t("Admins add and change these. You can use any published version in a task."))
    if profiles:
        names = {key: profile.name for key, profile in profiles.items()}
        with bar:
            chosen = url.choice(st.selectbox, title, "id", names, label_visibility="collapsed", width=360)
        show_versions(profiles[chosen])
    else:
        st.info(t("There are none yet. Ask an admin to add one."))
