"""Live traffic on the home page: a bot's latest week, and its dots for the chart."""

from collections.abc import Sequence
from datetime import datetime, time
from itertools import pairwise

import streamlit as st

from turnscore.core import demo
from turnscore.core.analysis.formats import percent_within
from turnscore.core.analysis.statistics.intervals import Estimate
from turnscore.core.logs.changes import change_to, leading
from turnscore.core.logs.scoring import today
from turnscore.core.logs.trend import By, Counts, Period
from turnscore.core.logs.wording import gaps
from turnscore.core.store.logs import list_logs
from turnscore.core.topics.ranking import about, rank
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.topics import TOPIC
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.topics.table import link_to, marked
from turnscore.pages.trends.chart import Dot, Level
from turnscore.pages.widgets.change import show_verdict, since
from turnscore.pages.widgets.layout import demo_mark
from turnscore.pages.widgets.scores import show_share
from turnscore.pages.widgets.text import escape, language, say, t, t_plain


class Live:
    def __init__(self, log: Log) -> None:
        self.log, self._counts = log, Counts(shared_store(), log)
        weeks = self._counts.periods("week")
        self.weeks = [week for week in weeks if week.has_rates]
        self.week = week = leading(weeks, today(log))
        self.change = change_to(weeks, week) if week else None
        self.begun = next((each for each in weeks if week and week.end < each.start <= today(log)), None)
        self.fell = bool(week and not week.has_rates) or bool(self.change and self.change.needs_attention)

    def scored(self, by: By) -> list[Period]:
        return [period for period in self._counts.periods(by) if period.has_rates]


def is_other_demo(is_demo: bool, bot_name: str) -> bool:
    """The demo comes in two languages, and one of them is not the reader's."""
    return is_demo and bot_name != demo.BOT.text("en" if language() == "en" else "zh-CN")


def live_traffic() -> list[Live]:
    return [Live(log) for log in list_logs(shared_store())]


def show_live_card(live: Live) -> None:
    log = live.log
    routes.link("logs", f"**{escape(log.name)}**{demo_mark(log.demo)}", bot=log.bot_id)
    if not (week := live.week):
        st.caption(t("None of its live traffic is scored yet."))
        routes.link("logs", t("Score real conversations"), "arrow_forward", bot=log.bot_id)
        return
    st.caption(f"{t('Live traffic')} · {week.name} · {escape(_size(week))}")
    with st.container(horizontal=True, wrap=False):
        show_rates(week)
    for gap in gaps(week):
        st.markdown(f":small[:orange[{say(gap)}]]")
    if change := live.change:
        show_verdict(change)
        routes.link(
            "logs", since(change, str(change.a)), "compare_arrows", bot=log.bot_id, by="week", period=week.start
        )
    if TOPIC in log.fields:
        _show_top_topics(log, week)
    if begun := live.begun:
        label = t("From {day} on: {size}", day=begun.start, size=_size(begun))
        routes.link("logs", label, "arrow_forward", bot=log.bot_id, by="week", period=begun.start)


def _show_top_topics(log: Log, week: Period) -> None:
    ranking = rank(shared_store(), log, Selection(week.start, week.end))
    if ranking.top:
        routes.link("topics", f"**{t('What to fix first')}**", "category", bot=log.bot_id, period=week.span)
    for topic in ranking.top:
        cost = t("about {n} unusable a day", n=about(ranking.a_day(topic) or 0))
        link_to(log, topic.name, f"{marked(topic)} :gray[{cost}]", period=week.span)
    for caveat in ranking.caveats if ranking.top else ():
        st.markdown(f":small[:orange[{say(caveat)}]]")


def show_rates(period: Period) -> None:
    for label, rate, meaning in (
        (t("Usable rate"), period.usable, t("The share that scored 1 or 2. Each day weighs as its traffic.")),
        (t("High-usable rate"), period.high_usable, t("The share that scored 2.")),
    ):
        level = _level(rate if period.has_rates else None)
        show_share(label, level.value, level.interval, meaning)


def live_dots(periods: Sequence[Period]) -> list[Dot]:
    def dot(before: Period, period: Period) -> Dot:
        usable, high = levels = _level(period.usable), _level(period.high_usable)
        hover = (
            period.name,
            f"{t_plain('Usable rate')}  {percent_within(usable.value, usable.interval)}",
            f"{t_plain('High-usable rate')}  {percent_within(high.value, high.interval)}",
            _size(period),
            *(gap.text(language()) for gap in gaps(period)),
        )
        first, last = datetime.combine(period.start, time.min), datetime.combine(period.end, time.min)
        change = t_plain("Rule or judge changed") if before.methods != period.methods else ""
        return Dot(
            first + (last - first) / 2,
            levels,
            hover,
            period.start.isoformat(),
            change=change,
            has_gaps=bool(period.missing),
        )

    return [dot(*pair) for pair in pairwise([*periods[:1], *periods])]


def _level(rate: Estimate | None) -> Level:
    return Level(rate.value, rate.interval, rate.bounds) if rate else Level(None)


def _size(period: Period) -> str:
    size = t_plain("{n:,} of {total:,} scored", n=period.scored, total=period.conversations)
    days = t_plain("{n} of its {total} {total:day|days}", n=period.scored_days, total=period.days)
    return f"{size} · {days}" if period.scored_days < period.days else size
