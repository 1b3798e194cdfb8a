"""A report's blocks on a page, and the buttons that download a report."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from turnscore.core.analysis.comparing.sides import Side
from turnscore.core.reports.blocks import Block
from turnscore.core.reports.comparison import comparison_report
from turnscore.core.reports.render import render_blocks
from turnscore.core.reports.task import task_report
from turnscore.core.values.records import Scoring, Task
from turnscore.core.workspace import shared_store
from turnscore.pages.widgets.text import language, t


def report_button(task: Task, scoring: Scoring) -> None:
    download_report(partial(task_report, shared_store(), task, scoring, language()), f"task-{task.id}")


def comparison_report_button(sides: Sequence[Side]) -> None:
    name = "-".join(["comparison", *(str(side.task.id) for side in sides)])
    download_report(partial(comparison_report, shared_store(), sides, language()), name)


def download_report(make: Callable[[], bytes], name: str) -> None:
    st.download_button(
        t("Download report"),
        make,
        f"{name}.html",
        "text/html",
        key=f"report-{name}",
        help=t("One HTML file that opens offline. It includes conversations."),
        on_click="ignore",
        icon=":material/download:",
        size="small",
    )


def show_blocks(blocks: Sequence[Block]) -> None:
    st.html(render_blocks(blocks, language()))
