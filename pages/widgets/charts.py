"""Drawing Plotly figures on the page."""

import plotly.graph_objects as go
import streamlit as st

from core.analysis.figures import Quality
from core.analysis.formats import percent
from core.values import SCORES
from pages.widgets.scores import COLOURS, score_label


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
