"""The fields that a bot and a judge model have in common."""

import math
from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from core.llm.settings import LONGEST_TIMEOUT, MOST_RETRIES, PRESETS, write_parameters
from core.store.endpoints import Profile
from core.store.keys import get_key, set_key
from core.store.records import Version
from core.values import Endpoint
from core.workspace import shared_store
from pages.widgets import url
from pages.widgets.text import escape, t, t_plain, when


def choose_profile(profiles: Sequence[Profile], new_label: str) -> Profile | None:
    """None is a new one."""
    options = {str(profile.id): profile.name for profile in profiles} | {"new": f"＋ {new_label}"}
    chosen = url.choice(st.selectbox, t("Choose one to edit"), "id", options, label_visibility="collapsed", width=360)
    return next((profile for profile in profiles if str(profile.id) == chosen), None)


def pick_preset(key: str) -> tuple[str, Endpoint]:
    name = st.pills(t("Start from a preset"), list(PRESETS), key=f"{key}-preset")
    return (name, PRESETS[name]) if name else ("", Endpoint())


def address_field(start: Endpoint, key: str, example: str = "https://api.example.com/v1") -> str:
    return st.text_input(t("Address (base URL)"), start.url, key=f"{key}-url", placeholder=example).strip()


def key_field(profile: Profile | None, address: str, key: str) -> str:
    """What was typed. A stored key never comes back to the browser."""
    stored = profile is not None and bool(get_key(shared_store(), profile.id, address))
    typed = st.text_input(
        t("API key"),
        type="password",
        autocomplete="new-password",
        placeholder=t_plain("Stored. Leave empty to keep it.")
        if stored
        else t_plain("None is stored for this address"),
        help=t("It is stored encrypted, is never shown again, and is sent only to this address."),
        key=f"{key}-key-{profile and profile.updated_at}",  # a save empties the field
    )
    if profile and stored:
        forget = (shared_store(), profile.id, address, "")
        st.button(t("Forget the stored key"), type="tertiary", size="small", on_click=set_key, args=forget)
    return typed


def limit_fields(start: Endpoint, key: str) -> Endpoint:
    left, right = st.columns(2)
    timeout = left.number_input(
        t("Timeout (seconds)"), 1, LONGEST_TIMEOUT, math.ceil(start.timeout), key=f"{key}-timeout"
    )
    retries = right.number_input(t("Retries"), 0, MOST_RETRIES, start.retries, key=f"{key}-retries")
    return replace(start, timeout=float(timeout), retries=retries)


def parameters_field(start: Endpoint, key: str) -> str:
    """As typed; `read_parameters` checks it when it is used."""
    return st.text_input(
        t("Parameters (JSON)"),
        write_parameters(start.parameters),
        key=f"{key}-parameters",
        placeholder='{"temperature": 0.2}',
    )


def show_versions(versions: Sequence[Version]) -> None:
    st.subheader(t("Published versions"), anchor=False)
    if not versions:
        st.caption(t("None yet. Publish the draft to test it in a task."))
    for version in versions:
        endpoint = version.endpoint
        title = f"**v{version.number}** · {when(version.created_at)} · {escape(version.note or version.author)}"
        with st.expander(title):
            details = (endpoint.url, endpoint.model, write_parameters(endpoint.parameters), endpoint.prompt)
            st.text("\n".join(filter(None, details)))
