"""Which version to trust, and each one's figures."""

from collections.abc import Sequence

import streamlit as st

from core.analysis.comparing.rule_comparison import RuleComparison, Side
from core.analysis.report.rules import coverage_notes, verdict_blocks
from core.store.judging.rules import versions_of
from core.store.scores.score_pairs import Pairing
from core.workspace import shared_store
from pages import routes
from pages.compare_parts.blocks import show_blocks
from pages.rule_parts.adopting import offer_restore
from pages.widgets.agreement import show_agreement
from pages.widgets.scores import show_quality
from pages.widgets.text import escape, t


def show_verdict(comparison: RuleComparison, pairing: Pairing, names: Sequence[str]) -> None:
    with st.container(border=True):
        show_blocks(verdict_blocks(comparison, names))
        if comparison.closer and comparison.closer.verdict != "unclear":
            trusted = (pairing.second if comparison.closer.verdict == "better" else pairing.first)[0].rule
            if versions := versions_of(shared_store(), trusted.rule_id):
                offer_restore(trusted, versions[0])
        elif comparison.disputed:
            task_id = max(comparison.disputed, key=comparison.disputed.__getitem__)
            routes.link("review", t("Verify where they differ"), "fact_check", task=task_id, queue="doubtful")


def show_sides(comparison: RuleComparison, pairing: Pairing, names: Sequence[str]) -> None:
    sides = comparison.first, comparison.second
    for column, side, name in zip(st.columns(2, border=True), sides, names, strict=True):
        with column:
            st.subheader(escape(name), anchor=False)
            _agreement(side)
            show_quality(side.quality)
    show_blocks(coverage_notes(comparison, pairing))


def _agreement(side: Side) -> None:
    found = side.agreement
    if not found.count:
        return
    with st.container(horizontal=True, wrap=False):
        show_agreement(found)
        st.metric(t("Verified"), f"{found.count:,}", help=t("A conversation verified in several tasks counts once."))
