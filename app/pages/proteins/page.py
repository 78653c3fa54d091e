"""An analysis's main page: the table of IDs beside one protein's curves, test and fitted values."""

from dataclasses import replace
from typing import Any

from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html

from meltscope.app.figures import style
from meltscope.app.pages.proteins import contents  # noqa: F401  Its callbacks fill the page.
from meltscope.app.pages.proteins.assay_views import view_of
from meltscope.app.pages.proteins.level_tree import asked_node
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui import filters, id_table
from meltscope.app.ui.navigation import (
    Query,
    Route,
    launch_fit,
    open_analysis,
    result_of,
)
from meltscope.app.ui.options_form import TOGGLES, control, is_unused
from meltscope.app.ui.selection import Selection, comparison_name
from meltscope.model.core.errors import InputError
from meltscope.model.explore.listing import listing


def layout(analysis: Analysis, query: Query) -> html.Div:
    """The query may name the `protein`, its open `peptide` and the `tab`."""
    result, selection = result_of(analysis), Selection.of(analysis, query["selection"])
    rows = listing(result, selection.comparison)
    id = query.get("protein") or rows.index[[*selection.positions(rows)[:1], 0][0]]
    if id not in rows.index:
        raise InputError(f"This analysis has no protein named “{id}”.")
    chooser = ui.card(
        None,
        *filters.controls(analysis, selection),
        filters.active_filters(analysis, selection),
        filters.count_line("↑ ↓ to step"),
        id_table.layout(analysis, selection, protein=id),
        className="chooser",
    )
    stores = [
        dcc.Store("protein", data=id),
        dcc.Store("protein-comparison", data=selection.comparison),
        dcc.Store("node", data=asked_node(result, id, query.get("peptide"))),
        *map(dcc.Store, ("protein-shown", "exclude")),
    ]
    middle = html.Div([_plot(analysis, query.get("tab")), _toggles(analysis)], className="stack")
    return html.Div([chooser, middle, _numbers_panel(), *stores], className="proteins-page")


def _plot(analysis: Analysis, tab: str | None) -> html.Section:
    result = result_of(analysis)
    labels = view_of(result).tabs(result)
    choice = ui.segmented("tab", labels, tab if tab in labels else "curves")
    return ui.card(
        None,
        html.Div([html.Div(id="protein-title"), ui.unlabelled("View", choice)], className="head"),
        ui.row(*view_of(result).tools(result), id="curve-tools"),
        ui.graph(style.message("Loading…"), "The protein’s curves", height="auto", id="curves"),
        html.Div(id="protein-below", className="below", tabIndex=0),
        className="plot",
    )


def _toggles(analysis: Analysis) -> html.Section:
    options, experiment = result_of(analysis).options, analysis.experiment
    toggles = [
        html.Div(
            control(f"toggle-{name}", name, getattr(options, name), experiment),
            hidden=is_unused(name, experiment),
        )
        for name in TOGGLES
    ]
    refit = ui.button("Fit all like this", "refit", "primary small push", hidden=True)
    tip = html.Span("Try another model on this protein.", className="hint push")
    return ui.card(None, *toggles, refit, tip, className="toggles")


def _numbers_panel() -> html.Section:
    return ui.card(
        None,
        *(
            html.Div(id=f"protein-{name}", className="stack")
            for name in ("toggled", "test", "tree", "variation")
        ),
        html.Div(
            [
                html.H2("How far each replicate strays"),
                ui.graph(None, "Output-scales against the outlier cut", height=170, id="scales"),
            ],
            id="protein-scales",
        ),
        html.Div(id="protein-values", className="stack"),
        className="protein-numbers",
        tabIndex=0,
        **ui.aria(label="About this protein"),
    )


clientside_callback(
    ClientsideFunction("shell", "tab"), Output("curve-tools", "hidden"), Input("tab", "value")
)
clientside_callback(
    ClientsideFunction("shell", "peptide"), Input("node", "data"), Input("protein", "data")
)


@callback(
    inputs={"_clicks": Input("refit", "n_clicks")},
    state={
        "toggles": {name: State(f"toggle-{name}", "value") for name in TOGGLES},
        "id": State("protein", "data"),
        "comparison": State("protein-comparison", "data"),
        "route": State("route", "data"),
    },
    prevent_initial_call=True,
)
def refit(_clicks: int, toggles: dict[str, Any], id: str, comparison: int, route: Route) -> None:
    analysis = open_analysis(route)
    launch_fit(
        route,
        replace(result_of(analysis).options, **toggles),
        like=analysis.id,
        protein=id,
        comparison=comparison_name(analysis, comparison),
    )
