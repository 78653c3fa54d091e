"""The Overview's volcano, its strongest curves and its short list."""

import math

import numpy as np
import pandas as pd
from dash import Input, Output, State, callback, dcc, html

from meltscope.app.assays.nouns import noun_of
from meltscope.app.assays.registry import presentation_of
from meltscope.app.assays.verdicts import verdict
from meltscope.app.figures import overview, style, volcano
from meltscope.app.pages.biology.parts import open_on_click
from meltscope.app.pages.overview.shown import Shown
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Route, analysis_colours, open_analysis
from meltscope.model.core.result import is_fitted
from meltscope.model.explore.listing import has

_GRID, _LISTED, _HEIGHT = (2, 3), 8, 285


def volcano_card(shown: Shown) -> html.Section:
    rows, noun = shown.rows, noun_of(shown.result)
    figure = volcano.on_screen(rows, volcano.axes_of(rows), np.ones(len(rows), dtype=bool), {})
    hint = f"Each dot is a {noun}."
    if has(rows, "p_value"):
        hint += " The higher it is, the clearer its change."
    head = _head(f"All {noun}s", dcc.Link("Explore", href=shown.url("explore")))
    plot = ui.graph(figure, f"Volcano of all {noun}s", height=_HEIGHT, id="overview-volcano")
    return ui.card(None, head, html.P(hint, className="hint"), plot, className="volcano")


def curves_card(shown: Shown) -> html.Section:
    title, hint = presentation_of(shown.result).small_heading
    head = _head("The clearest changes" if shown.pair else "Some curves")
    if has(shown.rows, "q_value") and not shown.rows["hit"].any():
        head = _head("The nearest to a hit")
    waiting = style.message("Drawing…")
    plot = ui.graph(waiting, "The strongest curves", height=_HEIGHT, id="overview-curves")
    about = html.P(f"{title}. {hint} Click one to open it.", className="hint")
    return ui.card(None, head, about, plot, className="curves")


def strongest_card(shown: Shown) -> html.Section | None:
    hits = shown.rows[shown.rows["hit"]]
    if not len(
        listed := hits if has(shown.rows, "q_value") else shown.rows[shown.rows["compared"]]
    ):
        return None
    cells = [
        [
            dcc.Link(
                row["name"], href=shown.url("proteins", protein=row["id"]), className="nowrap"
            ),
            " ".join(verdict(row)),
            html.Span(row["description"], className="hint"),
        ]
        for row in listed.head(_LISTED).to_dict("records")
    ]
    everything = dcc.Link("Open the whole list", href=shown.url("proteins", show="hits"))
    head = _head("The hits", everything) if len(hits) else _head("The largest differences")
    table = ui.table([noun_of(shown.result).capitalize(), "What happens", "What it is"], cells)
    hint = html.P(
        "In brackets: the range that holds the true value, with 95% confidence.", className="hint"
    )
    return ui.card(None, head, table, hint, className="strongest")


def _head(title: str, link: dcc.Link | None = None) -> html.Div:
    return ui.row(html.H2(title), html.Div(link, className="push"))


@callback(
    Output("overview-curves", "figure"),
    Input("overview-comparison", "data"),
    State("route", "data"),
)
def draw_curves(position: int, route: Route) -> style.Figure:
    """After the rest of the page, as the first curves of a server wait for torch."""
    shown = Shown(open_analysis(route), position)
    rows: pd.DataFrame = shown.rows[is_fitted(shown.rows)].head(math.prod(_GRID))
    if rows["hit"].any():
        rows = rows[rows["hit"]]
    small = presentation_of(shown.result).small_curves(shown.result, rows.index, shown.pair)
    return overview.small_curves(rows, small, analysis_colours(shown.analysis), _GRID)


open_on_click("overview-volcano")
open_on_click("overview-curves")
