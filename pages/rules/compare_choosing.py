"""Choosing what to compare, and re-scoring what one side has not scored."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from turnscore.core.analysis.comparing.rivals import versions_for_task, versions_of_rule
from turnscore.core.analysis.comparing.rule_comparison import Method, rivals_of
from turnscore.core.background.work import Work
from turnscore.core.store import rules
from turnscore.core.store.tasks import get_task, list_tasks, scorings_of
from turnscore.core.tasks import control
from turnscore.core.values.records import Scoring
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.pickers import pick_task
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.task_actions import offer_rescore
from turnscore.pages.widgets.text import escape, t


def work_in_hand() -> dict[int, Work]:
    """By task ID. Asked before the scores are read, so that a re-score that ends in between still redraws the page."""
    store = shared_store()
    return {task.id: work for task in list_tasks(store) if (work := control.work_on(store, task.id))}


def choose_scope() -> tuple[list[Scoring], list[Method]]:
    """The scorings of one task or of one rule, and the methods to choose from."""
    store = shared_store()
    if "task" in st.query_params:
        task = get_task(store, url.number("task"))
        routes.link("task", escape(task.name), "arrow_back", id=task.id)
        return versions_for_task(store, task.id)
    rule = rules.get_rule(store, url.number("rule"))
    routes.link("rule", escape(rule.name), "arrow_back", id=rule.rule_id)
    return versions_of_rule(store, rule.rule_id)


def choose_methods(
    label: str, methods: Sequence[Method], scorings: Sequence[Scoring], name_of: Callable[[Method], str]
) -> tuple[Method, Method]:
    by_key = {method.key: method for method in methods}
    left, right = st.columns(2)

    def choose(label: str, name: str, among: Sequence[Method]) -> Method:
        options = {method.key: name_of(method) for method in among}
        return by_key[url.choice(st.selectbox, label, name, options, url.held(name, among[0].key))]

    with right:
        second = choose(t("Against"), "b", methods)
    with left:
        first = choose(label, "a", rivals_of(second, methods, scorings))
    return first, second


def offer_missing(
    scorings: Sequence[Scoring], methods: Sequence[Method], names: Sequence[str], busy: Mapping[int, Work]
) -> None:
    store, scored = shared_store(), {scoring.task_id for scoring in scorings}
    tasks = [task for task in list_tasks(store) if task.id in scored]
    for task in tasks:
        if task.id in busy:
            live_progress(busy[task.id])
    for method, name in zip(methods, names, strict=True):
        key = method.key
        done = {scoring.task_id for scoring in scorings if scoring.method == key}
        alike = {scoring.task_id for scoring in scorings if scoring.rule.added_checks == method.rule.added_checks}
        lacking = [task for task in tasks if task.id in alike - done and task.id not in busy]
        if not lacking:
            continue
        with row(vertical_alignment="bottom", width=640):
            label = t("Tasks that {name} has not scored: {n:,}", name=name, n=len(lacking))
            chosen = pick_task(label, lacking, key=key)
            if st.button(t("Re-score"), icon=":material/grading:", key=f"rescore-{key}"):
                offer_rescore([chosen], rule=method.rule, judge=method.judge, for_comparison=True)
        if any(scoring.method == key for scoring in scorings_of(store, chosen.id)):
            label = f":orange[{t('Its last re-score stopped early or scored nothing')}]"
            routes.link("task", label, "warning", id=chosen.id)
