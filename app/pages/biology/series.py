"""The proteins that change over three or more conditions, as a table and a heatmap."""

from typing import Any

import pandas as pd
from dash import Input, Output, State, callback

from meltscope.app.figures import style
from meltscope.app.figures.biology import series as figures
from meltscope.app.pages.biology import parts
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.biology import answered
from meltscope.app.ui.navigation import (
    Query,
    Route,
    analysis_url,
    keep_in_address,
    navigate,
    open_analysis,
)
from meltscope.model.biology.answers import Biology
from meltscope.model.core.result import HIT_Q_VALUE

_VIEWS = {"Any change": "", "A trend": "trend_"}  # Each with the prefix of its columns.


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    if biology.series.empty:
        return [
            ui.empty_state(
                "There is no series", " ".join(parts.worded_notes(analysis, biology, "series"))
            )
        ]
    choice = parts.view_choice("series-view", list(_views(biology.series)), query)
    return [parts.notes(analysis, biology, "series"), parts.selection_bar(), *choice]


def _views(table: pd.DataFrame) -> dict[str, str]:
    """Only the tests that were made: any change takes replicates, and a trend an order."""
    made = {title: prefix for title, prefix in _VIEWS.items() if table[f"{prefix}p_value"].count()}
    return made or {"Not tested": ""}


def _ranked(table: pd.DataFrame, position: int) -> tuple[pd.DataFrame, list[str]]:
    """The rows with the strongest first, and the IDs that pass."""
    prefix = list(_views(table).values())[position]
    rows = table.sort_values(f"{prefix}p_value", kind="stable")
    return rows, rows.loc[rows[f"{prefix}q_value"] <= HIT_Q_VALUE, "id"].tolist()


keep_in_address("series-view")


@callback(
    Output("series-view-shown", "children"), Input("series-view", "value"), State("route", "data")
)
def show_view(position: int, route: Route) -> Any:
    analysis = open_analysis(route)
    biology = answered(analysis)
    rows, found = _ranked(biology.series, position)
    columns = [
        parts.link_column("gene", "Protein"),
        parts.number_column("range", "Range (°C)", ".1f", 100),
        parts.number_column("q_value", "q", ".2~g"),
    ]
    if rows["trend_p_value"].count():
        columns.append(parts.number_column("trend", "°C a step", "+.2f", 92))
        columns.append(parts.number_column("trend_q_value", "Trend’s q", ".2~g", 92))
    hint = "Click a protein for its melting point in each condition."
    ids = found or rows["id"].tolist()
    shown = min(len(ids), figures.MOST_ROWS)
    which = f"The first {shown} of the table, none with q ≤ {HIT_Q_VALUE}"
    if found:
        which = f"The strongest {shown} of those found" if shown < len(found) else "All those found"
    figure = style.titled(figures.heatmap(biology.series_profiles, ids), "series")
    heatmap = ui.card(
        None,
        ui.graph(
            figure, "Proteins by conditions", height=figures.heatmap_height(ids), id="series-plot"
        ),
        ui.row(
            ui.button(
                f"Select the {len(found):,} found", "series-select", "small", hidden=not found
            ),
            parts.download(analysis, "series_profiles", "Download the profiles"),
        ),
        hint=f"{which}. Colour is the area from a protein’s first curve; positive is more stable.",
    )
    return ui.columns(
        parts.best_rows(analysis, "series-rows", "series", rows, columns, hint), heatmap
    )


@callback(Input("series-rows", "selectedRows"), State("route", "data"), prevent_initial_call=True)
def open_protein(chosen: list[dict[str, Any]] | None, route: Route) -> None:
    place = {"protein": parts.clicked(chosen)["id"], "tab": "series"}
    navigate(analysis_url(route["dataset"], route["analysis"], "proteins", **place))


@callback(
    Input("series-select", "n_clicks"),
    State("series-view", "value"),
    State("route", "data"),
    prevent_initial_call=True,
)
def select_found(clicks: int | None, position: int, route: Route) -> None:
    if clicks:
        analysis = open_analysis(route)
        found = _ranked(answered(analysis).series, position)[1]
        parts.select(analysis, found, "the series’ findings")
