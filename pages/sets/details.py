"""A set's name, description and linked bots, and the buttons that act on a whole set."""

from functools import partial
from typing import get_args

import streamlit as st

from turnscore.core.store.endpoints import list_profiles
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.sets import LONGEST_DESCRIPTION, CaseSet, get_set
from turnscore.core.testsets.managing import STALE, Format, edit_set, export_set, remove_set
from turnscore.core.values.authors import StaleEditError
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.conversation import note_html
from turnscore.pages.widgets.layout import confirm_delete, explained, row
from turnscore.pages.widgets.text import escape, say, t, t_plain, when


def detail_fields(start: CaseSet | None, suggested_name: str = "") -> tuple[str, str, list[int]]:
    bots, key = _bot_names(), f"set-{start and (start.id, start.updated_at)}"
    name = st.text_input(
        t("Name"), start.name if start else "", LONGEST_NAME, f"{key}-name", placeholder=suggested_name
    )
    description = st.text_area(
        t("Description (optional)"), start.description if start else "", 68, LONGEST_DESCRIPTION, f"{key}-description"
    )
    linked = [bot_id for bot_id in start.bot_ids if bot_id in bots] if start else []
    bot_ids = bots and st.pills(
        t("Linked bots (optional)"),
        list(bots),
        selection_mode="multi",
        default=linked,
        format_func=lambda bot_id: escape(bots[bot_id]),
        key=f"{key}-bots",
        help=t("A new task offers these first"),
        wrap=True,
    )
    return name.strip() or suggested_name, description, list(bot_ids)


def _bot_names() -> dict[int, str]:
    return {profile.id: profile.name for profile in list_profiles(shared_store(), "bot")}


def show_linked_bots(case_set: CaseSet) -> None:
    if names := [name for bot_id, name in _bot_names().items() if bot_id in case_set.bot_ids]:
        st.caption(t("Linked bots: {names}", names=", ".join(names)))


def byline(case_set: CaseSet) -> str:
    return t(
        "ID {id} · created by {author}, {created} · updated {updated}",
        id=case_set.id,
        author=case_set.author,
        created=when(case_set.created_at),
        updated=when(case_set.updated_at),
    )


def show_counts(case_set: CaseSet) -> None:
    with row():
        st.metric(t("Cases"), f"{case_set.size:,}")
        st.metric(t("Single-turn"), f"{case_set.single_turn:,}", help=t("Enabled cases with one question."))
        st.metric(
            t("Multi-turn"), f"{case_set.multi_turn:,}", help=t("Enabled scenarios and cases with several questions.")
        )


def set_actions(case_set: CaseSet) -> None:
    store = shared_store()
    if st.button(t("Edit"), icon=":material/edit:", key=f"edit-set-{case_set.id}", size="small"):
        st.session_state.seen_set = case_set
        st.dialog(t("Edit the test set"))(_edit)(case_set)
    with st.popover(t("Download"), icon=":material/download:", size="small", key=f"download-{case_set.id}"):
        for format in reversed(get_args(Format)):
            content, name = partial(export_set, store, case_set.id, format), f"{case_set.name}.{format}"
            key = f"{format}-{case_set.id}"
            st.download_button(format.upper(), content, name, key=key, on_click="ignore", width="stretch")
    if st.button(t("Delete"), icon=":material/delete:", key=f"delete-set-{case_set.id}", size="small"):
        what = t(
            "“{name}” goes, with its {n:,} {n:case|cases}. Its tasks keep their results, but cannot run again.",
            name=case_set.name,
            n=case_set.size,
        )
        confirm_delete(what, partial(_delete, case_set))


def _edit(start: CaseSet) -> None:
    store, typed, seen = shared_store(), detail_fields(start), st.session_state.seen_set
    if seen != start:
        st.warning(f"{say(STALE)} {t('Theirs is below.')}")
        notes = {t_plain("Name"): seen.name, t_plain("Description"): seen.description}
        st.html("".join(note_html(*note) for note in notes.items()))
        show_linked_bots(seen)
    if st.button(t("Save") if seen == start else t("Save mine anyway"), type="primary"):
        with explained():
            try:
                edit_set(store, seen, *typed)
                st.rerun()
            except StaleEditError:
                st.session_state.seen_set = get_set(store, start.id) or start
                st.rerun(scope="fragment")


def _delete(case_set: CaseSet) -> None:
    remove_set(shared_store(), case_set.id)
    routes.go("sets")
