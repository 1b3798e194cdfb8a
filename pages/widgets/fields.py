"""Fields of a form, which keep what was typed until `forget` is called.

A `key` names the field and what it edits, such as "rule-7-usable", and never holds translated text.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from turnscore.core.testsets.mapping.entries import split_tags
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.text import escape, language, t, t_plain

T = TypeVar("T")
N = TypeVar("N", int, float)

MOST_TAGS = 30  # the others can be typed


def kept(widget: Callable[..., Any], label: str, start: T, /, key: str, **options: Any) -> T:
    """Any Streamlit field, as a draft that outlives a change of view or language.

    A field that was left untouched takes the latest `start` when its view is next opened, and never while it is open.
    """
    starts, state = _starts(), st.session_state
    drawn_in = url.visit().get(f"field-{key}")
    url.visit()[f"field-{key}"] = language()
    if key not in starts or key not in state or (drawn_in is None and state[key] == starts[key]):
        state[key] = starts[key] = start
    elif state[key] == start:  # the draft has been saved
        starts[key] = start
    if drawn_in != language():  # the browser knows a choice only by its text, so it has to be told again
        state[key] = state[key]
    value: T = widget(label, key=key, persist_state="session", **options)
    return value


def choice(widget: Callable[..., Any], label: str, names: Mapping[Any, str], start: T, /, key: str, **more: Any) -> T:
    """A radio, pills or the like, over values and their names."""
    return kept(widget, label, start, key, options=list(names), format_func=names.get, **more)


def number(label: str, low: N, high: N | None, start: N, /, key: str, **options: Any) -> N | None:
    """None, with the reason shown, unless it is in range, and whole where `low` is an int.

    Given limits, Streamlit would keep the old value unsaid.
    """
    with st.container(gap="xsmall", width=options.pop("width", "stretch")):
        value = any_number(label, start, key, **options)
        if value is None or value < low or (high is not None and value > high):
            if high is None:
                st.error(t("Enter a number of at least {low:,}.", low=_plain(low)))
            else:
                st.error(t("Enter a number from {low:,} to {high:,}.", low=_plain(low), high=_plain(high)))
        elif type(low)(value) != value:
            st.error(t("Enter a whole number."))
        else:
            return type(low)(value)
    return None


def _plain(limit: float) -> float:
    return int(limit) if limit == int(limit) else limit


def any_number(label: str, start: float | None, /, key: str, step: float = 1, **options: Any) -> float | None:
    """As it was typed. Streamlit's field for whole numbers would cut 72.5 to 72."""
    options = {"step": float(step), "format": "%g", "value": None} | options  # an emptied field would take a `value`
    return kept(st.number_input, label, None if start is None else float(start), key, **options)


def name(label: str, known: Sequence[str], start: str, /, key: str, other: str, **options: Any) -> str:
    """One of `known`, or with the option `other` a typed one. A list that takes new options can lose what was typed."""
    if not known:
        return kept(st.text_input, label, start, f"{key}-typed", **options).strip()
    names = {"": f"＋ {other}"} | {each: each for each in known}
    with st.container(gap="xsmall", **options):
        if chosen := choice(st.selectbox, label, names, start if start in known else "", key):
            return chosen
        return kept(st.text_input, other, "" if start in known else start, f"{key}-typed").strip()


def tags(label: str, known: Sequence[str], start: Sequence[str], /, key: str) -> list[str]:
    """Buttons for known tags and a box for others: an open list would cover the form's own buttons."""
    offered, ticked = list(dict.fromkeys([*start, *known[:MOST_TAGS]])), []
    with st.container(gap="xsmall"):
        if offered:
            options = {"options": offered, "format_func": escape, "selection_mode": "multi", "wrap": True}
            ticked = kept(st.pills, label, list(start), key, **options)
        hint, shown = t_plain("Type tags, with commas between them"), "collapsed" if offered else "visible"
        typed = kept(st.text_input, label, "", f"{key}-typed", placeholder=hint, label_visibility=shown)
    return [*ticked, *split_tags(typed)]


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
