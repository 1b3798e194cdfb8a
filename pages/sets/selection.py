"""Ticking cases across pages, and what can be done to the ticked ones."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from turnscore.core.store.cases import tags_of
from turnscore.core.testsets.managing import Flag, flag_cases, remove_cases, tag_cases
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.layout import confirm_delete, explained, notify, row
from turnscore.pages.widgets.text import t

MOST_TO_REPHRASE = 200  # their IDs travel in the URL


def tick(label: str, key: str, ids: Sequence[int], hidden: bool = False) -> None:
    """A checkbox that stands for these cases."""

    def change() -> None:
        (_ticked().update if st.session_state[key] else _ticked().difference_update)(ids)

    st.session_state[key] = _ticked().issuperset(ids)
    st.checkbox(label, key=key, on_change=change, label_visibility="collapsed" if hidden else "visible")


def selection_bar(set_id: int, matching: Sequence[int], shown: Sequence[int], scenarios: bool) -> None:
    """A case that the filter hides loses its tick. Those on other pages are counted aloud."""
    _ticked().intersection_update(matching)
    ids, elsewhere = sorted(_ticked()), len(_ticked().difference(shown))
    unseen = t("{n:,} of them on other pages", n=elsewhere) if elsewhere else ""
    with row(gap="xsmall"):
        tick(t("Select all {n:,}", n=len(matching)), "tick-all", matching)
        if not ids:
            return
        count = t("{n:,} selected", n=len(ids))
        st.caption(f"{count} :orange-badge[{unseen}]" if unseen else count, text_alignment="right")
        marks: dict[str, tuple[Flag, bool]] = {
            t("Enable"): ("enabled", True),
            t("Disable"): ("enabled", False),
            t("Mark flaky"): ("flaky", True),
            t("Mark not flaky"): ("flaky", False),
            t("Mark must-pass"): ("must_pass", True),
            t("Unmark must-pass"): ("must_pass", False),
        }
        for label, (flag, value) in marks.items():
            if st.button(label, size="small"):
                _done(flag_cases(shared_store(), set_id, ids, flag, value))
        if st.button(t("Tags"), icon=":material/sell:", size="small"):
            fields.forget("retag")
            st.dialog(t("Tags of the {n:selected case|{n:,} selected cases}", n=len(ids)))(_retag)(set_id, ids)
        if not scenarios:
            rephrase_button(set_id, ids, "selected")
        if st.button(t("Delete ({n:,})", n=len(ids)), icon=":material/delete:", size="small"):
            what = t(
                "The {n:selected case goes|{n:,} selected cases go}. Tasks that ran {n:it|them} keep their results.",
                n=len(ids),
            )
            confirm_delete(
                f"{what} :orange-badge[{unseen}]" if unseen else what,
                partial(remove_cases, shared_store(), set_id, ids),
            )


def rephrase_button(set_id: int, ids: Sequence[int], key: str) -> None:
    too_many = len(ids) > MOST_TO_REPHRASE
    if st.button(
        t("Other phrasings"),
        f"rephrase-{key}",
        t("Select at most {n} {n:case|cases} for this.", n=MOST_TO_REPHRASE) if too_many else None,
        icon=":material/auto_awesome:",
        size="small",
        disabled=too_many,
    ):
        routes.go("generate", set=set_id, cases=",".join(map(str, ids)))


def _retag(set_id: int, ids: Sequence[int]) -> None:
    known = tags_of(shared_store(), set_id)
    add, remove = fields.tags(t("Add"), known, (), "retag-add"), fields.tags(t("Remove"), known, (), "retag-remove")
    if st.button(t("Save"), type="primary"):
        with explained():
            _done(tag_cases(shared_store(), set_id, ids, add, remove))


def _done(changed: int) -> None:
    _ticked().clear()
    notify(t("Cases changed: {n:,}.", n=changed))
    st.rerun()


def _ticked() -> set[int]:
    ticked: set[int] = url.visit().setdefault("ticked_cases", set())
    return ticked
