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
from meltscope.model.core.experiment import BRIDGE, DESIGN_COLUMNS, NO_TEMPERATURE, is_point

_CHARACTER_PIXELS = 7.4
_PADDING_PIXELS = 24
_NARROWEST_FIELD_PIXELS, _WIDEST_FIELD_PIXELS = 100, 220
_SPARE_FIELD_PIXELS = 76  # With more, "More columns" would push the condition off a laptop.
_PLEX_PIXELS = 110  # Its name is often a file's, which has a column of its own.
_GRID_PIXELS = 800  # In a window of 1280 pixels, beside the rows' numbers.
_NARROWEST_NAME_PIXELS = 70
_WORDS = re.compile(r"[^\W_]+|[\W_]")


@dataclass(frozen=True)
class Field:
    """An editable column. One that a design does not need waits under "More columns"."""

    header: str
    help: str
    is_needed: Callable[[pd.DataFrame], bool] = lambda design: True


def _spans_plexes(design: pd.DataFrame) -> bool:
    """The fractions of a replicate do not: each holds all of its temperatures."""
    points, replicate = design[is_point(design)], ["condition", "replicate"]
    whole, part = (
        points.groupby(keys)["temperature"].transform("nunique")
        for keys in (replicate, [*replicate, "plex"])
    )
    return bool((part < whole).any())


def _has(name: str) -> Callable[[pd.DataFrame], bool]:
    return lambda design: bool((design[name] != "").any())


def _may_be_dosed(design: pd.DataFrame) -> bool:
    return _has("dose")(design) or not _has("temperature")(design)


FIELDS = {
    "condition": Field("Condition", "Such as vehicle or the drug's name"),
    "replicate": Field("Replicate", "Samples that were prepared together"),
    "temperature": Field(
        "Temperature (°C)",
        f"Or “{BRIDGE}” for a channel that plexes share, or “{NO_TEMPERATURE}” for pooled samples",
    ),
    "dose": Field(
        "Dose", "0 is the vehicle. In µM, unless it or Dose unit says otherwise", _may_be_dosed
    ),
    "batch": Field(
        "Batch", "The day, donor or preparation. Give every sample one, or none", _has("batch")
    ),
    "plex": Field("Plex", "Samples that were labelled and pooled together", _spans_plexes),
    "technical_replicate": Field(
        "Tech. replicate",
        "Technical replicate: a repeated measurement of one sample",
        _has("technical_replicate"),
    ),
    "left_out": Field("Left out", "“yes” keeps a sample out of the fit", _has("left_out")),
}
# Each is a function of `tools` in design.js.
_TOOLS = {
    "fill": ("Fill down", "Ctrl+D. Copies the top of the selection, or a cell into the gap below"),
    "repeat": (
        "Same series in every replicate",
        "Copies the temperatures or doses of the first replicate that has any",
    ),
    "dilute": ("Dilution series", "Continues the first two of the selected doses by their factor"),
    "reverse": ("Reverse", "Turns the selected cells upside down. Empty ones stay empty"),
    "omit": ("Leave out or put back", "Marks the selected samples as left out, or unmarks them"),
    "undo": ("Undo", "Ctrl+Z"),
    "more": (
        "More columns",
        "Shows the dose, the batch, the plex, the technical replicate and what is left out",
    ),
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
        ui.row(*tools),
        ui.grid("design", columns(design), height="auto", options=options, rowData=rows(design)),
        html.P(
            [
                "Type or paste. Select with Shift or by dragging. An empty temperature or dose "
                f"leaves the column out; “{BRIDGE}” joins plexes. ",
                html.Span("A guess", className="guess"),
            ],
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
        # The column tells a row from its neighbours, so the file and the run give way to it.
        "minWidth": pixels if name == "column" else min(pixels, _NARROWEST_NAME_PIXELS),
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
        "width": _field_pixels(name, design),
        "tooltipField": name if name == "plex" else None,
        "pinned": "right",
        "editable": True,
        "cellClassRules": marks,
        "hide": not field.is_needed(design),
    }


def _pixels(*texts: str) -> int:
    return round(_CHARACTER_PIXELS * max(map(len, texts))) + _PADDING_PIXELS


def _field_pixels(name: str, design: pd.DataFrame) -> int:
    pixels = _pixels(FIELDS[name].header, *design[name].unique())
    widest = _PLEX_PIXELS if name == "plex" else _WIDEST_FIELD_PIXELS
    narrowest = _NARROWEST_FIELD_PIXELS if FIELDS[name].is_needed(design) else _SPARE_FIELD_PIXELS
    return min(max(pixels, narrowest), widest)


def _shown_names(design: pd.DataFrame) -> dict[str, pd.Series]:
    """Those that tell rows apart, shortened as far as it takes to fit beside the fields."""
    needed = [name for name, field in FIELDS.items() if field.is_needed(design)]
    room = _GRID_PIXELS - sum(_field_pixels(name, design) for name in needed)
    telling = [name for name in ROW_KEY if name == "column" or design[name].nunique() > 1]
    shown = {name: design[name] for name in telling}
    for shorten in (_shortened, _beginnings):
        for name in sorted(shown, key=lambda name: name == "column"):
            if sum(_pixels(each, *names) for each, names in shown.items()) > room:
                shown[name] = shorten(shown[name])
    return shown


def _beginnings(names: pd.Series) -> pd.Series:
    """As few of their first words as tell them apart."""
    words = {name: _WORDS.findall(name) for name in names.unique()}
    if len(words) < 2:
        return names
    count = 1
    while len({tuple(each[:count]) for each in words.values()}) < len(words):
        count += 1
    return names.map(
        {
            name: "".join(each[:count]) + ("…" if each[count:] else "")
            for name, each in words.items()
        }
    )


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
