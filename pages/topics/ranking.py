"""The topics by the unusable conversations that they cost, as a table and a picture."""

from collections.abc import Mapping
from datetime import date
from html import escape as as_html

import plotly.graph_objects as go
import streamlit as st

from turnscore.core.analysis.formats import EMPTY, percent, percent_range, percent_within, signed
from turnscore.core.topics.ranking import RankedTopic, Ranking, about
from turnscore.core.values.logs import Log
from turnscore.pages import routes
from turnscore.pages.topics.table import bar, marked, show_table
from turnscore.pages.trends.chart import BLUE, GREY, ORANGE
from turnscore.pages.widgets import url
from turnscore.pages.widgets.scores import COLOURS
from turnscore.pages.widgets.text import one_line, say, t, t_plain

PAGE, MOST_DOTS, MOST_LABELS, MOST_BARS = 12, 60, 4, 35
ARROWS = {"better": ("▲", COLOURS[2]), "worse": ("▼", COLOURS[0])}


def show(log: Log, ranking: Ranking) -> None:
    if ranking.top:
        st.markdown(f"**{t('Fix first')}** · {say(ranking.sentence(ranking.top[0]))}")
    elif not any(each.usable for each in ranking.topics):
        routes.link("logs", t("Score these conversations, to see which topics go badly"), "grading", bot=log.bot_id)
    for caveat in ranking.caveats:
        st.markdown(f":small[:orange[{say(caveat)}]]")
    _table(log, ranking)
    _picture(ranking)


def _table(log: Log, ranking: Ranking) -> None:
    head = {
        t_plain("Unusable a day"): 1.3,
        t_plain("Share of traffic"): 1,
        t_plain("Usable rate"): 1,
        t_plain("Change in points"): 0.9,
        t_plain("Share, day by day"): 1.1,
    }
    listed, days = [*ranking.topics, *filter(None, [ranking.rest])], ranking.daily_shares()
    worst = max(each.unusable or 0 for each in listed) or 1

    def cells(topic: RankedTopic) -> list[str]:
        cost, rate = ranking.a_day(topic), topic.usable
        return [
            EMPTY if cost is None else f"{bar((topic.unusable or 0) / worst, COLOURS[0])}<b>{about(cost)}</b>",
            f"{percent(topic.share.value)}<br><small>{percent_range(topic.share.interval)}</small>",
            f"{percent(rate.value)}<br><small>{percent_range(rate.interval)}</small>" if rate else EMPTY,
            _change(ranking, topic),
            _spark(days, topic.name, ranking.days.first or date.min),
        ]

    show_table(log, head, [(each.name, marked(each), cells(each)) for each in url.page_of(listed, PAGE)])
    url.pager(len(listed), PAGE)
    st.caption(
        t(
            "Ranges are 95% intervals. The change is in the usable rate, against as many days before. An arrow or a "
            "mark means that it is beyond chance, allowing for the number of topics."
        )
    )


def _change(ranking: Ranking, topic: RankedTopic) -> str:
    change = topic.change
    if not (change and change.usable) or change.why_no_verdict:
        return EMPTY
    if not (arrow := ARROWS.get(ranking.moved(topic))):
        return f"<small>{signed(change.usable.difference)}</small>"
    return f'<b style="color: {arrow[1]}">{arrow[0]} {signed(change.usable.difference)}</b>'


def _spark(days: Mapping[date, Mapping[str | None, float]], topic: str | None, first: date) -> str:
    """The days before the period are grey."""
    shares = [(day, of_day.get(topic, 0)) for day, of_day in days.items()][-MOST_BARS:]
    top = max((share for _, share in shares), default=0) or 1
    look = '<i title="{} {}" style="height: {:.0%}; background: {}"></i>'
    bars = (look.format(day, percent(share), share / top, GREY if day < first else BLUE) for day, share in shares)
    return f'<div class="topic-spark">{"".join(bars)}</div>'


def _picture(ranking: Ranking) -> None:
    if not (shown := [(each, each.usable) for each in ranking.topics[:MOST_DOTS] if each.usable]):
        return
    names = [as_html(one_line(each.name or "", 30), quote=False) for each, _ in shown]
    rates = [rate for _, rate in shown]
    dots = go.Scatter(
        x=[each.share.value for each, _ in shown],
        y=[rate.value for rate in rates],
        error_y={
            "array": [rate.interval.high - rate.value for rate in rates],
            "arrayminus": [rate.value - rate.interval.low for rate in rates],
            "color": "rgba(138, 143, 153, .35)",
            "width": 0,
        },
        mode="markers+text",
        marker={
            "size": 12,
            "color": [ORANGE if each.mark else BLUE for each, _ in shown],
            "symbol": ["diamond" if each.mark else "circle" for each, _ in shown],
        },
        text=names[:MOST_LABELS],
        textposition=["top right", "bottom right"] * (MOST_LABELS // 2),
        cliponaxis=False,
        customdata=[each.name for each, _ in shown],
        hovertext=[
            f"{name}<br>{percent_within(rate.value, rate.interval)}" for name, rate in zip(names, rates, strict=True)
        ],
        hoverinfo="text",
    )
    figure = go.Figure(dots).update_layout(height=320, margin={"l": 0, "r": 8, "t": 8, "b": 0})
    widest = max(each.share.value for each, _ in shown)
    figure.update_xaxes(title=t_plain("Share of traffic"), range=[0, 1.2 * widest], tickformat=".0%", fixedrange=True)
    figure.update_yaxes(title=t_plain("Usable rate"), range=[-0.05, 1.05], tickformat=".0%", fixedrange=True)

    def open_topic() -> None:
        if name := next((each.get("customdata") for each in st.session_state["topic-picture"].selection.points), None):
            url.put(topic=name, page=None)

    st.markdown(f"**{t('Size against rate')}** · :gray[{t('The lower right costs most.')}]")
    config = {"displayModeBar": False}
    st.plotly_chart(figure, on_select=open_topic, selection_mode="points", config=config, key="topic-picture")
