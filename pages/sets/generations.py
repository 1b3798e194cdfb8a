"""A set's generations: how far the latest has come, and the earlier ones."""

import streamlit as st

from turnscore.core.background.lifecycle import all_running
from turnscore.core.generation import runner
from turnscore.core.generation.report import DROPS, FileResult, file_results, summary
from turnscore.core.store.generations import Generation, Kind, generations_of
from turnscore.core.store.sets import CaseSet
from turnscore.core.store.work import UNFINISHED
from turnscore.core.values.i18n import Message
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.text import escape, language, say, t, when

PAGE = 5
KINDS: dict[Kind, Message] = {
    "questions": Message("Single-turn cases"),
    "conversations": Message("Conversations with follow-ups"),
    "unanswerable": Message("Unanswerable questions"),
    "false-premises": Message("False premises"),
    "drafts": Message("Draft answers"),
    "scenarios": Message("Scenarios"),
    "phrasings": Message("Other phrasings"),
}


def show_history(case_set: CaseSet) -> None:
    st.subheader(t("Generation history"), anchor=False)
    history = generations_of(shared_store(), case_set.id)
    if not history:
        st.caption(t("Nothing has been generated for this set yet."))
    for generation in url.page_of(history, PAGE):
        with st.container(border=True, gap="xsmall", key=f"generation-{generation.id}"):
            _card(generation, latest=generation is history[0])
    url.pager(len(history), PAGE)


def _card(generation: Generation, latest: bool) -> None:
    store, unfinished = shared_store(), generation.status in UNFINISHED
    with row(wrap=False):
        if work := runner.work_on(store, generation.id):
            live_progress(work, lambda: runner.stop(store, generation.id), _count)
        else:
            st.markdown(f"**{tally(generation)}**", width="stretch")
        if generation.generated and generation.kind == "drafts":
            routes.link("set", t("Check the drafts"), "arrow_forward", id=generation.set_id, answers=1)
        elif generation.generated:
            tab = "scenarios" if generation.kind == "scenarios" else "scripts"
            routes.link("set", t("Check the cases"), "arrow_forward", id=generation.set_id, tab=tab, state="generated")
    about = (generation.model.label, generation.author, when(generation.created_at))
    st.caption(" · ".join([say(KINDS[generation.kind]), *map(escape, about)]))
    if not unfinished:
        files = file_results(store, generation, language())
        if notes := summary(generation, files):
            st.warning(" ".join(map(say, notes)))
        if files or generation.dropped:
            with st.expander(t("Details"), expanded=latest):
                _details(generation, files)


def _details(generation: Generation, files: list[FileResult]) -> None:
    rows = [
        {
            t("File"): escape(file.name),
            t("Result"): state_badge(file.state),
            t("Cases"): file.generated,
            **({t("Cause"): escape(file.error or "")} if any(each.error for each in files) else {}),
        }
        for file in sorted(files, key=lambda each: not each.error)
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    for reason, count in generation.dropped.items():
        st.caption(t("{n:,} dropped: {reason}", n=count, reason=DROPS[reason]))


# Of a generation, and of each of its files.
STATES = {
    "waiting": ("gray", Message("Waiting")),
    "running": ("blue", Message("Running")),
    "done": ("green", Message("Done")),
    "partial": ("orange", Message("Partly done")),
    "failed": ("red", Message("Failed")),
    "empty": ("orange", Message("No cases")),
    "unused": ("gray", Message("Not used")),
}


def state_badge(state: str) -> str:
    colour, label = STATES[state]
    return f":{colour}-badge[{say(label)}]"


def _count(generated: int, requested: int) -> str:
    return t("{n:,} of {requested:,} generated", n=generated, requested=requested)


def tally(generation: Generation) -> str:
    return f"{state_badge(generation.status)} {_count(generation.generated, generation.requested)}"


def generation_notice(set_id: int) -> None:
    """The generation under way, or else the latest."""
    if history := generations_of(shared_store(), set_id):
        with row():
            if not show_progress(set_id):
                st.markdown(tally(history[0]))
            routes.link("generate", t("Generation history"), "history", set=set_id)


def show_progress(set_id: int) -> bool:
    """Of the set's generation that is under way. Returns whether there is one."""
    works = [work for work in all_running(shared_store()) if work.group == runner.group_of(set_id)]
    if works:
        with st.container(width=400):
            live_progress(works[0], count=_count)
    return bool(works)
