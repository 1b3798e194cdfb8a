"""What is wrong with the bot: problems named by a model, and what the scores show without one."""

from hashlib import md5

import plotly.graph_objects as go
import streamlit as st

from turnscore.core.analysis.figures import Figures
from turnscore.core.analysis.formats import percent
from turnscore.core.analysis.summary import CAUSES
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.findings import runner
from turnscore.core.findings.asking import sketch
from turnscore.core.findings.summary import grouped
from turnscore.core.store import tallies
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.findings import Findings, get_findings, latest_findings, unretrieved_questions
from turnscore.core.store.sessions import get_sessions
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.pickers import pick
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.scores import COLOURS, score_html
from turnscore.pages.widgets.text import escape, language, one_line, say, t, t_plain, when

SHOWN = 8
# Streamlit makes a link to the view on screen bold.
WRAPPING = """<style>
:is(.st-key-worst-sessions, .st-key-weak-spots, .st-key-causes) [data-testid="stPageLink"] :is(span, div, p) {
  overflow-wrap: anywhere; font-weight: 400; }
.st-key-worst-sessions [data-testid="stCaptionContainer"] { padding: .15rem .5rem 0; }
</style>"""


def show(task: Task, scoring: Scoring, figures: Figures) -> None:
    low = sum(figures.sessions.distribution[:2])
    if not low:
        scored = sum(figures.sessions.distribution)
        st.info(t("No session scored below 2.") if scored else t("Findings appear once sessions have been scored."))
        return
    with st.container(border=True):
        st.subheader(t("Problems"), anchor=False)
        if work := runner.work_on(shared_store(), scoring.id):
            live_progress(work, lambda: runner.stop(shared_store(), scoring.id))
        else:
            if found := get_findings(shared_store(), scoring.id):
                _setback(found, latest_findings(shared_store(), scoring.id))
                _problems(scoring, found)
            _offer(scoring, low, again=found is not None)
    st.html(WRAPPING)
    _causes(scoring)
    left, right = st.columns(2, border=True)
    with left, st.container(key="worst-sessions"):
        _worst(scoring)
    with right, st.container(key="weak-spots"):
        _repeated(scoring)
        _slips(scoring)


def _setback(standing: Findings, latest: Findings | None) -> None:
    if latest and latest != standing:
        cause = f" {say(latest.failure.message)}" if latest.failure else ""
        st.warning(t("The last grouping did not finish, so the earlier problems stand.") + cause)


def _problems(scoring: Scoring, found: Findings) -> None:
    result = grouped(shared_store(), scoring, found)
    for caveat in result.caveats:
        st.warning(say(caveat))
    for problem in result.problems:
        about, count = st.columns([3, 1], vertical_alignment="center", gap="large")
        with about.container(gap=None):
            st.markdown(f"**{escape(problem.name) if isinstance(problem.name, str) else say(problem.name)}**")
            if problem.suggestion:
                st.text(problem.suggestion)
        with count.container(gap=None):
            label = t("{n:,} {n:session|sessions} ({share})", n=problem.sessions, share=percent(problem.share))
            routes.link("task", label, "arrow_forward", id=scoring.task_id, tab="sessions", problem=problem.number)
            st.progress(problem.share)
    if found.status != "done":
        st.caption(t("It was stopped before the end.") if found.status == "stopped" else t("The grouping failed."))
        return
    st.caption(
        t(
            "Grouped by {model} at {time}, in {calls} {calls:call|calls}.",
            model=found.model.label,
            time=when(found.created_at),
            calls=found.calls,
        )
    )


def _offer(scoring: Scoring, low: int, again: bool) -> None:
    if scoring.completed_at is None:
        st.write(t("Problems can be grouped once the task has finished."))
        return
    models = list_versions(shared_store(), "judge")
    if not models:
        st.write(
            t(
                "A model can group the {n:,} {n:session|sessions} that scored below 2 into "
                "{n:a problem,|a few problems, each} with a suggestion.",
                n=low,
            )
        )
        routes.link("judges", t("Add a judge model"), "arrow_forward")
        return
    with row(vertical_alignment="bottom"):
        with st.container(width=300):
            usual = scoring.judge if scoring.judge.is_model else default_judge(shared_store())
            model = pick(t("Model"), models, lambda each: each.label, usual, f"findings-{scoring.id}")
        pressed = st.button(
            t("Group again") if again else t("Group into problems"), type="secondary" if again else "primary"
        )
    reads = min(low, runner.most_sessions(model))
    st.caption(
        t(
            "It reads {n:,} of the {low:,} {low:session|sessions} that scored below 2, in at most {calls} "
            "{calls:call|calls}.",
            n=reads,
            low=low,
            calls=runner.MOST_CALLS,
        )
    )
    if pressed:
        with explained():
            once(runner.start, shared_store(), scoring, model, language())
            st.rerun()


def _causes(scoring: Scoring) -> None:
    counts = tallies.cause_counts(shared_store(), scoring)
    if not any(counts.values()):
        return
    with st.container(border=True, key="causes"):
        st.subheader(t("Retrieval, or the answer?"), anchor=False)
        with row():
            for cause, count in counts.items():
                label = t("{cause}: {n:,} {n:reply|replies}", cause=CAUSES[cause], n=count)
                routes.link("task", label, "arrow_forward", id=scoring.task_id, tab="sessions", cause=cause)
        if lacking := unretrieved_questions(shared_store(), scoring):
            st.caption(t("No passage held the answer to these. Add them to the knowledge base, or mend its search."))
            for question, expected, number in url.page_of(lacking, SHOWN):
                label = escape(one_line(question)) + (f" :gray[→ {escape(one_line(expected))}]" if expected else "")
                routes.link("session", label, task=scoring.task_id, n=number, cause="not_retrieved")
            url.pager(len(lacking), SHOWN)


def _worst(scoring: Scoring) -> None:
    st.subheader(t("The worst sessions"), anchor=False)
    for session in get_sessions(shared_store(), scoring, tallies.worst_sessions(shared_store(), scoring, SHOWN)):
        worst = sketch(session)
        with row(wrap=False, gap="xsmall", vertical_alignment="top"):
            st.html(score_html(session.score or 0), width="content")
            with st.container(gap=None):
                question = worst.get("user", session.session_id)
                routes.link("session", escape(one_line(question)), task=scoring.task_id, n=session.number, score="01")
                st.caption(t("Bot: {reply}", reply=one_line(worst["bot"]) or t_plain("(empty)")))


def _repeated(scoring: Scoring) -> None:
    st.subheader(t("The most repeated failing replies"), anchor=False)
    repeated = tallies.repeated_failures(shared_store(), scoring, SHOWN)
    for each in repeated:
        label = f"**{each.times:,} ×** {escape(one_line(each.reply)) or t('(empty)')}"
        reply = md5(each.reply.encode(), usedforsecurity=False).hexdigest()
        routes.link("task", label, id=scoring.task_id, tab="sessions", reply=reply)
    if not repeated:
        st.caption(t("No failing reply was given twice."))


def _slips(scoring: Scoring) -> None:
    if not (slips := tallies.first_slips(shared_store(), scoring)):
        return
    st.subheader(t("The turn at which sessions first go wrong"), anchor=False)
    counts = [slip.sessions for slip in slips]
    bars = go.Bar(x=[slip.turn for slip in slips], y=counts, text=counts, marker_color=COLOURS[0], width=0.6)
    figure = go.Figure(bars).update_layout(height=200, margin={"l": 0, "r": 0, "t": 0, "b": 0})
    last = max([5, *(slip.turn for slip in slips)])
    figure.update_xaxes(title=t_plain("Turn"), range=[0.5, last + 0.5], tickformat="d", dtick=1 + last // 20)
    st.plotly_chart(figure.update_yaxes(visible=False), config={"staticPlot": True})
