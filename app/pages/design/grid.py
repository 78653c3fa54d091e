"""The design's grid and toolbar. Their spreadsheet behaviour is in assets/design.js."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.ui import components as ui
from meltscope.model.core.experiment import DESIGN_COLUMNS
from meltscope.model.read.design.samples import FIELDS
from meltscope.model.read.draft import Draft

MOST_ROWS = 5000
_TOOLS = {
    "fill": ("Fill down", "Ctrl+D. Copies the top of the selection, or a cell into the gap below"),
    "repeat": (
        "Same temperatures in every replicate",
        "Copies those of the first replicate that has any",
    ),
    "reverse": ("Reverse", "Turns the selected cells upside down"),
    "undo": ("Undo", "Ctrl+Z"),
}
Rows = list[dict[str, Any]]


def editor(draft: Draft) -> html.Section:
    tools = [
        ui.button(text, f"design-{name}", "small", title=help, **ui.data(tool=name))
        for name, (text, help) in _TOOLS.items()
    ]
    options = {"stopEditingWhenCellsLoseFocus": True, "enterNavigatesVerticallyAfterEdit": True}
    return ui.card(
        None,
        ui.row(*tools, html.Span("A guess", className="guess hint push")),
        ui.grid("design", columns(draft), height="auto", options=options, rowData=rows_of(draft)),
        html.P(
            "Type, or paste from a spreadsheet. Select with Shift or by dragging. "
            "An empty temperature leaves the column out.",
            className="hint",
        ),
        className="editor",
    )


def columns(draft: Draft) -> list[dict[str, Any]]:
    design = draft.design.reindex(columns=list(DESIGN_COLUMNS))
    fixed = {"sortable": False, "suppressMovable": True, "cellDataType": False}
    names = [
        {"field": name, "flex": 2, "tooltipField": name, "cellClass": "given"}
        | {"hide": name != "column" and design[name].nunique() < 2}
        for name in ("file", "column", "run")
    ]
    marks = {"guess": "meltscopeIsGuess(params)", "chosen": "meltscopeIsChosen(params)"}
    editable = [
        {"field": name, "width": 150, "editable": True, "cellClassRules": marks}
        | ({"headerName": "Temperature (°C)"} if name == "temperature" else {})
        for name in FIELDS
    ]
    # Numbered as in the design file, which is how messages count.
    number = {
        "headerName": "Row",
        "width": 60,
        "valueGetter": {"function": "params.node.rowIndex + 2"},
    }
    return [fixed | each for each in [number | {"cellClass": "given"}, *names, *editable]]


def rows_of(draft: Draft) -> Rows:
    return draft.design.to_dict("records") if len(draft.design) <= MOST_ROWS else []


def design_of(rows: Rows) -> pd.DataFrame | None:
    return pd.DataFrame(rows, columns=list(DESIGN_COLUMNS)).fillna("") if rows else None
