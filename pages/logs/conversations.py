"""A period's conversations, to read, export or keep as cases."""

from datetime import UTC, datetime
from typing import get_args
from zoneinfo import ZoneInfo

import streamlit as st
from msgspec.structs import replace

from turnscore.core.logs.exporting import Format, export_log
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store.log_scores import ListedConversation, ListFilter, count_listed, listed
from turnscore.core.tasks.jobs import recorded
from turnscore.core.values.base import digest
from turnscore.core.values.logs import Conversation, Log, Selection
from turnscore.core.values.topics import TOPIC
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs.labels import label_text
from turnscore.pages.logs.period import cause_text
from turnscore.pages.topics.actions import offer_correction
from turnscore.pages.widgets import url
from turnscore.pages.widgets.add_to_set import add_cases_button
from turnscore.pages.widgets.conversation import note_html, show_chat, turn_html
from turnscore.pages.widgets.layout import row, run_script
from turnscore.pages.widgets.scores import score_label
from turnscore.pages.widgets.text import escape, one_line, t, t_plain

PAGE, MOST_FOUND = 15, 1_000
SCROLL = 'document.querySelector(".st-key-log-conversations")?.scrollIntoView({behavior: "smooth", block: "center"})'
SCORES_SHOWN = {"all": (), "low": (0, 1), "unusable": (0,)}
BADGES = {2: "green", 1: "orange", 0: "red", None: "gray"}


def show(log: Log, selection: Selection, narrowing: ListFilter = ListFilter(), first_shown: str = "all") -> None:
    store = shared_store()
    with row(key="log-conversations"):
        names = {"all": t("All"), "low": t("Scored below 2"), "unusable": t("Unusable")}
        scores = SCORES_SHOWN[url.switch(t("Score"), "show", names, first_shown)]
        selection, wanted = _narrowed(selection, replace(narrowing, scores=scores or narrowing.scores))
        selection, wanted = _searched(log, selection, wanted)
    total = count_listed(store, log, selection, wanted)
    _offer_actions(log, selection, wanted, total)
    places = url.page_of(range(total), PAGE)
    page = {each.key: each for each in listed(store, log, selection, wanted, places[0], PAGE)} if places else {}
    with st.container(gap="xsmall"):
        for key, conversation in conversations_of(store, list(page)):
            with row(wrap=False, vertical_alignment="top", gap="xsmall"):
                _pick_box(log, key, conversation)
                _show_one(log, conversation, page[key])
    url.pager(total, PAGE)
    if cause := st.query_params.get("cause"):  # its button is a screen above this list
        run_script(f"{SCROLL} // {digest(cause)}")


def _searched(log: Log, selection: Selection, wanted: ListFilter) -> tuple[Selection, ListFilter]:
    """A search is of every day, and reads the text once."""
    with st.container(width=280):
        text = url.search(t_plain("Search what was said, on any day")).strip()
    if not text:
        return selection, wanted
    selection = replace(selection, first=None, last=None)
    found = listed(shared_store(), log, selection, replace(wanted, search=text), limit=MOST_FOUND)
    if len(found) == MOST_FOUND:
        st.caption(t("Only the latest {most:,} matches are listed.", most=MOST_FOUND), width="content")
    return selection, ListFilter(keys=tuple(each.key for each in found))


def _picked(log: Log) -> set[int]:
    """The keys of those that are ticked, on any page and under any filter."""
    picked: set[int] = url.visit().setdefault(f"picked-{log.bot_id}", set())
    return picked


def _pick_box(log: Log, key: int, conversation: Conversation) -> None:
    picked, name = _picked(log), f"pick-conversation-{key}"
    st.session_state[name] = key in picked
    label = t_plain("Pick the conversation of {time}", time=_time(log, conversation))
    st.checkbox(
        label, key=name, label_visibility="collapsed", on_change=picked.symmetric_difference_update, args=([key],)
    )


def _offer_actions(log: Log, selection: Selection, wanted: ListFilter, total: int) -> None:
    """On the picked conversations, or else on all that are listed."""
    store, picked, file_name = shared_store(), _picked(log), f"log-{selection.first or 'search'}"
    with row():
        st.caption(t("{n:,} {n:conversation|conversations}", n=total), width="stretch")
        if picked:
            selection, wanted, total = Selection(), ListFilter(keys=tuple(picked)), len(picked)
            st.button(t("Picked: {n:,}", n=total), icon=":material/close:", size="small", on_click=picked.clear)
            if TOPIC in log.fields and st.button(t("Change the topic"), size="small"):
                offer_correction(log, sorted(picked))

        def rows() -> list[ListedConversation]:
            return listed(store, log, selection, wanted)

        add_cases_button(total, lambda: (each.case for _, each in conversations_of(store, [row.key for row in rows()])))
        with st.popover(t("Export"), icon=":material/download:", disabled=not total):
            for format in get_args(Format):
                st.download_button(
                    format.upper(),
                    lambda format=format: b"".join(export_log(store, log, rows(), format)),  # type: ignore[misc]
                    f"{file_name}.{format}",
                    on_click="ignore",
                    width="stretch",
                )


def _narrowed(selection: Selection, wanted: ListFilter) -> tuple[Selection, ListFilter]:
    """To what accounts for a change, where the URL names it. Its button takes that off again."""
    trait, _, name = st.query_params.get("cause", "").partition(":")
    if trait not in ("labels", "causes", "failed_checks"):
        return selection, wanted
    text = label_text(name) if trait == "labels" else cause_text(trait, name)
    st.button(
        escape(text), icon=":material/close:", size="small", on_click=url.put, kwargs={"cause": None, "page": None}
    )
    if trait == "labels":
        return replace(selection, labels=(*selection.labels, name)), wanted
    return selection, replace(wanted, **{trait: name})


def _time(log: Log, conversation: Conversation) -> str:
    return f"{(conversation.time or datetime.now(UTC)).astimezone(ZoneInfo(log.zone)):%m-%d %H:%M}"


def _show_one(log: Log, conversation: Conversation, listing: ListedConversation) -> None:
    score = t_plain("Not scored") if listing.score is None else score_label(listing.score)
    question = next((turn.said.question for turn in conversation.turns if turn.said.question), "")
    words = escape(one_line(question, 90))
    title = f":{BADGES[listing.score]}-badge[{score}] :gray[{_time(log, conversation)}] {words}"
    with st.expander(title, key=f"conversation-{listing.key}"):
        st.caption(escape(" · ".join(filter(None, [conversation.id, *map(label_text, conversation.labels)]))))
        turns = recorded(conversation.case).turns
        unanswered = (
            note_html(t_plain("User, no reply"), turn.said.question) for turn in conversation.turns[len(turns) :]
        )
        show_chat(*(turn_html(number, turn) for number, turn in enumerate(turns, 1)), *unanswered)
        if listing.task_id:
            routes.link(
                "session",
                t("See the judge's reasons, or verify"),
                "arrow_forward",
                task=listing.task_id,
                n=listing.number,
            )
        if TOPIC in log.fields and st.button(t("Change the topic"), f"correct-{listing.key}", size="small"):
            offer_correction(log, [listing.key], conversation.fields.get(TOPIC, ""))
