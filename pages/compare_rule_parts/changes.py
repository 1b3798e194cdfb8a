"""The matrix of score changes, and the sessions behind a cell."""

from collections.abc import Sequence

import streamlit as st

from core.analysis.comparing.rule_comparison import RuleComparison, sessions_in_cell
from core.store.scores.score_pairs import Pairing
from core.store.scores.sessions import Session
from core.values import SCORES, Grade
from core.workspace import shared_store
from pages import routes
from pages.widgets import url
from pages.widgets.conversation import grade_html
from pages.widgets.matrix import clicked_cell
from pages.widgets.scores import score_label
from pages.widgets.text import escape, t, t_plain

PAGE = 5
CELLS = {f"{first}{second}": (first, second) for first in SCORES for second in SCORES}


def show_changes(comparison: RuleComparison, pairing: Pairing, names: Sequence[str]) -> None:
    changes = comparison.changes
    moved = {(first, second): changes[first][second] for first, second in CELLS.values() if first != second}
    st.subheader(t("Scores that changed: {n:,}", n=comparison.changed), anchor=False)
    st.caption(t("Click a number to read its sessions."))
    if clicked := clicked_cell(changes, escape(names[0]), escape(names[1]), "changes"):
        url.put(cell=f"{clicked[0]}{clicked[1]}", page=None)
    first, second = CELLS.get(st.query_params.get("cell", "")) or max(moved, key=moved.__getitem__)
    count = changes[first][second]
    if not count:
        return
    st.markdown(f"**{score_label(first)} → {score_label(second)}** ({count:,})")
    places = url.page_of(range(count), PAGE)
    for before, after in sessions_in_cell(shared_store(), pairing, first, second, slice(places[0], places[-1] + 1)):
        with st.container(border=True, gap="xsmall"):
            _session(before, after, names)
    url.pager(count, PAGE)


def _session(before: Session, after: Session, names: Sequence[str]) -> None:
    turns = after.transcript.turns if after.transcript else ()
    question = " ".join(next((turn.question for turn in turns if turn.question), "")[:120].split())
    label = f"{t('Session {id}', id=after.session_id)} · {escape(question)}"
    routes.link("session", label, "chat", task=after.task_id, n=after.number)
    for column, session, name in zip(st.columns(2), (before, after), names, strict=True):
        column.html(grade_html(session.verdict.session if session.verdict else None, name))
    if after.verified_score is not None:
        st.html(grade_html(Grade(after.verified_score, after.verified_reason or ""), t_plain("Verified")))
