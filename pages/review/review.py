"""Verifying a task's sessions one after another."""

import streamlit as st

from turnscore.core.learning.split import readiness
from turnscore.core.reviewing.queues import QUEUES, Leases, Queue, ReviewCursor
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.review.awaiting import show_awaiting, show_queue_end
from turnscore.pages.review.desk import show_desk
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import explained, heading
from turnscore.pages.widgets.text import escape, t

LEASES = Leases()


def show() -> None:
    if "task" not in st.query_params:
        show_awaiting()
        return
    task = get_task(shared_store(), url.number("task"))
    scoring = get_scoring(shared_store(), task.scoring_id)
    with heading(escape(task.name)):
        routes.link("task", t("Figures"), "monitoring", id=task.id)
        routes.link("task", t("Agreement"), "handshake", id=task.id, tab="agreement")
        routes.link("optimise", t("Optimise the rule"), "auto_fix_high", rule=scoring.rule.rule_id)
    _work(task, _walk(scoring))


@st.fragment
@explained()  # the frame does not surround a fragment's own runs
def _work(task: Task, walk: ReviewCursor) -> None:
    _holder()
    show_desk(task, walk)
    if walk.number is None:
        show_queue_end(task, walk)
    show_unlocking(walk.scoring.rule.rule_id)  # last, so that the next session does not wait for the count


def _walk(scoring: Scoring) -> ReviewCursor:
    """It lasts as long as the browser tab, and starts again where the URL asks for another place."""
    key = f"walk-{scoring.task_id}"
    queue: Queue = next((name for name in QUEUES if name == st.query_params.get("queue")), "unverified")
    number = url.number("n") or None
    walk: ReviewCursor | None = st.session_state.get(key)
    if walk is None:
        walk = st.session_state[key] = ReviewCursor(shared_store(), scoring, LEASES, _holder())
    else:
        walk.refresh(scoring)
    if number is None or (queue, number) != (walk.queue, walk.number):
        walk.start(queue, number)
    return walk


@st.cache_resource(scope="session", on_release=LEASES.release, show_spinner=False)
def _holder() -> object:
    """Stands for this browser tab, whose lease ends as soon as it is closed or reloaded."""
    return st.session_state.setdefault("lease-holder", object())


def show_unlocking(rule_id: int) -> None:
    ready = readiness(shared_store(), rule_id)
    if ready.unlocked:
        label = t("Enough is verified to learn a better rule")
        routes.link("optimise", label, "auto_fix_high", rule=rule_id)
    else:
        st.caption(
            t(
                "Towards a better rule: {verified:,} verified ({to_verify:,} needed), {corrected:,} of them corrected "
                "({to_correct:,} needed).",
                verified=ready.have.verified,
                to_verify=ready.need.verified,
                corrected=ready.have.corrected,
                to_correct=ready.need.corrected,
            )
        )
