"""One line of the trend over time or run by run: the usable and the high-usable rate together, or the mean."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

import plotly.graph_objects as go

from turnscore.core.analysis.statistics.intervals import Interval
from turnscore.pages.widgets.scores import COLOURS
from turnscore.pages.widgets.text import t_plain

BLUE, GREY, ORANGE = "#4c7be8", "#8a8f99", "#e8821a"  # each shows on the light and the dark theme
MOST_LABELS, MOST_TICKS, CROWDED = 16, 8, 40
QUIET = {"showlegend": False, "hoverinfo": "skip", "mode": "lines"}


class Level(NamedTuple):
    value: float | None
    interval: Interval | None = None
    bounds: Interval | None = None  # what the missing scores allow


class Dot(NamedTuple):
    time: Any  # on the team's clock, with no zone. On an axis of runs it becomes the dot's place
    levels: Sequence[Level]  # one for each series
    hover: Sequence[str]
    key: object  # what a click gives back
    label: str = ""
    change: str = ""  # what broke the line since the dot before
    has_gaps: bool = False


def time_span(dots: Iterable[Dot]) -> tuple[datetime, datetime]:
    times = sorted(dot.time for dot in dots)
    margin = (times[-1] - times[0]) / 25 or timedelta(days=1)
    return times[0] - margin, times[-1] + margin


def trend_chart(dots: Sequence[Dot], span: tuple[datetime, datetime] | None, mean: bool = False) -> go.Figure:
    """With no `span` the dots stand a step apart, since runs can be minutes or months from each other."""
    axis = _time_axis(span) if span else _axis_of_runs(dots)
    dots = dots if span else [dot._replace(time=place) for place, dot in enumerate(dots)]
    rates = [(t_plain("Usable rate"), BLUE, "circle"), (t_plain("High-usable rate"), COLOURS[2], "diamond")]
    figure = go.Figure()
    for index, (name, colour, symbol) in enumerate([(t_plain("Mean"), BLUE, "circle")] if mean else rates):
        drawn = [(dot, dot.levels[index]) for dot in dots if dot.levels[index].value is not None]
        weight = 1 if index else 1.5  # the first is drawn heavier, so that both show where they are equal
        figure.add_traces([_band(drawn, colour), *_joins(drawn, colour, weight)])
        figure.add_trace(_markers(drawn, name, colour, symbol, weight, labelled=not index))
    if gaps := [(dot.time, bounds) for dot in dots if (bounds := dot.levels[0].bounds)]:
        figure.add_scatter(
            x=[x for time, _ in gaps for x in (time, time, None)],
            y=[y for _, bounds in gaps for y in (bounds.low, bounds.high, None)],
            name=t_plain("Usable rate that the missing scores allow"),
            mode="lines+markers",
            line={"color": ORANGE, "width": 2},
            marker={"symbol": "line-ew-open", "size": 8},
            hoverinfo="skip",
        )
    _mark_breaks(figure, dots)
    top, style = (2, ".1f") if mean else (1, ".0%")
    figure.update_yaxes(range=[-0.03 * top, 1.12 * top], dtick=top / 4, tickformat=style, fixedrange=True)
    figure.update_xaxes(**axis, fixedrange=True)
    return figure.update_layout(
        height=280,
        margin={"l": 0, "r": 8, "t": 0, "b": 0},
        showlegend=True,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        legend_itemclick=False,
        legend_itemdoubleclick=False,
        hoverlabel={"align": "left"},
    )


def _time_axis(span: tuple[datetime, datetime]) -> dict[str, Any]:
    """Plotly's own date labels name the months in English."""
    length = span[1] - span[0]
    clock = "" if length > timedelta(days=7) else "%H:%M<br>" if length > timedelta(minutes=8) else "%H:%M:%S<br>"
    return {"type": "date", "range": span, "tickformat": f"{clock}%Y-%m-%d", "nticks": MOST_TICKS}


def _axis_of_runs(dots: Sequence[Dot]) -> dict[str, Any]:
    places = list(range(len(dots) - 1, -1, -math.ceil(len(dots) / MOST_TICKS)))
    labels = [f"{dots[place].time:%H:%M<br>%Y-%m-%d}" for place in places]
    return {"range": (-0.5, len(dots) - 0.5), "tickvals": places, "ticktext": labels, "zeroline": False}


Drawn = Sequence[tuple[Dot, Level]]


def _band(drawn: Drawn, colour: str) -> go.Scatter:
    """The 95% intervals. A lone one is a bar."""
    ranges = [(dot.time, level.interval) for dot, level in drawn if level.interval]
    edge = [(time, each.high) for time, each in ranges] + [(time, each.low) for time, each in reversed(ranges)]
    line = {"color": colour, "width": 0 if len(ranges) > 1 else 9}
    look = {"fill": "toself", "fillcolor": colour, "line": line, "opacity": 0.1 if len(ranges) > 1 else 0.25}
    return go.Scatter(x=[time for time, _ in edge], y=[end for _, end in edge], **look, **QUIET)


def _joins(drawn: Drawn, colour: str, weight: float) -> Iterable[go.Scatter]:
    """A step is solid only between two complete results that were measured alike."""
    for dash in ("solid", "dot"):
        steps = [
            ((a.time, b.time, None), (start.value, end.value, None))
            for (a, start), (b, end) in pairwise(drawn)
            if bool(b.change or a.has_gaps or b.has_gaps) == (dash == "dot")
        ]
        line = {"color": colour, "width": weight**2 * (1.5 if dash == "solid" else 1), "dash": dash}
        yield go.Scatter(x=[x for xs, _ in steps for x in xs], y=[y for _, ys in steps for y in ys], line=line, **QUIET)


def _markers(drawn: Drawn, name: str, colour: str, symbol: str, weight: float, labelled: bool) -> go.Scatter:
    labels = [escape(dot.label) for dot, _ in drawn]
    return go.Scatter(
        x=[dot.time for dot, _ in drawn],
        y=[level.value for _, level in drawn],
        name=name,
        mode="markers+text",
        marker={
            "color": colour,
            "symbol": [f"{symbol}-open" if dot.has_gaps else symbol for dot, _ in drawn],
            "size": weight * (4 if len(drawn) > CROWDED else 8),
        },
        text=labels if labelled and sum(map(bool, labels)) <= MOST_LABELS else None,  # the hover has them too
        textposition="top center",
        textfont={"color": colour, "size": 13},
        cliponaxis=False,
        customdata=[dot.key for dot, _ in drawn],
        hovertext=["<br>".join(escape(row, quote=False) for row in dot.hover if row) for dot, _ in drawn],
        hoverinfo="text",
    )


def _mark_breaks(figure: go.Figure, dots: Sequence[Dot]) -> None:
    breaks = [(a.time + (b.time - a.time) / 2, b.change) for a, b in pairwise(dots) if b.change]
    line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GREY, "width": 1, "dash": "dash"}}
    note = {"yref": "paper", "xanchor": "right", "showarrow": False, "font": {"color": GREY, "size": 12}}
    figure.update_layout(
        shapes=[{"x0": time, "x1": time, **line} for time, _ in breaks],
        annotations=[  # staggered, and only the last few, so that they stay apart
            {"x": time, "y": 0.05 + 0.08 * place, "text": text, **note}
            for place, (time, text) in enumerate(breaks[-3:])
        ],
    )
