"""A period's conversations, to read, export or keep as cases."""

from datetime import datetime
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
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.logs.labels import label_text
from turnscore.pages.logs.period import cause_text
from turnscore.pages.widgets import url
from turnscore.pages.widgets.add_to_set import add_cases_button
from turnscore.pages.widgets.conversation import note_html, show_chat, turn_html
from turnscore.pages.widgets.layout import row, run_script
from turnscore.pages.widgets.scores import score_label
from turnscore.pages.widgets.text import escape, one_line, t, t_plain

PAGE = 15
SCROLL = 'document.querySelector(".st-key-log-conversations")?.scrollIntoView({behavior: "smooth", block: "center"})'
SCORES_SHOWN = {"all": (), "low": (0, 1), "unusable": (0,)}
BADGES = {2: "green", 1: "orange", 0: "red", None: "gray"}


def show(log: Log, selection: Selection) -> None:
    store, bar = shared_store(), row(key="log-conversations")
    with bar:
        names = {"all": t("All"), "low": t("Scored below 2"), "unusable": t("Unusable")}
        selection, wanted = _narrowed(selection, ListFilter(SCORES_SHOWN[url.switch(t("Score"), "show", names)]))
        total = count_listed(store, log, selection, wanted)
        st.caption(t("{n:,} {n:conversation|conversations}", n=total), width="stretch")

        def rows() -> list[ListedConversation]:
            return listed(store, log, selection, wanted)

        add_cases_button(total, lambda: (each.case for _, each in conversations_of(store, [row.key for row in rows()])))
        with st.popover(t("Export"), icon=":material/download:", disabled=not total):
            for format in get_args(Format):
                st.download_button(
                    format.upper(),
                    lambda format=format: b"".join(export_log(store, log, rows(), format)),  # type: ignore[misc]
                    f"log-{selection.first}.{format}",
                    on_click="ignore",
                    width="stretch",
                )
    places = url.page_of(range(total), PAGE)
    page = {each.key: each for each in listed(store, log, selection, wanted, places[0], PAGE)} if places else {}
    with st.container(gap="xsmall"):
        for key, conversation in conversations_of(store, list(page)):
            _show_one(conversation, page[key], ZoneInfo(log.zone))
    url.pager(total, PAGE)
    if cause := st.query_params.get("cause"):  # its button is a screen above this list
        run_script(f"{SCROLL} // {digest(cause)}")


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


def _show_one(conversation: Conversation, listing: ListedConversation, zone: ZoneInfo) -> None:
    score = t_plain("Not scored") if listing.score is None else score_label(listing.score)
    question = next((turn.said.question for turn in conversation.turns if turn.said.question), "")
    time = (conversation.time or datetime.now(zone)).astimezone(zone)
    words = escape(one_line(question, 90))
    title = f":{BADGES[listing.score]}-badge[{score}] :gray[{time:%m-%d %H:%M}] {words}"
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
