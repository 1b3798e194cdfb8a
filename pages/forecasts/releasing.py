"""Marking a version as released, and showing what followed: in words, and on a log's trend."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from html import escape as as_text

import plotly.graph_objects as go
import streamlit as st

from turnscore.core.analysis.formats import percent_within
from turnscore.core.forecasts.releases import STATES, FollowUp, follow_ups, mark_released, releases_of, unmark
from turnscore.core.forecasts.report import TONES
from turnscore.core.logs.scoring import today
from turnscore.core.values.forecasts import Forecast, Release
from turnscore.core.values.logs import Log
from turnscore.core.workspace import shared_store
from turnscore.pages.logs.actions import ANY_DAY
from turnscore.pages.trends.chart import BLUE, GREY, ORANGE
from turnscore.pages.widgets import fields
from turnscore.pages.widgets.change import COLOURS
from turnscore.pages.widgets.layout import explained, row
from turnscore.pages.widgets.text import escape, say, t, t_plain

MOST_SHOWN = 8  # releases of one log, in a list or on a chart


def show_follow_up(outcome: FollowUp) -> None:
    st.markdown(f":{COLOURS[TONES.get(outcome.state, 'unclear')]}-badge[{say(STATES[outcome.state])}]")
    st.markdown(t("{version} was released on {day}.", version=outcome.release.version, day=outcome.release.day))
    st.markdown(say(outcome.rates))
    for why in outcome.why:
        st.markdown(f":small[:orange[{say(why)}]]")


def show_releases(logs: Sequence[Log], releases: Mapping[int, Sequence[Release]]) -> None:
    for log in logs:
        with row():
            st.markdown(f"**{escape(log.name)}**")
            if st.button(t("Mark a release"), f"release-{log.bot_id}", icon=":material/flag:", size="small"):
                offer_release(log)
        for release in releases[log.bot_id][::-1][:MOST_SHOWN]:
            with row():
                st.markdown(escape(f"{release.day} · {release.version}"))
                if not release.marked:
                    st.caption(t("From the log's version field"))
                elif st.button(t("Remove"), f"unmark-{log.bot_id}-{release.version}", type="tertiary", size="small"):
                    with explained():
                        unmark(shared_store(), log, release.version)
                        st.rerun()


def offer_release(log: Log, forecast: Forecast | None = None) -> None:
    st.dialog(t("Mark as released"))(explained()(_release))(log, forecast)


def _release(log: Log, forecast: Forecast | None) -> None:
    store, form = shared_store(), f"release-{log.bot_id}-{forecast.task_id if forecast else 0}"
    known = {each.version: each.day for each in releases_of(store, log)[-MOST_SHOWN:]}
    about = t("If the log has a version field, write it as it stands there.")
    version = fields.kept(st.text_input, t("Version"), forecast.version if forecast else "", f"{form}-name", help=about)
    if known:
        st.caption(t("Known releases: {names}", names=", ".join(known)))
    start = known.get(version.strip(), today(log))
    day = fields.kept(st.date_input, t("First day that it served"), start, f"{form}-day-{start}", **ANY_DAY)
    if st.button(t("Save"), f"{form}-save", type="primary"):
        mark_released(store, log, version, day, forecast)
        fields.forget(form)
        st.rerun()


def draw_releases(figure: go.Figure, log: Log, labels: tuple[str, ...]) -> None:
    """A line at each release. Beside it stand the forecast and what followed, each with its interval."""
    store, (start, end) = shared_store(), figure.layout.xaxis.range
    releases = releases_of(store, log)
    shown = [each for each in releases if _eve(each.day) >= start][-MOST_SHOWN:]
    for release in shown:
        at = _eve(release.day)
        figure.add_shape(type="line", x0=at, x1=at, yref="paper", y0=0, y1=1, line={"color": GREY, "width": 1})
        text = as_text(release.version)
        figure.add_annotation(x=at, yref="paper", y=0.02, text=text, xanchor="left", showarrow=False, font_color=GREY)
        end = max(end, at + (end - start) / 6)
    latest = (next(follow_ups(store, log, releases, release, labels), None) for release in shown)
    step, outcomes = (end - start) / 30, list(filter(None, latest))
    for place, name, colour, rates in (
        (1, t_plain("Forecast"), ORANGE, [each.expected for each in outcomes]),
        (2, t_plain("What followed"), BLUE, [each.followed for each in outcomes]),
    ):
        drawn = [(_eve(each.release.day), rate) for each, rate in zip(outcomes, rates, strict=True) if rate]
        if drawn:
            figure.add_scatter(
                x=[at + place * step for at, _ in drawn],
                y=[rate.value for _, rate in drawn],
                error_y={
                    "array": [rate.interval.high - rate.value for _, rate in drawn],
                    "arrayminus": [rate.value - rate.interval.low for _, rate in drawn],
                },
                name=name,
                mode="markers",
                marker={"color": colour, "size": 10, "symbol": "square-open" if place == 1 else "square"},
                hovertext=[f"{name}  {percent_within(rate.value, rate.interval)}" for _, rate in drawn],
                hoverinfo="text",
            )
    figure.update_xaxes(range=(start, end))


def _eve(day: date) -> datetime:
    """A day's dot stands at its start, so the line goes half a day before."""
    return datetime.combine(day, time.min) - timedelta(hours=12)
