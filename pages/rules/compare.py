"""Two rule versions on the same sessions: which to trust, what differs, and whose scores moved."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from turnscore.core.analysis.comparing.rule_comparison import (
    Method,
    RuleComparison,
    RuleSide,
    compare_rules,
    differ_in_words_alone,
    pairing_of,
    same_judge,
    sessions_in_cell,
)
from turnscore.core.background.work import Work
from turnscore.core.reports.render import BLOCK_STYLE
from turnscore.core.reports.rules import COST, cost_of, coverage_notes, rules_report, verdict_blocks
from turnscore.core.store.rules import versions_of
from turnscore.core.store.score_pairs import Pairing
from turnscore.core.store.sessions import Session
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import SCORES, Grade
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.rules.actions import offer_restore
from turnscore.pages.rules.compare_choosing import choose_methods, choose_scope, offer_missing, work_in_hand
from turnscore.pages.rules.criteria import show_diff
from turnscore.pages.widgets import url
from turnscore.pages.widgets.agreement import show_agreement
from turnscore.pages.widgets.conversation import grade_html
from turnscore.pages.widgets.layout import heading
from turnscore.pages.widgets.matrix import clicked_cell
from turnscore.pages.widgets.pickers import judge_label
from turnscore.pages.widgets.progress import redrawn_if_work_ends
from turnscore.pages.widgets.reports import download_report, show_blocks
from turnscore.pages.widgets.scores import score_label, show_quality
from turnscore.pages.widgets.text import escape, language, one_line, say, t, t_plain


@redrawn_if_work_ends()
def show() -> None:
    busy = work_in_hand()
    scorings, methods = choose_scope()
    st.html(BLOCK_STYLE)
    bar = heading(t("Compare rule versions"))
    if len(methods) < 2:
        st.info(t("There is only one version so far. Edit or optimise the rule, then come back to compare."))
        return
    first, second = choose_methods(t("Rule version"), methods, scorings, _method_label)
    names = _rule_label(first), _rule_label(second)
    if not same_judge(first, second):
        names = _method_label(first), _method_label(second)
        if first.rule.id != second.rule.id:
            st.warning(t("The judges differ too, so a change may come from the judge and not from the rule."))
    if differ_in_words_alone(first, second):
        st.warning(
            t(
                "The key-content judge uses only the thresholds, and these two have the same. To compare their "
                "wording, re-score a task by each with a judge model."
            )
        )
    show_comparison(scorings, (first, second), names, busy, bar)


def _rule_label(method: Method) -> str:
    earlier = " = ".join(f"v{number}" for number in method.same_as)
    label = f"{method.rule.label} (= {earlier})" if earlier else method.rule.label
    added = len(method.rule.added_checks)
    return f"{label} + {t_plain('{n} {n:check|checks}', n=added)}" if added else label


def _method_label(method: Method) -> str:
    return f"{_rule_label(method)} · {judge_label(method.judge)}"


def show_comparison(
    scorings: Sequence[Scoring],
    methods: tuple[Method, Method],
    names: Sequence[str],
    busy: Mapping[int, Work],
    bar: DeltaGenerator,
) -> None:
    first, second = methods
    pairing = pairing_of(scorings, first, second)
    comparison = compare_rules(shared_store(), pairing) if pairing.first else None
    if comparison:
        with bar:
            download_report(partial(rules_report, comparison, pairing, names, language()), "rules")
        show_verdict(comparison, pairing, names)
        show_sides(comparison, pairing, names)
    else:
        st.info(t("No task has been scored by both yet. A re-score calls no bot and keeps the earlier scores."))
    offer_missing(scorings, methods, names, busy)
    if first.rule.id != second.rule.id:
        with st.container(border=True):
            st.subheader(t("From {first} to {second}", first=first.rule.label, second=second.rule.label), anchor=False)
            show_diff(first.rule.criteria, second.rule.criteria)
    if comparison:
        with st.container(border=True):
            show_changes(comparison, pairing, names)


def show_verdict(comparison: RuleComparison, pairing: Pairing, names: Sequence[str]) -> None:
    with st.container(border=True):
        show_blocks(verdict_blocks(comparison, names))
        if comparison.trusted:
            trusted = getattr(pairing, comparison.trusted)[0].rule
            rules_differ = pairing.first[0].rule.criteria != pairing.second[0].rule.criteria
            if rules_differ and (versions := versions_of(shared_store(), trusted.rule_id)):
                offer_restore(trusted.with_checks(()), versions[0])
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
            if pairing.first[0].judge.is_model or pairing.second[0].judge.is_model:
                cost, beneath = cost_of(side)
                st.metric(say(COST), cost, say(beneath), delta_color="off", delta_arrow="off")
    show_blocks(coverage_notes(comparison, pairing))


def _agreement(side: RuleSide) -> None:
    found = side.agreement
    if not found.count:
        return
    with st.container(horizontal=True, wrap=False):
        show_agreement(found)
        st.metric(t("Verified"), f"{found.count:,}", help=t("A conversation verified in several tasks counts once."))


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
    question = one_line(next((turn.question for turn in turns if turn.question), ""))
    label = f"{t('Session {id}', id=after.session_id)} · {escape(question)}"
    routes.link("session", label, "chat", task=after.task_id, n=after.number)
    for column, session, name in zip(st.columns(2), (before, after), names, strict=True):
        column.html(grade_html(session.verdict.session if session.verdict else None, name))
    if after.verified_score is not None:
        st.html(grade_html(Grade(after.verified_score, after.verified_reason or ""), t_plain("Verified")))
