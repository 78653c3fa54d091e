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


def section(analysis: Analysis, biology: Biology, query: Query) -> list[Any]:
    if not (views := complex_views(biology)):
        return [
            ui.empty_state(
                "No complex was tested",
                " ".join(parts.worded_notes(analysis, biology, "complexes")),
            )
        ]
    choice = parts.view_choice("complexes-view", [view.title for view in views], query)
    return [parts.notes(analysis, biology, "complexes"), parts.selection_bar(), *choice]


def _detail(analysis: Analysis, view: ComplexView, row: dict[Any, Any]) -> list[Any]:
    result, members = result_of(analysis), view.members_of(row)
    figure = view.overlay(result, row, analysis_colours(analysis))
    names = dict(zip(members["id"], members["gene"], strict=True))
    shifting = {
        str(id): f"{names[id]} ({ui.number(area, '+.1f')} °C)"
        for id, area in view.shifting(result, row).items()
    }
    others = {id: name for id, name in names.items() if id not in shifting}
    kind = f"{view.words.member}s"
    lists = [
        html.P([f"{label}: ", *parts.protein_links(analysis, own)], className="hint")
        for label, own in (
            (f"{kind.capitalize()} that shift, with their areas", shifting),
            (f"Other {kind}" if shifting else kind.capitalize(), others),
        )
        if own
    ]
    return [
        html.H2(row["name"]),
        html.P(f"{row['set']} · {row['source']}", className="hint"),
        html.P(view.conclusion(row)) if view.compares else None,
        ui.graph(figure, f"The curves of the {kind}", height=300, id="complex-plot"),
        *lists,
    ]


def _show(analysis: Analysis, view: ComplexView) -> html.Div:
    words = view.words
    columns = [
        parts.text_column("name", words.one.capitalize(), 2),
        parts.number_column("members", "Size", width=62),
        *(parts.number_column(*each, ".2f", 90) for each in view.numbers.items()),
        parts.number_column("q_value", "q", ".2~g"),
    ]
    if view.compares:
        columns.insert(1, parts.text_column("finding", "Finding"))
    hint = f"Click a {words.one} to see and select its {words.member}s. {view.method}"
    table = parts.best_rows(analysis, "complexes-rows", view.table, view.rows, columns, hint)
    detail = ui.card(None, *_detail(analysis, view, view.open_row), id="complexes-detail")
    return ui.columns(table, detail)


def _choose(analysis: Analysis, view: ComplexView, row: dict[str, Any]) -> list[Any]:
    pair = (row["condition"], row["control"]) if "control" in row else None
    parts.select(analysis, list(view.members_of(row)["id"].unique()), quoted(row["name"]), pair)
    return _detail(analysis, view, row)


parts.connect_views("complexes", complex_views, _show, _choose)
parts.open_on_click("complex-plot")
