"""The sortable tables of a screen. Their links are made in assets/screen.js."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.pages.biology.parts import number_column, records
from meltscope.app.ui import components as ui
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import comparison_names
from meltscope.model.explore.screen import Screen

Column = dict[str, Any]
_ROW_HEIGHT, _FRAME, _MOST_ROWS = 28, 36, 15


def text(name: str, header: str, share: float = 1) -> Column:
    sized = {"flex": share, "minWidth": 110, "tooltipField": name, "cellDataType": "text"}
    return {"field": name, "headerName": header, **sized}


def link(name: str, header: str, page: str) -> Column:
    """To the page of the row's `comparison`, and of its `id` if it is that of proteins."""
    renderer = {"cellRenderer": "ScreenLink", "cellRendererParams": {"page": page}}
    return text(name, header) | renderer | {"comparator": {"function": "byName"}}


def number(name: str, header: str, style: str = ",", width: int = 110) -> Column:
    """A search for “12” looks for a name, not for a count."""
    return number_column(name, header, style, width) | {"getQuickFilterText": {"function": "''"}}


def comparisons(result: Result, screen: Screen) -> pd.Series:
    """By compound, its comparison as an address names it."""
    return screen.compounds["comparison"].map(dict(enumerate(comparison_names(result))))


def grid(id: str, columns: list[Column], rows: pd.DataFrame, **options: Any) -> html.Div:
    height = _FRAME + _ROW_HEIGHT * max(2, min(len(rows), _MOST_ROWS))
    options |= {"suppressMovableColumns": True, "tooltipShowDelay": 400}
    table = ui.grid(id, columns, height=height, options=options, rowData=records(rows))
    return html.Div(table, className="screen-grid")
