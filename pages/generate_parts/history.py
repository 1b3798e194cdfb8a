"""A set's generations, the newest first."""

import streamlit as st

from core.i18n import Message
from core.running import generating
from core.store.testsets.generations import UNFINISHED, Generation, Kind, generations_of
from core.store.testsets.sets import CaseSet
from core.testsets.generating.report import DROPS, FileResult, file_results, summary
from core.workspace import shared_store
from pages import routes
from pages.widgets import url
from pages.widgets.generation_progress import live_generation, state_badge, tally
from pages.widgets.layout import row
from pages.widgets.text import escape, language, say, t, when

PAGE = 5
KINDS: dict[Kind, Message] = {
    "questions": Message("Single-turn cases"),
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
        if unfinished:
            with st.container():
                live_generation(generation.id)
            if st.button(t("Stop"), f"stop-{generation.id}", icon=":material/stop:", size="small"):
                generating.stop(store, generation.id)
                st.rerun()
        else:
            st.markdown(f"**{tally(generation)}**", width="stretch")
        if generation.generated:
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
