"""The controls that narrow the selection. Each `select-NAME` sets that field of it."""

from dataclasses import asdict
from typing import Any

import pandas as pd
from dash import ClientsideFunction, Input, clientside_callback, dcc, html

from meltscope.app.pages import components as ui
from meltscope.app.pages.listing import has, listing, pairs
from meltscope.app.pages.place import Query, result_of
from meltscope.app.pages.selection import FILTERS, Selection
from meltscope.app.run import Run

_FEWEST = (0, 2, 3, 5, 10, 20)


def selection_for(run: Run, query: Query) -> Selection:
    """A link with `show` in its query starts afresh with that filter."""
    if query.get("show") in FILTERS:
        return Selection(run.id, show=query["show"])
    return Selection.of(run, query["selection"])


def controls(run: Run, selection: Selection) -> list[Any]:
    result = result_of(run)
    rows = listing(result, selection.comparison)
    search = dcc.Input(
        selection.search, "search", id="select-search", placeholder="Search genes, IDs, text"
    )
    needs_test = () if has(rows, "q_value") else ("hits", "robust", "fragile")
    shown = {name: label for name, (label, _) in FILTERS.items() if name not in needs_test}
    parts = [
        ui.unlabelled("Search", search, "filter-search"),
        ui.unlabelled("Show", ui.dropdown("select-show", shown, selection.show), "filter-show"),
    ]
    if len(compared := pairs(result)) > 1:
        names = {index: " against ".join(pair) for index, pair in enumerate(compared)}
        choice = ui.dropdown("select-comparison", names, selection.comparison)
        parts.append(ui.unlabelled("Comparison", choice, "filter-comparison"))
    parts += [_fewest(count, rows, selection) for count in ("peptides", "spectra")]
    return [*parts, dcc.Store("selection", data=asdict(selection))]


def count_line(tip: str | None = None) -> html.Div:
    """The table's script fills this in."""
    clear = ui.button("Show all", "select-clear", "quiet small", hidden=True)
    parts = [html.Span(id="ids-count", role="status"), clear, html.Span(tip, className="push")]
    return html.Div(parts, className="count hint")


def _fewest(count: str, rows: pd.DataFrame, selection: Selection) -> html.Div | None:
    if not has(rows, count):
        return None
    choices = {fewest: f"≥ {fewest} {count}" if fewest else f"Any {count}" for fewest in _FEWEST}
    choice = ui.dropdown(f"select-{count}", choices, getattr(selection, count))
    return ui.unlabelled(f"Fewest {count}", choice, "filter-fewest")


for _name in ("search", "show", "comparison", "peptides", "spectra", "names"):
    clientside_callback(
        ClientsideFunction("selection", "control"),
        Input(f"select-{_name}", "value"),
        prevent_initial_call=True,
    )
