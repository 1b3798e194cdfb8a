"""Fields of a form, which keep what was typed until `forget` is called.

A `key` names the field and what it edits, such as "rule-7-usable", and never holds translated text.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.text import t

T = TypeVar("T")
N = TypeVar("N", int, float)


def kept(widget: Callable[..., Any], label: str, start: T, /, key: str, **options: Any) -> T:
    """Any Streamlit field, as a draft that outlives a change of view or language.

    A field that was left untouched takes the latest `start` when its view is next opened, and never while it is open.
    """
    starts, state = _starts(), st.session_state
    opening = f"field-{key}" not in url.visit()
    url.visit()[f"field-{key}"] = True
    if key not in starts or key not in state or (opening and state[key] == starts[key]):
        state[key] = starts[key] = start
    elif state[key] == start:  # the draft has been saved
        starts[key] = start
    value: T = widget(label, key=key, persist_state="session", **options)
    return value


def number(label: str, low: N, high: N | None, start: N, /, key: str, **options: Any) -> N | None:
    """None, with the reason shown, unless it is in range. Given limits, Streamlit would keep the old value unsaid."""
    with st.container(gap="xsmall", width=options.pop("width", "stretch")):
        options = {"step": type(low)(1), "value": None} | options  # with a `value`, an emptied field would take it
        value: N | None = kept(st.number_input, label, start, key, **options)
        if value is not None and low <= value and (high is None or value <= high):
            return value
        if high is None:
            st.error(t("Enter a number of at least {low:,}.", low=low))
        else:
            st.error(t("Enter a number from {low:,} to {high:,}.", low=low, high=high))
    return None


def upload(label: str, types: Sequence[str], /, key: str, **options: Any) -> list[UploadedFile]:
    """Files stay when their view is left. Streamlit cannot put them back in its box, so they are named under it."""
    starts = _starts()
    if key not in starts:  # only a new widget is an empty one
        st.session_state.uploaders = st.session_state.get("uploaders", 0) + 1
        starts[key] = f"{key}-{st.session_state.uploaders}", {}
    box, files = starts[key]
    in_box: set[str] = url.visit().setdefault(box, set())
    if box not in st.session_state:
        in_box.clear()
    now = {file.file_id: file for file in st.file_uploader(label, types, True, box, **options)}
    for removed in in_box - now.keys():
        files.pop(removed, None)
    in_box |= now.keys()
    files |= now
    for file_id in [each for each in files if each not in now]:
        with row():
            st.caption(t("Uploaded earlier: {name}", name=files[file_id].name), width="content")
            st.button(t("Remove"), f"{box}-{file_id}", type="tertiary", on_click=files.pop, args=(file_id, None))
    return list(files.values())


def forget(form: str) -> None:
    """Drops the drafts whose key is `form` or starts with "form-". They show their `start` from the next run."""
    for key in [key for key in _starts() if f"{key}-".startswith(f"{form}-")]:
        del _starts()[key]


def _starts() -> dict[str, Any]:
    """What each field began with, by key."""
    starts: dict[str, Any] = st.session_state.setdefault("field-starts", {})
    return starts
