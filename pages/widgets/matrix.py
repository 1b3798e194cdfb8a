"""Sessions counted by two scores, each cell a button."""

from collections.abc import Sequence

import streamlit as st

from turnscore.core.values.scores import SCORES
from turnscore.pages.widgets.scores import score_html

WIDTH = 620


def clicked_cell(counts: Sequence[Sequence[int]], rows: str, columns: str, key: str) -> tuple[int, int] | None:
    """Shows `counts[row's score][column's score]` under two Markdown titles, and returns the scores that were clicked.

    `key` becomes part of a CSS class, so it holds only letters, digits and hyphens.
    """
    clicked, most = None, max(map(max, counts)) or 1
    styles = [  # so that it fits a narrow window
        f'.st-key-{key} [data-testid="stColumn"] {{ min-width: 0; }}',
        f".st-key-{key} .score {{ display: inline-block; padding-inline: .3rem; white-space: normal; }}",
    ]
    with st.container(width=WIDTH, gap="xsmall", key=key):
        corner, *heads = st.columns(4, gap="xsmall", vertical_alignment="bottom", wrap=False)
        corner.caption(f"{columns} →  \n{rows} ↓")
        for head, score in zip(heads, SCORES, strict=True):
            head.html(_head(score, "center"))
        for row in SCORES:
            head, *cells = st.columns(4, gap="xsmall", vertical_alignment="center", wrap=False)
            head.html(_head(row, "left"))
            for cell, column in zip(cells, SCORES, strict=True):
                count, name = counts[row][column], f"{key}-{row}-{column}"
                if cell.button(f"**{count:,}**", key=name, disabled=not count, width="stretch"):
                    clicked = row, column
                hue, depth = "76 123 232" if row == column else "230 120 40", count and 0.1 + 0.4 * count / most
                styles.append(f".st-key-{name} button {{ height: 3.4rem; background: rgb({hue} / {depth:.2f}); }}")
    st.html(f"<style>{''.join(styles)}</style>")
    return clicked


def _head(score: int, align: str) -> str:
    return f'<div style="text-align: {align}; font-size: .8rem">{score_html(score)}</div>'
