"""Scores and figures on the page. Each score has one colour everywhere, and always its words too."""

from html import escape

from core.analysis.figures import Figures
from core.analysis.formats import EMPTY
from core.i18n import Message
from core.store.results import State
from core.values import SCORES
from pages.widgets.text import language, t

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


def left_out(figures: Figures) -> str:
    """The sessions that a quality figure does not cover, to stand next to it. Empty where there are none."""
    counts = (
        (figures.failed, t("{n:,} failed", n=figures.failed)),
        (figures.unscored, t("{n:,} unscored", n=figures.unscored)),
        (figures.waiting, t("{n:,} still to do", n=figures.waiting)),
    )
    missing = " · ".join(text for count, text in counts if count)
    return missing and f":orange[{missing}]"
