"""The review desk: a browser component that shows one session and sends back what the analyst does.

Scores and text stay in the browser until they are saved, so choosing a score costs no round trip.
"""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from msgspec import convert

from turnscore.core.reviewing.queues import ReviewCursor, Save
from turnscore.core.store.opinions import list_opinions
from turnscore.core.store.sessions import Session
from turnscore.core.store.verifications import session_to_verify
from turnscore.core.testsets.appending import add_session
from turnscore.core.values.authors import current_author
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.records import Task
from turnscore.core.workspace import shared_store
from turnscore.pages.review.markup import bar_html, card_html, outcome_label
from turnscore.pages.widgets import url
from turnscore.pages.widgets.text import t_plain

HERE = Path(__file__).parent
KEY = "desk"

_desk = st.components.v2.component(
    "review_desk",
    html='<div class="desk" tabindex="-1"></div>',
    css=(HERE / "desk.css").read_text("utf-8"),
    js=(HERE / "desk.js").read_text("utf-8"),
    isolate_styles=False,
)


class Answer(NamedTuple):
    """To the action that the browser sent."""

    action_id: str | None = None
    refusal: Message | None = None
    undone: Message | None = None
    added: Message | None = None


def show_desk(task: Task, walk: ReviewCursor) -> None:
    answer: Answer = st.session_state.get("desk-answer", Answer())
    session, html, form = walk.session(), bar_html(walk, answer.undone, answer.added), None
    if session:
        blind = walk.is_blind(session)
        html += card_html(walk, session, blind, answer.refusal)
        form = _form(walk, session, blind)
    data = {
        "html": html,
        # A new store on the same port has tasks with the same IDs, and must not find this one's drafts.
        "task": f"{task.id}-{task.created_at.timestamp()}",
        "person": current_author(),
        "session": form,
        "lastSave": walk.undoable,
        "firstSet": t_plain("Failures found in review"),
        "answered": answer.action_id,
        "refused": answer.refusal is not None,
    }
    st.session_state["desk-answer"] = Answer(answer.action_id)
    _desk(data=data, key=KEY, on_action_change=partial(_act, walk))


def _form(walk: ReviewCursor, session: Session, blind: bool) -> dict[str, object]:
    """What the controls start from. Of a blind session, no score or reason reaches the browser."""
    to_settle = walk.queue == "conflicts" and session.number in walk.waiting("conflicts")
    replies = session.judge_replies if to_settle else session.replies
    marks = {
        "score": None if blind or to_settle else session.score,
        "replies": (not blind and replies) or [None] * (session.bot_turns or 0),
        "reason": "",
    }
    return {
        "number": session.number,
        "scoring": session.scoring_id,
        "basedOn": session.verification_id,
        "second": walk.queue == "second",
        "marks": marks,
        "given": {} if blind else _given(session),
        "settled": (session.excluded or session.verified_score is not None) and not blind and not to_settle,
    }


def _given(session: Session) -> dict[int | None, dict[str, object]]:
    """What people have said for each score. It fills the form only while that score is chosen."""
    opinions = list_opinions(shared_store(), session.task_id, session.number)
    given: dict[int | None, dict[str, object]] = {each.score: {"reason": each.reason} for each in opinions}
    if session.verification_id:
        given[session.score] = {"reason": session.verified_reason or "", "replies": session.replies or []}
    return given


def _act(walk: ReviewCursor) -> None:
    action: dict[str, Any] | None = st.session_state[KEY].get("action")
    if not action:
        return
    answer = Answer(action["id"])
    try:
        if action.get("test"):
            answer = answer._replace(added=_add_to_set(walk, action["number"], **action["test"]))
        match action["kind"]:
            case "save" | "exclude":
                _save(walk, action)
            case "undo":
                answer = answer._replace(undone=_undo(walk, Save(*action["save"])))
            case "queue":
                walk.start(action["queue"])
            case "back":
                walk.back()
            case "next":
                walk.forward()
    except UserError as error:
        answer = answer._replace(refusal=error.message)
    st.session_state["desk-answer"] = answer
    url.put(queue=walk.queue, n=walk.number)


def _save(walk: ReviewCursor, action: dict[str, Any]) -> None:
    number, marks = action["number"], convert(action["marks"], Marks)
    if action["second"]:
        walk.give_opinion(number, marks, action["scoring"])
    elif action["kind"] == "exclude":
        walk.save(number, Marks(reason=marks.reason), True, action["basedOn"], action["scoring"])
    else:
        walk.save(number, marks, False, action["basedOn"], action["scoring"])


def _undo(walk: ReviewCursor, save: Save) -> Message:
    store = shared_store()
    session = session_to_verify(store, walk.scoring, save.number)
    walk.undo(save.number, save.id)
    what = outcome_label(session.verified_score, session.excluded)
    return Message("Took back the verification of session {id}: {what}.", id=session.session_id, what=what)


def _add_to_set(walk: ReviewCursor, number: int, name: str, answers: dict[str, str]) -> Message:
    store = shared_store()
    addition = add_session(store, name, walk.scoring, number, {int(reply): text for reply, text in answers.items()})
    shown = session_to_verify(store, walk.scoring, number).session_id
    if addition.new:
        return Message("Added session {id} to “{name}”.", id=shown, name=name)
    if addition.updated:
        return Message("“{name}” had session {id} already. Its expected answers were updated.", id=shown, name=name)
    return Message("“{name}” has the case of session {id} already.", id=shown, name=name)
