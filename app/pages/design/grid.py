"""The design's grid and toolbar. Their spreadsheet behaviour is in assets/design.js."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd
from dash import html

from meltscope.app.pages.design.edited import MOST_ROWS
from meltscope.app.store.edits import ROW_KEY
from meltscope.app.ui import components as ui
from meltscope.model.core.experiment import BRIDGE, DESIGN_COLUMNS, is_point

_CHARACTER_PIXELS = 7
_PADDING_PIXELS = 26
_WIDEST_PIXELS = 340
_NARROWEST_FIELD_PIXELS = 110
_ROOM_FOR_NAMES = 70  # Characters in a row, on a laptop.
_WORDS = re.compile(r"[^\W_]+|[\W_]")


@dataclass(frozen=True)
class Field:
    """An editable column. One that a design does not need waits under "More columns"."""

    header: str
    help: str
    is_needed: Callable[[pd.DataFrame], bool] = lambda design: True


def _spans_plexes(design: pd.DataFrame) -> bool:
    plexes = design[is_point(design)].groupby(["condition", "replicate"])["plex"].nunique()
    return bool((plexes > 1).any())


def _has(name: str) -> Callable[[pd.DataFrame], bool]:
    return lambda design: bool((design[name] != "").any())


FIELDS = {
    "condition": Field("Condition", "Such as vehicle or the drug's name"),
    "replicate": Field("Replicate", "Samples that were prepared together"),
    "temperature": Field("Temperature (°C)", f"Or “{BRIDGE}” for a channel that all plexes share"),
    "plex": Field("Plex", "Samples that were labelled and pooled together", _spans_plexes),
    "technical_replicate": Field(
        "Technical replicate", "Repeated measurements of one sample", _has("technical_replicate")
    ),
    "left_out": Field("Left out", "“yes” keeps a sample out of the fit", _has("left_out")),
}
# Each is a function of `tools` in design.js.
_TOOLS = {
    "fill": ("Fill down", "Ctrl+D. Copies the top of the selection, or a cell into the gap below"),
    "repeat": (
        "Same temperatures in every replicate",
        "Copies those of the first replicate that has any",
    ),
    "reverse": ("Reverse", "Turns the selected cells upside down. Empty ones stay empty"),
    "omit": ("Leave out or put back", "Marks the selected samples as left out, or unmarks them"),
    "undo": ("Undo", "Ctrl+Z"),
    "more": ("More columns", "Shows the plex, the technical replicate and what is left out"),
}


def editor(design: pd.DataFrame) -> html.Section:
    tools = [
        ui.button(text, f"design-{name}", "small", title=help, **ui.data(tool=name))
        for name, (text, help) in _TOOLS.items()
    ]
    options = {
        "stopEditingWhenCellsLoseFocus": True,
        "enterNavigatesVerticallyAfterEdit": True,
        "tooltipShowDelay": 500,
    }
    return ui.card(
        None,
        ui.row(*tools, html.Span("A guess", className="guess hint push")),
        ui.grid("design", columns(design), height="auto", options=options, rowData=rows(design)),
        html.P(
            "Type or paste. Select with Shift or by dragging. An empty temperature leaves the "
            f"column out; “{BRIDGE}” marks a channel that plexes share.",
            className="hint",
        ),
        className="editor",
        id="design-grid",
    )


def columns(design: pd.DataFrame) -> list[dict[str, Any]]:
    design = design.head(MOST_ROWS).reindex(columns=list(DESIGN_COLUMNS))
    # Numbered as in the design file, which is how messages count.
    number = {
        "headerName": "Row",
        "width": 56,
        "pinned": "left",
        "valueGetter": {"function": "params.node.rowIndex + 2"},
        "cellClass": "given",
    }
    names = [_name_column(name, shown) for name, shown in _shown_names(design).items()]
    editable = [_editable_column(name, field, design) for name, field in FIELDS.items()]
    fixed = {"sortable": False, "suppressMovable": True, "cellDataType": False}
    return [fixed | each for each in [number, *names, *editable]]


def _name_column(name: str, shown: pd.Series) -> dict[str, Any]:
    pixels = _pixels(name, *shown)
    return {
        "field": f"short_{name}",
        "colId": name,
        "headerName": name.capitalize(),
        "flex": pixels,
        "minWidth": pixels,
        "tooltipField": name,
        "cellClass": "given",
    }


def _editable_column(name: str, field: Field, design: pd.DataFrame) -> dict[str, Any]:
    marks = {
        "guess": "meltscopeIsGuess(params)",
        "chosen": "meltscopeIsChosen(params)",
        "left-out": "meltscopeIsLeftOut(params)",
    }
    return {
        "field": name,
        "headerName": field.header,
        "headerTooltip": field.help,
        "width": max(_pixels(field.header, *design[name].unique()), _NARROWEST_FIELD_PIXELS),
        "pinned": "right",
        "editable": True,
        "cellClassRules": marks,
        "hide": not field.is_needed(design),
    }


def _pixels(*texts: str) -> int:
    return min(_CHARACTER_PIXELS * max(map(len, texts)) + _PADDING_PIXELS, _WIDEST_PIXELS)


def _shown_names(design: pd.DataFrame) -> dict[str, pd.Series]:
    """Those that tell rows apart, shortened as far as it takes to fit."""
    shown = {
        name: design[name] for name in ROW_KEY if name == "column" or design[name].nunique() > 1
    }
    for name in sorted(shown, key=lambda name: name == "column"):
        if sum(max(map(len, names), default=0) for names in shown.values()) > _ROOM_FOR_NAMES:
            shown[name] = _shortened(shown[name])
    return shown


def _shortened(names: pd.Series) -> pd.Series:
    """Without the words that all of them begin and end with."""
    if len(distinct := names.unique()) < 2:
        return names
    words = [_WORDS.findall(name) for name in distinct]
    start = _shared_length(words)
    end = _shared_length([_WORDS.findall(name[start:])[::-1] for name in distinct])
    return names.map(
        lambda name: "…" * bool(start) + name[start : len(name) - end] + "…" * bool(end)
    )


def _shared_length(names: list[list[str]]) -> int:
    """The number of characters in the words that all begin with."""
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))
    return sum(len(words[0]) for words in shared)


def rows(design: pd.DataFrame) -> list[dict[Any, Any]]:
    if design.empty or len(design) > MOST_ROWS:
        return []
    short = {f"short_{name}": shown for name, shown in _shown_names(design).items()}
    return design.assign(**short).to_dict("records")
