"""Bots and judge models as a member sees them."""

import streamlit as st

from core.store.endpoints import Role, list_profiles
from core.workspace import shared_store
from pages.bot_parts.versions import show_versions
from pages.widgets import url
from pages.widgets.layout import heading
from pages.widgets.text import t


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
