"""One bot over time: a chart for its live traffic and for each test set."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import partial
from itertools import pairwise

import streamlit as st

from turnscore.core.analysis.figures import Figures, Quality, Reading
from turnscore.core.analysis.formats import decimal, percent_within
from turnscore.core.analysis.readings import readings
from turnscore.core.analysis.summary import gap_range, revision_words, with_revision
from turnscore.core.analysis.trends import Point, bot_id_of, breaks_between, lines_of, scored_otherwise
from turnscore.core.logs.trend import Period
from turnscore.core.store.endpoints import list_profiles
from turnscore.core.tasks import control
from turnscore.core.values.plans import shortened
from turnscore.core.values.records import Task
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.trends.chart import Dot, Level, time_span, trend_chart
from turnscore.pages.trends.live import Live, live_dots
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.pickers import judge_label, scoring_param
from turnscore.pages.widgets.scores import gaps
from turnscore.pages.widgets.task_actions import offer_rescore
from turnscore.pages.widgets.task_card import TYPES
from turnscore.pages.widgets.text import escape, language, local, say, t, t_plain, when

FIRST_LINES, PAGE = 3, 10
MOST_DAYS = 21  # of live traffic, beyond which it is drawn by week
MARK_CHARS = 16


def bot_name(task: Task) -> str:
    return task.bot.name if task.bot else t_plain("Historical replies")


def version_name(task: Task) -> str:
    return task.bot.label if task.bot else bot_name(task)


def show_over_time(points: Sequence[Point], logs: Sequence[Live], first_bot: int | None) -> None:
    names = {str(bot_id_of(point.task) or 0): bot_name(point.task) for point in reversed(points)}
    names |= {str(live.log.bot_id): live.log.name for live in logs}
    present = {"0", *(str(each.id) for each in list_profiles(shared_store(), "bot"))}
    names |= {bot: t_plain("{name} (no longer available)", name=names[bot]) for bot in names.keys() - present}
    panel = st.container(border=True, gap="xsmall")
    with panel, row(vertical_alignment="bottom"):
        bot = url.choice(st.selectbox, t("Bot"), "bot", names, url.held("bot", str(first_bot or 0)))
        first, last = _day(t("First day"), "from") or date.min, _day(t("Last day"), "until") or date.max
        figure, level = "rates", "sessions"  # all that live traffic has
        if own := [point for point in points if str(bot_id_of(point.task) or 0) == bot]:
            figure = url.switch(t("Figure"), "figure", {"rates": t("Rates"), "mean": t("Mean")})
            level = url.switch(t("Counted over"), "level", {"sessions": t("Sessions"), "replies": t("Replies")})
    own = [point for point in own if first <= local(point.task.created_at).date() <= last]
    live = next((each for each in logs if str(each.log.bot_id) == bot), None)
    with panel:
        periods = _periods(live, first, last) if live and (figure, level) == ("rates", "sessions") else []
        if own or periods:
            _charts(lines_of(own), int(bot), periods, figure == "mean", level)
        else:
            st.info(t("Nothing matches."))
    if own:
        st.session_state.trend_table = is_open = bool(url.number("table"))
        toggle = partial(url.put, table=None if is_open else 1)
        table = st.expander(t("The points as a table"), on_change=toggle, key="trend_table")
        if table.open:
            with table:
                _table(own[::-1], level)


def _day(label: str, name: str) -> date | None:
    key = f"url-{name}"
    try:
        st.session_state[key] = date.fromisoformat(st.query_params.get(name, ""))
    except ValueError:
        st.session_state[key] = None
    return st.date_input(
        label,
        None,
        date.min,
        date.max,
        format="YYYY-MM-DD",
        width=165,
        key=key,
        on_change=lambda: url.put(**{"page": None, name: st.session_state[key]}),
    )


def _periods(live: Live, first: date, last: date) -> list[Period]:
    days = [day for day in live.scored("day") if first <= day.start <= last]
    return days if len(days) <= MOST_DAYS else [week for week in live.weeks if first <= week.end and week.start <= last]


def _charts(lines: Sequence[Sequence[Point]], bot_id: int, periods: Sequence[Period], mean: bool, level: str) -> None:
    charts = st.container(gap="xsmall")
    if len(lines) > FIRST_LINES and not st.toggle(t("Show all {n:,} test sets", n=len(lines))):
        lines = lines[:FIRST_LINES]
    read = readings(shared_store(), [point for line in lines for point in line])
    live, runs = live_dots(periods), [_dots(line, read, mean, level) for line in lines]
    with charts:
        if live:
            st.markdown(f"**{t('Live traffic')}**")
            if start := _clicked(live, time_span(live), mean, "live"):
                routes.go("logs", bot=bot_id, by="day" if periods[0].start == periods[0].end else "week", period=start)
        for line, dots in zip(lines, runs, strict=True):
            _title(line)
            _open(line, _clicked(dots, None, mean, f"line-{line[-1].task.id}"))
    st.caption(
        t(
            "By the judge's own scores, with 95% intervals. A step is dotted where the rule, the judge or the cases "
            "changed, or where scores are missing. Click a point to open it."
        )
    )


def _title(line: Sequence[Point]) -> None:
    task, scoring = line[-1].task, line[-1].scoring
    about = escape(f"{scoring.rule.label} · {judge_label(scoring.judge)}")
    with row():
        st.markdown(f"**{escape(task.set_name)}** :small[:gray[{say(TYPES[task.type])} · {about}]]", width="stretch")
        if behind := scored_otherwise(line):
            busy = any(control.work_on(shared_store(), each.id) for each in behind)
            label = t("Re-score {n:,} {n:task|tasks} like the latest", n=len(behind))
            if st.button(label, icon=":material/grading:", key=f"mend-{task.id}", size="small", disabled=busy):
                offer_rescore(behind, rule=scoring.rule, judge=scoring.judge)


def _clicked(dots: Sequence[Dot], span: tuple[datetime, datetime] | None, mean: bool, key: str) -> object:
    chart, config = trend_chart(dots, span, mean), {"displayModeBar": False}
    event = st.plotly_chart(chart, on_select="rerun", selection_mode="points", config=config, key=key)
    return next((point.get("customdata") for point in event.selection.points), None)


def _open(points: Sequence[Point], scoring_id: object) -> None:
    """A point that has gone since it was drawn opens nothing."""
    if point := next((point for point in points if point.scoring.id == scoring_id), None):
        routes.go("task", id=point.task.id, scoring=scoring_param(point.task, point.scoring))


def _dots(line: Sequence[Point], read: Mapping[int, Reading], mean: bool, level: str) -> list[Dot]:
    def dot(before: Point, point: Point) -> Dot:
        task, reading = point.task, read[point.scoring.id]
        quality = _quality(reading.judged, level)
        rates = [Level(rate.value, rate.interval, rate.bounds) for rate in (quality.usable, quality.high_usable)]
        is_new = before is point or _mark(before.task) != _mark(task)
        return Dot(
            local(task.created_at).replace(tzinfo=None),
            [Level(quality.mean)] if mean else rates,
            _hover(point, reading, level),
            point.scoring.id,
            label=_mark(task) if is_new else "",
            change=" · ".join(each.text(language()) for each in breaks_between(before, point)),
            has_gaps=bool(reading.judged.missing),
        )

    return [dot(*pair) for pair in pairwise([line[0], *line])]


def _mark(task: Task) -> str:
    """What tells its code from the last point's: the bot's version, and a label or else the commit."""
    words = [shortened(word, MARK_CHARS) for word in revision_words(task)[-1:]]
    return " ".join([f"v{task.bot.number}", *words]) if task.bot else ""


def _quality(figures: Figures, level: str) -> Quality:
    return figures.replies if level == "replies" else figures.sessions


def _hover(point: Point, reading: Reading, level: str) -> list[str]:
    cells, possible = _row(point, reading, level), gap_range(reading.judged.sessions)
    return [
        with_revision(point.task),
        f"{version_name(point.task)} · {cells['time']}",
        f"{t_plain('Usable rate')}  {cells['usable']}",
        f"{t_plain('High-usable rate')}  {cells['high']}",
        f"{t_plain('Mean')}  {decimal(_quality(reading.judged, level).mean)}",
        cells["verified"] and t_plain("Usable rate with verified scores: {rate}", rate=cells["verified"]),
        cells["counts"],
        possible.text(language()) if possible else "",
        cells["method"],
    ]


def _table(points: Sequence[Point], level: str) -> None:
    from turnscore.pages.widgets.grid import (  # it brings pandas, which the home page otherwise does without
        clicked_row,
        column,
    )

    shown = url.page_of(points, PAGE)
    read = readings(shared_store(), shown)
    columns = [
        column("time", t_plain("Time"), 145),
        column("tested", t_plain("Bot and test set")),
        column("method", t_plain("Rule and judge")),
        column("usable", t_plain("Usable rate"), 180),
        column("high", t_plain("High-usable rate"), 180),
        column("verified", t_plain("With verified scores"), 180),
        column("counts", t_plain("Scored"), 140),
    ]
    rows = {point.scoring.id: _row(point, read[point.scoring.id], level) for point in shown}
    _open(points, clicked_row(rows, columns, "points"))
    url.pager(len(points), PAGE)


def _row(point: Point, reading: Reading, level: str) -> dict[str, str]:
    task, judged, verified = point.task, _quality(reading.judged, level), _quality(reading.verified, level).usable
    return {
        "time": when(task.created_at),
        "tested": " · ".join([version_name(task), *revision_words(task), task.set_name]),
        "method": f"{point.scoring.rule.label} · {judge_label(point.scoring.judge)}",
        "usable": percent_within(judged.usable.value, judged.usable.interval),
        "high": percent_within(judged.high_usable.value, judged.high_usable.interval),
        "verified": percent_within(verified.value, verified.interval) if reading.verified.verified else "",
        "counts": " · ".join(filter(None, (t_plain("{n:,} scored", n=judged.scored), gaps(reading.judged)))),
    }
