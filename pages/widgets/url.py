"""Widgets whose state lives in the URL, as tokens that mean the same in every language."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from turnscore.core.store.names import id_of
from turnscore.pages.widgets.text import language, t

T = TypeVar("T")


def number(name: str) -> int:
    """A number from the URL, or 0 where it has none."""
    return id_of(st.query_params.get(name, ""))


def put(**params: object) -> None:
    """In one change, which is one step in the browser's history. Only for what the user did, never on opening."""
    merged = st.query_params.to_dict() | params
    st.query_params.from_dict({name: str(value) for name, value in merged.items() if value not in (None, "")})


def held(name: str, default: str) -> str:
    """The URL's value, or else the default that the view opened with, whatever a colleague has changed since."""
    return st.query_params.get(name) or visit().setdefault(f"url-{name}", default)


def visit() -> dict[str, Any]:
    """State that lasts while this view stays open, whether or not its widgets are drawn."""
    state: dict[str, Any] = st.session_state.setdefault("visit", {})
    return state


def forget_defaults() -> None:
    st.session_state.pop("visit", None)


def choice(
    widget: Callable[..., Any], label: str, name: str, options: Mapping[str, str], initial: str = "", **kwargs: Any
) -> str:
    """A selectbox, radio or segmented control over tokens and their labels. The default is `initial`, or the first."""
    token = st.query_params.get(name, initial)
    token = token if token in options else next(iter(options))
    widget(label, list(options), format_func=distinct(options).__getitem__, **_bound(name, token), **kwargs)
    return token


def distinct(labels: Mapping[T, str]) -> dict[T, str]:
    """The browser knows an option only by its text, so two of one name could not both be chosen."""
    uses = Counter(labels.values())
    return {token: f"{label} #{token}" if uses[label] > 1 else label for token, label in labels.items()}


def switch(label: str, name: str, options: Mapping[str, str], initial: str = "") -> str:
    """A row of buttons, one of which is always chosen."""
    return choice(st.segmented_control, label, name, options, initial, required=True, label_visibility="collapsed")


def search(placeholder: str, name: str = "q") -> str:
    text = st.query_params.get(name, "")
    key = f"url-{name}"
    if st.session_state.get(key) != text:  # setting it on every run would undo what is being typed
        st.session_state[key] = text
    st.text_input(
        t("Search"),
        type="search",
        placeholder=placeholder,
        label_visibility="collapsed",
        live="400ms",
        key=key,
        on_change=lambda: put(**{"page": None, name: st.session_state[key]}),
    )
    return text


def page_of(items: Sequence[T], size: int) -> Sequence[T]:
    start = (_page(len(items), size) - 1) * size
    return items[start : start + size]


def pager(count: int, size: int) -> None:
    if count > size:
        st.pagination(math.ceil(count / size), **_bound("page", _page(count, size)))


def _page(count: int, size: int) -> int:
    return max(1, min(number("page"), math.ceil(count / size)))


def _bound(name: str, value: object) -> dict[str, Any]:
    """Any other change goes back to the first page."""
    key = f"url-{name}-{language()}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: put(**{"page": None, name: st.session_state[key]})}
