"""A change on a card or a page: its verdict, what it rests on, and its warnings."""

import streamlit as st

from turnscore.core.analysis.change import Change
from turnscore.core.analysis.formats import signed
from turnscore.core.analysis.readings import change_between
from turnscore.core.analysis.trends import Point
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.text import say, t, when

MOST_FINDINGS = 4
COLOURS = {"better": "green", "worse": "red", "unclear": "gray"}
ICONS = {"better": ":material/trending_up: ", "worse": ":material/trending_down: ", "unclear": ""}


def show_verdict(change: Change) -> None:
    """The badge is never without its reasons."""
    colour = "orange" if change.why_no_verdict and change.tone == "unclear" else COLOURS[change.tone]
    st.markdown(f":{colour}-badge[{ICONS[change.tone]}{say(change.label)}]")
    for finding, tone in change.findings[:MOST_FINDINGS]:
        st.markdown(f":small[:{COLOURS[tone]}[{say(finding)}]]")
    if more := len(change.findings[MOST_FINDINGS:]):
        st.caption(t("And {n:,} more.", n=more))
    for warning in change.warnings:
        st.markdown(f":small[:orange[{say(warning)}]]")


def since(change: Change, earlier: str) -> str:
    """The text of a link to the evidence. Differences that give no verdict are not put on a card."""
    if change.why_no_verdict:
        return t("Compare with {earlier}", earlier=earlier)
    usable, high = (signed(rate.difference) for rate in change.rates)
    return t("Since {earlier}: usable {usable} points, high-usable {high}", earlier=earlier, usable=usable, high=high)


def show_change(before: Point, point: Point) -> None:
    change, old, new = change_between(shared_store(), before, point), before.task.bot, point.task.bot
    earlier = f"v{old.number}" if old and new and old.number != new.number else when(before.task.created_at)
    with st.container(gap="xxsmall"):
        show_verdict(change)
        link_to_comparison(since(change, earlier), before, point)
        if change.rates and before.task.cases_hash != point.task.cases_hash:
            st.caption(t("The change is over the cases that both tasks scored."))


def link_to_comparison(label: str, before: Point, point: Point) -> None:
    """Of these very scorings, whichever are current."""
    tasks, scorings = f"{before.task.id},{point.task.id}", f"{before.scoring.id},{point.scoring.id}"
    routes.link("compare", label, "compare_arrows", tasks=tasks, scorings=scorings)
