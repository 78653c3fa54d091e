"""The design editor: a row per quantity column."""

import base64
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from cachetools import LRUCache, cached
from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html

from meltscope.app.export.spreadsheets import csv_for_scripts
from meltscope.app.pages.design import choices as design_choices
from meltscope.app.pages.design import grid as design_grid
from meltscope.app.pages.design.choices import OTHERS, SHAPING
from meltscope.app.pages.design.grid import MOST_ROWS, Rows
from meltscope.app.store.dataset import Dataset, check_file_name
from meltscope.app.store.formats import as_json
from meltscope.app.store.records import DesignTable
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, Route, dataset_url, navigate, open_dataset
from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading
from meltscope.model.read.columns.temperatures import SUPPORTED
from meltscope.model.read.design.samples import FIELDS
from meltscope.model.read.draft import Draft, make_draft
from meltscope.model.read.load import Design

_DESIGN_BYTES = 5_000_000
_drafting = threading.Lock()  # A large file takes gigabytes while it is open.


def layout(dataset: Dataset, query: Query) -> html.Div:
    """The editor follows in a callback, because a large file takes seconds to open."""
    waiting = html.P("Reading the files…", className="hint", role="status")
    return html.Div([html.Div(waiting, id="design-editor"), dcc.Store(id="design-opened")])


@cached(
    LRUCache(8),
    key=lambda dataset, design, choices: as_json(
        [[str(file), file.stat().st_mtime_ns] for file in dataset.files]
        + [DesignTable.of(design), choices]
    ),
    condition=threading.Condition(),
)
def _draft(dataset: Dataset, design: pd.DataFrame | None, choices: dict[str, Any]) -> Draft:
    return _fresh_draft(dataset, design, choices)


def _fresh_draft(dataset: Dataset, design: Design, choices: dict[str, Any]) -> Draft:
    with _drafting:
        return make_draft(dataset.files, design, Reading(**choices), dataset.limits)


@callback(
    Output("design-editor", "children"), Input("design-opened", "data"), State("route", "data")
)
def show_editor(_: None, route: Route) -> html.Div:
    dataset = open_dataset(route)
    draft = _draft(dataset, dataset.design, dataset.choices)
    chooser = dcc.Upload(
        "Load a design file", id="design-file", max_size=_DESIGN_BYTES, disable_click=True
    )
    upload = html.Label(chooser, className="button chooser")
    actions = [
        upload,
        ui.button("Download design file", "design-download"),
        ui.button("Confirm design", "design-confirm", "primary"),
    ]
    controls = design_choices.controls(draft, Reading(**dataset.choices))
    return ui.page(
        "Design",
        html.Div(_status(draft, None if dataset.ready else dataset.problem), id="design-status"),
        html.Div([design_grid.editor(draft), controls], className="design"),
        *(dcc.Store(id=f"design-{name}-rows") for name in ("confirm", "download")),
        dcc.Download(id="design-saved"),
        lead=" ".join(draft.notes) or "Which sample each column of values holds.",
        actions=actions,
    )


def _status(draft: Draft, problem: str | None = None) -> html.Div | None:
    if draft.lacks_temperatures:
        text = "The files give no temperatures. Enter or paste them below, or load a design file."
        return ui.notice(html.Strong(text), f" {SUPPORTED}", kind="warning")
    if problem := draft.problem or problem:
        return ui.notice(problem, kind="error")
    if len(draft.design) > MOST_ROWS:
        return ui.notice(
            f"Above {MOST_ROWS:,} rows, the design is changed in the files themselves."
        )
    if draft.design["guessed"].map(len).any():
        text = "The shaded cells were guessed from names. Check them, then confirm the design."
        return ui.notice(text, kind="warning")
    return None


def _states(names: tuple[str, ...], kind: type = State) -> dict[str, Any]:
    return {name: kind(f"read-{name}", "value") for name in names}


def _shown(draft: Draft) -> tuple[Any, ...]:
    return (
        design_grid.rows_of(draft),
        design_grid.columns(draft),
        _status(draft),
        {name: name for name in draft.quantities},
    )


_SHOWN = [
    Output(id, name, allow_duplicate=True)
    for id, name in (
        ("design", "rowData"),
        ("design", "columnDefs"),
        ("design-status", "children"),
        ("read-quantity", "options"),
    )
]


@callback(
    output=[*_SHOWN, Output("read-has-peptides", "hidden")],
    inputs={"shaping": _states(SHAPING, Input)},
    state={
        "others": _states(OTHERS),
        "rows": State("design", "rowData"),
        "route": State("route", "data"),
    },
    prevent_initial_call=True,
)
def read_otherwise(shaping: dict, others: dict, rows: Rows, route: Route) -> list[Any]:
    """What was typed is kept as long as it fits the columns."""
    dataset, choices = open_dataset(route), design_choices.chosen(shaping | others)
    is_edited = any(row.get("edited") for row in rows)
    draft = _draft(dataset, design_grid.design_of(rows) if is_edited else dataset.design, choices)
    if is_edited and not draft.design.empty:
        draft = replace(draft, design=draft.design.assign(edited=True))
    return [*_shown(draft), not ("peptide" in draft.roles or shaping["role-peptide"])]


@callback(
    output=[*_SHOWN, Output("design-file", "contents")],
    inputs={"content": Input("design-file", "contents")},
    state={
        "name": State("design-file", "filename"),
        "values": _states(SHAPING + OTHERS),
        "route": State("route", "data"),
    },
    prevent_initial_call=True,
)
def load_file(content: str, name: str, values: dict, route: Route) -> list[Any]:
    check_file_name(name)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(base64.b64decode(content.partition(",")[2]))
        draft = _fresh_draft(open_dataset(route), path, design_choices.chosen(values))
    draft.design = draft.design.assign(edited=True)
    return [*_shown(draft), None]


for _button in ("confirm", "download"):
    clientside_callback(
        ClientsideFunction("design", "rows"),
        Output(f"design-{_button}-rows", "data"),
        Input(f"design-{_button}", "n_clicks"),
        prevent_initial_call=True,
    )


@callback(
    Output("design-saved", "data"), Input("design-download-rows", "data"), prevent_initial_call=True
)
def download(edited: dict[str, Rows]) -> dict[str, Any]:
    if (design := design_grid.design_of(edited["rows"])) is None:
        raise InputError("There is no design to download.")
    return dict(dcc.send_bytes(csv_for_scripts(design), "design.csv"))


@callback(
    output=Output("design-status", "children", allow_duplicate=True),
    inputs={"edited": Input("design-confirm-rows", "data")},
    state={"values": _states(SHAPING + OTHERS), "route": State("route", "data")},
    prevent_initial_call=True,
    running=[(Output("design-confirm", "disabled"), True, False)],
)
def confirm(edited: dict[str, Rows], values: dict, route: Route) -> html.Div | None:
    dataset, rows = open_dataset(route), edited["rows"]
    samples = [[row[name] for name in FIELDS] for row in rows]
    still_out = [
        each for each in dataset.choices.get("leave_out", []) if each in samples or not rows
    ]
    try:
        dataset.read(
            design_grid.design_of(rows), **design_choices.chosen(values), leave_out=still_out
        )
    except InputError as error:
        return ui.notice(str(error), kind="error")
    navigate(dataset_url(dataset.id, "quality"))
    return None
