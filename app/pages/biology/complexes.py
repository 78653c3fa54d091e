"""Which complexes co-aggregate or change, and the curves of one's subunits."""

from typing import Any

from dash import html

from meltscope.app.figures.biology.complexes import ComplexView, complex_views
from meltscope.app.pages.biology import parts
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import (
    Query,
    analysis_colours,
    result_of,
)
from meltscope.model.biology.answers import Biology
from meltscope.model.core.names import quoted

_HINTS = {
    "complexes": "Distance is the mean area between a subunit’s curve and the complex’s, in °C. "
    "Expected is that of random proteins that are as well measured.",
    "complex_changes": "A negative change in the distance between the subunits’ curves, in °C, "
    "means that the complex tightens.",
}


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    if not (views := complex_views(biology)):
        return [ui.empty_state("No complex was tested", " ".join(biology.notes["complexes"]))]
    choice = parts.view_choice("complexes-view", [view.title for view in views], query)
    return [parts.notes(biology, "complexes"), parts.selection_bar(), *choice]


def _detail(analysis: Analysis, view: ComplexView, row: dict[Any, Any]) -> list[Any]:
    figure = view.overlay(result_of(analysis), row, analysis_colours(analysis))
    members = view.members_of(row)
    names = dict(zip(members["id"], members["gene"], strict=True))
    return [
        html.H2(row["name"]),
        html.P(f"{row['set']} · {row['source']}", className="hint"),
        ui.graph(figure, "The curves of the subunits", height=340, id="complex-plot"),
        html.P(parts.protein_links(analysis, names), className="hint"),
    ]


def _show(analysis: Analysis, view: ComplexView) -> html.Div:
    columns = [
        parts.text_column("name", "Complex"),
        parts.number_column("members", "Size", width=62),
        *(parts.number_column(*each, ".2f", 90) for each in view.numbers.items()),
        parts.number_column("q_value", "q", ".2~g"),
    ]
    hint = f"Click a complex to see and select its subunits. {_HINTS[view.table]}"
    table = parts.best_rows(analysis, "complexes-rows", view.table, view.rows, columns, hint)
    detail = ui.card(None, *_detail(analysis, view, view.open_row), id="complexes-detail")
    return ui.columns(table, detail)


def _choose(analysis: Analysis, view: ComplexView, row: dict[str, Any]) -> list[Any]:
    pair = (row["condition"], row["control"]) if "control" in row else None
    parts.select(analysis, list(view.members_of(row)["id"].unique()), quoted(row["name"]), pair)
    return _detail(analysis, view, row)


parts.connect_views("complexes", complex_views, _show, _choose)
parts.open_on_click("complex-plot")
