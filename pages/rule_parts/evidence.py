"""One session under several gradings: a line that opens to the conversation and the reasons."""

from collections.abc import Mapping

import streamlit as st

from core.failures import Failure
from core.values import Grade, Transcript
from pages.widgets.conversation import grade_html, show_chat, turn_html
from pages.widgets.text import escape, say

BADGES = {2: "green", 1: "orange", 0: "red"}
TITLE_CHARS = 60


def show_evidence(transcript: Transcript, grades: Mapping[str, Grade], failure: Failure | None = None) -> None:
    first = " ".join(next((turn.question for turn in transcript.turns if turn.question), "").split())
    title = first[:TITLE_CHARS] + "…" * (len(first) > TITLE_CHARS)
    badges = [f":{BADGES[g.score]}-badge[{escape(by)} {g.score}]" for by, g in grades.items() if g.score is not None]
    with st.expander(" ".join([*badges, escape(title)]), expanded=failure is not None):
        chat, side = st.columns([3, 2], gap="large")
        with chat:
            show_chat(*(turn_html(number, turn) for number, turn in enumerate(transcript.turns, 1)))
        with side:
            show_chat(*(grade_html(grade, by) for by, grade in grades.items()))
            if failure:
                st.error(say(failure.message))
