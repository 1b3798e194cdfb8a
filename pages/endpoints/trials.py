"""Trying the form's settings with real calls: a test of the connection, and a trial chat."""

from contextlib import suppress

import streamlit as st

from turnscore.core.analysis.formats import duration
from turnscore.core.endpoints.trials import TrialChat, with_raw_response
from turnscore.core.judging.drafts import SAMPLE, try_judge
from turnscore.core.values.endpoints import Target
from turnscore.core.values.i18n import UserError
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Turn
from turnscore.pages.endpoints.form import Form
from turnscore.pages.widgets.conversation import grade_html, show_chat, turn_html
from turnscore.pages.widgets.layout import explained
from turnscore.pages.widgets.text import say, t, t_plain

STATE = "trial-chat"


def test_bot(bot: Target) -> None:
    """Two turns, since only the second shows that the conversation goes on."""
    chat = TrialChat(bot)
    with st.spinner(t("Calling…")):
        for question in (t_plain("Hello, what can you help me with?"), t_plain("What did I just ask you?")):
            if not chat.over:
                chat.say(question)
    st.dialog(t("Test connection"), width="large")(_report_on_bot)(chat)


def _report_on_bot(chat: TrialChat) -> None:
    if chat.failure:
        st.error(t("Turn {n} failed. {cause}", n=len(chat.responses), cause=chat.failure.message))
    elif chat.over:
        st.warning(t("It answered, and handed over to a person."))
    elif not all(turn.reply.strip() or turn.evidence.tools for turn in chat.turns):
        st.warning(t("It answered, but a reply was empty. Compare it with the raw response."))
    elif not all(turn.reply.strip() for turn in chat.turns):
        st.warning(t("It called a tool, but no text was read. If the raw response has some, correct the reply's path."))
    else:
        st.success(t("Connected. It answered two turns of one conversation."))
    for field in chat.empty_paths if chat.turns else ():
        st.warning(
            t(
                "“{field}” found nothing at {path}. Correct it, or ask the trial chat something that fills it.",
                field=field.label,
                path=chat.bot.endpoint.options[field.name],
            )
        )
    for index, raw in enumerate(chat.responses):
        read = [turn_html(index + 1, turn) for turn in chat.turns[index : index + 1]]
        _side_by_side(read, raw, *map(_evidence_line, chat.turns[index : index + 1]))


def _evidence_line(turn: Turn) -> str:
    evidence, untold = turn.evidence, t_plain("not told")
    passages, tools = (untold if each is None else len(each) for each in (evidence.passages, evidence.tools))
    return t("Passages: {passages} · Tool calls: {tools}", passages=passages, tools=tools)


def test_judge(judge: Target) -> None:
    with st.spinner(t("Calling…")):
        verdict, raw = with_raw_response(lambda: try_judge(judge), judge.key)
    st.dialog(t("Test connection"), width="large")(_report_on_judge)(verdict, raw)


def _report_on_judge(verdict: Verdict, raw: str) -> None:
    if verdict.failure:
        st.error(say(verdict.failure.message))
    elif (score := verdict.session.score) == 2:
        st.success(t("Connected. It gave a correct sample reply a 2."))
    else:
        st.error(t("It answered, but gave a correct sample reply a {score}. Do not rely on its scores.", score=score))
    _side_by_side([] if verdict.failure else [turn_html(1, SAMPLE.turns[0]), grade_html(verdict.session)], raw)


def _side_by_side(read: list[str], raw: str, note: str = "") -> None:
    left, right = st.columns(2)
    with left:
        st.caption(t("What was read") if read else t("Nothing was read."))
        show_chat(*read)
        st.caption(note)
    with right:
        st.caption(t("Raw response"))
        _show_raw(raw)


def _show_raw(raw: str) -> None:
    st.code(raw or t_plain("(empty)"), None, wrap_lines=True, height=240 if len(raw) > 300 else "content")


def show_trial(form: Form) -> None:
    st.subheader(t("Trial chat"), anchor=False)
    chat = _current(form)
    with st.container(border=True):
        said = st.container()
        question = st.chat_input(t_plain("Ask the bot something"), key="trial-question")
        with said:
            if question:
                with explained():
                    chat = _say(chat if chat and not chat.over else TrialChat(form.target()), question)
            if chat and chat.responses:
                _show(chat)
            else:
                st.caption(t("Talk to the bot with the settings in the form. Nothing is saved."))


def _current(form: Form) -> TrialChat | None:
    """A chat lasts as long as the settings that it began with."""
    chat: TrialChat | None = st.session_state.get(STATE)
    with suppress(UserError):
        if chat and chat.bot == form.target():
            return chat
    return None


def _say(chat: TrialChat, question: str) -> TrialChat:
    st.session_state[STATE] = chat
    with st.spinner(t("Calling…")):
        chat.say(question)
    return chat


def _show(chat: TrialChat) -> None:
    show_chat(*(turn_html(number, turn) for number, turn in enumerate(chat.turns, 1)))
    if chat.failure:
        st.error(say(chat.failure.message))
    elif chat.turns and (seconds := chat.turns[-1].first_token_seconds):
        st.caption(t("First token after {time}", time=duration(seconds)))
    with st.expander(t("Raw response")):
        _show_raw(chat.responses[-1])
    if chat.over:
        st.caption(t("The next message starts a new conversation."))
    else:
        st.button(t("Start over"), icon=":material/refresh:", type="tertiary", on_click=_forget)


def _forget() -> None:
    st.session_state.pop(STATE, None)
