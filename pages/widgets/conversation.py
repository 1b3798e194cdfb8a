"""A session as a chat. Everything said is escaped, so no reply can load an image or run a script."""

from html import escape

import streamlit as st

from turnscore.core.analysis.formats import duration
from turnscore.core.reports.evidence import checks_html, evidence_html
from turnscore.core.store.sessions import Session
from turnscore.core.values.i18n import Message
from turnscore.core.values.scores import Grade
from turnscore.core.values.sessions import Ending, Turn
from turnscore.pages.widgets.scores import score_html
from turnscore.pages.widgets.text import language, say, t_plain

ENDINGS: dict[Ending, Message] = {
    "reached": Message("Ended: the expected outcome was reached"),
    "satisfied": Message("Ended: the user left content"),
    "handed_over": Message("Ended: handed over to a person"),
    "gave_up": Message("Ended: the user gave up"),
    "left": Message("Ended: the user closed the conversation"),
    "turn_limit": Message("Ended: the turn limit was reached"),
}


def show_conversation(session: Session) -> None:
    transcript, verdict = session.transcript, session.verdict
    grades, verified = (
        dict(enumerate(verdict.replies if verdict else ())),
        dict(enumerate(session.verified_replies or ())),
    )
    parts = [context_html(session)]
    for index, turn in enumerate(transcript.turns if transcript else ()):
        parts += [turn_html(index + 1, turn), grade_html(grades.get(index))]
        if (score := verified.get(index)) not in (None, grades.get(index, Grade(None)).score):
            parts.append(grade_html(Grade(score), t_plain("Verified")))
    show_chat(*parts, ending_html(session))
    if session.failure:
        st.error(say(session.failure.message))


def show_chat(*parts: str) -> None:
    st.html(f'<div class="chat">{"".join(parts)}</div>')


def context_html(session: Session) -> str:
    """What stands before the first turn: a scenario, or a script's own greeting."""
    if scenario := session.case.scenario:
        notes = {t_plain("Scenario"): scenario.situation, t_plain("Expected outcome"): scenario.outcome}
        return "".join(note_html(*note) for note in (notes | {t_plain("Persona"): scenario.persona}).items())
    opening = session.transcript and session.transcript.opening
    return _bubble("bot", t_plain("The script's opening, not scored"), opening) if opening else ""


def turn_html(number: int, turn: Turn) -> str:
    question = "" if turn.question is None else _bubble("user", t_plain("User"), turn.question)
    who = t_plain("Bot, turn {n}", n=number) + (f" · {duration(turn.seconds).text(language())}" if turn.seconds else "")
    acted = turn.evidence.tools or turn.evidence.handed_over
    reply = _bubble("bot", who, turn.reply, t_plain("(no text)") if acted else "")
    return question + reply + evidence_html(turn, language()) + note_html(t_plain("Expected answer"), turn.expected)


def grade_html(grade: Grade | None, by: str = "") -> str:
    if grade is None or grade.score is None:
        return ""
    words = f'<span class="faint">{escape(by)}</span> {escape(grade.reason)}'
    return f'<div class="note">{score_html(grade.score)} {words}</div>{checks_html(grade, language())}'


def ending_html(session: Session) -> str:
    """Why a simulation ended, or the first question of a script that got no reply."""
    transcript = session.transcript
    ending = ENDINGS.get(transcript.ending) if transcript else None
    note = f'<div class="note faint">{escape(ending.text(language()))}</div>' if ending else ""
    questions = [turn.question for turn in session.case.turns if turn.question is not None]
    unanswered = questions[session.user_turns or 0 :]
    return note + (_bubble("user", t_plain("User, no reply"), unanswered[0]) if unanswered else "")


def note_html(label: str, text: str | None) -> str:
    return f'<div class="note"><span class="faint">{escape(label)}</span>  {escape(text)}</div>' if text else ""


def _bubble(side: str, who: str, text: str, if_empty: str = "") -> str:
    body = escape(text) if text.strip() else f'<i class="faint">{escape(if_empty or t_plain("(empty)"))}</i>'
    return f'<div class="bubble {side}"><span class="who">{escape(who)}</span>{body}</div>'
