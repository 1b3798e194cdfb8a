"""A task's session filter, which lives in the URL so that the list and the session view share it."""

import streamlit as st

from turnscore.core.analysis.summary import CAUSES
from turnscore.core.findings.summary import problem_name
from turnscore.core.judging import checks
from turnscore.core.store.findings import get_findings
from turnscore.core.store.optimisations import learned_from
from turnscore.core.store.sessions import Filter, session_tags
from turnscore.core.store.tallies import cause_counts, check_counts
from turnscore.core.values.records import Scoring, Task
from turnscore.core.values.scores import SCORES
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets import url
from turnscore.pages.widgets.conversation import ENDINGS
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.scores import STATES, score_label
from turnscore.pages.widgets.text import language, t, t_plain

PAGE = 20  # sessions on a page of the list
PARAMS = ("q", "score", "state", "tag", "judge", "person", "problem", "check", "cause", "ending", "reply", "unlearned")


def filter_params() -> dict[str, str]:
    return {name: st.query_params[name] for name in PARAMS if name in st.query_params}


def current_filter(scoring: Scoring) -> Filter:
    params = filter_params()
    state = params.get("state", "")

    def scores(name: str) -> tuple[int, ...]:
        return tuple(score for score in SCORES if str(score) in params.get(name, ""))

    return Filter(
        search=params.get("q", ""),
        scores=scores("score"),
        states=tuple(known for known in STATES if known == state),
        verified={"verified": True, "unverified": False}.get(state),
        excluded=True if state == "excluded" else None,
        tag=params.get("tag"),
        judge_score=next(iter(scores("judge")), None),
        verified_score=next(iter(scores("person")), None),
        problem=url.number("problem") if "problem" in params else None,
        failed_check=params.get("check"),
        cause=params.get("cause"),
        ending=params.get("ending"),
        reply=params.get("reply"),
        without_cases=frozenset(learned_from(shared_store(), scoring.rule.id) if "unlearned" in params else ()),
    )


def show_filter(task: Task, scoring: Scoring) -> Filter:
    scores = {"": t_plain("Any score"), "01": t_plain("Below 2")} | {str(score): score_label(score) for score in SCORES}
    states = {"": t_plain("Any state")} | {str(state): label.text(language()) for state, label in STATES.items()}
    states |= {"verified": t_plain("Verified"), "unverified": t_plain("Not verified"), "excluded": t_plain("Excluded")}
    with row():
        url.search(t_plain("Search by session ID or text"))
        url.choice(st.selectbox, t("Score"), "score", scores, label_visibility="collapsed", width=160)
        url.choice(st.selectbox, t("State"), "state", states, label_visibility="collapsed", width=160)
        for name, (title, options) in _choices(task, scoring).items():
            if linked_to := st.query_params.get(name):  # what matches nothing must still show, to be cleared
                options.setdefault(linked_to, linked_to)
            if options:
                url.choice(st.selectbox, title, name, {"": title} | options, label_visibility="collapsed", width=190)
        wanted = current_filter(scoring)
        linked = {  # set by links from charts, and shown here so that they can be cleared
            "problem": wanted.problem is not None and _problem_label(scoring, wanted.problem),
            "unlearned": bool(wanted.without_cases) and t("Not learned from"),
            "reply": wanted.reply and t("One failing reply"),
            "judge": wanted.judge_score is not None and t("Judge: {score}", score=score_label(wanted.judge_score)),
            "person": wanted.verified_score is not None
            and t("Verified: {score}", score=score_label(wanted.verified_score)),
        }
        for name, label in linked.items():
            if label:
                st.button(label, icon=":material/close:", on_click=url.put, kwargs={name: None})
    return wanted


def _choices(task: Task, scoring: Scoring) -> dict[str, tuple[str, dict[str, str]]]:
    """By URL parameter, its label and the values that this task has."""
    store, chosen = shared_store(), language()
    failed = [count.check for count in check_counts(store, scoring) if count.failed]
    causes = [cause for cause, count in cause_counts(store, scoring).items() if count]
    endings = ENDINGS if task.type == "simulation" else {}
    return {
        "tag": (t_plain("Any tag"), {tag: tag for tag in session_tags(store, task.id)}),
        "check": (t_plain("Any check"), {check: f"✗ {checks.label(check).text(chosen)}" for check in failed}),
        "cause": (t_plain("Any cause"), {cause: CAUSES[cause].text(chosen) for cause in causes}),
        "ending": (t_plain("Any ending"), {ending: words.text(chosen) for ending, words in endings.items()}),
    }


def _problem_label(scoring: Scoring, number: int) -> str:
    found = get_findings(shared_store(), scoring.id)
    return t("Problem: {name}", name=problem_name(found, number)) if found else t("One problem only")
