"""The home page: is each bot getting better?"""

from collections.abc import Sequence

import streamlit as st

from turnscore.core import demo
from turnscore.core.analysis.figures import Reading
from turnscore.core.analysis.formats import percent_within
from turnscore.core.analysis.readings import needs_attention, readings
from turnscore.core.analysis.trends import (
    Point,
    all_points,
    bot_id_of,
    broken_since,
    latest_points,
    previous_point,
    subject_of,
)
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.sets import list_sets
from turnscore.core.store.tasks import list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.authors import current_person
from turnscore.core.values.records import Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.trends.live import Live, is_other_demo, live_traffic, show_live_card
from turnscore.pages.trends.over_time import bot_name, show_over_time, version_name
from turnscore.pages.widgets.change import link_to_comparison, show_change
from turnscore.pages.widgets.layout import demo_mark, heading
from turnscore.pages.widgets.once import once
from turnscore.pages.widgets.progress import live_progress
from turnscore.pages.widgets.scores import left_out, show_quality
from turnscore.pages.widgets.text import escape, t, when

MOST_RUNNING, FIRST_CARDS = 3, 3
MOST_RANKED = 24  # each takes a comparison


def show() -> None:
    store = shared_store()
    if heading(t("Trends")).button(t("New task"), type="primary", icon=":material/add:"):
        routes.go("new_task")
    show_running(list_tasks(store))  # first, so that a task that ends meanwhile is either running here or a point below
    tasks, points, logs = list_tasks(store), all_points(store), live_traffic()
    latest: list[Point | Live] = [*logs, *latest_points(points)]
    latest[:MOST_RANKED] = sorted(latest[:MOST_RANKED], key=lambda result: _urgency(points, result))
    if not latest:
        show_first_steps(tasks)
        return
    show_latest(tasks, points, latest)
    first = latest[0]
    show_over_time(points, logs, first.log.bot_id if isinstance(first, Live) else bot_id_of(first.task))


def _urgency(points: Sequence[Point], result: Point | Live) -> tuple[bool, bool, bool]:
    """The team's own come before the demo's, the demo in the reader's language before the other, and worse first."""
    if isinstance(result, Live):
        return result.log.demo, _is_other_demo(result), not result.fell
    return result.task.demo, _is_other_demo(result), not needs_attention(shared_store(), points, result)


def _is_other_demo(result: Point | Live) -> bool:
    if isinstance(result, Live):
        return is_other_demo(result.log.demo, result.log.name)
    return is_other_demo(result.task.demo, bot_name(result.task))


def show_first_steps(tasks: Sequence[Task]) -> None:
    store = shared_store()
    if tasks:
        st.info(t("A task appears here once it has run a whole test set. Trials and unfinished tasks are under Tasks."))
    st.subheader(t("Get a first result"), anchor=False)
    ways = st.grid(3, min_column_width=260, border=True)
    with ways.container(gap="xsmall"):
        st.markdown(f"**{t('Test your bot')}**")
        st.caption(t("Ask it a set of questions, and score its replies. No judge model is needed."))
        for view, label, done in (
            ("bots", t("1. Add your bot"), bool(list_versions(store, "bot"))),
            ("sets", t("2. Import your questions"), bool(list_sets(store))),
            ("new_task", t("3. Run a task"), False),
        ):
            routes.link(view, label, "check_circle" if done else "radio_button_unchecked")
    with ways.container(gap="xsmall"):
        st.markdown(f"**{t('Score real conversations')}**")
        st.caption(t("Start from a file of your bot's logs. The bot itself is not called."))
        routes.link("logs", t("Live traffic"), "forum")
    if current_person().admin and not demo.is_present(store):
        with ways.container(gap="xsmall"):
            st.markdown(f"**{t('Look around first')}**")
            st.caption(t("The demo is a made-up shop bot with a few weeks of history. It needs no key."))
            if st.button(t("Add the demo"), icon=":material/play_arrow:"):
                once(demo.run, store)
                st.rerun()


def show_running(tasks: Sequence[Task]) -> None:
    running = [(task, work) for task in tasks if (work := control.work_on(shared_store(), task.id))]
    if not running:
        return
    with st.container(border=True, gap="xsmall"):
        routes.link("tasks", f"**{t('Running now: {n:,}', n=len(running))}**", "play_circle", status="running")
        for task, work in running[:MOST_RUNNING]:
            name, progress = st.columns([1, 2], vertical_alignment="center")
            with name:
                routes.link("task", escape(task.name), id=task.id)
            with progress:
                live_progress(work)


def show_latest(tasks: Sequence[Task], points: Sequence[Point], latest: Sequence[Point | Live]) -> None:
    first = [result for result in latest[:FIRST_CARDS] if not _is_other_demo(result)] or latest[:FIRST_CARDS]
    cards = st.grid(max(2, len(first)), min_column_width=310, border=True)
    if len(latest) > len(first) and not st.toggle(t("Show all {n:,} latest {n:result|results}", n=len(latest))):
        latest = first
    read = readings(shared_store(), [result for result in latest if isinstance(result, Point)])
    for result in latest:
        with cards.container(gap="xxsmall"):
            if isinstance(result, Live):
                show_live_card(result)
            else:
                _figures(result, read[result.scoring.id])
                _since_before(points, result)
                _next_steps(tasks, points, result, read[result.scoring.id])


def _figures(point: Point, reading: Reading) -> None:
    task = point.task
    routes.link("task", f"**{escape(version_name(task))}**{demo_mark(task.demo)}", id=task.id)
    st.caption(escape(f"{task.set_name} · {point.scoring.rule.label} · {when(task.created_at)}"))
    show_quality(reading.judged.sessions)
    usable = reading.verified.sessions.usable
    verified = t("Usable rate with verified scores: {rate}", rate=percent_within(usable.value, usable.interval))
    notes = (verified if reading.verified.verified else "", left_out(reading.judged))
    if any(notes):
        st.caption(" · ".join(filter(None, notes)))


def _since_before(points: Sequence[Point], point: Point) -> None:
    others = [each for each in points if subject_of(each.task) == subject_of(point.task) and each.task != point.task]
    if before := previous_point(points, point):
        show_change(before, point)
    elif others:
        link_to_comparison(t("The task before was scored by another rule or judge"), others[-1], point)
    else:
        st.caption(t("The first result on this test set."))


def _next_steps(tasks: Sequence[Task], points: Sequence[Point], point: Point, reading: Reading) -> None:
    if broken := broken_since(tasks, points, point):
        routes.link("task", f":orange[{t('A later task ended without a result')}]", "warning", id=broken.id)
    if waiting := reading.verified.unverified:
        routes.link("review", t("{n:,} {n:session|sessions} to verify", n=waiting), "fact_check", task=point.task.id)
