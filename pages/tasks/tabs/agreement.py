"""How well the judge agrees with the people who verified this task."""

import streamlit as st

from turnscore.core.analysis.audit import Agreements, agreements_of
from turnscore.core.analysis.figures import Figures
from turnscore.core.analysis.formats import percent, percent_range
from turnscore.core.analysis.statistics.agreement import Agreement
from turnscore.core.store.opinions import Opinion
from turnscore.core.store.sessions import get_sessions
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets.agreement import show_agreement, show_corrected, show_kappa
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.matrix import clicked_cell
from turnscore.pages.widgets.pickers import scoring_param
from turnscore.pages.widgets.scores import show_share
from turnscore.pages.widgets.text import escape, t

CONFLICTS_SHOWN = 10


def show(task: Task, scoring: Scoring, figures: Figures) -> None:
    found = agreements_of(shared_store(), scoring)
    if found.judge.count:
        summary, matrix = st.columns(2, border=True)
        with summary:
            _summary(found.judge)
            if found.hand_picked and found.judge.count + found.learned < figures.sessions.scored:
                _hand_picked(found.hand_picked, found.audit)
        with matrix:
            _matrix(task, scoring, found.judge, found.learned)
    else:
        st.info(t("Verify some of this task's sessions to see how well the judge agrees with people."))
    if found.learned:
        st.caption(
            t(
                "{n:,} verified {n:session is|sessions are} left out, because the rule learned from {n:it|them}.",
                n=found.learned,
            )
        )
    if found.people.count:
        people, conflicts = st.columns(2, border=True)
        with people:
            _people(found)
        with conflicts:
            _conflicts(task, scoring, found.conflicts)
    show_corrected(task, scoring)
    with row(gap="medium"):
        routes.link("review", t("Verify sessions"), "fact_check", task=task.id)
        routes.link("review", t("Random audit"), "casino", task=task.id, queue="audit")
        routes.link("review", t("Second opinion"), "group", task=task.id, queue="second")
        routes.link("optimise", t("Optimise the rule"), "auto_fix_high", rule=scoring.rule.rule_id)


def _summary(found: Agreement) -> None:
    st.subheader(t("The judge and people, on {n:,} {n:session|sessions}", n=found.count), anchor=False)
    with row():
        show_agreement(found)


def _hand_picked(count: int, audit: Agreement) -> None:
    st.info(
        t(
            "{n:,} of these sessions {n:was|were} picked by hand or imported. People tend to pick the doubtful ones, "
            "so these figures may not hold for the whole task. A random audit tells.",
            n=count,
        )
    )
    if audit.count:
        st.write(
            t(
                "In the random audit alone: the same score on {share} of {n:,} {n:session|sessions} ({range}).",
                share=percent(audit.share),
                n=audit.count,
                range=percent_range(audit.share_interval),
            )
        )


def _people(found: Agreements) -> None:
    st.subheader(t("Two people, on {n:,} {n:session|sessions}", n=found.people.count), anchor=False)
    with row():
        meaning = t("How often a blind second opinion gave the same score. Expect no more of a judge.")
        show_share(t("People agree"), found.people.share, found.people.share_interval, meaning)
        show_kappa(found.people)
    if (judge := found.judge_and_second).count:
        st.write(
            t(
                "The judge matched the second opinion on {share} of {n:,} {n:session|sessions} ({range}).",
                share=percent(judge.share),
                n=judge.count,
                range=percent_range(judge.share_interval),
            )
        )


def _conflicts(task: Task, scoring: Scoring, conflicts: list[Opinion]) -> None:
    st.subheader(t("Conflicts to settle: {n:,}", n=len(conflicts)), anchor=False)
    shown = {each.number: each for each in conflicts[:CONFLICTS_SHOWN]}
    for session in get_sessions(shared_store(), scoring, list(shown)):
        each = shown[session.number]
        scores = escape(f"{each.first_author} {each.first_score} · {each.author} {each.score}")
        label = f"{t('Session {id}', id=session.session_id)} · {scores}"
        routes.link("review", label, "arrow_forward", task=task.id, queue="conflicts", n=session.number)
    if len(conflicts) > len(shown):
        routes.link("review", t("All conflicts"), "arrow_forward", task=task.id, queue="conflicts")


def _matrix(task: Task, scoring: Scoring, found: Agreement, learned: int) -> None:
    st.subheader(t("Where they differ"), anchor=False)
    if cell := clicked_cell(found.matrix, t("Judge"), t("People"), "agreement"):
        wanted = {"judge": cell[0], "person": cell[1], "unlearned": 1 if learned else None}
        routes.go("task", id=task.id, tab="sessions", scoring=scoring_param(task, scoring), **wanted)
    kinder = sum(count for judge, counts in enumerate(found.matrix) for count in counts[:judge])
    harsher = sum(count for judge, counts in enumerate(found.matrix) for count in counts[judge + 1 :])
    st.caption(
        t(
            "The judge scored {higher:,} {higher:session|sessions} higher than people did, and {lower:,} lower. Click "
            "a cell to see its sessions.",
            higher=kinder,
            lower=harsher,
        )
    )
