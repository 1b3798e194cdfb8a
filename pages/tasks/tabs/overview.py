"""A task's figures: how usable, then how the run went."""

from functools import partial
from math import ceil

import plotly.graph_objects as go
import streamlit as st

from turnscore.core.analysis.figures import Figures, Quality, Rate, figures_by_tag, figures_of, weakest_first
from turnscore.core.analysis.formats import EMPTY, decimal, percent, percent_range
from turnscore.core.analysis.summary import CAUSES, PASS_K, Spent, how_counted, spending, topic_of
from turnscore.core.analysis.trends import Point, all_points, previous_point
from turnscore.core.reports.blocks import Text, TwoLineCell, spent_cell, time_cell
from turnscore.core.store.history import flagged_flaky
from turnscore.core.store.sessions import Session, get_sessions
from turnscore.core.store.tallies import UnsteadyCase, cause_counts, costs_of, failure_counts, unsteady_cases
from turnscore.core.store.tasks import scorings_of
from turnscore.core.testsets.managing import mark_flaky
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Scoring, Task
from turnscore.core.values.scores import SCORES
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.agreement import show_corrected
from turnscore.pages.widgets.change import link_to_comparison, show_change
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.pickers import scoring_param
from turnscore.pages.widgets.reports import report_button
from turnscore.pages.widgets.requirements import link_to_sessions, show_requirements
from turnscore.pages.widgets.scores import COLOURS, left_out, score_label, show_quality, show_share
from turnscore.pages.widgets.task_card import with_live_figures
from turnscore.pages.widgets.text import escape, language, say, t


def show(task: Task, scoring: Scoring, figures: Figures) -> None:
    if task.scope == "log":
        with row(gap="xsmall"):
            st.caption(
                t("These figures are of the conversations that this task scored, which may be a sample."),
                width="content",
            )
            routes.link("logs", t("See the rate weighted by traffic"), "arrow_forward", bot=task.log_bot_id)
    elif task.scope == "forecast":
        with row(gap="xsmall"):
            st.caption(t("This task is one side of a forecast, on a random sample of live traffic."), width="content")
            routes.link("forecast", t("Open the forecast"), "arrow_forward", id=task.id)
    else:
        _since_before(Point(task, scoring))
    with_live_figures(task, scoring, figures, partial(_figures, task, scoring))


def _figures(task: Task, scoring: Scoring, figures: Figures) -> None:
    sessions, replies = st.columns(2, border=True)
    with sessions:
        _quality(t("Sessions"), figures.sessions, figures)
    with replies:
        _quality(t("Replies"), figures.replies, figures)
    if notes := [say(note) for note in how_counted(shared_store(), scoring, figures)]:
        st.caption(" ".join([*notes, _judged(scoring)] if figures.verified else notes))
    _next_steps(task, scoring, figures)
    show_corrected(task, scoring)
    show_requirements(task, scoring)
    _causes(task, scoring)
    if task.repeats > 1:
        _tries(task, scoring, figures)
    show_tags(task, scoring)
    with st.container(border=True):
        _run(task, scoring, figures)


def _since_before(point: Point) -> None:
    """Only a whole run gets a verdict: cases chosen for their low scores would improve by chance alone."""
    points = all_points(shared_store())
    before = previous_point(points, point)
    if before and any(each.scoring.id == point.scoring.id for each in points):
        show_change(before, point)
    elif before:
        label = t("Compare with the task before: {name}", name=before.task.name)
        link_to_comparison(label, before, point)


def _judged(scoring: Scoring) -> str:
    judged = figures_of(shared_store(), scoring, judge_only=True).sessions
    return t(
        "Trends and comparisons use the judge's own scores. By those, {usable} of sessions are usable and {high} "
        "high-usable.",
        usable=percent(judged.usable.value),
        high=percent(judged.high_usable.value),
    )


def _next_steps(task: Task, scoring: Scoring, figures: Figures) -> None:
    with row():
        if figures.unverified:
            routes.link(
                "review", t("{n:,} {n:session|sessions} to verify", n=figures.unverified), "fact_check", task=task.id
            )
        if len({each.method for each in scorings_of(shared_store(), task.id)}) > 1:
            routes.link("compare_rules", t("Compare rule versions"), "rule", task=task.id)
        st.space("stretch")
        report_button(task, scoring)


def _quality(title: str, quality: Quality, figures: Figures) -> None:
    st.subheader(title, anchor=False)
    show_quality(quality)
    if quality.scored:
        show_distribution(quality, key=f"distribution-{title}")
    missing = left_out(figures)
    st.caption(t("{n:,} scored", n=quality.scored) + (missing and f" · {t('Sessions left out:')} {missing}"))


def _causes(task: Task, scoring: Scoring) -> None:
    counts = cause_counts(shared_store(), scoring)
    if not any(counts.values()):
        return
    advice = {
        "not_retrieved": t("The passages lacked the expected answer. Look at the knowledge base and its search."),
        "answered_wrongly": t("The passages held the expected answer. Look at the prompt and the model."),
    }
    with st.container(border=True, gap="xsmall"):
        st.subheader(t("Why replies scored low"), anchor=False)
        for column, (cause, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
            with column.container(gap="xxsmall"):
                st.metric(say(CAUSES[cause]), f"{count:,}")
                st.caption(advice[cause])
                if count:
                    link_to_sessions(t("See these sessions"), task, scoring, "arrow_forward", cause=cause)


MOST_UNSTEADY = 8


def _tries(task: Task, scoring: Scoring, figures: Figures) -> None:
    store = shared_store()
    with st.container(border=True, gap="xsmall"):
        st.subheader(t("From try to try"), anchor=False)
        with st.grid(min(task.repeats, 10), min_column_width=100):
            for k, rate in enumerate(figures.sessions.usable.pass_k(task.repeats), 1):
                st.metric(f"pass^{k}", percent(rate))
        st.caption(say(PASS_K))
        cases = unsteady_cases(store, scoring)
        st.markdown(f"**{t('Cases that change from try to try: {n:,}', n=len(cases))}**")
        listed = st.container(gap="xxsmall")
        if len(cases) > MOST_UNSTEADY:
            page = st.pagination(ceil(len(cases) / MOST_UNSTEADY), key=f"unsteady-{scoring.id}")
            cases = cases[(page - 1) * MOST_UNSTEADY :][:MOST_UNSTEADY]
        with listed:
            for case, session in zip(cases, get_sessions(store, scoring, [each.number for each in cases]), strict=True):
                _unsteady(task, scoring, case, session)


def _unsteady(task: Task, scoring: Scoring, case: UnsteadyCase, session: Session) -> None:
    store = shared_store()
    name, tries, flag = st.columns([5, 2, 2], vertical_alignment="center")
    with name:
        topic = escape(topic_of(session.case) or session.session_id)
        routes.link("session", topic, task=task.id, n=case.number, scoring=scoring_param(task, scoring))
    tries.markdown(t("Usable in {usable} of {tries} tries", usable=case.usable, tries=case.tries))
    flagged = flagged_flaky(store, task.set_id, session.case_key)
    if flagged:
        flag.markdown(f":gray-badge[{t('Flaky')}]")
    elif flagged is not None and task.set_id:
        effect = t("New tasks will leave it out of the two rates. Past results stay as they are.")
        if flag.button(t("Mark as flaky"), key=f"flaky-{session.case_key}", help=effect, size="small"):
            mark_flaky(store, task.set_id, session.case_key)
            st.rerun()


def _run(task: Task, scoring: Scoring, figures: Figures) -> None:
    costs = costs_of(shared_store(), scoring)
    spent = spending(shared_store(), task, scoring, costs)
    st.subheader(t("The run"), anchor=False)
    with st.grid(5 + bool(costs.first_token) + bool(task.simulator), min_column_width=150):
        played, scored = figures.test_success, figures.scoring_success
        meaning = t("Sessions played to the end, over sessions attempted.")
        show_share(t("Test success rate"), played.value, played.interval, meaning)
        meaning = t("Sessions with a valid verdict, over sessions played to the end.")
        show_share(t("Scoring success rate"), scored.value, scored.interval, meaning)
        _tile(t("Median response time"), time_cell(costs.response))
        if costs.first_token:
            _tile(t("Median time to first token"), time_cell(costs.first_token))
        _tokens(t("Bot tokens"), spent["bot"])
        _tokens(t("Judge tokens"), spent["judge"])
        if task.simulator:
            _tokens(t("Simulated user tokens"), spent["simulator"])
    if costs.reused:
        st.caption(
            t(
                "{n:,} {n:verdict was|verdicts were} reused from "
                "{n:an identical conversation|identical conversations}, at no cost.",
                n=costs.reused,
            )
        )
    for failure, count in failure_counts(shared_store(), scoring):
        st.warning(f"**{count:,} ×** {say(failure.message)}")
    for state, count, label in (
        ("failed", figures.failed, t("See the failed sessions")),
        ("unscored", figures.unscored, t("See the unscored sessions")),
    ):
        if count:
            link_to_sessions(label, task, scoring, "arrow_forward", state=state)


def _tokens(label: str, spent: Spent) -> None:
    usage = spent.usage
    calls = Message(
        "{calls:,} {calls:call|calls}; {sent:,} in, {received:,} out",
        calls=usage.calls,
        sent=usage.tokens_in,
        received=usage.tokens_out,
    )
    if not (usage.tokens_in or usage.tokens_out):  # the endpoint does not tell
        calls = Message("{n:,} {n:call|calls}", n=usage.calls)
    _tile(label, spent_cell(spent), calls if usage.calls else "")


def _tile(label: str, cell: TwoLineCell, more: Text = "") -> None:
    with st.container(gap=None):
        st.metric(label, cell.main if isinstance(cell.main, str) else cell.main.text(language()))
        for note in (more, cell.below):
            if isinstance(note, Message):
                st.caption(say(note))


def show_distribution(quality: Quality, key: str) -> None:
    counts = [quality.distribution[score] for score in SCORES]
    bars = go.Bar(
        x=counts,
        y=[score_label(score) for score in SCORES],
        orientation="h",
        marker_color=[COLOURS[score] for score in SCORES],
        text=[f"{count:,} ({percent(count / quality.scored)})" for count in counts],
        textposition="outside",
        cliponaxis=False,
    )
    figure = go.Figure(bars).update_layout(height=130, margin={"l": 0, "r": 110, "t": 0, "b": 0}, font_size=13)
    figure.update_xaxes(visible=False, range=[0, quality.scored]).update_yaxes(autorange="reversed")
    st.plotly_chart(figure, config={"staticPlot": True}, key=key)


PAGE = 8
WIDTHS = [3, 3, 3, 3, 1, 3]


def show_tags(task: Task, scoring: Scoring) -> None:
    by_tag = figures_by_tag(shared_store(), scoring)
    if not by_tag:
        return
    with st.container(border=True, gap="xxsmall", key="tags"):
        st.subheader(t("By tag"), anchor=False)
        st.caption(t("The weakest first, with 95% intervals. Click a tag to read its sessions."))
        titles = (t("Tag"), t("Usable rate"), "", t("High-usable rate"), t("Mean"), t("Sessions"))
        for cell, title in zip(st.columns(WIDTHS), titles, strict=True):
            cell.caption(title)
        for tag in url.page_of(weakest_first(by_tag), PAGE):
            _row(task, scoring, tag, by_tag[tag])
        url.pager(len(by_tag), PAGE)


def _row(task: Task, scoring: Scoring, tag: str, figures: Figures) -> None:
    name, bar, usable, high, mean, count = st.columns(WIDTHS, vertical_alignment="center")
    quality = figures.sessions
    with name:
        link_to_sessions(escape(tag), task, scoring, tag=tag)
    usable.markdown(_rate(quality.usable))
    if quality.usable.value is not None:
        bar.progress(quality.usable.value)
    high.markdown(_rate(quality.high_usable))
    mean.markdown(decimal(quality.mean))
    count.markdown(f"{t('{n:,} scored', n=quality.scored)} {left_out(figures)}")


def _rate(rate: Rate) -> str:
    if rate.value is None:
        return EMPTY
    text = f"**{percent(rate.value)}** :small[:gray[{percent_range(rate.interval)}]]"
    gaps = t("with the gaps: {range}", range=percent_range(rate.bounds))
    return f"{text}  \n:small[:orange[{gaps}]]" if rate.bounds else text
