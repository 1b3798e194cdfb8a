"""Rows that start with a link to a topic, so that the keyboard reaches each, and go on with aligned figures."""

from collections.abc import Sequence
from html import escape as as_html

import streamlit as st

from turnscore.core.topics.ranking import MARKS, NO_TOPIC, RankedTopic
from turnscore.core.values.logs import Log
from turnscore.pages import routes
from turnscore.pages.trends.chart import BLUE
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.text import escape, one_line, say

NAME_WIDTH = 250
NONE_TOKEN = "="  # in a link, for the conversations without a topic
STYLE = """<style>
.topic-cells { display: grid; gap: 1rem; align-items: center; font-size: .875rem; min-width: 30rem;
  min-height: 2rem; }
.topic-cells small { opacity: .7; }
.topic-cells.head { opacity: .7; align-items: end; }
.topic-bar { display: inline-block; height: .55rem; border-radius: 2px; margin-right: .4rem; }
.topic-spark { display: flex; align-items: end; gap: 1px; height: 1.5rem; }
.topic-spark i { flex: 1; min-height: 1px; }
.st-key-topic-rows { overflow-x: auto; }
.st-key-topic-rows [data-testid="stHorizontalBlock"] { border-bottom: 1px solid #8883; padding: .2rem 0; }
.st-key-topic-rows [data-testid="stPageLink"] :is(span, div, p) { font-weight: 400; white-space: normal; }
</style>"""


def name_of(name: str | None) -> str:
    return escape(one_line(name, 60)) if name else say(NO_TOPIC)


def marked(topic: RankedTopic) -> str:
    return name_of(topic.name) + (f" :orange-badge[{say(MARKS[topic.mark])}]" if topic.mark else "")


def link_to(log: Log, name: str | None, label: str, icon: str | None = None, **params: object) -> None:
    params = {"period": st.query_params.get("period"), **params}
    routes.link("topics", label, icon, bot=log.bot_id, topic=name or NONE_TOKEN, **params)


def show_table(log: Log, head: dict[str, float], rows: Sequence[tuple[str | None, str, Sequence[str]]]) -> None:
    """`head` has each column's title and relative width. A row is a topic, its label, and its cells as HTML."""
    columns = " ".join(f"{width}fr" for width in head.values())

    def cells(contents: Sequence[str], kind: str = "") -> None:
        inner = "".join(f"<div>{each}</div>" for each in contents)
        st.html(f'<div class="topic-cells {kind}" style="grid-template-columns: {columns}">{inner}</div>')

    st.html(STYLE)
    with st.container(gap=None, key="topic-rows"):
        with row(wrap=False):
            st.space(NAME_WIDTH)
            cells(list(map(as_html, head)), "head")
        for name, label, contents in rows:
            with row(wrap=False):
                with st.container(width=NAME_WIDTH):
                    link_to(log, name, label)
                cells(contents)


def bar(share: float, colour: str = BLUE) -> str:
    return f'<span class="topic-bar" style="width: {60 * share:.1f}%; background: {colour}"></span>'
