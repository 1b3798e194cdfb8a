"""Each sender's last traces beside what was read from them, and what was not stored."""

from html import escape as as_html

import streamlit as st

from turnscore.core.logs.traces.assembling import pick_answer_span
from turnscore.core.logs.traces.tree import Tree
from turnscore.core.logs.traces.turns import TracedTurn, turn_of
from turnscore.core.store.logs import list_logs
from turnscore.core.store.traces import last_traces, list_notices, traced_bot_ids
from turnscore.core.values.logs import Log
from turnscore.core.values.sessions import Turn
from turnscore.core.values.traces import Notice, Step, Trace
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.conversation import note_html, show_chat, turn_html
from turnscore.pages.widgets.layout import heading, notify, row
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.text import escape, language, one_line, t, t_plain, when

TRACES_SHOWN, SPANS_SHOWN, SPANS_UNSCROLLED = 10, 200, 12
UNKNOWN = "?"  # the token of the sender with no name


def show() -> None:
    store = shared_store()
    routes.link("logs", t("Live traffic"), "arrow_back")
    with heading(t("Last traces")):
        st.button(t("Refresh"), icon=":material/refresh:")
    traced, notices = traced_bot_ids(store), list_notices(store)
    logs = {log.name.lower(): log for log in list_logs(store) if log.bot_id in traced}
    senders = {each.sender.lower() or UNKNOWN: each.sender or t_plain("(no name)") for each in notices}
    senders = {token: log.name for token, log in logs.items()} | {k: v for k, v in senders.items() if k not in logs}
    if not senders:
        st.info(t("No trace has come yet. Point an OTLP/HTTP exporter at `/v1/traces` on this server."))
        return
    sender = url.choice(
        st.selectbox, t("Sender"), "sender", senders, url.held("sender", next(iter(senders))), width=320
    )
    log = logs.get(sender)
    traces = [each.content for each in last_traces(store, log.bot_id, TRACES_SHOWN)] if log else []
    kept = {trace.id for trace in traces}  # a trace's first spans may have told nothing
    own = [each for each in notices if (each.sender.lower() or UNKNOWN) == sender]
    _notices([each for each in own if each.rejected or each.trace_id not in kept])
    if log:
        turns = [turn_of(trace, log.answer_span) for trace in traces]
        _pick_answer(log, traces, any(turn and turn.guessed for turn in turns))
        for trace, turn in zip(traces, turns, strict=True):
            _trace(log, trace, turn)


def _notices(notices: list[Notice]) -> None:
    """One box for each cause, with its latest cases."""
    for why in dict.fromkeys(each.why[language()] for each in notices):
        own = [each for each in notices if each.why[language()] == why]
        rejected = own[0].rejected or not own[0].trace_id
        cases = (" · ".join(filter(None, (when(each.received_at), each.span_name, each.trace_id))) for each in own)
        title = t("Rejected") if rejected else t("Not stored")
        lines = [f"**{title}** · {escape(why)}", *(f":small[{escape(each)}]" for each in cases)]
        (st.error if rejected else st.info)("  \n".join(lines))


def _pick_answer(log: Log, traces: list[Trace], guessed: bool) -> None:
    if guessed:
        st.warning(t("These spans do not tell which call is the answer. If the replies are wrong, pick its span."))
    names = {name for trace in traces for name in _names_to_pick(Tree(trace))}
    options = ["", *sorted(names | {log.answer_span or ""} - {""})]
    with row(vertical_alignment="bottom"):
        chosen = pick(
            t("The span that holds the answer"),
            options,
            lambda name: name or t_plain("Work it out from the spans"),
            log.answer_span or "",
            f"answer-span-{log.bot_id}-{log.answer_span}",
            width=420,
        )
        pressed = st.button(t("Save and read the traces again"), disabled=chosen == (log.answer_span or ""))
    if pressed:
        with st.spinner(t("Reading the traces again…")):
            pick_answer_span(shared_store(), log.bot_id, chosen or None)
        notify(t("Saved. Conversations that have changed will be scored again."))
        st.rerun()


def _names_to_pick(tree: Tree) -> set[str]:
    """Of the spans that wrote something, and of those around them."""
    labels = tree.labels()
    spans = {each for span, step in tree.steps.items() if step.turns for each in tree.path(span)}
    return {name for span in spans if tree.steps[span].name for name in (labels[span], tree.steps[span].name)}


def _trace(log: Log, trace: Trace, turn: TracedTurn | None) -> None:
    with st.container(border=True):
        session = t("Conversation {id}", id=trace.conversation) if trace.conversation else t("No conversation ID")
        st.caption(f"{when(trace.start)} · {session} · {escape(trace.id)}")
        left, right = st.columns(2, gap="medium")
        with left.container(height=300 if len(trace.steps) > SPANS_UNSCROLLED else "content", border=False):
            st.html(_spans_html(Tree(trace), turn))
        with right:
            if turn:
                show_chat(_turn_html(turn))
            elif trace.has_question and log.answer_span:
                st.info(t("It is no turn, since it has no answer in a span called “{name}”.", name=log.answer_span))
            else:
                st.info(t("No span holds a user's message. It waits a day for one."))


def _turn_html(turn: TracedTurn) -> str:
    said = turn.said
    error = next((step.error for step in turn.steps if step.error), None)
    shown = Turn(said.question, said.historical_reply or "", evidence=said.evidence)
    no_reply = note_html(t_plain("No reply"), error or "–") if said.historical_reply is None else ""
    return turn_html(len(turn.history) + 1, shown) + no_reply


def _spans_html(tree: Tree, turn: TracedTurn | None) -> str:
    labels, lines = tree.labels(), []
    for span in tree.outline()[:SPANS_SHOWN]:
        name = as_html(labels[span])
        if turn and span == turn.answered_by:
            name = f"<b>{name} ← {as_html(t_plain('the answer'))}</b>"
        indent, words = min(len(tree.path(span)) - 1, 10), as_html(one_line(_told(tree.steps[span]), 70))
        lines.append(f'<div style="margin-left:{indent}em">{name} <span class="faint">{words}</span></div>')
    return f'<div style="font-size:0.85em">{"".join(lines)}</div>'


def _told(step: Step) -> str:
    if step.error is not None:
        return t_plain("Failed: {cause}", cause=step.error)
    if step.evidence.passages is not None:
        return t_plain("Passages: {n}", n=len(step.evidence.passages))
    written = step.turns[-1].historical_reply if step.turns else next(iter(step.evidence.tools or ()), None)
    text = written if isinstance(written, str | None) else written.result
    return f"→ {text}" if text else ""
