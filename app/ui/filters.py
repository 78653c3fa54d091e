"""The controls that narrow the selection. Each `select-NAME` sets that field of it."""

from dataclasses import asdict
from typing import Any

from dash import ClientsideFunction, Input, clientside_callback, dcc, html

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, result_of
from meltscope.app.ui.selection import FILTERS, Selection
from meltscope.model.explore.listing import has, listing, pairs

_FEWEST = (0, 2, 3, 5, 10, 20)


def selection_for(analysis: Analysis, query: Query) -> Selection:
    """A link with `show` in its query starts afresh with that filter."""
    if query.get("show") in FILTERS:
        return Selection(analysis.id, show=query["show"])
    return Selection.of(analysis, query["selection"])


def controls(analysis: Analysis, selection: Selection) -> list[Any]:
    result = result_of(analysis)
    rows = listing(result, selection.comparison)
    search = dcc.Input(
        selection.search, "search", id="select-search", placeholder="Search genes, IDs, text"
    )
    absent = [] if has(rows, "q_value") else ["hits", "robust", "fragile"]
    absent += [] if has(rows, "part_hits") else ["parts"]
    filters = {name: label for name, (label, _) in FILTERS.items() if name not in absent}
    parts = [
        ui.unlabelled("Search", search, "filter-search"),
        ui.unlabelled("Show", ui.dropdown("select-show", filters, selection.show), "filter-show"),
    ]
    if len(compared := pairs(result)) > 1:
        names = {index: " against ".join(pair) for index, pair in enumerate(compared)}
        choice = ui.dropdown("select-comparison", names, selection.comparison)
        parts.append(ui.unlabelled("Comparison", choice, "filter-comparison"))
    if counts := [_fewest(name, selection) for name in ("peptides", "spectra") if has(rows, name)]:
        parts.append(html.Div(counts, className="filter-counts"))
    return [*parts, dcc.Store("selection", data=asdict(selection))]


def count_line(tip: str | None = None) -> html.Div:
    """The table's script fills this in."""
    clear = ui.button("Show all", "select-clear", "quiet small", hidden=True)
    counts = [
        html.Span(id="ids-count", role="status"),
        html.Span(id="hits-count", className="is-hit"),
    ]
    parts = [*counts, clear, html.Span(tip, className="push")]
    return html.Div(parts, className="count hint")


def _fewest(count: str, selection: Selection) -> html.Div:
    choices = {fewest: f"≥ {fewest} {count}" if fewest else f"Any {count}" for fewest in _FEWEST}
    choice = ui.dropdown(f"select-{count}", choices, getattr(selection, count))
    return ui.unlabelled(f"Fewest {count}", choice)


for _name in ("search", "show", "comparison", "peptides", "spectra", "names"):
    clientside_callback(
        ClientsideFunction("selection", "control"),
        Input(f"select-{_name}", "value"),
        prevent_initial_call=True,
    )
