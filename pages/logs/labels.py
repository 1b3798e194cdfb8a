"""Choosing and naming a field and its value."""

import streamlit as st

from turnscore.core.store.log_scores import common_values
from turnscore.core.values.logs import TAG, Log
from turnscore.core.values.topics import TOPIC
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets import url
from turnscore.pages.widgets.text import language, t, t_plain

VALUES_OFFERED = 200


def field_names(log: Log) -> dict[str, str]:
    return {name: field_text(name) for name in log.fields}


def field_text(name: str) -> str:
    return {TAG: t_plain("Tag"), TOPIC: t_plain("Topic")}.get(name, name)


def label_text(label: str) -> str:
    name, _, value = label.partition("=")
    return t_plain("{field}: {value}", field=field_text(name), value=value or t_plain("none"))


def choose_label(log: Log) -> tuple[str, ...]:
    """The filter in the URL, as FIELD=VALUE. A field with no value yet lets everything through."""
    if not log.fields:
        return ()
    name, _, value = st.query_params.get("where", "").partition("=")
    name = name if name in log.fields else ""
    names, key = {"": t_plain("All conversations"), **field_names(log)}, f"log-where-{language()}"
    st.session_state[key] = name
    st.selectbox(
        t("Filter by"),
        list(names),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: url.put(where=st.session_state[key], page=None),
        width=220,
    )
    if not name:
        return ()
    st.session_state["log-value"] = value or None
    st.selectbox(
        t("Value"),
        list(dict.fromkeys([*common_values(shared_store(), log, name, VALUES_OFFERED), *filter(None, [value])])),
        None,
        key="log-value",
        on_change=lambda: url.put(where=f"{name}={st.session_state['log-value'] or ''}", page=None),
        accept_new_options=True,
        placeholder=t_plain("Choose or type"),
        width=220,
    )
    return (f"{name}={value}",) if value else ()
