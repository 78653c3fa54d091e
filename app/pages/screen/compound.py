"""One compound of a screen: its Overview, with how selective it is and those most like it."""

from dash import dcc, html

from meltscope.app.assays.screen_answer import selectivity
from meltscope.app.pages.overview import page as overview
from meltscope.app.pages.overview.shown import Shown
from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, analysis_url
from meltscope.app.ui.screen import screen_if_any
from meltscope.app.ui.selection import Selection
from meltscope.model.explore.screen import Screen

_MOST_ALIKE = 5


def layout(analysis: Analysis, query: Query) -> html.Div:
    shown = Shown(analysis, Selection.of(analysis, query["selection"]).comparison)
    if (screen := screen_if_any(shown.result)) is None:
        return overview.layout(analysis, query)
    name = screen.compounds.index[screen.compounds["comparison"] == shown.comparison][0]
    whole = analysis_url(analysis.dataset_id, analysis.id, "overview")
    cards = html.Div([_selectivity(screen, name), _alike(shown, screen, name)], id="in-screen")
    return overview.of_comparison(shown, dcc.Link("Back to the whole screen", href=whole), cards)


def _selectivity(screen: Screen, name: str) -> html.Section:
    return ui.card(
        "How selective it is",
        html.P(" ".join(selectivity(screen, name))),
        html.P(
            "Targets are its hits without the frequent hitters, which respond to many unlike "
            "compounds.",
            className="hint",
        ),
    )


def _alike(shown: Shown, screen: Screen, name: str) -> html.Section:
    title, alike = "The compounds most like it", screen.most_like(name).head(_MOST_ALIKE)
    if alike.empty:
        return ui.card(title, html.P("No other compound moves one of its targets the same way."))
    positions = screen.compounds["comparison"].to_dict()
    rows = [
        [
            dcc.Link(
                row["compound"],
                href=Shown(shown.analysis, positions[row["compound"]]).url("compound"),
            ),
            ui.number(row["similarity"], ".0%"),
            row["targets"],
        ]
        for row in alike.to_dict("records")
    ]
    hint = "Overlap: of the targets of either compound, the share that both move the same way."
    table = ui.table(["Compound", "Overlap", "Shared targets"], rows)
    return ui.card(title, table, html.P(hint, className="hint"))
