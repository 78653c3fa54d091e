"""What the sections of the Biology page share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.links import link
from meltscope.model.biology.answers import Biology


def notes(biology: Biology, question: str) -> html.Div:
    return html.Div([html.P(note) for note in biology.notes[question]], className="biology-notes")


def download(analysis: Analysis, table: str, text: str = "Download CSV") -> Any:
    """`table` is one of `answers.FILES`."""
    url = link("export", analysis.dataset_id, analysis.id, f"{table}.csv")
    return ui.link_button(text, url, "small", download=True)


def text_column(name: str, header: str, share: float = 1) -> dict[str, Any]:
    """It wraps, so that no name is cut off."""
    wrapping = {"wrapText": True, "autoHeight": True, "cellClass": "wrapped"}
    return {"field": name, "headerName": header, "flex": share, "minWidth": 110, **wrapping}


def number_column(name: str, header: str, style: str = ",", width: int = 80) -> dict[str, Any]:
    """`style` is a format of d3, such as ".2g"."""
    formatter = {"function": f"params.value == null ? '–' : d3.format('{style}')(params.value)"}
    shown = {"valueFormatter": formatter, "type": "rightAligned", "cellDataType": "number"}
    return {"field": name, "headerName": header, "width": width, **shown}


def records(table: pd.DataFrame) -> list[Mapping[Any, Any]]:
    """For a grid's rowData."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
