"""A read-only AgGrid of one page of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st
from st_aggrid import AgGrid

from turnscore.core.values.base import digest
from turnscore.pages.widgets.scores import COLOURS

ROW_HEIGHT, HEADER_HEIGHT = 40, 40
TWO_LINES = {"-webkit-box-orient": "vertical", "-webkit-line-clamp": "2"}
CSS = {
    ".ag-row": {"cursor": "pointer"},
    ".ag-cell, .ag-header-cell": {"font-size": "13px", "padding-inline": "8px !important"},
    ".ag-cell": {"line-height": "19px !important", "align-content": "safe center"},
    ".ag-cell.prose": {"white-space": "normal", "display": "-webkit-box", **TWO_LINES},
    **{f".score-{score}": {"box-shadow": f"inset 4px 0 {colour}"} for score, colour in COLOURS.items()},
}


def column(field: str, title: str, width: int | None = None) -> dict[str, Any]:
    """With no width it takes the room that is left, and two lines."""
    size = {"width": width} if width else {"flex": 1, "minWidth": 180, "cellClass": "prose"}
    return {"field": field, "headerName": title, "tooltipField": field, "cellDataType": False, **size}


def score_column(field: str, title: str) -> dict[str, Any]:
    """A grid column for the values that `score_label` makes."""
    rules = {f"score-{score}": f"x && x.startsWith('{score}')" for score in COLOURS}
    return {**column(field, title, 140), "cellClassRules": rules}


def clicked_row(rows: Mapping[int, Mapping[str, object]], columns: Sequence[Mapping[str, Any]], key: str) -> int | None:
    """Shows rows by their numbers, and returns the one that was clicked, even if the rows have changed since."""
    options = {
        "columnDefs": list(columns),
        "defaultColDef": {"sortable": False, "resizable": True},  # it holds one page, so sorting it would mislead
        "rowSelection": {"mode": "singleRow", "checkboxes": False, "enableClickSelection": True},
        "rowHeight": ROW_HEIGHT,
        "headerHeight": HEADER_HEIGHT,
        "suppressMovableColumns": True,
    }
    response = AgGrid(
        pd.DataFrame([{**row, "number": number} for number, row in rows.items()]),
        options,
        height=HEADER_HEIGHT + ROW_HEIGHT * max(len(rows), 2) + 4,
        update_on=["selectionChanged"],
        custom_css=CSS,
        server_sync_strategy="server_wins",
        key=_mounted(key, digest(len(rows), columns)),
    )
    selected = response.selected_rows
    return None if selected is None else int(selected["number"].iloc[0])


def _mounted(name: str, shape: str) -> str:
    """The grid's key. Another shape needs a new one, which loads it anew, but that would lose a click just made."""
    key: str = st.session_state.get(f"grid-{name}", name)
    if not st.session_state.get(key):
        key = st.session_state[f"grid-{name}"] = f"{name}-{shape}"
    return key
