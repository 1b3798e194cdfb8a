"""A report's blocks on a page, which must have drawn `BLOCK_STYLE`."""

from collections.abc import Sequence

import streamlit as st

from core.analysis.report.blocks import Block
from core.analysis.report.render import render_blocks
from pages.widgets.text import language


def show_blocks(blocks: Sequence[Block]) -> None:
    st.html(render_blocks(blocks, language()))
