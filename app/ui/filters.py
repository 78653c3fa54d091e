"""The controls that narrow the selection. Each `select-NAME` sets that field of it."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html

from meltscope.app.assays.nouns import in_nouns, noun_of
from meltscope.app.figures.parallel import AXES
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.id_table import COLUMNS
from meltscope.app.ui.navigation import Route, open_analysis, result_of
from meltscope.app.ui.screen import comparison_menu
from meltscope.app.ui.selection import CUTS, FILTERS, Selection
from meltscope.model.core.names import counted
from meltscope.model.explore.listing import comparison_names, has, listing
from meltscope.model.explore.pasted_names import find_pasted

_FEWEST = (0, 2, 3, 5, 10, 20)
_FORMS = ("biphasic", "precipitation")


def stores(analysis: Analysis, selection: Selection) -> list[dcc.Store]:
    """Every page of an analysis has these. Callbacks listen to Input("selection", "data")."""
    start = {"selection": asdict(selection), "comparisons": comparison_names(result_of(analysis))}
    return [
        dcc.Store("selection", data=asdict(selection)),
        dcc.Store("selection-start", data=start),
    ]


def controls(analysis: Analysis, selection: Selection) -> list[Any]:
    result = result_of(analysis)
    rows = listing(result, selection.comparison)
    search = dcc.Input(
        selection.search, "search", id="select-search", placeholder="Search genes or names"
    )
    absent = [] if has(rows, "q_value") else ["hits", "robust", "fragile", "plain", "cautions"]
    absent += [] if has(rows, "seen_only_in") or selection.show == "one-sided" else ["one-sided"]
    absent += [] if has(rows, "part_hits") else ["parts"]
    if not has(rows, "dose_response") and selection.show not in _FORMS:
        absent += _FORMS
    filters = {
        name: in_nouns(label, result) for name, (label, _) in FILTERS.items() if name not in absent
    }
    show = ui.dropdown("select-show", filters, selection.show, searchable=False)
    parts = [
        ui.unlabelled("Search", search, "filter-search"),
        ui.unlabelled("Show", show, "filter-show"),
    ]
    if len(comparison_names(result)) > 1:
        choice = ui.dropdown("select-comparison", comparison_menu(result), selection.comparison)
        parts.append(ui.unlabelled("Comparison", choice, "filter-comparison"))
    if counts := [_fewest(name, selection) for name in ("peptides", "spectra") if has(rows, name)]:
        parts.append(html.Div(counts, className="filter-counts"))
    if cuts := [
        _cut(name, selection) for name, (_, column, _) in CUTS.items() if has(rows, column)
    ]:
        parts.append(html.Div(cuts, className="filter-cuts"))
    return parts


def count_line(tip: str | None = None) -> html.Div:
    """The table's script fills this in."""
    clear = ui.button("Show all", "select-clear", "quiet small", hidden=True)
    counts = [
        html.Span(id="ids-count", role="status"),
        html.Span(id="hits-count", className="is-hit"),
    ]
    parts = [*counts, clear, html.Span(tip, className="push")]
    return html.Div(parts, className="count hint")


def active_filters(analysis: Analysis, selection: Selection) -> html.Div:
    """Names what narrows the selection but has no control in sight: names and brushes."""
    return html.Div(_active(analysis, selection), id="active-filters")


def _active(analysis: Analysis, selection: Selection) -> list[Any]:
    parts: list[Any] = [
        _chip(" or ".join(_range_in_words(column, ends) for ends in intervals), column)
        for column, intervals in selection.ranges.items()
    ]
    if selection.set_name:
        parts.insert(
            0,
            _chip(f"{noun_of(result_of(analysis)).capitalize()}s of {selection.set_name}", "names"),
        )
    elif selection.names.strip():
        found = find_pasted(selection.names, listing(result_of(analysis), selection.comparison))
        count = len(found.names)
        parts.insert(0, _chip(counted(count, "pasted name"), "names"))
        if found.missing:
            text = f"Not in this analysis ({len(found.missing):,}): {', '.join(found.missing)}"
            parts.append(
                html.P(text, id="names-unknown", className="hint", role="status", tabIndex=0)
            )
    return parts


def _chip(text: str, name: str) -> html.Button:
    """assets/selection.js takes the click."""
    about = ui.data(unfilter=name) | ui.aria(label=f"Remove the filter {text}")
    return html.Button(text, className="chip", type="button", **about)


def _range_in_words(column: str, ends: Sequence[float]) -> str:
    name = COLUMNS[column].header if column in COLUMNS else AXES.get(column, column)
    name = name.replace("-<br>", "").replace("<br>", " ")
    if not ends:
        return f"{name} not determined"
    # A brush that reaches the end of its axis goes on to the largest number.
    low, high = (
        None
        if abs(end) == sys.float_info.max
        else ui.number(10**end if column.startswith("log_") else end)
        for end in sorted(ends)
    )
    if low and high:
        return f"{name} {low} to {high}"
    return f"{name} ≥ {low}" if low else f"{name} ≤ {high}" if high else f"{name} known"


@callback(
    Output("active-filters", "children"),
    Input("selection", "data"),
    State("route", "data"),
    prevent_initial_call=True,
)
def name_filters(stored: dict[str, Any], route: Route) -> list[Any]:
    analysis = open_analysis(route)
    return _active(analysis, Selection.of(analysis, stored))


def _cut(name: str, selection: Selection) -> html.Div:
    typed = selection.cuts.get(name)
    control = dcc.Input(typed, "number", id=f"select-{name}", step="any", placeholder="any")
    return ui.field(CUTS[name][0], control)


def _fewest(count: str, selection: Selection) -> html.Div:
    choices = {fewest: f"≥ {fewest} {count}" if fewest else f"Any {count}" for fewest in _FEWEST}
    choice = ui.dropdown(f"select-{count}", choices, getattr(selection, count))
    return ui.unlabelled(f"Fewest {count}", choice)


# Without an output, Dash would not call this when a page appears.
clientside_callback(
    ClientsideFunction("selection", "start"),
    Output("selection-start", "clear_data"),
    Input("selection-start", "data"),
)

for _name in ("search", "show", "comparison", "peptides", "spectra", "names", *CUTS):
    clientside_callback(
        ClientsideFunction("selection", "control"),
        Input(f"select-{_name}", "value"),
        prevent_initial_call=True,
    )
