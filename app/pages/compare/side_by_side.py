"""One protein in each of two runs, on the Compare page."""

from typing import Any

import pandas as pd
from dash import Input, Output, State, callback, ctx, dcc, html
from dash.exceptions import PreventUpdate

from meltscope.app.figures import protein as figures
from meltscope.app.figures import style
from meltscope.app.pages.compare.compared import Side, changes
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import analysis_colours, analysis_url
from meltscope.app.ui.open_protein import open_protein
from meltscope.app.ui.options_form import in_brief
from meltscope.model.core.result import HIT_Q_VALUE

_SUFFIXES = {"before": "first", "after": "second"}
_MOST_CURVES = 8


def layout(before: Side, after: Side, other_name: str) -> html.Section:
    halves = [
        html.Div(
            [
                html.H3(f"{name.capitalize()}: {label}", className="clip"),
                html.P(_about(side), className="hint clip", title=_about(side)),
                ui.graph(None, f"Curves in {label}", height="auto", id=f"curves-{name}"),
                html.Div(id=f"test-{name}", className="row"),
            ]
        )
        for name, side, label in (
            ("before", before, other_name),
            ("after", after, after.analysis.name),
        )
    ]
    title = html.H2(id="compare-title", className="clip")
    return ui.card(None, title, html.Div(halves, className="two"), className="side-by-side")


def _about(side: Side) -> str:
    compared = [" against ".join(side.pair)] if side.pair else []
    return "; ".join([*compared, in_brief(side.result.options)])


@callback(
    Output("compare-title", "children"),
    [Output(f"curves-{name}", "figure") for name in _SUFFIXES],
    [Output(f"test-{name}", "children") for name in _SUFFIXES],
    Input("compare-rows", "selectedRows"),
    Input("compare-scatter", "clickData"),
    State("compare-sides", "data"),
    prevent_initial_call=True,
)
def show(selected: list[dict] | None, clicked: dict | None, keys: list[str]) -> tuple[Any, ...]:
    if clicked and ctx.triggered_id == "compare-scatter":
        position = clicked["points"][0]["customdata"]
    elif selected:
        position = selected[0]["row"]
    else:
        raise PreventUpdate
    sides = [Side.of(key) for key in keys]
    row = changes(*sides).iloc[position]
    node = row.filter(sides[1].result.extra_levels).dropna().to_dict()
    plots = [_curves(side, row["id"], node) for side in sides]
    if len({side.result.options.scaling for side in sides}) == 1:
        _share_heights(plots)
    tests = [_test(side, row, x) for side, x in zip(sides, _SUFFIXES.values(), strict=True)]
    return row["name"], *plots, *tests


def _curves(side: Side, id: str, node: dict[str, str]) -> style.Figure:
    if id not in side.rows.index:
        return style.message("This protein is not in this run.")
    protein = open_protein(side.analysis, id, side.result.options)
    crowded = not node and len(protein.replicates) > _MOST_CURVES
    shown = ("condition",) if crowded else ("condition", "replicate")
    return figures.curves(protein, analysis_colours(side.analysis), shown=shown, node=node)


def _share_heights(plots: list[style.Figure]) -> None:
    heights = pd.Series([y for x in plots for trace in x["data"] for y in trace["y"]], dtype=float)
    if heights.nunique() > 1:
        room = 0.05 * (heights.max() - heights.min())
        for plot in plots:
            plot["layout"]["yaxis"]["range"] = [heights.min() - room, heights.max() + room]


def _test(side: Side, row: pd.Series, suffix: str) -> list[Any]:
    if row["id"] not in side.rows.index:
        return []
    q_value = row[f"q_value_{suffix}"]
    numbers = [
        ui.stat(ui.number(q_value, ".2g"), "q, a hit" if q_value <= HIT_Q_VALUE else "q"),
        ui.stat(ui.number(row[f"delta_tm_{suffix}"], "+z.1f"), "ΔTm (°C)"),
        ui.stat(ui.number(row[f"abc_{suffix}"], "+z.2f"), "area"),
    ]
    url = analysis_url(side.analysis.dataset_id, side.analysis.id, protein=row["id"])
    return [html.Div(numbers, className="stats"), dcc.Link("Open", href=url, className="push")]
