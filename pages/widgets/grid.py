"""A read-only AgGrid of one page of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from st_aggrid import AgGrid

from core.values import digest
from pages.widgets.scores import COLOURS

ROW_HEIGHT, HEADER_HEIGHT = 36, 40
CSS = {
    ".ag-row": {"cursor": "pointer"},
    ".ag-cell, .ag-header-cell": {"font-size": "14px"},
    **{f".score-{score}": {"box-shadow": f"inset 4px 0 {colour}"} for score, colour in COLOURS.items()},
}


def column(field: str, title: str, width: int | None = None) -> dict[str, Any]:
    """With no width it takes the room that is left."""
    size = {"width": width} if width else {"flex": 1, "minWidth": 180}
    return {"field": field, "headerName": title, "tooltipField": field, "cellDataType": False, **size}


def score_column(field: str, title: str) -> dict[str, Any]:
    """For values made by `score_label`."""
    rules = {f"score-{score}": f"x && x.startsWith('{score}')" for score in COLOURS}
    return {**column(field, title, 150), "cellClassRules": rules}


def clicked_row(rows: Sequence[Mapping[str, object]], columns: Sequence[Mapping[str, Any]], key: str) -> int | None:
    """Shows the rows, and returns the index of the one that was clicked."""
    options = {
        "columnDefs": list(columns),
        "defaultColDef": {"sortable": False, "resizable": True},  # it holds one page, so sorting it would mislead
        "rowSelection": {"mode": "singleRow", "checkboxes": False, "enableClickSelection": True},
        "rowHeight": ROW_HEIGHT,
        "headerHeight": HEADER_HEIGHT,
        "suppressMovableColumns": True,
    }
    page = digest(rows)  # a click on rows that have since been replaced must not open another
    response = AgGrid(
        pd.DataFrame([{**row, "index": index, "page": page} for index, row in enumerate(rows)]),
        options,
        height=HEADER_HEIGHT + ROW_HEIGHT * max(len(rows), 2) + 4,
        update_on=["selectionChanged"],
        custom_css=CSS,
        server_sync_strategy="server_wins",
        key=f"{key}-{digest(len(rows), columns)}",  # a new key loads the whole grid anew
    )
    selected = response.selected_rows
    return None if selected is None or list(selected["page"]) != [page] else int(selected["index"].iloc[0])
