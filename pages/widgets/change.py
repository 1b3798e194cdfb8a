"""How a task stands against the one before it, with the verdict and warnings of the full comparison."""

import streamlit as st

from turnscore.core.analysis.comparing.comparison_text import signed
from turnscore.core.analysis.readings import Step, step_between
from turnscore.core.analysis.trends import Point
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.text import say, t, when

MOST_BREACHES = 4


def show_change(before: Point, point: Point) -> None:
    step = step_between(shared_store(), before, point)
    if step.usable is None or step.high_usable is None:
        st.caption(t("It shares no scored cases with the task before."))
        return
    old, new = before.task.bot, point.task.bot
    since = t(
        "Since {earlier}: usable {usable} points, high-usable {high}",
        earlier=f"v{old.number}" if old and new and old.number != new.number else when(before.task.created_at),
        usable=signed(step.usable.difference),
        high=signed(step.high_usable.difference),
    )
    with st.container(gap="xxsmall"):
        st.markdown(_badge(step))
        for breach in step.breaches[:MOST_BREACHES]:
            st.markdown(f":small[:red[{say(breach)}]]")
        if more := len(step.breaches[MOST_BREACHES:]):
            st.markdown(f":small[:red[{t('And {n:,} more.', n=more)}]]")
        link_to_comparison(since, before, point)
        for warning in step.warnings:
            st.markdown(f":small[:orange[{say(warning)}]]")
        if not step.whole:
            st.caption(t("The change is over the {n:,} {n:case|cases} that both tasks scored.", n=step.paired))


def link_to_comparison(label: str, before: Point, point: Point) -> None:
    """Of these very scorings, whichever are current."""
    tasks, scorings = f"{before.task.id},{point.task.id}", f"{before.scoring.id},{point.scoring.id}"
    routes.link("compare", label, "compare_arrows", tasks=tasks, scorings=scorings)


def verdict_badge(verdict: str) -> str:
    """Any verdict but the three is one that was withheld."""
    badges = {
        "better": f":green-badge[:material/trending_up: {t('Better: more than noise')}]",
        "worse": f":red-badge[:material/trending_down: {t('Worse: more than noise')}]",
        "unclear": f":gray-badge[{t('Could be noise')}]",
    }
    return badges.get(verdict, f":orange-badge[{t('No verdict')}]")


def _badge(step: Step) -> str:
    if step.breaches:
        return f":red-badge[:material/block: {t('Worse: a hard requirement newly fails')}]"
    return verdict_badge("" if step.in_doubt else step.verdict)
