"""Which version to trust, and each one's figures."""

from collections.abc import Sequence

import streamlit as st

from core.analysis.comparing.rule_comparison import RuleComparison, Side
from core.store.scores.score_pairs import Pairing
from pages.widgets.agreement import show_agreement
from pages.widgets.scores import show_quality
from pages.widgets.text import escape, t
from pages.widgets.verify_more import verify_more_link


def show_verdict(comparison: RuleComparison, pairing: Pairing, names: Sequence[str]) -> None:
    closer = comparison.closer
    if closer is None:
        st.info(t("**Cannot tell yet which to trust.** That takes verified sessions that neither was optimised on."))
    else:
        evidence = t(
            "Of {n:,} verified sessions, people sided with {first} on {lost:,} and with {second} on {gained:,}. The "
            "rest do not tell the two apart.",
            n=closer.pairs,
            first=names[0],
            second=names[1],
            lost=closer.lost,
            gained=closer.gained,
        )
        if closer.verdict == "unclear":
            st.info(f"{t('**Cannot tell which to trust.** Any difference could be noise.')} {evidence}")
        else:
            name = names[closer.verdict == "better"]
            st.success(f"{t('**Trust {name}.** It agrees with people more, beyond noise.', name=name)} {evidence}")
    if closer is None or closer.verdict == "unclear":
        verify_more_link(pairing.second)


def show_sides(comparison: RuleComparison, pairing: Pairing, names: Sequence[str]) -> None:
    sides = comparison.first, comparison.second
    for column, side, name in zip(st.columns(2, border=True), sides, names, strict=True):
        with column:
            st.subheader(escape(name), anchor=False)
            _agreement(side)
            show_quality(side.quality)
    notes = [
        t(
            "The judge's own scores of the sessions that both scored. Sessions: {sessions:,}. Tasks: {tasks:,}.",
            sessions=comparison.first.quality.scored,
            tasks=len(pairing.first),
        )
    ]
    if comparison.unpaired:
        notes.append(f":orange[{t('Left out for want of a score from both: {n:,}.', n=comparison.unpaired)}]")
    if comparison.learned:
        notes.append(t("Left out of agreement because a version was optimised on them: {n:,}.", n=comparison.learned))
    st.caption(" ".join(notes))


def _agreement(side: Side) -> None:
    found = side.agreement
    if not found.count:
        return
    with st.container(horizontal=True, wrap=False):
        show_agreement(found)
        st.metric(t("Verified"), f"{found.count:,}", help=t("A conversation verified in several tasks counts once."))
