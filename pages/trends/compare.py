"""Tasks side by side, each set against the first: the verdicts, the figures, then the cases behind them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from turnscore.core.actions.comparing import TaskComparison
from turnscore.core.analysis.comparing.comparison import Pair
from turnscore.core.analysis.comparing.paired_change import NOT_COMPARABLE
from turnscore.core.analysis.comparing.sides import LETTERS, Side, comparable, likely_pair
from turnscore.core.analysis.summary import topic_of
from turnscore.core.judging.checks import label as check_label
from turnscore.core.reports.comparison import (
    changed_cases,
    checks_by_side,
    cost_blocks,
    sessions_of,
    side_blocks,
    tag_blocks,
    verdict_blocks,
)
from turnscore.core.reports.render import BLOCK_STYLE
from turnscore.core.store.names import id_of
from turnscore.core.store.sessions import Session
from turnscore.core.store.tasks import list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Task
from turnscore.core.values.scores import Grade
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.conversation import grade_html, show_chat, show_conversation
from turnscore.pages.widgets.layout import heading, row
from turnscore.pages.widgets.pickers import scoring_param, task_labels
from turnscore.pages.widgets.progress import live_progress, redrawn_if_work_ends
from turnscore.pages.widgets.reports import comparison_report_button, show_blocks
from turnscore.pages.widgets.requirements import show_pass_rate
from turnscore.pages.widgets.scores import STATES, score_label
from turnscore.pages.widgets.task_actions import offer_rescore
from turnscore.pages.widgets.text import escape, language, say, t, t_plain


@redrawn_if_work_ends()
def show() -> None:
    store = shared_store()
    st.html(BLOCK_STYLE)
    bar = heading(t("Compare tasks"))
    tasks = choose_tasks()
    if len(tasks) < 2:
        return
    compared = TaskComparison(store, tasks, _ids("scorings"))
    first, *others = sides = compared.sides
    if not _ready(sides):
        return
    with bar:
        comparison_report_button(sides)
    comparisons = compared.by_letter
    with st.grid(min(len(others), 2), min_column_width=380):
        for side in others:
            with st.container(border=True, height="stretch"):
                show_blocks(verdict_blocks(comparisons[side.letter], first, side))
    show_blocks(side_blocks(store, sides))
    with row():
        for side in sides:
            label, scoring = t("Open {task}", task=side.letter), scoring_param(side.task, side.scoring)
            routes.link("task", label, "arrow_forward", id=side.task.id, scoring=scoring)
    _show_checks(sides)
    st.subheader(t("Time and cost"), anchor=False)
    show_blocks(cost_blocks(store, sides))

    second = _choose_second(first, others)
    if tags := tag_blocks(comparisons[second.letter], first, second):
        st.subheader(t("By tag"), anchor=False)
        show_blocks(tags)
    kinds = changed_cases(comparisons[second.letter])
    if any(pairs for _, pairs in kinds.values()):
        st.subheader(t("Cases that changed"), anchor=False)
        show_changed(kinds, first, second)


def _show_checks(sides: Sequence[Side]) -> None:
    rows = checks_by_side(shared_store(), sides)
    if not rows:
        return
    st.subheader(t("Checks"), anchor=False)
    widths = [3, *[2] * len(sides)]
    with st.container(gap="xxsmall"):
        for cell, title in zip(st.columns(widths), [t("Pass rate"), *(side.letter for side in sides)], strict=True):
            cell.caption(title)
        for check, counts in rows.items():
            name, *cells = st.columns(widths, vertical_alignment="center")
            name.markdown(say(check_label(check)))
            for cell, side, count in zip(cells, sides, counts, strict=True):
                with cell:
                    show_pass_rate(side.task, side.scoring, count)


def _ready(sides: list[Side]) -> bool:
    """Tasks that were scored differently are offered a re-score first."""
    running = [(side, work) for side in sides if (work := control.work_on(shared_store(), side.task.id))]
    for side, work in running:
        st.caption(escape(side.label))
        live_progress(work)
    if comparable(side.scoring for side in sides):
        return True
    st.warning(say(NOT_COMPARABLE))
    with row():
        for method, model in {side.scoring.method: side for side in sides}.items():
            behind = [side for side in sides if side.scoring.method != method]
            letters = ", ".join(side.letter for side in behind)
            label = t("Re-score {tasks} like {model}", tasks=letters, model=model.letter)
            if st.button(label, icon=":material/grading:", disabled=bool(running)):
                offer_rescore(
                    [side.task for side in behind],
                    rule=model.scoring.rule,
                    judge=model.scoring.judge,
                    for_comparison=True,
                )
        anyway = st.toggle(t("Compare them as they are"))
    if not anyway:
        show_blocks(side_blocks(shared_store(), sides))
    return anyway


def _choose_second(first: Side, others: list[Side]) -> Side:
    if len(others) == 1:
        return others[0]
    options = {side.letter: t("{b} against {a}", a=first.letter, b=side.letter) for side in others}
    letter = url.switch(t("View"), "side", options)
    return next(side for side in others if side.letter == letter)


def choose_tasks() -> list[Task]:
    tasks = {task.id: task for task in list_tasks(shared_store())}
    if len(tasks) < 2:
        st.info(t("A comparison needs two tasks. Run one test set against two bot versions."))
        routes.link("new_task", t("New task"), "add")
        return []
    asked = _ids("tasks")
    chosen = [number for number in asked if number in tasks][: len(LETTERS)]
    if not tasks.keys() >= set(asked):
        st.warning(t("A task in this link no longer exists."))
    key = f"compared-{language()}"
    st.session_state[key] = chosen
    with row(vertical_alignment="bottom"):
        st.multiselect(
            t("Tasks to compare. The first is the baseline."),
            list(tasks),
            format_func=task_labels(list(tasks.values())).__getitem__,
            max_selections=len(LETTERS),
            select_all=False,
            placeholder=t_plain("Choose two or more"),
            key=key,
            on_change=lambda: _put(st.session_state[key]),
        )
        if len(chosen) > 1:
            st.button(
                t("Next as baseline"), icon=":material/swap_horiz:", on_click=_put, args=(chosen[1:] + chosen[:1],)
            )
    if len(chosen) < 2:
        st.info(t("Choose two or more tasks that share cases, to see which cases got better or worse."))
        if pair := likely_pair(list(tasks.values()), tasks[chosen[0]] if chosen else None):
            label = t("Compare “{a}” with “{b}”", a=pair[0].name, b=pair[1].name)
            st.button(label, type="primary", on_click=_put, args=([task.id for task in pair],))
    return [tasks[number] for number in chosen]


def _ids(name: str) -> list[int]:
    return list(dict.fromkeys(id_of(part) for part in st.query_params.get(name, "").split(",") if part))


def _put(task_ids: Sequence[int]) -> None:
    """A link's own scorings hold only for its own tasks."""
    scorings = st.query_params.get("scorings") if set(task_ids) == set(_ids("tasks")) else None
    url.put(tasks=",".join(map(str, task_ids)), scorings=scorings, side=None, cases=None, page=None)


PAGE = 10


@st.fragment  # turning a page does not pair the tasks again
def show_changed(kinds: Mapping[str, tuple[Message, list[Pair]]], a: Side, b: Side) -> None:
    options = {kind: f"{say(title)} ({len(pairs):,})" for kind, (title, pairs) in kinds.items() if pairs}
    _, pairs = kinds[url.switch(t("Cases that changed"), "cases", options)]
    shown = url.page_of(pairs, PAGE)
    for pair, (before, after) in zip(shown, sessions_of(shared_store(), shown, a, b), strict=True):
        scores = f"{_score(before, pair.a.score)} → {_score(after, pair.b.score)}"
        with st.expander(f"**{scores}** · {escape(topic_of(after.case))}", expanded=pair is shown[0]):
            for place, side, session in zip(st.columns(2, gap="medium"), (a, b), (before, after), strict=True):
                with place:
                    _session(side, session)
    url.pager(len(pairs), PAGE)


def _session(side: Side, session: Session) -> None:
    scoring = scoring_param(side.task, side.scoring)
    routes.link("session", escape(side.label), "open_in_new", task=side.task.id, n=session.number, scoring=scoring)
    show_conversation(session)
    judged = session.verdict.session if session.verdict and (session.bot_turns or 0) > 1 else None
    verified = Grade(session.verified_score, session.verified_reason or "")
    show_chat(grade_html(judged, t_plain("Session")), grade_html(verified, t_plain("Verified")))


def _score(session: Session, score: int | None) -> str:
    return STATES[session.state].text(language()) if score is None else score_label(score)
