"""One protein in each of two analyses, on the Compare page."""

from typing import Any

import pandas as pd
from dash import Input, Output, State, callback, ctx, dcc, html
from dash.exceptions import PreventUpdate

from meltscope.app.assays import effects
from meltscope.app.assays.nouns import noun_of
from meltscope.app.assays.registry import presentation_of
from meltscope.app.figures import style
from meltscope.app.pages.compare.compared import ComparedAnalysis, Sides, changes, one_side
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import analysis_colours, analysis_url
from meltscope.app.ui.open_protein import open_protein
from meltscope.app.ui.options_form import in_brief
from meltscope.app.ui.selection import comparison_name
from meltscope.model.assays.registry import title_of
from meltscope.model.core.result import HIT_Q_VALUE
from meltscope.model.explore.changes import mirrored

_SUFFIXES = {"before": "first", "after": "second"}


def layout(before: ComparedAnalysis, after: ComparedAnalysis, other_name: str) -> html.Section:
    sides = Sides.of(before, after)
    headings = [f"Before: {other_name}", f"After: {after.analysis.name}"]
    meaning = " A gained hit is one only after, and a lost hit only before."
    if not sides.are_of_one_dataset:
        headings = [
            f"{sides.first}: {before.analysis.name}",
            f"{sides.second}: {after.analysis.name}",
        ]
        meaning = f" “This” is {sides.second}, and “other” is {sides.first}."
    halves = [
        html.Div(
            [
                html.H3(label, className="clip", title=label),
                html.P(_about(compared), className="hint clip", title=_about(compared)),
                ui.graph(None, f"Curves in {label}", height="auto", id=f"curves-{name}"),
                html.Div(id=f"test-{name}", className="row"),
            ]
        )
        for name, compared, label in zip(_SUFFIXES, (before, after), headings, strict=True)
    ]
    title = html.H2(id="compare-title", className="clip")
    terms = html.P(
        f"A hit has q ≤ {HIT_Q_VALUE}: q is the share of false hits to expect if the list ended "
        f"there.{meaning}",
        className="hint",
    )
    parts = [_opposite_controls(before, after), title, html.Div(halves, className="two"), terms]
    return ui.card(None, *parts, className="side-by-side")


def _opposite_controls(before: ComparedAnalysis, after: ComparedAnalysis) -> html.Div | None:
    if not (after.pair and before.is_opposite(after)):
        return None
    return ui.notice(
        "The two have opposite controls. The counts, lists and downloads read both as "
        f"{' against '.join(after.pair)}. Below, each keeps its own control."
    )


def _about(compared: ComparedAnalysis) -> str:
    pair = [" against ".join(compared.pair)] if compared.pair else []
    return "; ".join([title_of(compared.result), *pair, in_brief(compared.result.options)])


@callback(
    Output("compare-row", "data"),
    Output("compare-title", "children"),
    [Output(f"curves-{name}", "figure") for name in _SUFFIXES],
    [Output(f"test-{name}", "children") for name in _SUFFIXES],
    Input("compare-rows", "selectedRows"),
    Input("compare-scatter", "clickData"),
    State("compare-row", "data"),
    State("compare-keys", "data"),
    prevent_initial_call=True,
)
def show(
    selected: list[dict] | None, clicked: dict | None, last_name: str | None, keys: list[str]
) -> tuple[Any, ...]:
    before, after = both = [ComparedAnalysis.of(key) for key in keys]
    table = changes(before, after)
    if clicked and ctx.triggered_id == "compare-scatter":
        position = clicked["points"][0]["customdata"]
    elif selected:
        position = selected[0]["row"]
    elif (is_last := table["name"] == last_name).any():
        position = is_last.argmax()
    else:
        raise PreventUpdate
    row = table.iloc[position]
    sides = list(zip(both, (row["id_first"], row["id"]), _SUFFIXES.values(), strict=True))
    plots = [_curves(compared, id, row["node"]) for compared, id, _ in sides]
    style.share_heights(plots)
    tests = []
    for compared, id, suffix in sides:
        numbers = pd.DataFrame([one_side(row.to_dict(), suffix)])
        if compared.is_opposite(after):  # Under its own curves, each keeps its own control.
            numbers = mirrored(numbers)
        tests.append(_test(compared, id, numbers.to_dict("records")[0]))
    plots = [
        style.titled(plot, row["name"], style.against(compared.pair), compared.analysis.name)
        for plot, compared in zip(plots, both, strict=True)
    ]
    return row["name"], row["name"], *plots, *tests


def _curves(compared: ComparedAnalysis, id: str, node: dict[str, str]) -> style.Figure:
    if id not in compared.rows.index:
        return style.message(f"This {noun_of(compared.result)} is not in this analysis.")
    protein = open_protein(compared.analysis, id, compared.result.options)
    colours = analysis_colours(compared.analysis)
    return presentation_of(compared.result).narrow_plot(protein, colours, compared.pair, node)


def _test(compared: ComparedAnalysis, id: str, row: dict[Any, Any]) -> list[Any]:
    if id not in compared.rows.index:
        return []
    q_value = row["q_value"]
    numbers = [ui.stat(ui.number(q_value, ".2g"), "q, a hit" if q_value <= HIT_Q_VALUE else "q")]
    numbers += [
        ui.stat(effects.value(row, column), label)
        for column, label in effects.headlines(compared.result).items()
    ]
    url = analysis_url(
        compared.analysis.dataset_id,
        compared.analysis.id,
        protein=id,
        comparison=comparison_name(compared.analysis, compared.comparison),
    )
    return [html.Div(numbers, className="stats"), dcc.Link("Open", href=url, className="push")]
