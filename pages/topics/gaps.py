"""What the knowledge base lacks, by topic."""

import streamlit as st

from turnscore.core.files.writing import TableFormat
from turnscore.core.topics.gaps import export_gaps, gaps_in
from turnscore.core.values.logs import Log, Selection
from turnscore.core.workspace import shared_store
from turnscore.pages.topics.table import link_to, name_of
from turnscore.pages.widgets import url
from turnscore.pages.widgets.layout import row
from turnscore.pages.widgets.text import escape, one_line, t

PAGE, SAMPLES = 10, 4
FORMATS: tuple[TableFormat, ...] = "xlsx", "csv"


def show(log: Log, days: Selection) -> None:
    if not (gaps := gaps_in(shared_store(), log, days)):
        st.info(
            t("No gap was found. That takes scored conversations that come with the passages which the bot retrieved.")
        )
        return
    with row():
        st.caption(
            t("No passage held the answer to these. Add them to the knowledge base, or mend its search."),
            width="stretch",
        )
        with st.popover(t("Download"), icon=":material/download:"):
            for format in FORMATS:
                st.download_button(
                    format.upper(),
                    lambda format=format: b"".join(export_gaps(gaps, format)),  # type: ignore[misc]
                    f"gaps-{days.first}.{format}",
                    on_click="ignore",
                    width="stretch",
                )
    for gap in url.page_of(gaps, PAGE):
        with st.container(border=True, gap="xxsmall"):
            count = t("{n:,} low {n:reply|replies} among those scored", n=gap.replies)
            link_to(log, gap.topic, f"**{name_of(gap.topic)}**\u2003:gray[{count}]", cause="causes:not_retrieved")
            lines = (
                escape(one_line(each.question)) + f" :gray[× {each.times:,}]" * (each.times > 1)
                for each in gap.questions[:SAMPLES]
            )
            st.markdown("\n".join(f"- {line}" for line in lines))
    url.pager(len(gaps), PAGE)
