"""Scores and figures on the page. Each score has one colour everywhere, and always its words too."""

from html import escape

import streamlit as st

from turnscore.core.analysis.figures import Figures, Quality
from turnscore.core.analysis.formats import EMPTY, decimal, percent, percent_range
from turnscore.core.analysis.statistics.intervals import Interval
from turnscore.core.analysis.summary import gap_range
from turnscore.core.store.results import State
from turnscore.core.values.i18n import Message
from turnscore.core.values.scores import SCORES
from turnscore.pages.widgets.text import language, say, t, t_plain

COLOURS = {2: "#21916b", 1: "#d99a1b", 0: "#d9485a"}
STATES: dict[State, Message] = {
    "scored": Message("Scored"),
    "unscored": Message("Unscored"),
    "failed": Message("Failed"),
    "to_score": Message("Not scored yet"),
    "to_play": Message("Not played yet"),
}


def score_label(score: int | None) -> str:
    return EMPTY if score is None else f"{score} {SCORES[score].text(language())}"


def score_html(score: int) -> str:
    return f'<span class="score" style="--colour: {COLOURS[score]}">{escape(score_label(score))}</span>'


def show_share(label: str, share: float | None, interval: Interval | None, meaning: str) -> None:
    beneath = t("The range beneath is the 95% interval: where the rate on many more such cases would probably lie.")
    text = percent_range(interval) if interval else None
    st.metric(label, percent(share), text, delta_color="off", delta_arrow="off", help=f"{meaning} {beneath}")


def show_quality(quality: Quality) -> None:
    """The three figures in a row."""
    usable, high = quality.usable, quality.high_usable
    with st.container(horizontal=True):
        show_share(t("Usable rate"), usable.value, usable.interval, t("The share that scored 1 or 2."))
        show_share(t("High-usable rate"), high.value, high.interval, t("The share that scored 2."))
        st.metric(t("Mean"), decimal(quality.mean))
    if possible := gap_range(quality):
        st.markdown(f":small[:orange[{say(possible)}]]")


def gaps(figures: Figures) -> str:
    """The sessions that a quality figure does not cover, to stand next to it. Empty where there are none."""
    counts = (
        (figures.failed, t_plain("{n:,} failed", n=figures.failed)),
        (figures.unscored, t_plain("{n:,} unscored", n=figures.unscored)),
        (figures.waiting, t_plain("{n:,} still to do", n=figures.waiting)),
    )
    return " · ".join(text for count, text in counts if count)


def left_out(figures: Figures) -> str:
    """`gaps`, for a place that reads Markdown."""
    missing = gaps(figures)
    return missing and f":orange[{missing}]"
