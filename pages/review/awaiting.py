"""What to verify next: the tasks with sessions left, and the end of a queue."""

import streamlit as st

from turnscore.core.analysis.awaiting import Progress, awaiting_review
from turnscore.core.reviewing.queues import QUEUES, ReviewCursor
from turnscore.core.reviewing.verifying import MOST_IN_A_DRAW, draw_audit
from turnscore.core.store.opinions import awaiting_opinion, conflicts
from turnscore.core.values.records import Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import fields, url
from turnscore.pages.widgets.agreement import show_corrected
from turnscore.pages.widgets.layout import explained, heading, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.task_card import task_card
from turnscore.pages.widgets.text import say, t, t_plain

PAGE = 8


def show_awaiting() -> None:
    heading(t("Review"))
    search = url.search(t_plain("Search by name"))
    awaiting = awaiting_review(shared_store(), search)
    if not awaiting:
        st.info(t("Nothing matches.") if search else t("Nothing awaits verification. Run a task, then come back."))
        routes.link("tasks", t("Tasks"), "checklist")
    for progress in url.page_of(awaiting, PAGE):
        _card(progress)
    url.pager(len(awaiting), PAGE)


def _card(progress: Progress) -> None:
    task, scoring, figures = progress
    actions, side, _ = task_card(task, scoring, figures, "review", task=task.id)
    offered = {"second": awaiting_opinion(shared_store(), task.id), "conflicts": conflicts(shared_store(), task.id)}
    with actions:
        for queue, label in QUEUES.items():
            if offered.get(queue, True):
                routes.link("review", say(label), "arrow_forward", task=task.id, queue=queue)
    done, total = figures.verified, progress.verifiable
    side.progress(done / max(total, 1), t("{done:,} of {total:,} verified", done=done, total=total))


USUAL_DRAW = 50


def show_queue_end(task: Task, walk: ReviewCursor) -> None:
    left = len(walk.waiting(walk.queue))
    if left:
        st.info(
            t(
                "{n:,} {n:session is|sessions are} left in this queue: you skipped {n:it|them}, or a colleague has "
                "{n:it|them} open.",
                n=left,
            )
        )
    elif walk.queue == "second":
        st.info(t("Nothing awaits your second opinion. Sessions come here once a colleague has verified them."))
    elif walk.queue != "audit":
        st.success(t("Nothing is left in this queue."))
    if walk.queue in ("low", "doubtful") and walk.waiting("audit"):
        st.caption(
            t("Sessions drawn for the random audit are kept out of this queue, so that their scores stay hidden.")
        )
    if task.status == "running":
        st.caption(t("The task is still running, so more sessions may come."))
    if (left or task.status == "running") and st.button(t("Look again"), icon=":material/refresh:"):
        st.rerun()
    if walk.queue == "audit":
        show_corrected(task, walk.scoring)
        _offer_draw(walk, left)
    routes.link("task", t("See how well the judge agrees with people"), "handshake", id=task.id, tab="agreement")


def _offer_draw(walk: ReviewCursor, left: int) -> None:
    size = len(walk.queues.blind)
    if not size:
        st.write(
            t(
                "People tend to verify the sessions that look wrong, and those say little about the rest. Score a "
                "random sample without seeing the judge's verdict, and you get the rate that people would have given "
                "had they verified everything. The draw is kept: it can grow, but it is never drawn again."
            )
        )
    elif unscored := size - len(walk.queues.members["audit"]):
        st.info(t("{n:,} of the drawn sessions {n:waits|wait} for the task to score {n:it|them}.", n=unscored))
    elif not left:
        st.success(t("The random audit of {n:,} {n:session|sessions} is complete.", n=size))
    with row(vertical_alignment="bottom"):
        count = fields.number(t("Sessions to draw"), 1, MOST_IN_A_DRAW, USUAL_DRAW, "audit-draw", step=10, width=200)
        pressed = st.button(t("Draw more") if size else t("Draw a random sample"), type="primary")
    if pressed and count:
        with explained():
            once(draw_audit, shared_store(), walk.scoring, count)
            st.rerun()
