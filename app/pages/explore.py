"""The explorer: a table, a volcano, parallel coordinates and small curves with one selection."""

from typing import Any

from dash import (
    ClientsideFunction,
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    ctx,
    dcc,
    html,
)

from meltscope.app.assays.answer import meaning_of_hit
from meltscope.app.assays.nouns import noun_of
from meltscope.app.assays.registry import presentation_of
from meltscope.app.figures import overview, volcano
from meltscope.app.figures.parallel import parallel
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui import filters, id_table
from meltscope.app.ui.navigation import (
    Query,
    Route,
    analysis_colours,
    keep_in_address,
    open_analysis,
    result_of,
)
from meltscope.app.ui.selection import Selection
from meltscope.model.explore.listing import has, listing, pair_at

_GRID = (3, 4)
_PER_PAGE = _GRID[0] * _GRID[1]


def layout(analysis: Analysis, query: Query) -> html.Div:
    selection = Selection.of(analysis, query["selection"])
    rows = listing(result_of(analysis), selection.comparison)
    names = dcc.Textarea(selection.names, id="select-names", placeholder="Paste genes", rows=1)
    bar = ui.row(
        *filters.controls(analysis, selection),
        ui.unlabelled("Paste a list of genes or accessions", names, "filter-names"),
        ui.row(filters.count_line(), filters.active_filters(analysis, selection)),
        className="filters",
    )
    effects = volcano.effects_of(rows)
    asked = [query.get("effect"), *selection.boxed, *effects]
    first = next((name for name in asked if name in effects), None)
    choice = ui.unlabelled("Effect", ui.segmented("effect", effects, first))
    effect = html.Div(choice, className="push", hidden=len(effects) < 2)
    pager = html.Div(
        [
            ui.button("Previous", "curves-previous", "quiet small"),
            html.Span(id="curves-range", className="hint"),
            ui.button("Next", "curves-next", "quiet small"),
            dcc.Store("curves-page", data=0),
        ],
        className="row push",
    )
    scatter = "Volcano" if has(rows, "p_value") else "Overview"
    small_title, small_hint = presentation_of(result_of(analysis)).small_heading
    about_axes = html.P(id="volcano-axes", className="hint")
    dots = _panel(scatter, "Click to open; drag to select.", "volcano", effect, about_axes)
    panels = [
        html.Div([dots, _parallel(query)], className="stack"),
        ui.card(None, id_table.layout(analysis, selection), className="table-panel"),
        _panel(small_title, f"{small_hint} Click one to open it.", "small-curves", pager),
    ]
    return html.Div(
        [html.H1("Explore", className="unseen"), bar, *panels], className="explore-page"
    )


def _panel(title: str, hint: str, id: str, tool: Any, caption: Any = None) -> html.Section:
    head = ui.row(html.H2(title), html.Span(hint, className="hint"), tool)
    plot = ui.graph(None, title, height="auto", id=id, config={"displayModeBar": False})
    return ui.card(None, head, plot, caption)


def _parallel(query: Query) -> html.Section:
    config = {"staticPlot": True, "displayModeBar": False}
    hint = (
        "Drag along an axis to select; click it to clear. A lengthscale is how many degrees a "
        "bend takes. A scale is how far the conditions, or the replicates, differ."
    )
    fold = ui.fold(
        "Parallel coordinates: select by the model’s own numbers",
        ui.graph(None, "Parallel coordinates", height="28vh", id="parallel", config=config),
        html.P(hint, className="hint"),
        id="coordinates",
        open="coordinates" in query,
        **ui.data(kept=""),
    )
    return ui.card(None, fold)


keep_in_address("effect")

for _plot in ("volcano", "small-curves"):
    clientside_callback(
        ClientsideFunction("table", "visit"), Input(_plot, "clickData"), prevent_initial_call=True
    )


@callback(
    Output("volcano", "figure"),
    Output("volcano-axes", "children"),
    Output("parallel", "figure"),
    Input("selection", "data"),
    Input("effect", "value"),
    State("route", "data"),
)
def show_selection(stored: dict[str, Any], effect: str, route: Route) -> tuple[Any, str, Any]:
    analysis = open_analysis(route)
    selection = Selection.of(analysis, stored)
    result = result_of(analysis)
    rows = listing(result, selection.comparison)
    selected, ranges = selection.mask(rows), selection.ranges
    axes = volcano.axes_of(rows, effect)
    dots = volcano.on_screen(rows, axes, selected, ranges)
    has_sigmoids = presentation_of(result).has_sigmoids(result)
    lines = parallel(rows, selected, ranges, has_sigmoids=has_sigmoids)
    return dots, _about_axes(noun_of(result), *axes), lines


def _about_axes(noun: str, across: str, up: str) -> str:
    meaning = id_table.COLUMNS[across].meaning.rstrip(".")
    text = f"Each dot is a {noun}; crowds are thinned. Across: {meaning[0].lower()}{meaning[1:]}."
    if up != "significance":
        return text
    return f"{text} The higher a dot, the less likely its change is chance. {meaning_of_hit(noun)}"


@callback(
    Output("small-curves", "figure"),
    Output("curves-range", "children"),
    Output("curves-page", "data"),
    Input("selection", "data"),
    Input("curves-previous", "n_clicks"),
    Input("curves-next", "n_clicks"),
    State("curves-page", "data"),
    State("route", "data"),
)
def show_curves(
    stored: dict[str, Any], _back: int, _on: int, page: int, route: Route
) -> tuple[Any, str, int]:
    analysis = open_analysis(route)
    result, selection = result_of(analysis), Selection.of(analysis, stored)
    rows = listing(result, selection.comparison)
    positions = selection.positions(rows)
    page = {"curves-previous": page - 1, "curves-next": page + 1}.get(str(ctx.triggered_id), 0)
    page = max(0, min(page, (len(positions) - 1) // _PER_PAGE))
    first = page * _PER_PAGE
    rows = rows.iloc[positions[first : first + _PER_PAGE]]
    pair = pair_at(result, selection.comparison)
    small = presentation_of(result).small_curves(result, rows.index, pair, with_points=False)
    figure = overview.small_curves(rows, small, analysis_colours(analysis), _GRID)
    return figure, f"{first + 1:,}–{first + len(rows):,}" if len(rows) else "", page
