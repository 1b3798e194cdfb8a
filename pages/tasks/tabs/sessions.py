"""A task's sessions, a page at a time."""

from functools import partial
from typing import get_args

import streamlit as st

from turnscore.core.analysis.export import Format, export_results
from turnscore.core.analysis.figures import Figures
from turnscore.core.store.sessions import Filter, Session, get_sessions, session_numbers
from turnscore.core.tasks import control
from turnscore.core.testsets.appending import unanswered
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.tasks.session_filter import PAGE, filter_params, show_filter
from turnscore.pages.widgets import url
from turnscore.pages.widgets.add_to_set import add_to_set_button
from turnscore.pages.widgets.grid import clicked_row, column, score_column
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.scores import STATES, score_label
from turnscore.pages.widgets.text import language, t, t_plain, when

REFRESH_SECONDS, LONGEST_CELL = 3, 300


def show(task: Task, scoring: Scoring, figures: Figures) -> None:
    wanted = show_filter(task, scoring)
    running = control.work_on(shared_store(), task.id)
    numbers = session_numbers(shared_store(), scoring, wanted)
    if numbers:
        with row():
            st.caption(t("{n:,} {n:session|sessions}. Click {n:it|one} to read it.", n=len(numbers)))
            add_to_set_button(scoring, numbers)
            _downloads(task, scoring, wanted)
    if running:
        st.fragment(run_every=REFRESH_SECONDS)(_live_list)(task, scoring, wanted, numbers)
    else:
        _list(task, scoring, numbers)
    url.pager(len(numbers), PAGE)


def _live_list(task: Task, scoring: Scoring, wanted: Filter, numbers: list[int]) -> None:
    if session_numbers(shared_store(), scoring, wanted) != numbers and st.session_state.get("listed") is numbers:
        st.rerun()  # the count and the buttons stand outside
    st.session_state.listed = numbers
    _list(task, scoring, numbers)


def _list(task: Task, scoring: Scoring, numbers: list[int]) -> None:
    sessions = get_sessions(shared_store(), scoring, url.page_of(numbers, PAGE))
    if not sessions:
        st.info(t("Nothing matches."))
        return
    rows = {session.number: _row(task, session) for session in sessions}
    longest_id = max(len(row["id"]) for row in rows.values())
    columns = [
        column("id", t_plain("Session ID"), min(max(95, 20 + 8 * longest_id), 200)),
        column("question", t_plain("Question, or the turn that failed")),
        score_column("score", t_plain("Score")),
        column("reason", t_plain("Reason")),
        column("verified", t_plain("Verified"), 85),
        column("turns", t_plain("Turns"), 60),
        column("time", t_plain("Time"), 145),
    ]
    if (clicked := clicked_row(rows, columns, "sessions")) is not None:
        routes.go("session", task=task.id, n=clicked, **filter_params())


def _row(task: Task, session: Session) -> dict[str, str]:
    turns = session.transcript.turns if session.transcript and session.transcript.turns else session.case.turns
    situation = session.case.scenario.situation if session.case.scenario else ""  # until the user has spoken
    question = next((turn.question for turn in turns if turn.question), situation)
    reason = session.failure.message.text(language()) if session.failure else ""
    if session.score in (0, 1) and (worst := session.worst_turn()):
        number, turn, reason = worst
        if len(turns) > 1 and (session.replies or [])[number - 1] in (0, 1):  # else only the whole session is low
            question = t_plain("Turn {n}: {question}", n=number, question=turn.question or turn.reply)
    elif session.state == "failed" and session.bot_turns and (left := unanswered(session)):
        question = t_plain("Turn {n}: {question}", n=session.bot_turns + 1, question=left[0].question)
    verified = t_plain("No") if session.verified_score is None else t_plain("Yes")
    return {
        "id": f"{session.session_id} · {session.attempt}/{task.repeats}" if task.repeats > 1 else session.session_id,
        "question": question[:LONGEST_CELL],
        "score": STATES[session.state].text(language()) if session.score is None else score_label(session.score),
        "reason": reason[:LONGEST_CELL],
        "verified": t_plain("Excluded") if session.excluded else verified,
        "turns": str(session.bot_turns or 0),
        "time": when(session.played_at),
    }


def _downloads(task: Task, scoring: Scoring, wanted: Filter) -> None:
    chosen = language()  # the file is made later, away from this page's state

    def content(format: Format) -> bytes:
        return b"".join(export_results(shared_store(), scoring, format, chosen, wanted))

    with st.popover(t("Download"), icon=":material/download:", size="small"):
        for format in get_args(Format):
            name = f"task-{task.id}.{format}"
            st.download_button(format.upper(), partial(content, format), name, on_click="ignore", width="stretch")
