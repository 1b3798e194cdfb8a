"""Two rule versions on the same sessions: which to trust, what differs, and whose scores moved."""

from functools import partial

import streamlit as st

from core.analysis.comparing.rule_comparison import compare_rules, differ_in_words_alone, pairing_of, same_judge
from core.analysis.report.render import BLOCK_STYLE
from core.analysis.report.rules import rules_report
from core.workspace import shared_store
from pages.compare_rule_parts.changes import show_changes
from pages.compare_rule_parts.choosing import choose_methods, choose_scope, offer_missing, work_in_hand
from pages.compare_rule_parts.verdict import show_sides, show_verdict
from pages.widgets.criteria_diff import show_diff
from pages.widgets.layout import heading
from pages.widgets.pickers import judge_label
from pages.widgets.progress import redrawn_if_work_ends
from pages.widgets.text import language, t


@redrawn_if_work_ends()
def show() -> None:
    busy = work_in_hand()
    scorings, methods = choose_scope()
    st.html(BLOCK_STYLE)
    bar = heading(t("Compare rule versions"))
    if len(methods) < 2:
        st.info(t("There is only one version so far. Edit or optimise the rule, then come back to compare."))
        return
    first, second = choose_methods(methods, scorings)
    names = first.rule.label, second.rule.label
    if not same_judge(first, second):
        names = f"{names[0]} · {judge_label(first.judge)}", f"{names[1]} · {judge_label(second.judge)}"
        if first.rule.id != second.rule.id:
            st.warning(t("The judges differ too, so a change may come from the judge and not from the rule."))
    if differ_in_words_alone(first, second):
        st.warning(
            t(
                "The key-content judge uses only the thresholds, and these two have the same. To compare their "
                "wording, re-score a task by each with a judge model."
            )
        )

    pairing = pairing_of(scorings, first, second)
    comparison = compare_rules(shared_store(), pairing) if pairing.first else None
    if comparison:
        report = partial(rules_report, comparison, pairing, names, language())
        bar.download_button(
            t("Download report"), report, "rules.html", on_click="ignore", icon=":material/download:", size="small"
        )
        show_verdict(comparison, pairing, names)
        show_sides(comparison, pairing, names)
    else:
        st.info(t("No task has been scored by both yet. A re-score calls no bot and keeps the earlier scores."))
    offer_missing(scorings, (first, second), names, busy)
    if first.rule.id != second.rule.id:
        with st.container(border=True):
            st.subheader(t("From {first} to {second}", first=first.rule.label, second=second.rule.label), anchor=False)
            show_diff(first.rule.criteria, second.rule.criteria)
    if comparison:
        with st.container(border=True):
            show_changes(comparison, pairing, names)
