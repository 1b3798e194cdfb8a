import streamlit as st

from core.running.background import Work
from pages.widgets.text import duration, t


@st.fragment(run_every=1)
def live_progress(work: Work) -> None:
    """Redraws itself each second, and the whole page once the work ends."""
    if work.finished.is_set():
        st.rerun()
    text = t("{done:,} of {total:,}", done=work.done, total=work.total)
    if work.stop.is_set():
        text += " · " + t("Stopping…")
    elif (left := work.seconds_left) is not None:
        text += " · " + t("about {time} left", time=duration(max(left, 1)))
    st.progress(min(1.0, work.done / work.total) if work.total else 0.0, text)
