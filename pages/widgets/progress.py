from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from turnscore.core.analysis.formats import duration
from turnscore.core.background.lifecycle import all_running
from turnscore.core.background.work import Work
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.text import say, t


@contextmanager
def redrawn_if_work_ends() -> Iterator[None]:
    """Work that ends after a view has read its rows, and before it draws the progress, would stay "running"."""
    before = all_running(shared_store())
    yield
    if any(work not in all_running(shared_store()) for work in before):
        st.rerun()


def _count(done: int, total: int) -> str:
    return t("{done:,} of {total:,}", done=done, total=total)


def live_progress(
    work: Work, on_stop: Callable[[], None] | None = None, count: Callable[[int, int], str] = _count
) -> None:
    """For background work of any kind, with a button if it can be stopped here."""
    with row(wrap=False):
        with st.container():
            _bar(work, count)
        if on_stop:
            st.button(t("Stop"), f"stop-{id(work)}", icon=":material/stop:", size="small", on_click=on_stop)


@st.fragment(run_every=1)
def _bar(work: Work, count: Callable[[int, int], str]) -> None:
    """Redraws itself each second, and the whole page once the work ends."""
    if work.finished.is_set():
        st.rerun()
    text = count(work.done, work.total)
    if work.stage:
        text = t("{stage}: {progress}", stage=work.stage, progress=text) if work.total else say(work.stage)
    if work.stop.is_set():
        text += " · " + t("Stopping…")
    elif (left := work.seconds_left) is not None:
        text += " · " + t("about {time} left", time=duration(max(left, 1)))
    st.progress(min(1.0, work.done / work.total) if work.total else 0.0, text)
